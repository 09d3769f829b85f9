// The passes that multiply the data by coefficients, straight from where it lies.
#pragma once

#include "data/category.hpp"
#include "fastols/moments.hpp"
#include "fastols/solution.hpp"
#include "system/threads.hpp"

namespace fastols {

/// XW + b, rows × targets in row-major order.
void predict(const Table& data, Rows rows, const Solution& solution, const Reading& reading,
             Workers& workers, double* out);

/// Σw(y − ŷ)² for each target, over the complete rows of the data that were fitted.
std::vector<double> sumSquaredResiduals(const Table& data, Rows rows, const Moments& moments,
                                        const Solution& solution, Workers& workers);

}  // namespace fastols
