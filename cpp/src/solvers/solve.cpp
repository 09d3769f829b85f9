#include "solvers/solve.hpp"

#include "solvers/lasso.hpp"

namespace fastols {
namespace {

/// Ridge on the columns divided by their units, whose coefficients are then divided by them too.
std::optional<Solution> solveStandardised(Moments moments, Options options, Precision precision,
                                          Workers& workers) {
  std::vector<double> factors(moments.size(), 1.0);
  for (Index j = 0; j < moments.features(); ++j) factors[j] = 1 / unitOf(moments, j, options);
  for (Index j = 0; j < moments.size(); ++j) {
    for (Index k = 0, last = moments.heightOf(j) - 1; k <= last; ++k)
      (moments.products[moments.startOf(j) + k] *= factors[j]) *= factors[k < last ? k : j];
    moments.mean[j] *= factors[j];
    moments.error[j] *= square(factors[j]);
  }
  options.standardize = false;
  std::optional<Solution> solution = solve(moments, options, precision, workers);
  for (Index j = 0; solution && j < moments.features(); ++j) {
    const double centre = solution->centre[j] / factors[j];
    const DoubleDouble moved = DoubleDouble(centre) * factors[j] - solution->centre[j];
    solution->centre[j] = centre;
    for (Index t = 0; t < moments.targets; ++t) {
      double& coef = solution->coef[t * moments.features() + j];
      solution->atCentre[t] += moved * coef;
      coef *= factors[j];
    }
  }
  return solution;
}

}  // namespace

std::optional<Solution> solve(const Moments& moments, const Options& options, Precision precision,
                              Workers& workers, const Source* source) {
  if (needsActiveSet(options)) return solveWithKinks(moments, options, precision, workers);
  if (options.alpha > 0)
    return solve(moments, asRidge(options, moments.weight.hi), precision, workers, source);
  if (options.standardize && options.ridge > 0)
    return solveStandardised(moments, options, precision, workers);
  std::vector<Index> unknowns = columnsToFit(moments, options.fitIntercept, options.ridge > 0);
  Equations equations(moments, moments.design.inEliminationOrder(std::move(unknowns)),
                      options.fitIntercept, options.ridge, precision);
  equations.anchorCategories();
  const Problem problem{equations, options, precision, workers, source};
  return std::visit([&](const auto& settings) { return solveBy(settings, problem); },
                    options.solver);
}

}  // namespace fastols
