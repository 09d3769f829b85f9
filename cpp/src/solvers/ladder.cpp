#include "solvers/ladder.hpp"

#include <algorithm>
#include <stdexcept>

#include "data/checks.hpp"
#include "moments/measure.hpp"
#include "residuals/variance.hpp"
#include "solvers/rank.hpp"
#include "solvers/solve.hpp"

namespace fastols {
namespace {

// The precise pass adds a quarter of a cycle for each product. With this many, that is about the
// two microseconds that a wasted attempt in doubles would cost.
constexpr Index kFewProducts = 32768;

// Doubles give 11 digits up to about ‖A⁻¹‖ = 1e-11 / 2⁻⁴⁸ ≈ 3e3. A sample must be well past that.
constexpr double kClearlyIllConditioned = 1e4;

/// Whether the numeric columns that vary in some rows are close to dependent there.
bool looksIllConditioned(const Table& data, Rows sample, const Options& options, Workers& workers) {
  const Moments moments = measure(data, sample, Precision::Double, options.missing, workers);
  if (2 * moments.rows < sample.count) return false;  // too few are left to judge by
  std::vector<Index> varying;
  forEachNumber(data, [&](const Column&, Index j) {
    if (j < moments.features() && moments.product(j, j).hi > 0) varying.push_back(j);
  });
  const auto factored =
      factorInDoubles({moments, varying, options.fitIntercept, 0.0, Precision::Double}, workers);
  return !factored || factored->inverseNorm > kClearlyIllConditioned;
}

}  // namespace

Precision firstPrecision(const Table& data, Rows rows, const Options& options, Workers& workers) {
  const Index width = widthOfZ(data);
  if (rows.count <= kFewProducts / (width * width)) return Precision::Twice;
  // A few rows for each column give a fair κ. Scattered rows are slow to read, so the sample pays
  // only if it is under a thousandth of the table.
  const Index count = 256 + 4 * width, step = rows.count / count;
  if (step < 1000 || options.ridge > 0) return Precision::Double;
  // One row from each stretch, at a place that varies, so that periodic data does not look
  // constant.
  std::vector<Index> picks;
  for (Index i = 0; i < count; ++i) picks.push_back(rows[i * step + i * i % step]);
  try {
    const bool isIll = looksIllConditioned(data, {0, count, picks.data()}, options, workers);
    return isIll ? Precision::Twice : Precision::Double;
  } catch (const std::invalid_argument&) {
    return Precision::Double;  // the pass over all rows will name the first bad one
  }
}

std::optional<Fit> solveWithRows(Moments moments, const Table& data, Rows rows,
                                 const Options& options, Workers& workers) {
  checkNotEmpty(moments);
  std::optional<Solution> solution = solve(moments, options, moments.precision, workers);
  if (!solution) return std::nullopt;
  const bool isSettled = settleVariance(data, rows, moments, *solution, workers);
  if (!isSettled && moments.precision == Precision::Double) return std::nullopt;
  return Fit{std::move(moments), std::move(*solution)};
}

}  // namespace fastols
