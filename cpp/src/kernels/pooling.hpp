// The merge of two sets of rows, for one fit or for one in each lane.
//
// With δ the difference of the means, the centred products are C = Cₐ + Cᵦ + δδᵀ · WₐWᵦ / W (Chan,
// Golub and LeVeque 1979, "Updating formulae and a pairwise algorithm for computing sample
// variances"). Nothing is ever subtracted from C, so no offset or outlier costs it digits.
#pragma once

#include <Eigen/Core>

namespace fastols {

/// `Number` is of either precision. ifLess(a, b, x, y) is x where a < b, and otherwise y.
template <class Number>
struct Pooling {
  Number first, second;  // the two weights
  Number weight = first + second;
  Number share = ifLess(first, second, first, second) / weight;   // of the lighter set
  Number reduced = ifLess(first, second, second, first) * share;  // WₐWᵦ / W

  struct Means {
    Number pooled, delta;  // the sign of δ is the same for all columns
  };

  /// The heavier set's mean is moved, so that a far and light one leaves no rounding behind.
  EIGEN_ALWAYS_INLINE Means of(Number a, Number b) const {
    const Number heavier = ifLess(first, second, b, a);
    const Number delta = ifLess(first, second, a, b) - heavier;
    return {heavier + delta * share, delta};
  }
};

}  // namespace fastols
