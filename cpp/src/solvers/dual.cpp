#include "solvers/dual.hpp"

#include <numeric>

#include "solvers/coefficients.hpp"
#include "solvers/dual_system.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

RowRounding roundingOf(const Moments& moments) {
  const auto epsilon = Eigen::ArrayXd::Map(moments.epsilon.data(), moments.features());
  const Eigen::ArrayXd means =
      Vector<DoubleDouble>::Map(moments.mean.data(), moments.features()).cast<double>();
  return {(epsilon * means).matrix().stableNorm(), epsilon.maxCoeff()};
}

/// Rows are compared in the user's units, so a small column could tell apart rows that look
/// dependent. They are taken to be so only if that would be beyond the sixth digit of any column.
bool mayHideColumn(const DualSolution& solution, const Equations& equations) {
  if (solution.hidden == 0) return false;
  const Eigen::ArrayXd norms = Eigen::ArrayXd::NullaryExpr(
      equations.size(), [&](Index i) { return std::sqrt(equations.product(i, i).hi); });
  return solution.hidden > 1e-6 * (norms > 0).select(norms, HUGE_VAL).minCoeff();
}

template <class Scalar>
std::optional<Solution> solveIn(const Table& data, const Equations& equations,
                                const std::vector<Index>& columns, Workers& workers) {
  const Moments& moments = equations.moments;
  const RowProducts products(data, moments, columns, equations.intercept, kPrecisionOf<Scalar>,
                             workers);
  std::vector<Index> rows(products.roots().size());
  std::iota(rows.begin(), rows.end(), 0);
  const DualSystem<Scalar> system(products, rows, equations.intercept, roundingOf(moments));
  const std::optional<DualSolution> dual = system.solve(equations.ridge, workers);
  if (!dual || mayHideColumn(*dual, equations)) return std::nullopt;
  Matrix<DoubleDouble> a = Matrix<DoubleDouble>::Zero(products.roots().size(), moments.targets);
  a(system.rows(), Eigen::placeholders::all) = dual->a;
  const Matrix<DoubleDouble> coef =
      products.combineRows(a, workers)(columns, Eigen::placeholders::all);

  Solution solution;
  solution.digits = kMostDigits;
  const auto norms = equations.norms().head(equations.size());
  const double longest = norms.maxCoeff();
  for (Index t = 0; t < moments.targets; ++t) {
    const double ofSums =
        roundoffOf(kPrecisionOf<Scalar>) * longest * dual->a.col(t).cast<double>().stableNorm();
    const double largest =
        std::max(coef.col(t).cast<double>().cwiseProduct(norms).lpNorm<Eigen::Infinity>(),
                 0x1p-53 * equations.norms()[equations.size() + t]);
    solution.digits =
        std::min(solution.digits, digitsOf((dual->error[t] + ofSums) * longest, largest));
    if (!(solution.digits >= kPromisedDigits && std::isfinite(dual->error[t] + largest)))
      return std::nullopt;
  }
  solution.columns = columns;
  solution.condition = dual->condition;
  solution.rss.assign(dual->rss.begin(), dual->rss.end());
  solution.rssError.assign(moments.targets, 0.0);
  if (equations.ridge == 0) {
    solution.kind = Solution::Kind::MinimumNorm;
    solution.unnamedDependent = equations.size() - dual->rank;
  }
  setCoefficients(coef, bestIntercepts(coef, equations), equations, solution);
  return solution;
}

template <class Scalar>
std::optional<std::vector<double>> heldOutErrorsIn(const Table& data, const Moments& moments,
                                                   const Folds& folds,
                                                   const std::vector<double>& ridges,
                                                   bool intercept, Workers& workers) {
  const std::vector<Index> columns = columnsToFit(moments, intercept, true);
  const Equations equations(moments, columns, intercept, 0.0);
  const RowProducts products(data, moments, columns, intercept, kPrecisionOf<Scalar>, workers);
  std::vector<double> mse(ridges.size());
  double count = 0.0;
  for (std::size_t k = 0; k < folds.test.size(); ++k) {
    const DualSystem<Scalar> system(products, folds.train(k), intercept, roundingOf(moments));
    std::vector<Index> test;
    double weight = 0.0;
    for (Index r = 0; r < folds.test[k].count; ++r) {
      const double root = products.roots()[folds.test[k][r]].hi;
      if (root > 0) test.push_back(folds.test[k][r]);
      weight += square(root);
    }
    if (system.rows().empty() || test.empty()) continue;
    count += static_cast<double>(moments.targets);
    for (std::size_t i = 0; i < ridges.size(); ++i) {
      const std::optional<DualSolution> dual = system.solve(ridges[i], workers);
      if (!dual || !(dual->relativeError <= kHeldOutError) || mayHideColumn(*dual, equations))
        return std::nullopt;
      for (Index row : test) mse[i] += system.residualsOf(row, *dual).squaredNorm() / weight;
      workers.poll();
    }
  }
  if (count == 0) refuseUnusableSplits();
  for (double& error : mse) error /= count;
  return mse;
}

}  // namespace

std::optional<Fit> fitDual(const Table& data, const Moments& moments, const Options& options,
                           Workers& workers) {
  const std::vector<Index> columns = columnsToFit(moments, options.fitIntercept, options.ridge > 0);
  if (static_cast<Index>(columns.size()) <= moments.rows)
    return std::nullopt;  // levels were unused
  const Equations equations(moments, columns, options.fitIntercept, options.ridge);
  std::optional<Solution> solution = solveIn<double>(data, equations, columns, workers);
  if (!solution) solution = solveIn<DoubleDouble>(data, equations, columns, workers);
  if (!solution) return std::nullopt;
  return Fit{moments, std::move(*solution)};
}

std::optional<std::vector<double>> heldOutErrorsOfDual(const Table& data, const Moments& moments,
                                                       const Folds& folds,
                                                       const std::vector<double>& ridges,
                                                       bool intercept, Workers& workers) {
  if (auto mse = heldOutErrorsIn<double>(data, moments, folds, ridges, intercept, workers))
    return mse;
  return heldOutErrorsIn<DoubleDouble>(data, moments, folds, ridges, intercept, workers);
}

}  // namespace fastols
