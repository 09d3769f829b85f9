// The middle rung of the ladder: one step of iterative refinement with exact residuals (Björck
// 1996, "Numerical Methods for Least Squares Problems", section 2.9).
#pragma once

#include "solvers/error_estimate.hpp"

namespace fastols {

/// Correct the optimum for these targets, and the source's moments with it, so that solving those
/// gives it again. Returns whether all now have the promised digits; false too if there are no rows
/// to read, or if a pass in twice the precision would be quicker.
bool refine(const std::vector<Index>& targets, const Ldlt<double>& ldlt,
            const ErrorEstimate& estimate, const Problem& problem, Optimum& optimum);

}  // namespace fastols
