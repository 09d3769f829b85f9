#include "many/fitting.hpp"

#include <algorithm>
#include <numeric>

#include "data/checks.hpp"
#include "many/arrays.hpp"
#include "many/records.hpp"
#include "moments/measure.hpp"
#include "solvers/rank.hpp"
#include "solvers/solve.hpp"

namespace fastols {

std::vector<double> epsilonsOf(const Table& dense) {
  std::vector<double> epsilon;
  forEachColumn(dense, [&](const Column& column, Index) { epsilon.push_back(epsilonOf(column)); });
  return epsilon;
}

Fitting::Fitting(Index count, const Design& design, std::vector<double> shares,
                 const std::vector<double>& epsilon, bool fades, const Options& options,
                 Statistics statistics) {
  std::vector<Index> columns = design.columnsToFit([&](Index j) { return shares[j] > 0; },
                                                   options.fitIntercept, options.isPenalised());
  if (columns.empty())
    refuse("Nothing is left to fit: X has only categories, and none has rows of two levels.");
  // As in Tolerance, a penalty makes the answer unique however the columns were rounded.
  for (Index j : columns) epsilon_.push_back(options.isPenalised() ? 0.0 : epsilon[j]);
  epsilon_.push_back(epsilon.back());
  const bool hasLevels =
      !std::all_of(columns.begin(), columns.end(), [&](Index j) { return design.isNumber(j); });
  fits.hasIntercept = options.fitIntercept;
  fits.shares = std::move(shares);
  fits.columns = std::move(columns);
  const auto room = [count](auto& array, Index each) {
    makeRoom(array, count * each);
    return each > 0 ? array.data() : nullptr;
  };
  const Index stats = statistics == Statistics::Classical;
  problem = {{static_cast<Index>(epsilon_.size()), fades},
             options.fitIntercept,
             options.fitIntercept || hasLevels,
             options.ridge,
             epsilon_.data(),
             kLeastResidual,
             kWidestRange,
             std::pow(10.0, -kPromisedDigits),
             [](const void* self, const double* record, double* verdicts) {
               return static_cast<const Fitting*>(self)->judge(record, verdicts);
             },
             [](const void* self, const double* record, double* verdicts) {
               return static_cast<const Fitting*>(self)->spansConstant(record, verdicts);
             },
             this,
             room(fits.coef, fits.terms()),
             room(fits.observations, 1),
             room(fits.status, 1),
             room(fits.standardError, stats * fits.terms()),
             room(fits.sigma, stats),
             room(fits.r2, stats)};
}

// A relation xⱼ = k + Σ cᵢxᵢ can be added to the fit any number of times. So it leaves undetermined
// the slope of each column in it, and the intercept unless k is 0.
bool Fitting::judge(const double* record, double* verdicts) const {
  const Moments moments = momentsOfRecord(record, problem.shape, epsilon_);
  std::vector<Index> unknowns(moments.features());
  std::iota(unknowns.begin(), unknowns.end(), 0);
  const Equations equations(moments, std::move(unknowns), problem.intercept, problem.ridge);
  Workers workers = Workers::alone();
  const Ldlt<DoubleDouble> ldlt = factorPrecisely(equations, workers).ldlt;
  const Tolerance tolerance(equations);
  const std::vector<double> before(verdicts, verdicts + moments.size());
  std::fill_n(verdicts, moments.size(), kEstimable);
  for (Index j : ldlt.dependent()) {
    const Vector<DoubleDouble> c = combinationOf(j, ldlt, equations);
    DoubleDouble k = equations.mean(j);
    for (Index i = 0; i < j; ++i) {
      if (c[i].hi != 0) verdicts[i] = kUndetermined;
      k -= c[i] * equations.mean(i);
    }
    verdicts[j] = kDropped;
    const double length = std::abs(k.hi) * std::sqrt(moments.weight.hi);
    if (problem.intercept && length > tolerance.ofCombination(c.cast<double>()))
      verdicts[equations.size()] = kUndetermined;
  }
  return !std::equal(before.begin(), before.end(), verdicts);
}

// Such columns are dependent once they are centred.
bool Fitting::spansConstant(const double* record, const double* verdicts) const {
  const Moments moments = momentsOfRecord(record, problem.shape, epsilon_);
  std::vector<Index> kept;
  for (Index j = 0; j < moments.features(); ++j) {
    if (verdicts[j] != kDropped) kept.push_back(j);
  }
  Workers workers = Workers::alone();
  return !factorPrecisely({moments, std::move(kept), true, 0.0}, workers).ldlt.dependent().empty();
}

}  // namespace fastols
