// The one factorisation: A = L D Lᵀ, blocked and unpivoted, passing over dependent columns.
// Without pivoting, "dependent" means dependent on earlier columns, as users of R expect.
#pragma once

#include <functional>
#include <vector>

#include "linalg/packed.hpp"
#include "linalg/product.hpp"

namespace fastols {

template <class Scalar>
class Ldlt {
 public:
  /// Whether column j, whose pivot is given, depends on the earlier ones, which are factored.
  using Decide = std::function<bool(const Ldlt&, Index j, double pivot)>;

  /// Factor the A of [A B], read from its upper triangle, and turn B into L⁻¹B.
  Ldlt(Matrix<Scalar> augmented, const Decide& decide, Workers& workers)
      : u_(std::move(augmented)), inversePivot_(u_.rows()) {
    eliminate(0, size(), decide, workers);
  }

  /// The same where only a pivot that is not positive makes a column dependent.
  Ldlt(Matrix<Scalar> augmented, Workers& workers)
      : Ldlt(std::move(augmented), [](const Ldlt&, Index, double) { return false; }, workers) {}

  Index size() const { return u_.rows(); }
  const std::vector<Index>& dependent() const { return dependent_; }

  bool isDependent(Index j) const { return inversePivot_[j] == Scalar(0.0); }

  /// The diagonal of D⁻¹, with 0 for dependent columns.
  const Vector<Scalar>& inversePivot() const { return inversePivot_; }

  /// The length of what is left of column j after its regression on the independent ones before it.
  double residual(Index j) const { return std::sqrt(std::max(0.0, static_cast<double>(u_(j, j)))); }

  /// L⁻¹B.
  auto reduced() const { return u_.rightCols(u_.cols() - size()); }

  /// The coefficients of column j of [A B] on the independent columns before it: for B, A⁻¹B.
  template <class T = Scalar>
  Vector<T> regress(Index j) const {
    Vector<T> x = u_.col(j).head(std::min(j, size())).template cast<T>();
    substituteBack(x);
    return x;
  }

  /// x ← A⁻¹x over the independent columns, to double precision.
  void applyInverse(Eigen::VectorXd& x) const {
    for (Index j = 0; j < size(); ++j) {
      x[j] = (x[j] - above<double>(j).dot(x.head(j))) * static_cast<double>(inversePivot_[j]);
    }
    for (Index j = 0; j < size(); ++j) x[j] *= static_cast<double>(u_(j, j));
    substituteBack(x);
  }

  /// x ← Ax likewise, for an x that is 0 at dependent columns.
  void apply(Eigen::VectorXd& x) const {
    for (Index j = 0; j < size(); ++j) {
      x.head(j) += above<double>(j) * x[j];
      x[j] *= static_cast<double>(u_(j, j));
    }
    x.array() *= inversePivot_.template cast<double>().array();
    for (Index j = size() - 1; j >= 0; --j) {
      x[j] = x[j] * static_cast<double>(u_(j, j)) + above<double>(j).dot(x.head(j));
    }
  }

 private:
  static constexpr Index kLeaf = 16;  // fewer rows than this are too shallow for the kernel

  template <class T>
  auto above(Index j) const {
    return u_.col(j).head(j).template cast<T>();
  }

  template <class T>
  void substituteBack(Vector<T>& x) const {
    for (Index j = x.size() - 1; j >= 0; --j) {
      const T factor = x[j] *= static_cast<T>(inversePivot_[j]);
      if (!(factor == T(0.0))) x.head(j) -= above<T>(j) * factor;
    }
  }

  /// Finish rows [first, end) of U = D Lᵀ, which already lack what earlier rows take from them.
  void eliminate(Index first, Index end, const Decide& decide, Workers& workers) {
    if (end - first <= kLeaf) return eliminateLeaf(first, end, decide, workers);
    const Index half = piecesOf(end - first, 2 * kLeaf) * kLeaf, middle = first + half;
    const Index height = end - middle, width = u_.cols() - middle;
    eliminate(first, middle, decide, workers);
    subtractProduct<Scalar>(u_.block(middle, middle, height, width),
                            u_.block(first, middle, half, height), &inversePivot_[first],
                            u_.block(first, middle, half, width), workers);
    eliminate(middle, end, decide, workers);
  }

  void eliminateLeaf(Index first, Index end, const Decide& decide, Workers& workers) {
    const Index height = end - first;
    Scalar lower[kLeaf][kLeaf];  // lower[k][i] = L(first + i, first + k)
    const auto substitute = [&](Scalar* column, Index count) {
      for (Index k = 0; k + 1 < count; ++k) {
        const Scalar factor = column[k];
        for (Index i = k + 1; i < count; ++i) column[i] -= lower[k][i] * factor;
      }
    };
    for (Index i = 0, j = first; j < end; ++i, ++j) {
      Scalar* column = &u_(first, j);
      substitute(column, i);
      for (Index k = 0; k < i; ++k) {
        lower[k][i] = column[k] * inversePivot_[first + k];
        column[i] -= lower[k][i] * column[k];
      }
      const auto pivot = static_cast<double>(column[i]);
      const bool skip = !(pivot > 0) || decide(*this, j, pivot);
      inversePivot_[j] = skip ? Scalar(0.0) : Scalar(1.0) / column[i];
      if (skip) dependent_.push_back(j);
      if (size() > kLeaf) workers.poll();
    }
    const Index rest = u_.cols() - end;
    const double cycles = (kPrecisionOf<Scalar> == Precision::Twice ? 15.0 : 0.7) *
                          static_cast<double>(height * height);
    workers.forEach(piecesOf(rest, kPanelColumns), cycles * rest, [&](Index task) {
      const Index from = end + task * kPanelColumns;
      for (Index j = from; j < std::min<Index>(from + kPanelColumns, u_.cols()); ++j) {
        substitute(&u_(first, j), height);
      }
    });
  }

  Matrix<Scalar> u_;
  Vector<Scalar> inversePivot_;
  std::vector<Index> dependent_;
};

}  // namespace fastols
