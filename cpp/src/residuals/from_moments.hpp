// What the moments alone say of a solution's predictions and residuals.
#pragma once

#include "fastols/moments.hpp"
#include "fastols/solution.hpp"
#include "linalg/double_double.hpp"
#include "system/threads.hpp"

namespace fastols {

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

/// A prediction's error relative to the sum of its terms' sizes: four roundings of 2⁻⁵³, for W, the
/// shift, the product and the sum.
constexpr double kPredictionRoundoff = 0x1p-51;

/// Σ |Wⱼ| · ‖xⱼ − centreⱼ‖: the size of what a prediction adds up, and so of its rounding.
double sizeOfContributions(const Moments& moments, const Solution& solution, Index target);

/// Σw(y − ŷ)² over the rows of any moments.
double sumOfSquaredErrors(const Moments& moments, const Solution& solution, Index target,
                          Workers& workers);

}  // namespace fastols
