// The shortest of the solutions of singular equations.
#pragma once

#include "solvers/rank.hpp"

namespace fastols {

/// Each column of x, less its projection on the null space of the factored matrix.
Matrix<DoubleDouble> withoutNullSpace(const Matrix<DoubleDouble>& x, const Ldlt<DoubleDouble>& ldlt,
                                      Workers& workers);

/// Turn each column of `coef` into the shortest vector that gives the same fit. Returns an estimate
/// of the error that this adds, relative to the largest contribution.
double minimiseNorm(Matrix<DoubleDouble>& coef, const Factored<DoubleDouble>& factored,
                    const Equations& equations, Workers& workers);

}  // namespace fastols
