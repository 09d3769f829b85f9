// Conjugate gradients on A W = Xᵀy, preconditioned by D = diag(A) (Golub and Van Loan, "Matrix
// Computations", section 11.5). With the residual r = Xᵀy − AW, each epoch takes
//   ρ = rᵀD⁻¹r,   p ← D⁻¹r + (ρ / ρ before) p,   α = ρ / pᵀAp,   W += αp,   r −= αAp.
// The loss is then yᵀy − Wᵀ(Xᵀy + r), less what the anchors add to it.
#include <algorithm>

#include "solvers/descent.hpp"

namespace fastols {

Solution descendConjugate(const Descent& descent, Optimum optimum, const Problem& problem) {
  checkRank(optimum, problem);
  const Equations& equations = problem.equations;
  const Matrix<DoubleDouble>& goal = optimum.coef;
  Solution& solution = optimum.solution;
  Workers& workers = problem.workers;
  // Both solve the same moments, so they can agree as far as the closed form's own arithmetic goes,
  // which in twice the precision is a thousand times finer than the error of the pass. Two of those
  // three digits are asked for, up to the 14 that survive rounding W to doubles.
  const double digits = solution.digits + (problem.precision == Precision::Twice ? 2.0 : 0.0);
  const double closeEnough = std::pow(10.0, -std::min(digits, 14.0));
  using Direction = Vector<DoubleDouble>;
  const Index size = equations.size(), targets = equations.targets();
  const DoubleDouble weight = equations.moments.weight;
  const Matrix<DoubleDouble> right = Matrix<DoubleDouble>::NullaryExpr(
      size, targets, [&](Index i, Index t) { return equations.product(i, size + t); });  // Xᵀy
  const Eigen::ArrayXd norms = equations.norms().head(size);
  Direction scale(size);  // 1/‖x‖², and 0 to leave dependent columns out
  for (Index j = 0; j < size; ++j) {
    const bool dependent = optimum.singularFactor && optimum.singularFactor->ldlt.isDependent(j);
    scale[j] = dependent ? 0.0 : 1 / square(norms[j]);
  }
  const auto dot = [](const auto& a, const auto& b) { return a.cwiseProduct(b).sum(); };
  const auto anchorPenalty = [&](const Direction& w) { return dot(w, equations.anchorsTimes(w)); };
  const auto length = [&](const Direction& w) {
    return (w.cast<double>().array() * norms).matrix().lpNorm<Eigen::Infinity>();
  };

  Matrix<DoubleDouble> w = Matrix<DoubleDouble>::Zero(size, targets), direction = w;
  Matrix<DoubleDouble> residual = right;  // Xᵀ(y − XW) − λW
  Direction rhoBefore = Direction::Zero(targets);
  const auto hasArrived = [&](Index t) {
    return length(w.col(t) - goal.col(t)) <= closeEnough * length(goal.col(t));
  };
  const auto allArrived = [&] {
    for (Index t = 0; t < targets; ++t) {
      if (!hasArrived(t)) return false;
    }
    return true;
  };
  for (Index epoch = 0; epoch < descent.epochs; ++epoch) {
    DoubleDouble loss;  // after the first epoch, b is always the best for W
    for (Index t = 0, y = size; t < targets; ++t, ++y) {
      loss += equations.entry(y, y);
      if (epoch == 0 && equations.intercept) loss += weight * equations.mean(y) * equations.mean(y);
      if (epoch > 0 && size > 0)
        loss -= dot(w.col(t), right.col(t) + residual.col(t)) + anchorPenalty(w.col(t));
    }
    if (!recordLoss((loss / weight).hi, descent, problem.options, solution) ||
        (epoch > 0 && allArrived()))
      break;
    for (Index t = 0; t < targets; ++t) {
      if (hasArrived(t)) continue;
      const Direction scaled = scale.cwiseProduct(residual.col(t));
      const DoubleDouble rho = dot(scaled, residual.col(t));
      const DoubleDouble beta = rhoBefore[t].hi > 0 ? rho / rhoBefore[t] : 0.0;
      direction.col(t) = scaled + direction.col(t) * beta;
      const Direction image = equations.productsTimes(direction.col(t), workers) +
                              direction.col(t) * DoubleDouble(equations.ridge) +
                              equations.anchorsTimes(direction.col(t));
      workers.poll();
      const DoubleDouble curvature = dot(direction.col(t), image);
      const DoubleDouble alpha = curvature.hi > 0 ? rho / curvature : 0.0;
      w.col(t) += direction.col(t) * alpha;
      residual.col(t) -= image * alpha;
      rhoBefore[t] = rho;
    }
  }
  solution.converged = allArrived();
  DoubleDouble excess;  // of the loss: (W* − W)ᵀA(W* − W), and A(W* − W) is the residual
  for (Index t = 0; size > 0 && t < targets; ++t) {
    excess += dot(goal.col(t) - w.col(t), residual.col(t)) - anchorPenalty(goal.col(t) - w.col(t));
  }
  solution.distance = std::sqrt(std::max(0.0, (excess / weight).hi));
  optimum.coef = std::move(w);
  return solutionOf(std::move(optimum), problem);
}

}  // namespace fastols
