// From a table to its Moments.
#pragma once

#include "moments/gram.hpp"

namespace fastols {

/// A column whose part that is independent of the others is below this share of its length counts
/// as dependent. Then κ > 1e12, and the 27 − 2·log₁₀ κ digits of twice the precision are fewer
/// than 3.
constexpr double kLeastResidual = 1e-12;

/// One pass, or rarely more. Throws for values that are not finite, or too large or small to
/// square.
Moments measure(const Table& data, Rows rows, Precision precision, Missing missing,
                Workers& workers, Products products = Products::OfAllPairs);

/// The means and the lengths alone, in doubles. It throws if there are no rows.
Moments measureColumns(const Table& data, Rows rows, Missing missing, Workers& workers);

/// Set Moments::epsilon to 0 for columns of whole numbers, where that matters. `measure` does so
/// itself unless the table has row shifts.
void findExactColumns(const Table& data, Rows rows, Precision precision, Moments& moments);

}  // namespace fastols
