// The leading block of a symmetric matrix, if it is diag(d) + VᵀSV with V of two rows. That of a
// category is: its counts, less the centring, plus an anchor.
//
// Eliminating a column keeps that form, and changes only S. So U = DLᵀ has the entries gᵢ·vⱼ above
// its diagonal, with gᵢ = Svᵢ for the S of step i, and the block is factored and solved in linear
// time (Gill, Golub, Murray and Saunders 1974, "Methods for modifying matrix factorizations").
#pragma once

#include "fastols/table.hpp"
#include "linalg/double_double.hpp"

namespace fastols {

template <class Scalar>
struct Corner {
  using Pairs = Eigen::Matrix<Scalar, 2, Eigen::Dynamic>;

  Vector<Scalar> diagonal;  ///< d; a pivot takes its place once that is known
  Pairs v, g;
  Eigen::Matrix<Scalar, 2, 2> s;

  explicit Corner(Index size = 0) : diagonal(size), v(2, size), g(2, size) { s.setZero(); }

  Index size() const { return diagonal.size(); }

  /// The block's entry (j, j), before it is factored.
  Scalar onDiagonal(Index j) const { return diagonal[j] + v.col(j).dot(s * v.col(j)); }

  /// The pivot of column j, once those before it are eliminated or passed over.
  Scalar findPivot(Index j) {
    g.col(j) = s * v.col(j);
    return diagonal[j] += above<Scalar>(j, j);
  }

  void eliminate(Index j, Scalar inversePivot) {
    s -= (g.col(j) * inversePivot) * g.col(j).transpose();
  }

  /// U(i, j) for i < j.
  template <class T>
  T above(Index i, Index j) const {
    return static_cast<T>(g(0, i) * v(0, j) + g(1, i) * v(1, j));
  }

  /// The one sweep behind all products and solves with U. It calls step(j, sum) for each j < count,
  /// where sum is Σ U(i, j)·xᵢ over i < j or, going backwards, Σ U(j, i)·xᵢ over i > j. The step
  /// returns xⱼ.
  template <class T, bool Backwards, class Step>
  void sweep(Index count, Step step) const {
    const Pairs &taken = Backwards ? g : v, &given = Backwards ? v : g;
    T first = 0.0, second = 0.0;
    for (Index k = 0; k < count; ++k) {
      const Index j = Backwards ? count - 1 - k : k;
      const T x =
          step(j, static_cast<T>(taken(0, j)) * first + static_cast<T>(taken(1, j)) * second);
      first += static_cast<T>(given(0, j)) * x;
      second += static_cast<T>(given(1, j)) * x;
    }
  }
};

/// [A B] for a symmetric A, of which only the upper triangle is read.
template <class Scalar>
struct Augmented {
  Matrix<Scalar> columns;  ///< all the rows of those that follow the corner
  Corner<Scalar> corner = Corner<Scalar>();
};

}  // namespace fastols
