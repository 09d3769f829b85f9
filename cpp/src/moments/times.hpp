// The products as a matrix that multiplies vectors, in twice the precision.
#pragma once

#include "fastols/moments.hpp"
#include "linalg/double_double.hpp"
#include "system/threads.hpp"

namespace fastols {

/// XᵀX·w for the centred columns of X, each of which has an entry in w.
Vector<DoubleDouble> productsTimes(const Moments& moments, const Vector<DoubleDouble>& w,
                                   Workers& workers);

}  // namespace fastols
