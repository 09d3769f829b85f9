// From moments to coefficients, by whichever solver the options name.
#pragma once

#include <optional>

#include "data/columns.hpp"
#include "fastols/solution.hpp"
#include "solvers/equations.hpp"

namespace fastols {

/// What docs/accuracy.md promises for the slopes. A solve in doubles that has fewer is not used.
constexpr double kPromisedDigits = 11;

/// What docs/accuracy.md promises for the standard errors.
constexpr double kPromisedErrorDigits = 8;

/// The rows behind some moments, where they can be read again.
struct Source {
  const Table& data;
  Rows rows;
  Moments& moments;  ///< a refinement corrects them
};

/// What every solver is given.
struct Problem {
  const Equations& equations;
  const Options& options;
  Precision precision;  ///< of the arithmetic
  Workers& workers;
  const Source* source;  ///< null if there is none
};

// One for each alternative of Solver. In doubles a solver gives nothing unless it can vouch for the
// promised digits; in twice the precision it always gives a solution, or throws.
std::optional<Solution> solveBy(const ClosedForm& settings, const Problem& problem);
std::optional<Solution> solveBy(const Descent& settings, const Problem& problem);

std::optional<Solution> solve(const Moments& moments, const Options& options, Precision precision,
                              Workers& workers, const Source* source = nullptr);

}  // namespace fastols
