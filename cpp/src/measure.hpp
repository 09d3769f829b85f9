// From a table to its Moments.
#pragma once

#include "gram.hpp"

namespace fastols {

// The error of a pass's sum Σ zᵢzⱼ, relative to ‖zᵢ‖‖zⱼ‖. Typical errors are thirty times smaller;
// these cover repeated values, whose roundings all fall the same way.
constexpr double kRoundoffDouble = 0x1p-48;
constexpr double kRoundoffTwice = 0x1p-96;

Moments measure(const Table& data, Rows rows, Precision precision, Missing missing,
                Workers& workers);

}  // namespace fastols
