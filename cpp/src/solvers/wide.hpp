// Data for which XᵀX would cost far more than the fit needs. Ridge and the minimum-norm solution
// then do without it: by iteration if X is sparse, or through XXᵀ if it has few rows. Each route
// gives way to the next if it cannot vouch for its digits.
#pragma once

#include "solvers/cross_validation.hpp"

namespace fastols {

/// Nothing if the moments are the way to go. Throws if no way is left.
std::optional<Fit> fitWide(const Table& data, Rows rows, const Options& options, Workers& workers);

/// Likewise for crossValidate, with candidates that differ only in their penalties.
std::optional<Selection> crossValidateWide(const Table& data, const Folds& folds,
                                           const Candidates& candidatesFor, const Options& options);

/// Whether a fit with an active set is better made from the columns than from moments.
bool suitsColumns(const Table& data, Rows rows);

}  // namespace fastols
