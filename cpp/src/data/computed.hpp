// The values of a computed column.
#pragma once

#include "data/columns.hpp"
#include "fastols/derived.hpp"

namespace fastols {

/// NaN where an operand is missing. Any other row without a finite result is infinity, so that it
/// cannot pass for a missing one.
void compute(const Derivation& derivation, Rows rows, double* out);

/// Why one such row is infinity, as in "the log of -2".
std::string whyUndefined(const Column& column, Rows row);

}  // namespace fastols
