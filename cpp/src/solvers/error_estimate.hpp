// How many digits of a solution are right.
//
// Errors are taken with each column scaled to length 1, and to first order (Higham 2002, "Accuracy
// and Stability of Numerical Algorithms", chapters 7 and 20). An error in the products gives
//   δW = A⁻¹(δ(Xᵀy) − δA·W),
// and rows that are displaced by δX and δy, with r their residuals, give
//   δW = A⁻¹(δXᵀr + Xᵀ(δy − δX·W)).
// Roundings are taken to be independent, so they add in squares. This is an estimate with a wide
// margin, and not a worst-case bound.
#pragma once

#include "solvers/closed_form.hpp"

namespace fastols {

constexpr double kMostDigits = 15;  // that a double holds

double digitsOf(double error, double size);

/// Allow for columns that were rounded to doubles on their way to the solver.
inline void allowForRoundedColumns(Solution& solution) {
  solution.digits = std::min(solution.digits, digitsOf(0x1p-51 * solution.condition, 1.0));
}

/// δW = A⁻¹(e + Xᵀd).
struct Perturbation {
  double ofProducts;  ///< the size of each entry of e
  double ofRows;      ///< ‖d‖
};

struct Digits {
  double slopes, intercept;
};

class ErrorEstimate {
 public:
  template <class Scalar>
  ErrorEstimate(const Equations& equations, const Factored<Scalar>& factored);

  /// The variances are the diagonal of A⁻¹, whose relative error is ‖A⁻¹‖·‖δA‖.
  double digitsOfStandardErrors() const;

  /// What the errors of the moments do to the solution for a target.
  Perturbation ofMoments(const Optimum& optimum, Index target) const;

  /// The e that they leave in a solve for the step δW, with residuals whose mean has this length.
  double ofStep(const Eigen::VectorXd& step, double meanResidual) const;

  /// Against the largest contribution of a term.
  Digits digitsOf(Perturbation perturbation, Index target, const Optimum& optimum) const;

  /// Whether those are the promised digits. If so, they are recorded in the optimum.
  bool accept(Perturbation perturbation, Index target, Optimum& optimum) const;

 private:
  const Equations& equations_;
  double inverseNorm_;
  double worstNoise_ = 0.0, worstDisplacement_ = 0.0;  // relative to their columns' lengths
  // b = ȳ − x̄·W, so δb = −uᵀ(e + Xᵀd) with u = A⁻¹x̄. These are ‖u‖, and ‖Xu‖ = √(x̄·u).
  double interceptPerProduct_ = 0.0, interceptPerRow_ = 0.0;
};

}  // namespace fastols
