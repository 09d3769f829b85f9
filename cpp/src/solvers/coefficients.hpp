// Putting a solver's W and b into a Solution.
#pragma once

#include "fastols/solution.hpp"
#include "solvers/equations.hpp"

namespace fastols {

/// b = ȳ − x̄·W for each target, or 0 with no intercept. `coef` is unknowns × targets.
std::vector<DoubleDouble> bestIntercepts(const Matrix<DoubleDouble>& coef,
                                         const Equations& equations);

/// Number the coefficients as the design does, and choose the centre of the predictions.
void setCoefficients(const Matrix<DoubleDouble>& coef, std::vector<DoubleDouble> intercepts,
                     const Equations& equations, Solution& solution);

}  // namespace fastols
