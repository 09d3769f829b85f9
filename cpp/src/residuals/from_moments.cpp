#include "residuals/from_moments.hpp"

#include <algorithm>

namespace fastols {

double sizeOfContributions(const Moments& moments, const Solution& solution, Index target) {
  double length = 0.0;
  for (Index j = 0; j < moments.features(); ++j) {
    length += std::abs(solution.coef[target * moments.features() + j]) *
              moments.lengthAbout(j, solution.centre[j]);
  }
  return length;
}

double sumOfSquaredErrors(const Moments& moments, const Solution& solution, Index target) {
  const Index y = moments.features() + target;
  const double* coef = &solution.coef[target * moments.features()];
  const DoubleDouble bias = moments.mean[y] - predictionAt(moments.mean.data(), solution, target);
  DoubleDouble centred = moments.product(y, y);
  for (Index j = 0; j < moments.features(); ++j) {
    if (coef[j] == 0.0) continue;
    DoubleDouble half = moments.product(j, j) * (0.5 * coef[j]) - moments.product(j, y);
    for (Index i = 0; i < j; ++i) half += moments.product(i, j) * coef[i];
    centred += half * (2.0 * coef[j]);
  }
  return std::max(0.0, centred.hi) + moments.weight.hi * square(bias.hi);
}

}  // namespace fastols
