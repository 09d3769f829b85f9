// With r the residuals of W₀ and g = Xᵀr, the step is δ = A⁻¹(g − λW₀). The factor is that of the
// rounded moments, but only the small step bears its error.
#include "solvers/refinement.hpp"

#include <algorithm>

#include "residuals/residual_pass.hpp"
#include "solvers/coefficients.hpp"

namespace fastols {
namespace {

/// Change a target's moments to those for which W₀ has the gradient g and the sum of squares rss:
/// Xᵀy = XᵀX·W₀ + g, and yᵀy = rss + W₀·(Xᵀy + g). They then share the error of XᵀX.
void foldInto(Moments& moments, Index target, const Vector<DoubleDouble>& w,
              const Vector<DoubleDouble>& g, DoubleDouble rss, const Problem& problem) {
  const Equations& equations = problem.equations;
  const Index y = equations.size() + target;
  const auto set = [&](Index i, DoubleDouble value) {
    moments.products[moments.slot(equations.column(i), equations.column(y))] +=
        value - equations.product(i, y);
  };
  const Vector<DoubleDouble> products = equations.productsTimes(w, problem.workers) + g;
  for (Index i = 0; i < equations.size(); ++i) {
    set(i, products[i]);
    rss += w[i] * (products[i] + g[i]);
  }
  set(y, rss);
}

/// The sizes of y and of a prediction's terms, which are added without a shift.
double sizeOfTerms(const Moments& moments, Index target, const Eigen::VectorXd& line) {
  double size = moments.lengthAbout(moments.features() + target, 0.0);
  for (Index j = 0; j < moments.features(); ++j)
    size += std::abs(line[1 + j]) * moments.lengthAbout(j, 0.0);
  return size;
}

}  // namespace

bool refine(const std::vector<Index>& targets, const Ldlt<double>& ldlt,
            const ErrorEstimate& estimate, const Problem& problem, Optimum& optimum) {
  const Equations& equations = problem.equations;
  const Index size = equations.size(), count = static_cast<Index>(targets.size());
  // For each column of a row, this pass takes two exact products a target, and the precise one
  // takes one for each target and for half of the columns.
  if (!problem.source || (count > 1 && 2 * count > size / 2 + equations.targets())) return false;
  Moments& moments = problem.source->moments;
  const std::vector<DoubleDouble> intercepts = bestIntercepts(optimum.coef, equations);
  Eigen::MatrixXd lines = Eigen::MatrixXd::Zero(1 + moments.features(), count);
  double worstOffset = 1.0;  // of a column's length from zero to that from its mean
  for (Index i = 0; i < size; ++i) {
    worstOffset =
        std::max(worstOffset, moments.lengthAbout(equations.column(i), 0.0) / equations.norms()[i]);
    for (Index k = 0; k < count; ++k)
      lines(1 + equations.column(i), k) = optimum.coef(i, targets[k]).hi;
  }
  for (Index k = 0; k < count; ++k) lines(0, k) = intercepts[targets[k]].hi;
  const ResidualSums sums = sumResiduals(problem.source->data, problem.source->rows, moments,
                                         targets, lines, problem.workers);

  for (Index k = 0; k < count; ++k) {
    const Index t = targets[k], y = moments.features() + t;
    const Vector<DoubleDouble> w = optimum.coef.col(t);
    const auto [meanResidual, rss, products] = sums.centred(k, moments, equations.intercept);
    Vector<DoubleDouble> g(size);
    for (Index i = 0; i < size; ++i) g[i] = products[equations.column(i)];
    const Eigen::VectorXd downhill =
        (g - w * DoubleDouble(equations.ridge) - equations.anchorsTimes(w)).cast<double>();
    Eigen::VectorXd step = downhill;
    ldlt.applyInverse(step);
    optimum.coef.col(t) += step.cast<DoubleDouble>();

    // The exact sums err in proportion to their terms before centring.
    const double residual = std::sqrt(sums.squares[k].hi);
    const double rounding = kResidualRoundoff * std::sqrt(static_cast<double>(moments.rows));
    const double ofStep =
        estimate.ofStep(step, std::sqrt(moments.weight.hi) * std::abs(meanResidual.hi));
    const double ofRows = rounding * sizeOfTerms(moments, t, lines.col(k));
    if (!estimate.accept({ofStep + rounding * worstOffset * residual, ofRows}, t, optimum))
      return false;

    foldInto(moments, t, w, g, rss, problem);
    if (equations.intercept) moments.mean[y] += lines(0, k) + meanResidual - intercepts[t];
    Solution& solution = optimum.solution;
    moments.error[y] = solution.rssError[t];
    // ‖r − Xδ‖² = ‖r‖² − 2δ·g + δᵀXᵀXδ
    const double gain = step.dot(2 * g.cast<double>() - downhill + equations.ridge * step);
    solution.rss[t] = std::max(0.0, rss.hi - gain);
    solution.rssError[t] = roundoffOf(Precision::Double) * sums.squares[k].hi +
                           2 * residual * ofRows +
                           std::pow(10.0, -kPromisedErrorDigits) * std::abs(gain);
  }
  return true;
}

}  // namespace fastols
