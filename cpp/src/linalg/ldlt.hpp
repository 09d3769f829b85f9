// The dense factorisation: A = L D Lᵀ, blocked and unpivoted, passing over dependent columns.
// Without pivoting, "dependent" means dependent on earlier columns, as users of R expect.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "linalg/corner.hpp"
#include "linalg/packed.hpp"
#include "linalg/product.hpp"

namespace fastols {

template <class Scalar>
class Ldlt {
 public:
  /// Whether column j, whose pivot is given, depends on the earlier ones, which are factored.
  using Decide = std::function<bool(const Ldlt&, Index j, double pivot)>;

  /// Factor the A of [A B], and turn B into L⁻¹B.
  Ldlt(Augmented<Scalar> matrix, const Decide& decide, Workers& workers)
      : u_(std::move(matrix.columns)), corner_(std::move(matrix.corner)), inversePivot_(u_.rows()) {
    if (corner_.size() > 0) eliminateCorner(decide, workers);
    eliminate(corner_.size(), size(), decide, workers);
  }

  /// The same where only a pivot that is not positive makes a column dependent.
  Ldlt(Augmented<Scalar> matrix, Workers& workers)
      : Ldlt(std::move(matrix), [](const Ldlt&, Index, double) { return false; }, workers) {}

  Index size() const { return u_.rows(); }
  const std::vector<Index>& dependent() const { return dependent_; }

  bool isDependent(Index j) const { return inversePivot_[j] == Scalar(0.0); }

  /// The diagonal of D⁻¹, with 0 for dependent columns.
  const Vector<Scalar>& inversePivot() const { return inversePivot_; }

  /// The length of what is left of column j after its regression on the independent ones before it.
  double residual(Index j) const { return std::sqrt(std::max(0.0, pivot(j))); }

  /// L⁻¹B.
  auto reduced() const { return u_.rightCols(width() - size()); }

  /// The coefficients of column j of [A B] on the independent columns before it: for B, A⁻¹B.
  template <class T = Scalar>
  Vector<T> regress(Index j) const {
    Vector<T> x(std::min(j, size()));
    if (j >= corner_.size()) x = u_.col(j - corner_.size()).head(x.size()).template cast<T>();
    for (Index i = 0; j < corner_.size() && i < j; ++i) x[i] = corner_.template above<T>(i, j);
    substituteBack(x);
    return x;
  }

  /// x ← A⁻¹x over the independent columns, to double precision.
  void applyInverse(Eigen::VectorXd& x) const {
    const auto forward = [&](Index j, double sum) {
      return x[j] = (x[j] - sum) * static_cast<double>(inversePivot_[j]);
    };
    corner_.template sweep<double, false>(corner_.size(), forward);
    for (Index j = corner_.size(); j < size(); ++j) forward(j, above<double>(j).dot(x.head(j)));
    for (Index j = 0; j < size(); ++j) x[j] *= pivot(j);
    substituteBack(x);
  }

  /// x ← Ax likewise, for an x that is 0 at dependent columns. A = UᵀD⁻¹U.
  void apply(Eigen::VectorXd& x) const {
    const auto add = [&](Index j, double sum) {
      return std::exchange(x[j], x[j] * pivot(j) + sum);
    };
    corner_.template sweep<double, true>(corner_.size(), add);
    for (Index j = corner_.size(); j < size(); ++j) x.head(j) += above<double>(j) * add(j, 0.0);
    x.array() *= inversePivot_.template cast<double>().array();
    for (Index j = size() - 1; j >= corner_.size(); --j) add(j, above<double>(j).dot(x.head(j)));
    corner_.template sweep<double, false>(corner_.size(), add);
  }

 private:
  static constexpr Index kLeaf = 16;    // fewer rows than this are too shallow for the kernel
  static constexpr Index kAbreast = 8;  // columns whose sums do not wait for each other

  Index width() const { return corner_.size() + u_.cols(); }

  double pivot(Index j) const {
    return static_cast<double>(j < corner_.size() ? corner_.diagonal[j]
                                                  : u_(j, j - corner_.size()));
  }

  template <class T>
  auto above(Index j) const {
    return u_.col(j - corner_.size()).head(j).template cast<T>();
  }

  template <class T>
  void substituteBack(Vector<T>& x) const {
    for (Index j = x.size() - 1; j >= corner_.size(); --j) {
      const T factor = x[j] *= static_cast<T>(inversePivot_[j]);
      if (factor == T(0.0)) continue;
      if constexpr (kPrecisionOf<T> == Precision::Twice) {
        kernels().addMultiple(x.data(), &u_(0, j - corner_.size()), -factor, j);
      } else {
        x.head(j) -= above<T>(j) * factor;
      }
    }
    corner_.template sweep<T, true>(std::min<Index>(x.size(), corner_.size()), [&](Index j, T sum) {
      return x[j] = (x[j] - sum) * static_cast<T>(inversePivot_[j]);
    });
  }

  void takePivot(Index j, Scalar value, const Decide& decide) {
    const auto rounded = static_cast<double>(value);
    const bool skip = !(rounded > 0) || decide(*this, j, rounded);
    inversePivot_[j] = skip ? Scalar(0.0) : Scalar(1.0) / value;
    if (skip) dependent_.push_back(j);
  }

  /// Take from rows [middle, end) what the finished rows [first, middle) contribute to them.
  void update(Index first, Index middle, Index end, Workers& workers) {
    const Index at = middle - corner_.size(), depth = middle - first;
    const Index height = end - middle, columns = width() - middle;
    subtractProduct<Scalar>(u_.block(middle, at, height, columns),
                            u_.block(first, at, depth, height), &inversePivot_[first],
                            u_.block(first, at, depth, columns), workers);
  }

  void eliminateCorner(const Decide& decide, Workers& workers) {
    const Index count = corner_.size();
    for (Index j = 0; j < count; ++j) {
      takePivot(j, corner_.findPivot(j), decide);
      corner_.eliminate(j, inversePivot_[j]);
      if (j % 256 == 255) workers.poll();
    }
    const double cycles = kPrecisionOf<Scalar> == Precision::Twice ? 100.0 : 15.0;
    workers.forEach(u_.cols(), cycles * static_cast<double>(count * u_.cols()), [&](Index k) {
      corner_.template sweep<Scalar, false>(
          count, [&](Index j, Scalar sum) { return (u_(j, k) -= sum) * inversePivot_[j]; });
    });
    if (count < size()) update(0, count, size(), workers);
  }

  /// Finish rows [first, end) of U = D Lᵀ, which already lack what earlier rows take from them.
  void eliminate(Index first, Index end, const Decide& decide, Workers& workers) {
    if (end - first <= kLeaf) return eliminateLeaf(first, end, decide, workers);
    const Index middle = first + piecesOf(end - first, 2 * kLeaf) * kLeaf;
    eliminate(first, middle, decide, workers);
    update(first, middle, end, workers);
    eliminate(middle, end, decide, workers);
  }

  /// x ← L⁻¹x for the first rows of a leaf, in Count adjacent columns side by side.
  template <Index Count>
  void substitute(const Scalar (&lower)[kLeaf][kLeaf], Index rows, Scalar* columns) const {
    Scalar done[kLeaf][Count];
    for (Index i = 0; i < rows; ++i) {
      Scalar x[Count];
      for (Index c = 0; c < Count; ++c) x[c] = columns[c * size() + i];
      for (Index k = 0; k < i; ++k) {
        for (Index c = 0; c < Count; ++c) x[c] -= lower[k][i] * done[k][c];
      }
      for (Index c = 0; c < Count; ++c) columns[c * size() + i] = done[i][c] = x[c];
    }
  }

  void eliminateLeaf(Index first, Index end, const Decide& decide, Workers& workers) {
    const Index height = end - first;
    if (height == 0) return;
    Scalar lower[kLeaf][kLeaf];  // lower[k][i] = L(first + i, first + k)
    for (Index i = 0, j = first; j < end; ++i, ++j) {
      Scalar* const column = &u_(first, j - corner_.size());
      substitute<1>(lower, i, column);
      for (Index k = 0; k < i; ++k) {
        lower[k][i] = column[k] * inversePivot_[first + k];
        column[i] -= lower[k][i] * column[k];
      }
      takePivot(j, column[i], decide);
      if (size() > kLeaf) workers.poll();
    }
    const Index rest = width() - end;
    const double cycles = (kPrecisionOf<Scalar> == Precision::Twice ? 15.0 : 0.7) *
                          static_cast<double>(height * height);
    workers.forEach(piecesOf(rest, kPanelColumns), cycles * rest, [&](Index task) {
      Index j = end + task * kPanelColumns;
      const Index last = std::min(j + kPanelColumns, width());
      for (; j + kAbreast <= last; j += kAbreast)
        substitute<kAbreast>(lower, height, &u_(first, j - corner_.size()));
      for (; j < last; ++j) substitute<1>(lower, height, &u_(first, j - corner_.size()));
    });
  }

  Matrix<Scalar> u_;  // its columns from the corner on
  Corner<Scalar> corner_;
  Vector<Scalar> inversePivot_;
  std::vector<Index> dependent_;
};

}  // namespace fastols
