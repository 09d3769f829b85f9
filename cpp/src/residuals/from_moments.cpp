#include "residuals/from_moments.hpp"

#include <algorithm>

#include "moments/times.hpp"

namespace fastols {

double sizeOfContributions(const Moments& moments, const Solution& solution, Index target) {
  double length = 0.0;
  for (Index j = 0; j < moments.features(); ++j) {
    length += std::abs(solution.coef[target * moments.features() + j]) *
              moments.lengthAbout(j, solution.centre[j]);
  }
  return length;
}

double sumOfSquaredErrors(const Moments& moments, const Solution& solution, Index target,
                          Workers& workers) {
  const Index y = moments.features() + target;
  const double* coef = &solution.coef[target * moments.features()];
  const DoubleDouble bias = moments.mean[y] - predictionAt(moments.mean.data(), solution, target);
  const Vector<DoubleDouble> w =
      Eigen::VectorXd::Map(coef, moments.features()).cast<DoubleDouble>();
  const Vector<DoubleDouble> image = productsTimes(moments, w, workers);
  DoubleDouble centred = moments.product(y, y);
  for (Index j = 0; j < moments.features(); ++j) {
    centred += (image[j] - moments.product(j, y) * 2.0) * w[j];
  }
  return std::max(0.0, centred.hi) + moments.weight.hi * square(bias.hi);
}

}  // namespace fastols
