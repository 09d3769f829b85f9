// With more columns than rows, the same solution comes from a smaller system:
//   W = (XᵀX + λI)⁻¹Xᵀy = Xᵀa,   where (XXᵀ + λI) a = y.
// With λ = 0 it is the shortest of the least-squares solutions. The moments that these functions
// take are those of all rows, and need no products.
#pragma once

#include "moments/folds.hpp"
#include "solvers/ladder.hpp"

namespace fastols {

/// Nothing, unless it has the promised digits.
std::optional<Fit> fitDual(const Table& data, const Moments& moments, const Options& options,
                           Workers& workers);

/// For each penalty, the mean over splits and targets of the held-out error. Nothing, unless they
/// have 8 digits.
std::optional<std::vector<double>> heldOutErrorsOfDual(const Table& data, const Moments& moments,
                                                       const Folds& folds,
                                                       const std::vector<double>& ridges,
                                                       bool intercept, Workers& workers);

}  // namespace fastols
