// A nearly perfect fit leaves Σw(y − ŷ)² as a small difference of large moments.
#pragma once

#include "data/columns.hpp"
#include "fastols/moments.hpp"
#include "fastols/solution.hpp"
#include "system/threads.hpp"

namespace fastols {

/// An rss that cannot be summed again is still used if its relative error is below this.
constexpr double kUsableRssError = 1e-4;

/// Make solution.rss right to 1e-10 of itself or to the rounding of the predictions, summing it
/// from the residuals if the moments leave it in doubt. Returns false if the coefficients' own
/// error shows in those residuals, which only twice the precision can mend.
bool settleVariance(const Table& data, Rows rows, const Moments& moments, Solution& solution,
                    Workers& workers);

}  // namespace fastols
