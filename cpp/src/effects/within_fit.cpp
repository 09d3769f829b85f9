#include "effects/within_fit.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "effects/absorber.hpp"
#include "effects/stages.hpp"
#include "moments/measure.hpp"
#include "moments/within.hpp"
#include "residuals/from_moments.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

/// Either kind of table, measured as precisely as is asked for.
class Measurer {
 public:
  Measurer(const Table& data, Rows rows, const Options& options, Workers& workers)
      : data_(data), rows_(rows), options_(options), workers_(workers) {
    checkCodes(data, workers);
    if (!data.absorbed.empty()) absorber_.emplace(data, options, workers);
  }

  Moments operator()(Precision precision) {
    if (absorber_ && precision == Precision::Twice) absorber_->refine();
    if (absorber_) return absorber_->measure(precision);
    const DenseTable dense(data_);
    auto within = std::make_shared<Within>();
    try {
      within->moments = measure(dense.table, rows_, precision, options_.missing, workers_);
    } catch (const std::invalid_argument&) {
      checkValues(data_, rows_, options_.missing);  // which knows the columns as the user does
      throw;
    }
    within->error.resize(within->moments.size());
    return described(std::move(within), Design(data_.x));
  }

 private:
  const Table& data_;
  Rows rows_;
  const Options& options_;
  Workers& workers_;
  std::optional<Absorber> absorber_;
};

void checkSuitsInstruments(const Options& options) {
  if (options.isDirect() && !options.isPenalised()) return;
  refuse(
      "Two-stage least squares takes no penalty, bounds or gradient descent. Leave those "
      "out.");
}

/// β = (X̂ᵀX̂)⁻¹X̂ᵀy, with the residuals of the real X. `plain` is the least-squares solution, which
/// has settled the rank of X.
std::optional<Solution> secondStage(const Moments& all, const Moments& left, const Solution& plain,
                                    Options options, Precision precision, Workers& workers) {
  if (plain.kind == Solution::Kind::MinimumNorm)
    refuse(
        "Two-stage least squares has no minimum-norm fit of dependent columns. Have them dropped "
        "instead.");
  const FirstStage first(all, left, plain.independent(), options.fitIntercept, workers);
  if (first.needsTwice && precision == Precision::Double) return std::nullopt;
  options.singular = Singular::Drop;
  std::optional<Solution> solution = solve(first.second, options, precision, workers);
  if (!solution) return std::nullopt;
  if (!solution->dependent.empty() || first.instruments.size() < first.endogenous.size())
    throw UnderIdentifiedError(first.endogenous, first.instruments);
  solution->columns = plain.columns;
  solution->dependent = plain.dependent;
  for (Index t = 0; t < left.targets; ++t)
    solution->rss[t] = sumOfSquaredErrors(left, *solution, t, workers);
  return solution;
}

/// The largest share of what is left of a regressor that may be the error of its effects, times κ.
double errorOfRegressors(const Within& within, const std::vector<Index>& columns,
                         const Solution& solution) {
  double worst = 0.0;
  for (Index j : columns) {
    if (within.error[j] > 0)
      worst = std::max(worst, within.error[j] / within.moments.lengthAbout(j, 0.0));
  }
  return worst * solution.condition;
}

/// Whether the first round and a pass in doubles give the variance 10 digits, and leave the rows
/// within 1e-8 for the robust errors.
bool isSettled(const Moments& all, const Solution& solution) {
  const Within& within = *all.within;
  std::vector<Index> columns = solution.columns;
  for (Index j = 0; j < all.features(); ++j) {
    if (all.design.roleOf(j) == Role::Instrument) columns.push_back(j);
  }
  bool settled = errorOfRegressors(within, columns, solution) <= 1e-8;
  for (Index t = 0; t < all.targets; ++t) {
    settled &= solution.rssError[t] <= 1e-10 * solution.rss[t] &&
               within.errorOfResiduals(solution, t) <= 1e-8 * std::sqrt(solution.rss[t]);
  }
  return settled;
}

void checkAccurate(const Within& within, const Solution& solution) {
  if (within.factors.size() < 2 || solution.kind == Solution::Kind::Penalised ||
      square(errorOfRegressors(within, solution.independent(), solution)) <= 1e-9)
    return;
  refuse(
      "The coefficients cannot be found to 9 digits: the effects nearly absorb a column, or a "
      "combination of columns. Leave out the columns that hardly vary within the factors, or "
      "absorb fewer factors.");
}

}  // namespace

Fit fitWithin(const Table& data, Rows rows, const Options& options, Workers& workers) {
  Measurer measure(data, rows, options, workers);
  const DenseTable dense(data);
  return inEnoughPrecision(
      dense.table, rows, options, workers, [&](Precision precision) -> std::optional<Fit> {
        Moments moments = measure(precision);
        std::optional<Solution> solution = solveWithin(moments, options, precision, workers);
        if (!solution || (precision == Precision::Double && !isSettled(moments, *solution)))
          return std::nullopt;
        checkAccurate(*moments.within, *solution);
        return Fit{std::move(moments), std::move(*solution)};
      });
}

Moments measureWithin(const Table& data, Rows rows, const Options& options, Workers& workers) {
  checkCanGrow(data.absorbed.size());
  return Measurer(data, rows, options, workers)(Precision::Twice);
}

std::optional<Solution> solveWithin(const Moments& all, const Options& given, Precision precision,
                                    Workers& workers) {
  checkNotEmpty(all);
  const Within& within = *all.within;
  const bool absorbs = !within.factors.empty();
  if (all.design.hasInstruments()) checkSuitsInstruments(given);
  Options options = given;
  options.fitIntercept &= !absorbs;
  const Moments left = restrictedTo(
      momentsLeft(all), columnsToFit(all, given.fitIntercept || absorbs, given.isPenalised()));
  std::optional<Solution> solution = solve(left, options, precision, workers);
  if (solution && all.design.hasInstruments())
    solution = secondStage(all, left, *solution, options, precision, workers);
  if (!solution || !absorbs) return solution;

  // What the effects leave of a row is rounded to doubles, and predictions start from the shifts.
  allowForRoundedColumns(*solution);
  solution->centre.assign(within.shift.begin() + 1, within.shift.end() - all.targets);
  solution->atCentre.assign(within.shift.end() - all.targets, within.shift.end());
  return solution;
}

}  // namespace fastols
