// With A = XᵀX + λI = LDLᵀ, the coefficients are W = L⁻ᵀD⁻¹L⁻¹Xᵀy.
//
// Errors are taken with each column scaled to length 1, and to first order (Higham 2002, "Accuracy
// and Stability of Numerical Algorithms", chapters 7 and 20). An error in the products gives
//   δW = A⁻¹(δ(Xᵀy) − δA·W),
// and rows that are displaced by δX and δy, with r their residuals, give
//   δW = A⁻¹(δXᵀr + Xᵀ(δy − δX·W)).
#include "solvers/closed_form.hpp"

#include <algorithm>

#include "solvers/coefficients.hpp"
#include "solvers/minimum_norm.hpp"

namespace fastols {
namespace {

constexpr double kMostDigits = 15;  // that a double holds

double digitsOf(double error, double size) {
  return error == 0 ? kMostDigits : std::clamp(std::log10(size / error), 0.0, kMostDigits);
}

template <class Scalar>
Optimum substitute(const Equations& equations, const Factored<Scalar>& factored) {
  const Ldlt<Scalar>& ldlt = factored.ldlt;
  const Index size = equations.size();
  Optimum optimum{Matrix<DoubleDouble>(size, equations.targets()), {}, {}};
  Solution& solution = optimum.solution;
  solution.condition = factored.condition;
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
    double rssError = square(equations.noise()[y]);
    for (Index i = 0; i < size; ++i) {
      const Scalar reduced = ldlt.reduced()(i, t);
      rss -= reduced * ldlt.inversePivot()[i] * reduced + coef[i] * equations.ridge * coef[i];
      rssError += square(static_cast<double>(coef[i]) * equations.noise()[i]);
    }
    solution.rss.push_back(std::max(0.0, static_cast<double>(rss)));
    solution.rssError.push_back(rssError);
  }
  return optimum;
}

struct Digits {
  double slopes = kMostDigits, intercept = kMostDigits;
};

/// The correct digits by the two formulas at the top. Roundings are taken to be independent, so
/// they add in squares: this is an estimate with a wide margin, and not a worst-case bound.
template <class Scalar>
Digits estimateDigits(const Optimum& optimum, const Equations& equations,
                      const Factored<Scalar>& factored) {
  const Index size = equations.size();
  const Eigen::VectorXd& norms = equations.norms();
  const double rootWeight = std::sqrt(equations.moments.weight.hi);
  double worstNoise = 0.0, worstDisplacement = 0.0, squaredMeans = 0.0;
  for (Index i = 0; i < size; ++i) {
    if (factored.ldlt.isDependent(i)) continue;
    worstNoise = std::max(worstNoise, equations.noise()[i] / norms[i]);
    worstDisplacement = std::max(worstDisplacement, equations.displacement(i) / norms[i]);
    squaredMeans += square(rootWeight * equations.mean(i).hi / norms[i]);
  }
  Digits digits;
  for (Index t = 0, y = size; t < equations.targets(); ++t, ++y) {
    // Coefficients that are all below the rounding of y are measured against that rounding.
    double largestContribution = 0x1p-53 * norms[y], squaredContributions = 0.0;
    double squaredDisplacement = square(equations.displacement(y)),
           intercept = equations.mean(y).hi;
    for (Index i = 0; i < size; ++i) {
      const double w = optimum.coef(i, t).hi;
      largestContribution = std::max(largestContribution, std::abs(w) * norms[i]);
      squaredContributions += square(w * norms[i]);
      squaredDisplacement += square(w * equations.displacement(i));
      intercept -= w * equations.mean(i).hi;
    }
    const double inverseNorm = factored.inverseNorm;
    // Entry i of δ(Xᵀy) − δA·W is within noiseᵢ · (noise of y + √Σ(Wⱼ·noiseⱼ)²), and that sum of
    // two is at most √2 times their root sum of squares, which is √rssError.
    const double fromProducts =
        inverseNorm * worstNoise * std::sqrt(2 * optimum.solution.rssError[t]);
    // ‖A⁻¹Xᵀ‖ = √‖A⁻¹‖. For one pass this is the smaller error, and the two are not independent; it
    // takes over when passes that lie far apart are merged.
    const double fromRows = inverseNorm * worstDisplacement * std::sqrt(optimum.solution.rss[t]) +
                            std::sqrt(inverseNorm * squaredDisplacement);
    const double error = std::max(fromProducts, fromRows);
    digits.slopes = std::min(digits.slopes, digitsOf(error, largestContribution));
    if (!equations.intercept) continue;
    // b = ȳ − x̄·W sums the errors of all slopes, so it is measured against all of them together.
    const double scale = std::max(
        {largestContribution, rootWeight * std::abs(intercept), std::sqrt(squaredContributions)});
    digits.intercept = std::min(digits.intercept, digitsOf(error * std::sqrt(squaredMeans), scale));
  }
  return digits;
}

}  // namespace

std::optional<Optimum> findOptimum(const Problem& problem) {
  const Equations& equations = problem.equations;
  if (problem.precision == Precision::Double) {
    const std::optional<Factored<double>> factored = factorInDoubles(equations, problem.workers);
    if (!factored) return std::nullopt;
    Optimum optimum = substitute(equations, *factored);
    const Digits digits = estimateDigits(optimum, equations, *factored);
    if (!(std::min(digits.slopes, digits.intercept) >= kPromisedDigits)) return std::nullopt;
    optimum.solution.digits = digits.slopes;
    return optimum;
  }
  Factored<DoubleDouble> factored = factorPrecisely(equations, problem.workers);
  Optimum optimum = substitute(equations, factored);
  optimum.solution.digits = estimateDigits(optimum, equations, factored).slopes;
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
