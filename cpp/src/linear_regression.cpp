// θ = (XᵀX)⁻¹Xᵀy. Start reading here.
#include "linear_regression.hpp"

#include "data/checks.hpp"
#include "effects/within_fit.hpp"
#include "moments/measure.hpp"
#include "moments/within.hpp"
#include "solvers/wide.hpp"

namespace fastols {

Fit fitLinearRegression(const Table& data, const Options& options) {
  checkOptions(options);
  const Rows rows = checkedRowsToFit(data);
  Workers workers(options);
  if (hasEffectsOrInstruments(data)) return fitWithin(data, rows, options, workers);
  if (std::optional<Fit> fit = fitWide(data, rows, options, workers)) return std::move(*fit);

  // XᵀX squares the condition number of X. So each solve estimates its own error, and gives nothing
  // if doubles were not enough; the data are then measured again in twice the precision.
  return inEnoughPrecision(data, rows, options, workers, [&](Precision precision) {
    // One pass over the rows gives XᵀX, Xᵀy and the means.
    Moments moments = measure(data, rows, precision, options.missing, workers);
    // XᵀX = LDLᵀ, then θ by substitution: see solvers/closed_form.cpp.
    return solveWithRows(std::move(moments), data, rows, options, workers);
  });
}

Moments momentsOf(const Table& data, const Options& options) {
  checkOptions(options);
  const Rows rows = checkedRowsToFit(data);
  Workers workers(options);
  if (hasEffectsOrInstruments(data)) return measureWithin(data, rows, options, workers);
  return measure(data, rows, Precision::Twice, options.missing, workers);
}

}  // namespace fastols
