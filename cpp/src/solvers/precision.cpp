#include "solvers/precision.hpp"

#include <algorithm>
#include <stdexcept>

#include "moments/measure.hpp"
#include "solvers/rank.hpp"

namespace fastols {
namespace {

/// Whether the numeric columns that vary in some rows are close to dependent there.
bool looksIllConditioned(const Table& data, Rows sample, const Options& options, Workers& workers) {
  const Moments moments = measure(data, sample, Precision::Double, options.missing, workers);
  if (2 * moments.rows < sample.count) return false;  // too few are left to judge by
  std::vector<Index> terms;
  forEachNumber(data, [&](const Column&, Index j) {
    if (j < moments.features() && moments.product(j, j).hi > 0) terms.push_back(j);
  });
  const auto factored =
      factorQuickly({moments, terms, options.fitIntercept, 0.0, Precision::Double}, workers);
  return !factored || factored->inverseNorm > 1e4;  // 11 digits allow about 1e3
}

}  // namespace

Precision firstPrecision(const Table& data, Rows rows, const Options& options, Workers& workers) {
  const Index width = 1 + widthOf(data.x) + widthOf(data.y);
  if (rows.count <= 32768 / (width * width)) return Precision::Twice;
  // Scattered rows are slow to read, so the sample must be a tiny share of them.
  const Index count = 256 + 4 * width, step = rows.count / count;
  if (step < 1000 || options.ridge > 0) return Precision::Double;
  std::vector<Index> picks;
  for (Index i = 0; i < count; ++i) picks.push_back(rows[i * step + i * i % step]);  // no period
  try {
    if (looksIllConditioned(data, {0, count, picks.data()}, options, workers))
      return Precision::Twice;
  } catch (const std::invalid_argument&) {
    // The pass over all rows will name the first bad one.
  }
  return Precision::Double;
}

}  // namespace fastols
