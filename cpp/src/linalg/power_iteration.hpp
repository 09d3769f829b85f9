// The largest eigenvalue of a symmetric operator, by a few power iterations.
#pragma once

#include <Eigen/Core>
#include <cstdint>

#include "fastols/table.hpp"

namespace fastols {

/// A fixed vector with no pattern that data could share: a linear congruential sequence. It is
/// off centre, in [−0.8, 1.2), so that it is not nearly orthogonal to a vector of ones.
inline Eigen::VectorXd patternless(Index size) {
  Eigen::VectorXd x(size);
  std::uint32_t bits = 1;
  for (double& entry : x) entry = 0x1p-31 * (bits = bits * 747796405u + 2891336453u) - 0.8;
  return x;
}

/// The estimate is from below. apply(x) multiplies x in place.
template <class Apply>
double largestEigenvalue(Index size, Index iterations, Apply apply) {
  Eigen::VectorXd x = patternless(size);
  double length = x.norm();
  for (Index i = 0; i < iterations && length > 0; ++i) {
    x *= 1 / length;
    apply(x);
    length = x.norm();
  }
  return length;
}

}  // namespace fastols
