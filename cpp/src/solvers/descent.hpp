// Gradient descent on the moments: an epoch costs O(d²), whatever the number of rows. Both kinds
// start at W = 0, b = 0. They report how far they end from the optimum, and so are given it.
#pragma once

#include "solvers/closed_form.hpp"

namespace fastols {

/// The textbook iterates. They need no inverse, and are well defined whatever the rank.
Solution descendAtFixedRate(const Descent& descent, Optimum optimum, const Problem& problem);

/// Descent on standardised columns with the best step and momentum in each epoch, which is the
/// conjugate gradient method (Hestenes and Stiefel 1952). It runs until it has the optimum's
/// digits.
Solution descendConjugate(const Descent& descent, Optimum optimum, const Problem& problem);

/// Record an epoch's loss, and say whether to go on.
bool recordLoss(double loss, const Descent& descent, const Options& options, Solution& solution);

}  // namespace fastols
