// The normal equations (XᵀX + λI) W = Xᵀy of a model, as a view of the moments.
#pragma once

#include <algorithm>
#include <vector>

#include "fastols/moments.hpp"
#include "linalg/corner.hpp"
#include "system/threads.hpp"

namespace fastols {

/// Design::columnsToFit for the rows of these moments.
std::vector<Index> columnsToFit(const Moments& moments, bool intercept, bool penalised);

/// They have a numbering of their own: the columns of X that are the unknowns, in the order given,
/// and then the targets.
class Equations {
 public:
  /// `arithmetic` is the precision in which they will be solved.
  Equations(const Moments& moments, std::vector<Index> unknowns, bool intercept, double ridge,
            Precision arithmetic = Precision::Twice);

  /// Get the same solution from a better conditioned matrix. With an intercept, all the levels of a
  /// category can move together at no cost but the ridge penalty, so the optimum has 1ᵀW = 0 over
  /// them. Adding the anchor α·11ᵀ to their block therefore moves no solution, but takes the
  /// flatness from that direction.
  void anchorCategories();

  const Moments& moments;
  const bool intercept;
  const double ridge;

  Index size() const { return size_; }
  /// How many of the unknowns, from the first on, are levels of one category.
  Index leadingLevels() const;
  Index targets() const { return moments.targets; }
  Index column(Index i) const { return columns_[i]; }  ///< its number in the moments
  DoubleDouble mean(Index i) const { return moments.mean[columns_[i]]; }

  /// Σw·zᵢ·zⱼ, centred if the model has an intercept.
  DoubleDouble product(Index i, Index j) const {
    const DoubleDouble centred = moments.product(columns_[i], columns_[j]);
    return intercept ? centred : centred + moments.weight * mean(i) * mean(j);
  }

  /// The same with the ridge penalty: half the Hessian of the loss.
  DoubleDouble penalised(Index i, Index j) const {
    return i == j && i < size_ ? product(i, j) + ridge : product(i, j);
  }

  /// The same with the anchors too: the matrix that is factored.
  DoubleDouble entry(Index i, Index j) const {
    const bool isAnchored = !anchors_.empty() && i < size_ && j < size_ && terms_[i] == terms_[j];
    return isAnchored ? penalised(i, j) + anchors_[terms_[i]] : penalised(i, j);
  }

  /// What the errors of the moments do to the residual sum of squares of a target.
  double errorOfRss(const Eigen::VectorXd& w, Index target) const {
    return square(noise()[size_ + target]) + w.cwiseProduct(noise().head(size_)).squaredNorm();
  }

  /// XᵀX·W, centred if the model has an intercept.
  Vector<DoubleDouble> productsTimes(const Vector<DoubleDouble>& w, Workers& workers) const;

  /// α·11ᵀW: what the anchors add to AW.
  Vector<DoubleDouble> anchorsTimes(const Vector<DoubleDouble>& w) const;

  /// √entry(i, i): the unit in which coefficient i is measured.
  const Eigen::VectorXd& norms() const { return norms_; }

  /// entry(i, j) is within noiseᵢ · noiseⱼ of the truth.
  const Eigen::VectorXd& noise() const { return noise_; }

  /// The mean of a pass with the roundoff u is off by δ ≤ u‖z‖/√Σw. That is as if every row had
  /// been moved by δ, a vector of length u‖z‖ = √(u · error). This is that length for column i.
  double displacement(Index i) const {
    return std::sqrt(roundoffOf(moments.precision) * moments.error[columns_[i]]);
  }

  /// [XᵀX + λI, Xᵀy], with the leading levels as its corner, and `extra` more columns that are not
  /// set.
  template <class Scalar>
  Augmented<Scalar> augmented(Workers& workers, Index extra = 0) const;

 private:
  Index size_;
  std::vector<Index> columns_;
  std::vector<Index> terms_;     // of each column, if anchored
  std::vector<double> anchors_;  // for each term of the design, if anchored
  Eigen::VectorXd norms_, noise_;
};

}  // namespace fastols
