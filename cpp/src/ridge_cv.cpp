// A fold's moments give its held-out error, and the other folds' merged moments give its model. So
// after one pass, no penalty needs the data again.
#include "fastols/ridge_cv.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "checks.hpp"
#include "equations.hpp"
#include "measure.hpp"
#include "precision.hpp"
#include "solve.hpp"
#include "variance.hpp"

namespace fastols {
namespace {

/// The rows of each split. With no `train`, a split trains on the test rows of all the others.
struct Folds {
  std::vector<Rows> test, train;
};

/// Penalties from too small to shrink the least column to large enough to shrink the greatest.
std::vector<double> defaultRidges(const Moments& moments, bool intercept) {
  const Equations equations(moments, termsOf(moments, intercept, true), intercept, 0.0);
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
  const auto measured = [&](Rows some) {
    return measure(data, some, precision, options.missing, workers);
  };
  const auto solved = [&](const Moments& moments, const Options& how) {
    return precision == Precision::Twice ? solvePrecisely(moments, how, {}, workers)
                                         : solveQuickly(moments, how, {}, workers);
  };
  const std::size_t count = folds.test.size();
  const bool partition = folds.train.empty();
  const double cells = square(static_cast<double>(widthOf(data.x) + widthOf(data.y)));
  requireMemory(16 * cells * static_cast<double>(count));
  std::vector<Moments> tests;
  for (Rows test : folds.test) tests.push_back(measured(test));
  // after[k] merges the folds from k on, and `before` those already passed.
  Moments before = measured({});
  std::vector<Moments> after(partition ? count + 1 : 0, before);
  for (std::size_t k = count; partition && k-- > 0;) (after[k] = after[k + 1]).merge(tests[k]);
  Moments all = partition ? after[0] : measured(rows);
  checkNotEmpty(all);
  if (ridges.empty()) ridges = defaultRidges(all, options.fitIntercept);

  std::vector<double> mse(ridges.size());
  double doubt = 0.0, scored = 0.0;
  Options inFold = options;
  inFold.singular = Singular::MinNorm;  // the limit of ridge as the penalty goes to 0
  for (std::size_t k = 0; k < count; ++k) {
    const Moments& test = tests[k];
    Moments train = partition ? before : measured(folds.train[k]);
    if (partition) train.merge(after[k + 1]);
    before.merge(test);
    if (train.rows == 0 || test.rows == 0) continue;
    ++scored;
    for (std::size_t i = 0; i < ridges.size(); ++i) {
      inFold.ridge = ridges[i];
      const std::optional<Solution> fit = solved(train, inFold);
      if (!fit) return std::nullopt;
      for (Index t = 0; t < all.targets; ++t) {
        mse[i] += sumOfSquaredErrors(test, *fit, t) / test.weight.hi;
        doubt = std::max(doubt, fit->rssError[t] / train.weight.hi);
      }
      workers.poll();
    }
  }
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

/// Whether each row is tested exactly once, and trains once in every other split.
bool isPartition(const std::vector<Split>& splits, Index rows) {
  std::vector<char> tested(rows), present(rows);
  Index total = 0;
  for (const auto& [train, test] : splits) {
    if (static_cast<Index>(train.size() + test.size()) != rows) return false;
    std::fill(present.begin(), present.end(), 0);
    for (Index row : test) {
      if (std::exchange(tested[row], 1)) return false;
      present[row] = 1;
    }
    for (Index row : train) {
      if (std::exchange(present[row], 1)) return false;
    }
    total += static_cast<Index>(test.size());
  }
  return total == rows;
}

}  // namespace

RidgeSelection selectRidge(const Table& data, Index count, std::vector<double> ridges,
                           const Options& options) {
  const Rows rows = checkedRowsToFit(data);
  if (count < 2) refuse("Cross-validation needs at least 2 folds, not ", count, ".");
  if (count > rows.count) {
    refuse("Cannot make ", count, " folds of ", rows.count, " sample(s); use fewer folds.");
  }
  Folds folds;
  for (Index k = 0, first = 0; k < count; first += folds.test[k++].count) {
    folds.test.push_back({first, rows.count / count + (k < rows.count % count)});
  }
  return select(data, rows, folds, ridges, options);
}

RidgeSelection selectRidge(const Table& data, const std::vector<Split>& splits,
                           std::vector<double> ridges, const Options& options) {
  const Rows rows = checkedRowsToFit(data);
  if (splits.empty()) refuse("Cross-validation needs at least one split.");
  const auto checked = [&](const std::vector<Index>& list) {
    for (Index row : list) {
      if (row < 0 || row >= rows.count) refuse("A split names row ", row, " of ", rows.count, ".");
    }
    return Rows{0, static_cast<Index>(list.size()), list.data()};
  };
  Folds folds;
  for (const auto& [train, test] : splits) {
    folds.train.push_back(checked(train));
    folds.test.push_back(checked(test));
  }
  if (isPartition(splits, rows.count)) folds.train.clear();
  return select(data, rows, folds, ridges, options);
}

}  // namespace fastols
