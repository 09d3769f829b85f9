#include "solvers/cross_validation.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "moments/measure.hpp"
#include "residuals/from_moments.hpp"
#include "solvers/ladder.hpp"
#include "solvers/solve.hpp"

namespace fastols {
namespace {

/// Each candidate's mean held-out error. In doubles: nothing, unless the least has 8 digits.
std::optional<std::vector<double>> heldOutErrors(const FoldMoments& folds,
                                                 std::vector<Options> candidates,
                                                 Precision precision, Workers& workers) {
  // A fold may be singular where all rows are not. The shortest solution is the limit of ridge.
  for (Options& candidate : candidates) candidate.singular = Singular::MinNorm;
  std::vector<double> mse(candidates.size());
  double doubt = 0.0, count = 0.0;
  const bool allSolved = folds.forEach([&](const Moments& train, const Moments& test) {
    if (train.rows == 0 || test.rows == 0) return true;
    count += static_cast<double>(test.targets);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const std::optional<Solution> fit = solve(train, candidates[i], precision, workers);
      if (!fit) return false;
      for (Index t = 0; t < test.targets; ++t) {
        mse[i] += sumOfSquaredErrors(test, *fit, t, workers) / test.weight.hi;
        doubt = std::max(doubt, fit->rssError[t] / train.weight.hi);
      }
      workers.poll();
    }
    return true;
  });
  if (!allSolved) return std::nullopt;
  if (count == 0) refuseUnusableSplits();
  for (double& error : mse) error /= count;
  const double least = *std::min_element(mse.begin(), mse.end());
  if (precision == Precision::Double && doubt > 1e-8 * least) return std::nullopt;
  return mse;
}

}  // namespace

Selection crossValidate(const Table& data, const Folds& folds, const Candidates& candidatesFor,
                        const Options& options) {
  checkOptions(options);
  Workers workers(options);
  const auto attempt = [&](Precision precision) -> std::optional<Selection> {
    const FoldMoments moments(folds, [&](Rows some) {
      workers.poll();
      return measure(data, some, precision, options.missing, workers);
    });
    checkNotEmpty(moments.ofAllRows());
    std::vector<Options> candidates = candidatesFor(moments.ofAllRows());
    std::optional<std::vector<double>> mse = heldOutErrors(moments, candidates, precision, workers);
    if (!mse) return std::nullopt;
    const Index best = std::min_element(mse->begin(), mse->end()) - mse->begin();
    std::optional<Fit> fit =
        solveWithRows(moments.ofAllRows(), data, folds.all, candidates[best], workers);
    if (!fit) return std::nullopt;
    return Selection{std::move(candidates), std::move(*mse), best, std::move(*fit)};
  };
  return inEnoughPrecision(data, folds.all, options, workers, attempt);
}

}  // namespace fastols
