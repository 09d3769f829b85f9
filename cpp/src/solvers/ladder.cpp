#include "solvers/ladder.hpp"

#include <algorithm>
#include <stdexcept>

#include "data/checks.hpp"
#include "kernels/kernels.hpp"
#include "moments/measure.hpp"
#include "residuals/variance.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

// The precise pass adds a quarter of a cycle for each product. With this many, that is about the
// two microseconds that a wasted attempt in doubles would cost.
constexpr Index kFewProducts = 32768;

/// Up to this width one pass in twice the precision is quicker than one in doubles and a residual
/// pass.
Index widestQuickInTwice() { return kernels().hasNarrowVectors() ? 14 : 28; }

/// Whether a sample shows that doubles will not do, or only with a residual pass that does not pay.
bool needsTwice(const Table& data, Rows sample, const Options& options, Workers& workers) {
  const Moments moments = measure(data, sample, Precision::Double, options.missing, workers);
  if (2 * moments.rows < sample.count) return false;  // too few are left to judge by
  std::vector<Index> varying;
  forEachDense(data, [&](const Column&, Index j) {
    if (j < moments.features() && moments.product(j, j).hi > 0) varying.push_back(j);
  });
  const Equations equations(moments, varying, options.fitIntercept, 0.0, Precision::Double);
  if (widthOfZ(data) <= widestQuickInTwice()) {
    return !findOptimum({equations, options, Precision::Double, workers, nullptr});
  }
  // A sample is worse conditioned than its table, so it must miss the promise by a whole digit.
  const auto factored = factorInDoubles(equations, workers);
  return !factored ||
         ErrorEstimate(equations, *factored).digitsOfStandardErrors() < kPromisedErrorDigits - 1;
}

}  // namespace

Precision firstPrecision(const Table& data, Rows rows, const Options& options, Workers& workers) {
  const Index width = widthOfZ(data);
  if (rows.count <= kFewProducts / (width * width)) return Precision::Twice;
  // A few rows for each column give a fair κ. Scattered rows are slow to read, so the sample pays
  // only if it is under a thousandth of the table.
  const Index count = 256 + 4 * width, step = rows.count / count;
  if (step < 1000 || options.isPenalised() || !options.bounds.empty()) return Precision::Double;
  // One row from each stretch, at a place that varies, so that periodic data does not look
  // constant.
  std::vector<Index> picks;
  for (Index i = 0; i < count; ++i) picks.push_back(rows[i * step + i * i % step]);
  try {
    return needsTwice(data, {0, count, picks.data()}, options, workers) ? Precision::Twice
                                                                        : Precision::Double;
  } catch (const std::invalid_argument&) {
    return Precision::Double;  // the pass over all rows will name the first bad one
  }
}

std::optional<Fit> solveWithRows(Moments moments, const Table& data, Rows rows,
                                 const Options& options, Workers& workers) {
  checkNotEmpty(moments, &data);
  const Source source{data, rows, moments};
  std::optional<Solution> solution = solve(moments, options, moments.precision, workers, &source);
  if (!solution) return std::nullopt;
  const bool isSettled = settleVariance(data, rows, moments, *solution, workers);
  if (!isSettled && moments.precision == Precision::Double) return std::nullopt;
  return Fit{std::move(moments), std::move(*solution)};
}

}  // namespace fastols
