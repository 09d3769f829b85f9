// A = L D Lᵀ for a matrix that gains and loses one row and column at a time, each in quadratic
// time.
#pragma once

#include <algorithm>

#include "linalg/combination.hpp"

namespace fastols {

template <class Scalar>
class UpdatedLdlt {
 public:
  Index size() const { return size_; }
  void clear() { size_ = 0; }

  /// Turn a new column's entries above the diagonal into its row of L, and give its pivot.
  Scalar reduce(Vector<Scalar>& column, Scalar diagonal) const {
    substituteForward(column);
    for (Index j = 0; j < size_; ++j) {
      const Scalar reduced = column[j];
      diagonal -= reduced * (column[j] = reduced / pivots_[j]);
    }
    return diagonal;
  }

  void append(const Vector<Scalar>& row, Scalar pivot) {
    if (size_ == pivots_.size()) {
      const Index room = (2 * size_ + 24) | 1;  // odd, so that rows spread over the cache
      lower_.conservativeResize(room, room);
      pivots_.conservativeResize(room);
    }
    lower_.row(size_).head(size_) = row;
    pivots_[size_++] = pivot;
  }

  /// What column `at` took from the later ones is given back to them, which is an update of rank
  /// one (Gill, Golub, Murray and Saunders 1974, method C1).
  void remove(Index at) {
    --size_;
    for (Index j = 0; j < at; ++j) std::copy_n(&lower_(at, j) + 1, size_ - at, &lower_(at, j));
    Vector<Scalar> given = lower_.col(at).segment(at + 1, size_ - at);
    Scalar weight = pivots_[at];
    for (Index j = at; j < size_; ++j) {
      const Scalar own = given[j - at], before = pivots_[j + 1],
                   after = before + weight * own * own;
      const Scalar share = own * weight / after;
      weight = weight * (before / after);
      pivots_[j] = after;
      const Index count = size_ - j - 1;
      if (count == 0) break;
      const auto old = lower_.col(j + 1).segment(j + 2, count);
      given.tail(count) -= old * own;
      lower_.col(j).segment(j + 1, count) = old + given.tail(count) * share;
    }
  }

  /// x ← L⁻ᵀx. For a row from reduce(), that gives its column's regression on the others.
  void substituteBack(Vector<Scalar>& x) const {
    for (Index j = size_ - 2; j >= 0; --j)
      x[j] -= below(j).cwiseProduct(x.tail(size_ - j - 1)).sum();
  }

  /// x ← A⁻¹x
  void solve(Vector<Scalar>& x) const {
    substituteForward(x);
    for (Index j = 0; j < size_; ++j) x[j] = x[j] / pivots_[j];
    substituteBack(x);
  }

 private:
  auto below(Index j) const { return lower_.col(j).segment(j + 1, size_ - j - 1); }

  void substituteForward(Vector<Scalar>& x) const {
    for (Index first = 0; first < size_; first += Combination<Scalar>::kAtOnce) {
      const Index end = std::min(size_, first + Combination<Scalar>::kAtOnce);
      Combination<Scalar> later(x.data() + end, size_ - end);
      for (Index j = first; j < end; ++j) {
        for (Index i = j + 1; i < end; ++i) x[i] -= lower_(i, j) * x[j];
        later.add(lower_.col(j).data() + end, -x[j]);
      }
    }
  }

  Matrix<Scalar> lower_;
  Vector<Scalar> pivots_;
  Index size_ = 0;
};

}  // namespace fastols
