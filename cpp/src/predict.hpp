// The passes that multiply the data by coefficients, straight from where it lies.
#pragma once

#include "columns.hpp"
#include "fastols/model.hpp"
#include "threads.hpp"

namespace fastols {

/// XW + b, rows × targets in row-major order.
void predict(const Table& data, Rows rows, const Solution& solution, Missing missing,
             Workers& workers, double* out);

/// A nearly perfect fit leaves Σw(y − ŷ)² as a small difference of large moments. Where they do not
/// give it to 1e-10 of itself, sum it from the residuals of the fitted data.
void settleVariance(const Table& data, Rows rows, const Moments& moments, Solution& solution,
                    Workers& workers);

}  // namespace fastols
