// With A = XᵀX + λI = LDLᵀ, the coefficients are W = L⁻ᵀD⁻¹L⁻¹Xᵀy.
#include "solvers/closed_form.hpp"

#include <algorithm>

#include "solvers/coefficients.hpp"
#include "solvers/error_estimate.hpp"
#include "solvers/minimum_norm.hpp"
#include "solvers/refinement.hpp"

namespace fastols {
namespace {

template <class Scalar>
Optimum substitute(const Equations& equations, const Factored<Scalar>& factored) {
  const Ldlt<Scalar>& ldlt = factored.ldlt;
  const Index size = equations.size();
  Optimum optimum{Matrix<DoubleDouble>(size, equations.targets()), {}, {}};
  Solution& solution = optimum.solution;
  solution.condition = factored.condition;
  solution.digits = kMostDigits;
  solution.columns.reserve(size);
  for (Index i = 0; i < size; ++i) solution.columns.push_back(equations.column(i));
  for (Index i : ldlt.dependent()) solution.dependent.push_back(equations.column(i));
  std::sort(solution.columns.begin(), solution.columns.end());
  std::sort(solution.dependent.begin(), solution.dependent.end());
  for (Index t = 0, y = size; t < equations.targets(); ++t, ++y) {
    const Vector<Scalar> coef = ldlt.regress(y);
    optimum.coef.col(t) = coef.template cast<DoubleDouble>();
    // ‖y − XW‖² = yᵀy − (L⁻¹Xᵀy)ᵀ D⁻¹ (L⁻¹Xᵀy) − λ‖W‖²
    auto rss = static_cast<Scalar>(equations.entry(y, y));
    for (Index i = 0; i < size; ++i) {
      const Scalar reduced = ldlt.reduced()(i, t);
      rss -= reduced * ldlt.inversePivot()[i] * reduced + coef[i] * equations.ridge * coef[i];
    }
    solution.rss.push_back(std::max(0.0, static_cast<double>(rss)));
    solution.rssError.push_back(equations.errorOfRss(coef.template cast<double>(), t));
  }
  return optimum;
}

std::optional<Optimum> findOptimumInDoubles(const Problem& problem) {
  const Equations& equations = problem.equations;
  const std::optional<Factored<double>> factored = factorInDoubles(equations, problem.workers);
  if (!factored) return std::nullopt;
  const ErrorEstimate estimate(equations, *factored);
  if (!(estimate.digitsOfStandardErrors() >= kPromisedErrorDigits)) return std::nullopt;
  Optimum optimum = substitute(equations, *factored);
  std::vector<Index> lacking;  // the targets that do not have the promised digits yet
  for (Index t = 0; t < equations.targets(); ++t) {
    if (!estimate.accept(estimate.ofMoments(optimum, t), t, optimum)) lacking.push_back(t);
  }
  if (lacking.empty() || refine(lacking, factored->ldlt, estimate, problem, optimum))
    return optimum;
  return std::nullopt;
}

}  // namespace

std::optional<Optimum> findOptimum(const Problem& problem) {
  if (problem.precision == Precision::Double) return findOptimumInDoubles(problem);
  const Equations& equations = problem.equations;
  Factored<DoubleDouble> factored = factorPrecisely(equations, problem.workers);
  Optimum optimum = substitute(equations, factored);
  const ErrorEstimate estimate(equations, factored);
  for (Index t = 0; t < equations.targets(); ++t) {
    const double digits = estimate.digitsOf(estimate.ofMoments(optimum, t), t, optimum).slopes;
    optimum.solution.digits = std::min(optimum.solution.digits, digits);
  }
  if (!factored.ldlt.dependent().empty()) optimum.singularFactor.emplace(std::move(factored));
  return optimum;
}

void checkRank(const Optimum& optimum, const Problem& problem) {
  if (optimum.singularFactor && problem.options.singular == Singular::Raise) {
    throw singularError(optimum.singularFactor->ldlt, problem.equations);
  }
}

Solution solutionOf(Optimum optimum, const Problem& problem) {
  const Equations& equations = problem.equations;
  Solution& solution = optimum.solution;
  const bool shortest = optimum.singularFactor && problem.options.singular == Singular::MinNorm;
  if (shortest) {
    const double error =
        minimiseNorm(optimum.coef, *optimum.singularFactor, equations, problem.workers);
    solution.digits = std::min(solution.digits, digitsOf(error, 1.0));
  }
  if (equations.ridge == 0) {
    solution.kind = shortest ? Solution::Kind::MinimumNorm : Solution::Kind::LeastSquares;
  }
  setCoefficients(optimum.coef, bestIntercepts(optimum.coef, equations), equations, solution);
  return std::move(solution);
}

std::optional<Solution> solveBy(const ClosedForm&, const Problem& problem) {
  std::optional<Optimum> optimum = findOptimum(problem);
  if (!optimum) return std::nullopt;
  checkRank(*optimum, problem);
  return solutionOf(std::move(*optimum), problem);
}

}  // namespace fastols
