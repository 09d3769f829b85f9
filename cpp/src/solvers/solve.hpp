// From moments to coefficients.
#pragma once

#include <optional>

#include "fastols/model.hpp"
#include "system/threads.hpp"

namespace fastols {

constexpr double kPromisedDigits = 11;

/// Solve in doubles. Gives nothing if the error estimate does not allow the promised digits.
std::optional<Solution> solveQuickly(const Moments& moments, const Options& options,
                                     const std::optional<Descent>& descent, Workers& workers);

/// Solve in double-double, as accurately as the moments allow.
Solution solvePrecisely(const Moments& moments, const Options& options,
                        const std::optional<Descent>& descent, Workers& workers);

}  // namespace fastols
