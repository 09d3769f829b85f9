#include "solvers/penalty.hpp"

#include "data/checks.hpp"
#include "solvers/rank.hpp"

namespace fastols {

double unitOf(const Design& design, Index column, double variance, const Options& options) {
  const bool isScaled = options.standardize && variance > 0 && !design.isIndicator(column);
  return isScaled ? std::sqrt(variance) : 1.0;
}

std::vector<Coordinate> coordinatesOf(const Equations& equations, const Eigen::VectorXd& noise,
                                      const Options& options) {
  const Moments& moments = equations.moments;
  std::vector<Bound> ranges(moments.features());
  for (const auto& [low, high, column] : options.bounds) {
    if (column < Bound::kEveryColumn || column >= moments.features())
      refuse("A bound is for column ", column, ", but X has ", moments.features(), ".");
    for (Index j = std::max<Index>(column, 0); j < (column < 0 ? moments.features() : column + 1);
         ++j)
      ranges[j] = {std::max(ranges[j].low, low), std::min(ranges[j].high, high)};
  }
  Tolerance tolerance(equations.norms().head(equations.size()), noise);
  tolerance.rounding = Tolerance(equations).rounding;
  std::vector<Coordinate> coordinates;
  coordinates.reserve(equations.size());
  for (Index i = 0; i < equations.size(); ++i) {
    const Index j = equations.column(i);
    if (ranges[j].low > ranges[j].high)
      refuse("The bounds leave a coefficient no value: it must be at least ", ranges[j].low,
             " and at most ", ranges[j].high, ".");
    const double slack = tolerance.ofColumn(i);
    // A column that is constant but for rounding must not be fitted, least of all in its own units.
    const double norm = equations.norms()[i] > slack ? equations.norms()[i] : 0.0;
    coordinates.push_back(
        {norm, slack, unitOf(moments, j, options), ranges[j].low, ranges[j].high});
  }
  return coordinates;
}

}  // namespace fastols
