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
  // which in twice the precision is well beyond the error of the pass.
  const double digits = solution.digits + (problem.precision == Precision::Twice ? 2.0 : 0.0);
  const double closeEnough = std::pow(10.0, -std::min(digits, 14.0));
  using Direction = Vector<DoubleDouble>;
  const Index size = equations.size(), targets = equations.targets();
  const DoubleDouble weight = equations.moments.weight;
  Matrix<DoubleDouble> system = equations.augmented<DoubleDouble>(workers);
  const Eigen::ArrayXd norms = equations.norms().head(size);
  Direction scale(size);  // 1/‖x‖², and 0 to leave dependent columns out
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < j; ++i) system(j, i) = system(i, j);
    const bool dependent = optimum.singular && optimum.singular->ldlt.isDependent(j);
    scale[j] = dependent ? 0.0 : 1 / square(norms[j]);
  }
  const auto dot = [](const auto& a, const auto& b) { return a.cwiseProduct(b).sum(); };
  const auto length = [&](const Direction& w) {
    return (w.cast<double>().array() * norms).matrix().lpNorm<Eigen::Infinity>();
  };

  Matrix<DoubleDouble> w = Matrix<DoubleDouble>::Zero(size, targets), direction = w;
  Matrix<DoubleDouble> downhill = system.rightCols(targets);  // Xᵀ(y − XW) − λW
  Direction steepness = Direction::Zero(targets), bent(size);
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
      if (epoch > 0 && size > 0) loss -= dot(w.col(t), system.col(y) + downhill.col(t));
    }
    if (!recordLoss((loss / weight).hi, descent, problem.options, solution) ||
        (epoch > 0 && allArrived()))
      break;
    for (Index t = 0; t < targets; ++t) {
      if (hasArrived(t)) continue;
      const Direction scaled = scale.cwiseProduct(downhill.col(t));
      const DoubleDouble now = dot(scaled, downhill.col(t));
      const DoubleDouble momentum = steepness[t].hi > 0 ? now / steepness[t] : 0.0;
      direction.col(t) = scaled + direction.col(t) * momentum;
      workers.forEach(size, 25.0 * static_cast<double>(size * size),
                      [&](Index j) { bent[j] = dot(system.col(j), direction.col(t)); });
      const DoubleDouble curvature = dot(direction.col(t), bent);
      const DoubleDouble step = curvature.hi > 0 ? now / curvature : 0.0;
      w.col(t) += direction.col(t) * step;
      downhill.col(t) -= bent * step;
      steepness[t] = now;
    }
  }
  solution.converged = allArrived();
  DoubleDouble excess;  // of the loss: (W* − W)ᵀA(W* − W), and A(W* − W) is the way downhill
  for (Index t = 0; size > 0 && t < targets; ++t)
    excess += dot(goal.col(t) - w.col(t), downhill.col(t));
  solution.distance = std::sqrt(std::max(0.0, (excess / weight).hi));
  optimum.coef = std::move(w);
  return solutionOf(std::move(optimum), problem);
}

}  // namespace fastols
