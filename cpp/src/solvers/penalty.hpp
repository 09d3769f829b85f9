// What the options ask of each column: its bounds, and the unit in which it is penalised.
#pragma once

#include "solvers/active_set.hpp"
#include "solvers/equations.hpp"

namespace fastols {

/// Whether there are kinks: bounds, or a penalty on |W|.
inline bool needsActiveSet(const Options& options) {
  return !options.bounds.empty() || (options.alpha > 0 && options.l1Ratio > 0);
}

/// The penalties on Σw(y − ŷ)²/2, for rows of this weight.
inline double l1Of(const Options& options, double weight) {
  return weight * options.alpha * options.l1Ratio;
}
inline double l2Of(const Options& options, double weight) {
  return options.ridge + weight * options.alpha * (1 - options.l1Ratio);
}

/// The same options with no `alpha`, for one that has no part on |W|.
inline Options asRidge(Options options, double weight) {
  options.ridge = l2Of(options, weight);
  options.alpha = 0.0;
  return options;
}

/// With Options::standardize, the standard deviation of a number that varies, and otherwise 1.
double unitOf(const Design& design, Index column, double variance, const Options& options);
inline double unitOf(const Moments& moments, Index j, const Options& options) {
  return unitOf(moments.design, j, moments.product(j, j).hi / moments.weight.hi, options);
}

/// Those of the equations' unknowns, whose products have this noise.
std::vector<Coordinate> coordinatesOf(const Equations& equations, const Eigen::VectorXd& noise,
                                      const Options& options);

}  // namespace fastols
