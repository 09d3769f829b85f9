#include "residuals/variance.hpp"

#include <algorithm>

#include "residuals/from_moments.hpp"
#include "residuals/predict.hpp"

namespace fastols {

bool settleVariance(const Table& data, Rows rows, const Moments& moments, Solution& solution,
                    Workers& workers) {
  // Precise moments beat the residuals, whose predictions are rounded, until rss nears their error.
  const double allowed = moments.precision == Precision::Double ? 1e-10 : kUsableRssError;
  const auto isSettled = [allowed](double rss, double error) { return error <= allowed * rss; };
  if (std::equal(solution.rss.begin(), solution.rss.end(), solution.rssError.begin(), isSettled)) {
    return true;
  }
  const std::vector<double> sums = sumSquaredResiduals(data, rows, moments, solution, workers);
  const double rootWeight = std::sqrt(moments.weight.hi);
  bool settled = true;
  for (Index t = 0; t < moments.targets; ++t) {
    if (isSettled(solution.rss[t], solution.rssError[t])) continue;
    solution.rss[t] = sums[t];
    solution.rssError[t] = 0.0;
    const double terms =
        rootWeight * std::abs(solution.atCentre[t].hi) + sizeOfContributions(moments, solution, t);
    // W's error e moves the fitted values at right angles to the residuals r, so what was summed is
    // ‖r‖² + e². That is within 1e-10 of ‖r‖² if e ≤ 1e-5 ‖r‖. Nor is there more to gain once ‖r‖
    // is down to the rounding of the predictions.
    const double residual = std::sqrt(sums[t]), error = std::pow(10.0, -solution.digits) * terms;
    settled &= error <= 1e-5 * residual || residual <= kPredictionRoundoff * terms;
  }
  return settled;
}

}  // namespace fastols
