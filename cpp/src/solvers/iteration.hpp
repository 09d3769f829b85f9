// Ridge with no square matrix: conjugate gradients on (XᵀX + λI) W = Xᵀy, reading the rows in each
// step.
//
// No eigenvalue of that matrix is below λ. So if g = Xᵀ(y − XW) − λW, then W is within ‖g‖/λ of the
// solution, however the iteration went. It is accepted only on a g from the exact residual pass.
#pragma once

#include "solvers/ladder.hpp"

namespace fastols {

/// Nothing, unless each target's W has the promised digits of ‖W‖ within so many steps. The moments
/// are those of all rows, and need no products.
std::optional<Fit> fitByIteration(const Table& data, const Moments& moments, const Options& options,
                                  Index mostSteps, Workers& workers);

}  // namespace fastols
