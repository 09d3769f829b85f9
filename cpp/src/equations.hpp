// The normal equations (XᵀX + λI) W = Xᵀy of a model, as a view of the moments.
#pragma once

#include <algorithm>
#include <vector>

#include "double_double.hpp"
#include "fastols/model.hpp"
#include "machine.hpp"
#include "threads.hpp"

namespace fastols {

/// The columns of X that are in the model: not the category levels that no row has, nor the first
/// level of each category. With no intercept the first category keeps all of its levels, as in R.
std::vector<Index> termsOf(const Moments& moments, bool intercept);

/// Columns are numbered with the terms first and the targets after them.
class Equations {
 public:
  Equations(const Moments& moments, std::vector<Index> terms, bool intercept, double ridge);

  const Moments& moments;
  const bool intercept;
  const double ridge;

  Index size() const { return size_; }
  Index targets() const { return moments.targets; }
  Index column(Index i) const { return columns_[i]; }  ///< its number in the moments
  bool isNumeric(Index i) const { return categories_.empty() || categories_[i] < 0; }
  DoubleDouble mean(Index i) const { return moments.mean[columns_[i]]; }

  /// Σw·zᵢ·zⱼ, centred if the model has an intercept.
  DoubleDouble product(Index i, Index j) const {
    const DoubleDouble centred = moments.product(columns_[i], columns_[j]);
    return intercept ? centred : centred + moments.weight * mean(i) * mean(j);
  }

  /// The same, with the penalty on the terms' diagonal.
  DoubleDouble entry(Index i, Index j) const {
    return i == j && i < size_ ? product(i, j) + ridge : product(i, j);
  }

  /// √entry(i, i): the unit in which coefficient i is measured.
  const Eigen::VectorXd& norms() const { return norms_; }

  /// entry(i, j) is within noiseᵢ · noiseⱼ of the truth.
  const Eigen::VectorXd& noise() const { return noise_; }

  /// The upper triangle of [XᵀX + λI, Xᵀy], and `extra` more columns that are not set.
  template <class Scalar>
  Matrix<Scalar> augmented(Workers& workers, Index extra = 0) const {
    Matrix<Scalar> matrix(size_, size_ + targets() + extra);
    adviseHugePages(matrix.data(), matrix.size() * sizeof(Scalar));
    constexpr Index kStripe = 128;
    const Index width = size_ + targets();
    workers.forEach(
        1 + width / kStripe, 4.0 * static_cast<double>(size_ * width), [&](Index stripe) {
          for (Index j = stripe * kStripe; j < std::min(width, (stripe + 1) * kStripe); ++j) {
            for (Index i = 0; i < size_ && i <= j; ++i)
              matrix(i, j) = static_cast<Scalar>(entry(i, j));
          }
        });
    return matrix;
  }

  /// The intercept that goes with these coefficients: b = ȳ − x̄·W.
  template <class Coefficients>
  DoubleDouble interceptFor(const Coefficients& coef, Index target) const {
    if (!intercept) return 0.0;
    DoubleDouble b = mean(size_ + target);
    for (Index i = 0; i < size_; ++i) b -= mean(i) * coef[i];
    return b;
  }

 private:
  Index size_;
  std::vector<Index> columns_;
  std::vector<Index> categories_;  // of each term, or −1; empty if X has none
  Eigen::VectorXd norms_, noise_;
};

/// √Σw(zⱼ − origin)² for column j of the moments.
inline double lengthAbout(const Moments& moments, Index j, double origin) {
  const double offset = (moments.mean[j] - origin).hi;
  return std::sqrt(moments.product(j, j).hi + moments.weight.hi * square(offset));
}

/// The prediction at a point, which has an entry for each feature column.
template <class Scalar>
DoubleDouble predictionAt(const Scalar* point, const Solution& solution, Index target) {
  const auto features = static_cast<Index>(solution.centre.size());
  DoubleDouble sum = solution.atCentre[target];
  for (Index j = 0; j < features; ++j) {
    sum += (DoubleDouble(point[j]) - solution.centre[j]) * solution.coef[target * features + j];
  }
  return sum;
}

/// Σ |Wⱼ| · ‖xⱼ − centreⱼ‖: the size of what a prediction adds up, and so of its rounding.
double lengthOfTerms(const Moments& moments, const Solution& solution, Index target);

/// Σw(y − ŷ)² over the rows of any moments.
double sumOfSquaredErrors(const Moments& moments, const Solution& solution, Index target);

}  // namespace fastols
