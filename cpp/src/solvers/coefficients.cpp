#include "solvers/coefficients.hpp"

#include <algorithm>

namespace fastols {
namespace {

/// A round number near the column's mean if that is far from zero beside its spread, and else 0.
double centreOf(const Moments& moments, Index column) {
  const double mean = moments.mean[column].hi;
  const double variance = moments.product(column, column).hi / moments.weight.hi;
  if (square(mean) <= 256 * variance) return 0.0;  // the offset costs at most four bits
  if (variance == 0) return mean;
  // A multiple of a power of two near the spread: whole values less that stay whole.
  return mean - std::remainder(mean, std::ldexp(1.0, std::ilogb(variance) / 2));
}

}  // namespace

std::vector<DoubleDouble> bestIntercepts(const Matrix<DoubleDouble>& coef,
                                         const Equations& equations) {
  std::vector<DoubleDouble> intercepts(equations.targets());
  for (Index t = 0; equations.intercept && t < equations.targets(); ++t) {
    intercepts[t] = equations.mean(equations.size() + t);
    for (Index i = 0; i < equations.size(); ++i) intercepts[t] -= equations.mean(i) * coef(i, t);
  }
  return intercepts;
}

void setCoefficients(const Matrix<DoubleDouble>& coef, std::vector<DoubleDouble> intercepts,
                     const Equations& equations, Solution& solution) {
  const Index features = equations.moments.features();
  solution.coef.assign(features * equations.targets(), 0.0);
  solution.hasIntercept = equations.intercept;
  solution.centre.assign(features, 0.0);
  solution.atCentre = std::move(intercepts);
  for (Index i = 0; i < equations.size(); ++i) {
    const Index column = equations.column(i);
    if (equations.moments.design.isNumber(column))
      solution.centre[column] = centreOf(equations.moments, column);
  }
  bool cancels = false;
  for (Index t = 0; t < equations.targets(); ++t) {
    solution.intercept.push_back(solution.atCentre[t].hi);
    double offsets = 0.0;
    for (Index i = 0; i < equations.size(); ++i) {
      // Adding 0 turns −0 into 0.
      solution.coef[t * features + equations.column(i)] = coef(i, t).hi + 0.0;
      const double centre = solution.centre[equations.column(i)];
      if (centre == 0) continue;
      const DoubleDouble term = coef(i, t) * centre;
      solution.atCentre[t] += term;
      offsets += std::abs(term.hi);
    }
    // The centre gains at least a bit.
    cancels |= offsets > 2 * std::abs(solution.atCentre[t].hi);
  }
  // A line through the origin is most accurate from there, unless its offsets cancel each other.
  if (!equations.intercept && !cancels) {
    solution.centre.assign(features, 0.0);
    solution.atCentre.assign(equations.targets(), 0.0);
  }
}

}  // namespace fastols
