// Fits with absorbed effects or instruments.
#pragma once

#include "solvers/ladder.hpp"

namespace fastols {

Fit fitWithin(const Table& data, Rows rows, const Options& options, Workers& workers);

/// The moments of a batch of them, which can be merged.
Moments measureWithin(const Table& data, Rows rows, const Options& options, Workers& workers);

/// As `solve`, for moments that have a Within.
std::optional<Solution> solveWithin(const Moments& all, const Options& options, Precision precision,
                                    Workers& workers);

}  // namespace fastols
