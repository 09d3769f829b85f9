// The solution of the normal equations, with an estimate of its error.
#pragma once

#include "solvers/rank.hpp"
#include "solvers/solve.hpp"

namespace fastols {

/// The least-squares or ridge solution in which dependent columns have the coefficient 0.
struct Optimum {
  Matrix<DoubleDouble> coef;  ///< unknowns × targets
  Solution solution;          ///< its rank, digits and rss; the coefficients are not set
  std::optional<Factored<DoubleDouble>> singularFactor;  ///< if any column is dependent
};

/// In doubles: nothing, unless it has the promised digits.
std::optional<Optimum> findOptimum(const Problem& problem);

/// Throw SingularMatrixError if there are dependent columns and Options::singular asks for that.
void checkRank(const Optimum& optimum, const Problem& problem);

/// The solution with optimum.coef, made the shortest if Options::singular asks for that.
Solution solutionOf(Optimum optimum, const Problem& problem);

}  // namespace fastols
