// The passes do not look at each value. NaN, infinity and extreme sizes show in the sums of
// squares.
#pragma once

#include "moments/gram.hpp"

namespace fastols {

/// Throw, naming the column, unless each sum of squares is 0 or lies within kWidestRange.
void checkMagnitudes(const Gram& gram, const std::vector<double>& shift, const Table& data,
                     Rows rows, Missing missing);

}  // namespace fastols
