#include <algorithm>

#include "data/checks.hpp"
#include "linalg/ldlt.hpp"
#include "solvers/coefficients.hpp"
#include "solvers/descent.hpp"

namespace fastols {
namespace {

/// Descent is stable if rate < 2/λmax(H), for H = ([X 1]ᵀ[X 1] + λ)/m: if 2/rate − H has only
/// positive pivots.
void checkStable(const Equations& equations, double rate, Workers& workers) {
  const Index slopes = equations.size(), size = slopes + equations.intercept;
  const double weight = equations.moments.weight.hi;
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(size), diagonal = mean;
  for (Index i = 0; equations.intercept && i < size; ++i)
    mean[i] = i < slopes ? equations.mean(i).hi : 1;
  const auto hessian = [&](Index i, Index j) {
    return mean[i] * mean[j] + (j < slopes ? equations.penalised(i, j).hi / weight : 0.0);
  };
  for (Index i = 0; i < size; ++i) diagonal[i] = hessian(i, i);
  const auto isStable = [&](double candidate) {
    Eigen::MatrixXd matrix(size, size);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i <= j; ++i) matrix(i, j) = 2.0 * (i == j) - candidate * hessian(i, j);
    }
    return Ldlt<double>({std::move(matrix)}, workers).dependent().empty();
  };
  // λmax lies between the largest diagonal entry and the trace.
  double stable = 2 / diagonal.sum();
  if (rate < stable || isStable(rate)) return;
  for (double unstable = 2 / diagonal.maxCoeff(); unstable > 1.001 * stable;) {
    const double middle = std::sqrt(stable) * std::sqrt(unstable);
    (isStable(middle) ? stable : unstable) = middle;
  }
  const double unit = std::pow(10.0, std::floor(std::log10(stable)) - 2);
  throw DivergenceError(rate, std::floor(0.99999 * stable / unit) * unit);  // three digits
}

}  // namespace

// With C = (XᵀX + λI)/m and c = Xᵀy/m centred, and r̄ = x̄·W + b − ȳ the mean residual:
//   loss = yᵀy/m + W·(CW − 2c) + r̄²,   ∂W = CW − c + x̄r̄,   ∂b = r̄.
// With no intercept nothing is centred, and r̄ drops out.
Solution descendAtFixedRate(const Descent& descent, Optimum optimum, const Problem& problem) {
  const Equations& equations = problem.equations;
  Solution& solution = optimum.solution;
  Workers& workers = problem.workers;
  const double rate = *descent.learningRate, weight = equations.moments.weight.hi;
  if (equations.size() > kMaxColumns) {
    refuse("A fixed learning rate takes at most ", kMaxColumns,
           " columns, counting category levels, ", "and there are ", equations.size(),
           ". Let the descent choose its rate.");
  }
  checkStable(equations, rate, workers);
  const Index size = equations.size(), targets = equations.targets(), rows = wholeLines(size + 1);
  const Packed system(rows, size + targets), product(rows, targets);  // [C c; x̄ᵀ ȳ], and [C; x̄ᵀ] W
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(size + targets);
  for (Index j = 0; j < size + targets; ++j) {
    for (Index i = 0; i < size; ++i) system.hi(j)[i] = equations.penalised(i, j).hi / weight;
    if (equations.intercept) system.hi(j)[size] = mean[j] = equations.mean(j).hi;
  }
  double spread = 0.0;
  for (Index y = size; y < size + targets; ++y) spread += equations.penalised(y, y).hi / weight;
  const std::vector<Index> depth(targets, size);
  const Panel matrix = slice(system.panel(), 0, size);
  const auto combine = kernels().combine;
  const auto multiply = [&](const Eigen::MatrixXd& w) {
    combine(matrix, w.data(), depth.data(), rows, product.panel());
  };

  Eigen::MatrixXd w = Eigen::MatrixXd::Zero(size, targets), nextW = w;
  Eigen::VectorXd b = Eigen::VectorXd::Zero(targets), nextB = b;
  solution.loss.reserve(std::min<Index>(descent.epochs, 10000));
  for (Index epoch = 0; epoch < descent.epochs; ++epoch) {
    multiply(w);
    double loss = spread;
    for (Index t = 0; t < targets; ++t) {
      const double *cw = product.hi(t), *c = system.hi(size + t);
      const double residual = cw[size] + b[t] - c[size];
      for (Index i = 0; i < size; ++i) {
        loss += w(i, t) * (cw[i] - 2 * c[i]);
        nextW(i, t) = w(i, t) - rate * ((cw[i] - c[i]) + mean[i] * residual);
      }
      loss += residual * residual;
      nextB[t] = b[t] - rate * residual;
    }
    if (!recordLoss(loss, descent, problem.options, solution)) break;
    w.swap(nextW);
    b.swap(nextB);
    if (size > 100 || epoch % 256 == 255) workers.poll();
  }

  // It has arrived if its fitted values are the closed form's, to 1e-8 of the spread of y.
  const Eigen::MatrixXd gap = w - optimum.coef.cast<double>();
  const std::vector<DoubleDouble> best = bestIntercepts(optimum.coef, equations);
  multiply(gap);
  for (Index t = 0; t < targets; ++t) {
    const double distance = gap.col(t).dot(Eigen::VectorXd::Map(product.hi(t), size)) +
                            square(product.hi(t)[size] + b[t] - best[t].hi);
    solution.distance = std::sqrt(square(solution.distance) + std::max(0.0, distance));
    solution.converged &= distance <= 1e-16 * equations.penalised(size + t, size + t).hi / weight;
  }
  setCoefficients(w.cast<DoubleDouble>(), {b.begin(), b.end()}, equations, solution);
  if (equations.ridge == 0) {
    // On singular data the iterates share an effect among the dependent columns.
    solution.kind =
        optimum.singularFactor ? Solution::Kind::MinimumNorm : Solution::Kind::LeastSquares;
  }
  return std::move(solution);
}

}  // namespace fastols
