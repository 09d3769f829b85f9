#include "solvers/cross_validation.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "moments/measure.hpp"
#include "moments/within.hpp"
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
  if (precision == Precision::Double && doubt > kHeldOutError * least) return std::nullopt;
  return mse;
}

[[noreturn]] void refuseEffects() {
  refuse(
      "Cross-validation takes neither absorbed effects nor instruments. Make categories of the "
      "factors, as in C(firm), or fit with one penalty.");
}

}  // namespace

Validation::Validation(const Table& table, Folds rows) : data(&table), folds(std::move(rows)) {
  if (hasEffectsOrInstruments(table)) refuseEffects();
}

// Each fold stands as one row.
Validation::Validation(const std::vector<Moments>& moments)
    : folds(static_cast<Index>(moments.size()), {0, static_cast<Index>(moments.size())}),
      given_(&moments) {
  for (const Moments& fold : moments) {
    if (fold.within) refuseEffects();
  }
}

FoldMoments Validation::measure(Precision precision, const Options& options,
                                Workers& workers) const {
  FoldMoments moments(folds, [=, &options, &workers](Rows some) {
    workers.poll();
    return data ? fastols::measure(*data, some, precision, options.missing, workers)
                : (*given_)[some.first];
  });
  checkNotEmpty(moments.ofAllRows());
  return moments;
}

std::optional<Fit> Validation::fit(const FoldMoments& moments, const Options& options,
                                   Workers& workers) const {
  if (data) return solveWithRows(moments.ofAllRows(), *data, folds.all, options, workers);
  return Fit{moments.ofAllRows(), *solve(moments.ofAllRows(), options, Precision::Twice, workers)};
}

Selection crossValidate(const Validation& validation, const Candidates& candidatesFor,
                        const Options& options) {
  checkOptions(options);
  Workers workers(options);
  return validation.run(
      options, workers,
      [&](const FoldMoments& moments, Precision precision) -> std::optional<Selection> {
        std::vector<Options> candidates = candidatesFor(moments.ofAllRows());
        std::optional<std::vector<double>> mse =
            heldOutErrors(moments, candidates, precision, workers);
        if (!mse) return std::nullopt;
        const Index best = std::min_element(mse->begin(), mse->end()) - mse->begin();
        std::optional<Fit> fit = validation.fit(moments, candidates[best], workers);
        if (!fit) return std::nullopt;
        return Selection{std::move(candidates), std::move(*mse), best, std::move(*fit)};
      });
}

}  // namespace fastols
