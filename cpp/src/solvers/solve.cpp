#include "solvers/solve.hpp"

#include <algorithm>

#include "solvers/descent.hpp"
#include "solvers/minimum_norm.hpp"
#include "solvers/rank.hpp"

namespace fastols {
namespace {

template <class Scalar>
struct ClosedForm {
  Matrix<Scalar> coef;  // terms × targets; 0 for dependent terms
  Solution solution;    // all but the coefficients
  double interceptDigits = 15;
};

double digitsOf(double error, double size) {
  return error <= 1e-15 * size ? 15 : std::max(0.0, std::log10(size / error));
}

template <class Scalar>
ClosedForm<Scalar> closedForm(const Equations& equations, const Factored<Scalar>& factored) {
  const Ldlt<Scalar>& ldlt = factored.ldlt;
  const Index size = equations.size();
  const auto norms = equations.norms().head(size).array();
  const auto noise = equations.noise().head(size).array();
  const auto displacement =
      Eigen::ArrayXd::NullaryExpr(size, [&](Index i) { return equations.displacement(i); });
  const double rootWeight = std::sqrt(equations.moments.weight.hi);

  ClosedForm<Scalar> result{Matrix<Scalar>(size, equations.targets()), {}};
  Solution& solution = result.solution;
  solution.condition = factored.condition;
  solution.digits = 15;
  solution.terms.reserve(size);
  double worstNoise = 0.0, worstDisplacement = 0.0, offsets = 0.0;
  for (Index i = 0; i < size; ++i) {
    solution.terms.push_back(equations.column(i));
    if (ldlt.inversePivot()[i] == Scalar(0.0)) {
      solution.dependent.push_back(equations.column(i));
    } else {
      worstNoise = std::max(worstNoise, noise[i] / norms[i]);
      worstDisplacement = std::max(worstDisplacement, displacement[i] / norms[i]);
      offsets += square(rootWeight * equations.mean(i).hi / norms[i]);
    }
  }
  std::sort(solution.terms.begin(), solution.terms.end());
  std::sort(solution.dependent.begin(), solution.dependent.end());
  for (Index t = 0; t < equations.targets(); ++t) {
    const Index y = size + t;
    result.coef.col(t) = ldlt.regress(y);
    const Eigen::ArrayXd coef = result.coef.col(t).template cast<double>();

    // ‖y − XW‖² = yᵀy − (L⁻¹Xᵀy)ᵀ D⁻¹ (L⁻¹Xᵀy) − λ‖W‖²
    auto rss = static_cast<Scalar>(equations.entry(y, y));
    for (Index i = 0; i < size; ++i) {
      const Scalar reduced = ldlt.reduced()(i, t), w = result.coef(i, t);
      rss -= reduced * ldlt.inversePivot()[i] * reduced + w * equations.ridge * w;
    }
    solution.rss.push_back(std::max(0.0, static_cast<double>(rss)));
    solution.rssError.push_back(square(equations.noise()[y]) + (coef * noise).square().sum());

    // To first order, with every column in its own unit, errors in the products give
    // δW = A⁻¹(δ(Xᵀy) − δA·W), and displaced rows give δW = A⁻¹(δXᵀr + Xᵀ(δy − δX·W)).
    const double fromProducts =
        factored.inverseNorm * worstNoise * std::sqrt(2 * solution.rssError[t]);
    const double fromRows =
        factored.inverseNorm * worstDisplacement * std::sqrt(solution.rss[t]) +
        std::sqrt(factored.inverseNorm *
                  (square(equations.displacement(y)) + (coef * displacement).square().sum()));
    const double error = std::max(fromProducts, fromRows);
    // Coefficients that are all below the rounding of y are measured against that rounding.
    const double largest =
        std::max(0x1p-53 * equations.norms()[y], (coef * norms).matrix().lpNorm<Eigen::Infinity>());
    solution.digits = std::min(solution.digits, digitsOf(error, largest));
    if (!equations.intercept) continue;
    // b = ȳ − x̄·W sums the errors of all terms, so it is measured against all of them together.
    const double b = rootWeight * std::abs(equations.interceptFor(coef, t).hi);
    const double scale = std::max({largest, b, (coef * norms).matrix().norm()});
    result.interceptDigits =
        std::min(result.interceptDigits, digitsOf(error * std::sqrt(offsets), scale));
  }
  return result;
}

template <class Scalar>
std::vector<DoubleDouble> interceptsFor(const Matrix<Scalar>& coef, const Equations& equations) {
  std::vector<DoubleDouble> intercepts(equations.targets());
  for (Index t = 0; t < equations.targets(); ++t) {
    intercepts[t] = equations.interceptFor(coef.col(t), t);
  }
  return intercepts;
}

/// A round number near the column's mean if that is far from zero beside its spread, and else 0.
double centreOf(const Moments& moments, Index column) {
  const double mean = moments.mean[column].hi;
  const double variance = moments.product(column, column).hi / moments.weight.hi;
  if (square(mean) <= 256 * variance) return 0.0;  // the offset costs at most four bits
  if (variance == 0) return mean;
  return mean - std::remainder(mean, std::ldexp(1.0, std::ilogb(variance) / 2));
}

/// Number the coefficients as the moments do, and choose the centre of the predictions.
template <class Scalar>
void store(const Matrix<Scalar>& coef, std::vector<DoubleDouble> intercepts,
           const Equations& equations, Solution& solution) {
  const Index features = equations.moments.features();
  solution.coef.assign(features * equations.targets(), 0.0);
  solution.centre.assign(features, 0.0);
  solution.atCentre = std::move(intercepts);
  for (Index i = 0; i < equations.size(); ++i) {
    const Index column = equations.column(i);
    if (equations.moments.design.isNumber(column))
      solution.centre[column] = centreOf(equations.moments, column);
  }
  bool cancels = false;
  for (Index t = 0; t < equations.targets(); ++t) {
    solution.intercept.push_back(solution.atCentre[t].hi);
    double offsets = 0.0;
    for (Index i = 0; i < equations.size(); ++i) {
      // Adding 0 turns −0 into 0.
      solution.coef[t * features + equations.column(i)] = static_cast<double>(coef(i, t)) + 0.0;
      const double centre = solution.centre[equations.column(i)];
      if (centre == 0) continue;
      const DoubleDouble term = DoubleDouble(centre) * coef(i, t);
      solution.atCentre[t] += term;
      offsets += std::abs(term.hi);
    }
    cancels |= offsets > 2 * std::abs(solution.atCentre[t].hi);
  }
  // A line through the origin is most accurate from there, unless its offsets cancel each other.
  if (!equations.intercept && !cancels) {
    solution.centre.assign(features, 0.0);
    solution.atCentre.assign(equations.targets(), 0.0);
  }
}

/// Both descents start from the closed form's knowledge: it tells them whether they have arrived.
template <class Scalar, class Shorten>
Solution finish(ClosedForm<Scalar> closed, const Equations& equations, const Options& options,
                const std::optional<Descent>& descent, Workers& workers, Shorten shorten) {
  Solution& solution = closed.solution;
  if (!descent) {
    shorten(closed.coef, solution);
    store(closed.coef, interceptsFor(closed.coef, equations), equations, solution);
    return std::move(solution);
  }
  if (descent->learningRate) {
    const Line optimum{closed.coef.template cast<DoubleDouble>(),
                       interceptsFor(closed.coef, equations)};
    const Line reached =
        descendAtFixedRate(equations, optimum, *descent, options, workers, solution);
    store(reached.coef, reached.intercepts, equations, solution);
  } else {
    // Both solve the same moments, so they can agree as far as the closed form's own arithmetic
    // goes, which in double-double is well beyond the error of the pass.
    const double digits = solution.digits + (std::is_same_v<Scalar, double> ? 0.0 : 2.0);
    Matrix<DoubleDouble> coef = descendConjugate(
        equations.anchored(), closed.coef.template cast<DoubleDouble>(),
        std::pow(10.0, -std::min(digits, 14.0)), *descent, options, workers, solution);
    shorten(coef, solution);
    store(coef, interceptsFor(coef, equations), equations, solution);
  }
  const Moments& moments = equations.moments;
  for (Index t = 0; !solution.converged && t < moments.targets; ++t) {
    solution.rss[t] = sumOfSquaredErrors(moments, solution, t);
  }
  return std::move(solution);
}

Equations equationsOf(const Moments& moments, const Options& options, Precision precision) {
  std::vector<Index> terms = columnsToFit(moments, options.fitIntercept, options.ridge > 0);
  return {moments, moments.design.inEliminationOrder(std::move(terms)), options.fitIntercept,
          options.ridge, precision};
}

}  // namespace

std::optional<Solution> solveQuickly(const Moments& moments, const Options& options,
                                     const std::optional<Descent>& descent, Workers& workers) {
  const Equations equations = equationsOf(moments, options, Precision::Double);
  const Equations anchored = equations.anchored();
  const std::optional<Factored<double>> factored = factorQuickly(anchored, workers);
  if (!factored) return std::nullopt;
  ClosedForm<double> closed = closedForm(anchored, *factored);
  if (!(std::min(closed.solution.digits, closed.interceptDigits) >= kPromisedDigits)) {
    return std::nullopt;
  }
  return finish(std::move(closed), equations, options, descent, workers, [](auto&, auto&) {});
}

Solution solvePrecisely(const Moments& moments, const Options& options,
                        const std::optional<Descent>& descent, Workers& workers) {
  const Equations equations = equationsOf(moments, options, Precision::Twice);
  const Equations anchored = equations.anchored();
  const Factored<DoubleDouble> factored = factorPrecisely(anchored, workers);
  const bool singular = !factored.ldlt.dependent().empty();
  // Textbook descent needs no inverse: its iterates are well defined whatever the rank.
  if (singular && options.singular == Singular::Raise && !(descent && descent->learningRate)) {
    throw singularError(factored.ldlt, anchored);
  }
  return finish(closedForm(anchored, factored), equations, options, descent, workers,
                [&](Matrix<DoubleDouble>& coef, Solution& solution) {
                  if (!singular || options.singular != Singular::MinNorm) return;
                  const double error = minimiseNorm(coef, factored, anchored, workers);
                  solution.digits = std::min(solution.digits, digitsOf(error, 1.0));
                });
}

}  // namespace fastols
