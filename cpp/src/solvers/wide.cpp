#include "solvers/wide.hpp"

#include "data/by_rows.hpp"
#include "data/checks.hpp"
#include "data/sparse.hpp"
#include "moments/measure.hpp"
#include "residuals/curvature.hpp"
#include "solvers/dual.hpp"
#include "solvers/iteration.hpp"
#include "solvers/solve.hpp"
#include "solvers/wide_lasso.hpp"

namespace fastols {
namespace {

// Up to so many columns beside the largest category, a fit has its moments. The second is for the
// lasso and bounds.
constexpr Index kWidestAlwaysMultiplied = 1000, kWidestMultipliedForKinks = 256;
constexpr Index kMostSteps = 20000;
constexpr Index kFewestSteps = 30;  // with less time than that, the iteration is not worth trying

/// Which square matrices a table allows.
struct Shape {
  Index rows, numbers = 0;
  Index side;  // of the square part of XᵀX: the largest category has none
  bool hasRoomForMoments, isWide, suitsDual;

  Shape(const Table& data, Rows all) : rows(all.count), side(widthOf(data.x)) {
    Index most = 0;
    for (const Column& column : data.x) {
      most = std::max(most, column.levels);
      if (!column.isCategory() && !column.isInteraction() && column.isFitted)
        numbers += column.width();
    }
    side -= most;
    hasRoomForMoments = productsOf(data) <= kMostProducts;
    isWide = side > kWidestAlwaysMultiplied || !hasRoomForMoments;
    suitsDual = isWide && side > rows && rows <= kMaxColumns;
  }

  /// The iteration may take as long as the factorisation that it would spare.
  Index stepsToAllow(const Table& data) const {
    if (!suitsDual && !hasRoomForMoments) return kMostSteps;
    if (!hasSparse(data)) return 0;
    const auto size = static_cast<double>(suitsDual ? rows : side);
    const double cycles = size * size * (size / 30 + 60) / static_cast<double>(data.y.size());
    return static_cast<Index>(std::min<double>(kMostSteps, cycles / cyclesOfCurvature(data)));
  }
};

[[noreturn]] void refuseInaccurate(const Table& data) {
  refuse(
      "The fit did not reach ", kPromisedDigits, " correct digits, and ", widthOf(data.x),
      " columns are too many for the method that always does. That happens if the columns differ ",
      "widely in scale, or if the ridge penalty is tiny beside their sums of squares. Bring the ",
      "columns to a like scale, or raise the penalty.");
}

std::nullopt_t declineToStandardise(const Table& data, const Shape& shape) {
  if (shape.hasRoomForMoments) return std::nullopt;
  refuse("Ridge on ", widthOf(data.x),
         " columns cannot standardise them. Divide each by its standard deviation first.");
}

}  // namespace

bool suitsColumns(const Table& data, Rows rows) {
  const Shape shape(data, rows);
  return !shape.hasRoomForMoments ||
         (shape.side > std::max(rows.count, kWidestMultipliedForKinks)) ||
         (shape.isWide && hasSparse(data));
}

std::optional<Fit> fitWide(const Table& data, Rows rows, const Options& options, Workers& workers) {
  if (needsActiveSet(options)) {
    if (!suitsColumns(data, rows)) return std::nullopt;
    return WideData(data, options, workers).fit(options, workers);
  }
  const Shape shape(data, rows);
  if (!shape.isWide || !std::holds_alternative<ClosedForm>(options.solver)) return std::nullopt;
  if (options.standardize && options.isPenalised()) return declineToStandardise(data, shape);
  if (options.alpha > 0) {
    const double weight = measureColumns(data, rows, options.missing, workers).weight.hi;
    return fitWide(data, rows, asRidge(options, weight), workers);
  }
  const bool isPenalised = options.ridge > 0;
  if (!isPenalised && options.singular == Singular::Raise && shape.numbers > shape.rows &&
      shape.hasRoomForMoments) {
    const Moments moments =
        measureColumns(data, rows, options.missing, workers);  // bad values come first
    const auto unknowns =
        static_cast<Index>(columnsToFit(moments, options.fitIntercept, false).size());
    throw SingularMatrixError({}, 0, false, moments.rows, unknowns + options.fitIntercept);
  }
  const bool triesDual = shape.suitsDual && (isPenalised || options.singular == Singular::MinNorm);
  const Index steps = isPenalised ? shape.stepsToAllow(data) : 0;
  if (!triesDual && steps < kFewestSteps) return std::nullopt;

  std::optional<Fit> fit;
  if (steps >= kFewestSteps) {
    const ByRows copy(data);
    const Moments moments = measureColumns(copy.table(), rows, options.missing, workers);
    fit = fitByIteration(copy.table(), moments, options, steps, workers);
  }
  if (!fit && triesDual)
    fit = fitDual(data, measureColumns(data, rows, options.missing, workers), options, workers);
  if (!fit && !shape.hasRoomForMoments) refuseInaccurate(data);
  return fit;
}

std::optional<Selection> crossValidateWide(const Table& data, const Folds& folds,
                                           const Candidates& candidatesFor,
                                           const Options& options) {
  const Shape shape(data, folds.all);
  if (!shape.suitsDual || !options.isDirect()) return std::nullopt;
  if (options.standardize) return declineToStandardise(data, shape);
  checkOptions(options);
  Workers workers(options);
  const Moments moments = measureColumns(data, folds.all, options.missing, workers);
  std::vector<Options> candidates = candidatesFor(moments);
  std::vector<double> ridges;
  for (const Options& candidate : candidates) ridges.push_back(candidate.ridge);
  if (auto mse = heldOutErrorsOfDual(data, moments, folds, ridges, options.fitIntercept, workers)) {
    const Index best = std::min_element(mse->begin(), mse->end()) - mse->begin();
    if (auto fit = fitWide(data, folds.all, candidates[best], workers)) {
      return Selection{std::move(candidates), std::move(*mse), best, std::move(*fit)};
    }
  }
  if (!shape.hasRoomForMoments) refuseInaccurate(data);
  return std::nullopt;
}

}  // namespace fastols
