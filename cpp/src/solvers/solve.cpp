#include "solvers/solve.hpp"

namespace fastols {

std::optional<Solution> solve(const Moments& moments, const Options& options, Precision precision,
                              Workers& workers, const Source* source) {
  std::vector<Index> unknowns = columnsToFit(moments, options.fitIntercept, options.ridge > 0);
  Equations equations(moments, moments.design.inEliminationOrder(std::move(unknowns)),
                      options.fitIntercept, options.ridge, precision);
  equations.anchorCategories();
  const Problem problem{equations, options, precision, workers, source};
  return std::visit([&](const auto& settings) { return solveBy(settings, problem); },
                    options.solver);
}

}  // namespace fastols
