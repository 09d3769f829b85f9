// Conjugate gradients on a ReducedSystem, for all columns at once.
//
// An error e in the effects moves a column by the length √(eᵀSe) ≤ √(rᵀM⁻¹r / θ), where r is the
// residual, M the preconditioner, and θ the least positive eigenvalue of M⁻¹S. The steps themselves
// reveal θ, through Lanczos' tridiagonal matrix. So a poorly connected panel, whose steps are small
// long before its error is, is not taken for a solved one.
#pragma once

#include <chrono>

#include "effects/reduced_system.hpp"

namespace fastols {

class LevelSolver {
 public:
  /// Each has an entry for each column of the tables.
  struct Lengths {
    Eigen::ArrayXd before;  ///< of the columns whose sums the right side was made of
    Eigen::ArrayXd left;  ///< what the effects so far leave of them; 0 if that is too small to tell
    Eigen::ArrayXd error = {};
  };

  LevelSolver(ReducedSystem& system, const Options& options, Workers& workers)
      : system_(system), options_(options), workers_(workers) {}

  /// S⁺·right, until each column's error is below `tolerance` of what is left of it, or rounding
  /// stops it. Gives `left` and `error`, and throws if it takes too many steps.
  LevelTable solve(LevelTable right, double tolerance, Lengths& lengths);

 private:
  void showProgress(const Eigen::ArrayXd& relativeErrors);

  ReducedSystem& system_;
  const Options& options_;
  Workers& workers_;
  static constexpr double kFirstGuess = 0.25;
  double leastEigenvalue_ = kFirstGuess;  // below all that the steps have shown
  Index steps_ = 0;
  std::chrono::steady_clock::time_point lastShown_ = std::chrono::steady_clock::now();
};

}  // namespace fastols
