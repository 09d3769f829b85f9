// The precision ladder. Each rung is taken only if the estimate of the error asks for it:
//   1. one pass and a solve in doubles;
//   2. one more read, for exact residuals that correct that solution (refinement.hpp);
//   3. the pass and the solve again, in twice the precision.
#pragma once

#include <optional>

#include "data/columns.hpp"
#include "fastols/moments.hpp"
#include "fastols/solution.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Fit {
  Moments moments;
  Solution solution;
};

/// The rung to start on: Twice for a table so small that the price does not show, or one whose pass
/// in doubles would clearly be wasted. A wrong guess costs time, and never digits.
Precision firstPrecision(const Table& data, Rows rows, const Options& options, Workers& workers);

/// attempt(precision) gives an optional result. It may give none only for Precision::Double.
template <class Attempt>
auto inEnoughPrecision(const Table& data, Rows rows, const Options& options, Workers& workers,
                       Attempt attempt) {
  if (firstPrecision(data, rows, options, workers) == Precision::Double) {
    if (auto result = attempt(Precision::Double)) return std::move(*result);
  }
  return std::move(*attempt(Precision::Twice));
}

/// Solve the moments of these rows in their own precision, and read the rows again for what the
/// moments leave in doubt. Gives nothing if moments in doubles are not enough even so.
std::optional<Fit> solveWithRows(Moments moments, const Table& data, Rows rows,
                                 const Options& options, Workers& workers);

}  // namespace fastols
