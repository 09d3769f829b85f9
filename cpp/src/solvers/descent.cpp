#include "solvers/descent.hpp"

#include <algorithm>

#include "residuals/from_moments.hpp"

namespace fastols {

std::optional<Solution> solveBy(const Descent& descent, const Problem& problem) {
  std::optional<Optimum> optimum = findOptimum(problem);
  if (!optimum) return std::nullopt;
  const auto descend = descent.learningRate ? descendAtFixedRate : descendConjugate;
  Solution solution = descend(descent, std::move(*optimum), problem);
  if (solution.converged) return solution;
  if (solution.kind != Solution::Kind::Penalised) solution.kind = Solution::Kind::StoppedShort;
  for (Index t = 0; t < problem.equations.targets(); ++t) {
    solution.rss[t] = sumOfSquaredErrors(problem.equations.moments, solution, t, problem.workers);
  }
  return solution;
}

bool recordLoss(double loss, const Descent& descent, const Options& options, Solution& solution) {
  loss = std::max(loss, 0.0);  // rounding can take it below zero, and tol = 0 must never stop
  const auto epoch = static_cast<Index>(solution.loss.size());
  if (epoch % 500 == 0 && options.progress) options.progress(epoch, loss);
  solution.loss.push_back(loss);
  return !(loss < descent.tol);
}

}  // namespace fastols
