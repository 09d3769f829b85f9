// A fold's moments give its held-out error, and the other folds' merged moments give its model. So
// after one pass, no penalty needs the data again.
#include "fastols/ridge_cv.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.hpp"
#include "moments/folds.hpp"
#include "moments/measure.hpp"
#include "residuals/variance.hpp"
#include "solvers/equations.hpp"
#include "solvers/precision.hpp"
#include "solvers/solve.hpp"

namespace fastols {
namespace {

/// Penalties from too small to shrink the least column to large enough to shrink the greatest.
std::vector<double> defaultRidges(const Moments& moments, bool intercept) {
  const Equations equations(moments, columnsToFit(moments, intercept, true), intercept, 0.0);
  double least = HUGE_VAL, greatest = 0.0;
  for (double norm : equations.norms().head(equations.size())) {
    if (norm > 0) least = std::min(least, square(norm));
    greatest = std::max(greatest, square(norm));
  }
  if (greatest == 0) return {1.0};
  constexpr int kCount = 30;
  const double low = std::log(1e-6 * least), high = std::log(std::min(100 * greatest, 1e249));
  std::vector<double> ridges;
  for (int i = 0; i < kCount; ++i)
    ridges.push_back(std::exp(low + (high - low) * i / (kCount - 1)));
  return ridges;
}

/// Gives nothing if moments in doubles turn out not to be enough.
std::optional<RidgeSelection> selectIn(Precision precision, const Table& data, Rows rows,
                                       const Folds& folds, std::vector<double> ridges,
                                       Options options, Workers& workers) {
  const auto solved = [&](const Moments& moments, const Options& how) {
    return precision == Precision::Twice ? solvePrecisely(moments, how, {}, workers)
                                         : solveQuickly(moments, how, {}, workers);
  };
  const FoldMoments moments(folds, [&](Rows some) {
    workers.poll();
    return measure(data, some, precision, options.missing, workers);
  });
  Moments all = moments.ofAllRows();
  checkNotEmpty(all);
  if (ridges.empty()) ridges = defaultRidges(all, options.fitIntercept);

  std::vector<double> mse(ridges.size());
  double doubt = 0.0, scored = 0.0;
  Options inFold = options;
  inFold.singular = Singular::MinNorm;  // the limit of ridge as the penalty goes to 0
  const bool isSolved = moments.forEach([&](const Moments& train, const Moments& test) {
    if (train.rows == 0 || test.rows == 0) return true;
    ++scored;
    for (std::size_t i = 0; i < ridges.size(); ++i) {
      inFold.ridge = ridges[i];
      const std::optional<Solution> fit = solved(train, inFold);
      if (!fit) return false;
      for (Index t = 0; t < all.targets; ++t) {
        mse[i] += sumOfSquaredErrors(test, *fit, t) / test.weight.hi;
        doubt = std::max(doubt, fit->rssError[t] / train.weight.hi);
      }
      workers.poll();
    }
    return true;
  });
  if (!isSolved) return std::nullopt;
  if (scored == 0) refuse("No split has usable rows both to train on and to test on.");
  for (double& error : mse) error /= scored * static_cast<double>(all.targets);

  const auto best = std::min_element(mse.begin(), mse.end());
  options.ridge = ridges[best - mse.begin()];
  std::optional<Solution> solution = solved(all, options);
  const bool settled = solution && settleVariance(data, rows, all, *solution, workers);
  if (precision == Precision::Double && (!settled || doubt > 1e-8 * *best)) return std::nullopt;
  Model model(std::move(options));
  model.restore(std::move(all), std::move(solution));
  return RidgeSelection{std::move(ridges), std::move(mse), std::move(model)};
}

RidgeSelection select(const Table& data, Rows rows, const Folds& folds,
                      const std::vector<double>& ridges, Options options) {
  checkOptions(options);
  for (double ridge : ridges) {
    options.ridge = ridge;
    checkOptions(options);
  }
  Workers workers(options);
  auto selection = selectIn(firstPrecision(data, rows, options, workers), data, rows, folds, ridges,
                            options, workers);
  if (!selection)
    selection = selectIn(Precision::Twice, data, rows, folds, ridges, options, workers);
  return std::move(*selection);
}

}  // namespace

RidgeSelection selectRidge(const Table& data, Index count, std::vector<double> ridges,
                           const Options& options) {
  const Rows rows = checkedRowsToFit(data);
  return select(data, rows, Folds(count, rows), ridges, options);
}

RidgeSelection selectRidge(const Table& data, const std::vector<Split>& splits,
                           std::vector<double> ridges, const Options& options) {
  const Rows rows = checkedRowsToFit(data);
  return select(data, rows, Folds(splits, rows), ridges, options);
}

}  // namespace fastols
