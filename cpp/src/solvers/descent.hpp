// Gradient descent on the moments: an epoch costs O(d²), whatever the number of rows.
// Both kinds start at W = 0, b = 0, and set `loss`, `converged` and `distance` in the solution.
#pragma once

#include "fastols/model.hpp"
#include "solvers/equations.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Line {
  Matrix<DoubleDouble> coef;  ///< terms × targets
  std::vector<DoubleDouble> intercepts;
};

/// The textbook iterates. The optimum only tells whether they have arrived.
Line descendAtFixedRate(const Equations& equations, const Line& optimum, const Descent& descent,
                        const Options& options, Workers& workers, Solution& solution);

/// Descent on standardised columns with the best step and momentum in each epoch, which is the
/// conjugate gradient method. It runs until its relative distance from `goal` is `closeEnough`.
Matrix<DoubleDouble> descendConjugate(const Equations& equations, const Matrix<DoubleDouble>& goal,
                                      double closeEnough, const Descent& descent,
                                      const Options& options, Workers& workers, Solution& solution);

}  // namespace fastols
