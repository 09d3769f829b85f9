// The lasso, the elastic net and bounds, from moments.
#pragma once

#include "solvers/solve.hpp"
#include "solvers/working_set.hpp"

namespace fastols {

/// What docs/penalties.md promises. A solve in doubles that has fewer is not used.
constexpr double kPromisedKinkedDigits = 9;

template <class Scalar>
class QuadraticOfMoments : public Quadratic<Scalar> {
 public:
  QuadraticOfMoments(const Moments& moments, std::vector<Index> unknowns, const Options& options);

  Matrix<Scalar> products(const std::vector<Index>& members, Index first,
                          Workers& workers) const override;
  Eigen::VectorXd gradient(const std::vector<Index>& members, const Vector<Scalar>& w, Index target,
                           Workers& workers) const override;

  const Equations equations;
};

struct KinkedOptimum {
  Matrix<DoubleDouble> coef;  ///< unknowns × targets
  Solution solution;          ///< but for the coefficients and the residuals
  bool isDoubtful = false;    ///< if so, it must be found again in twice the precision
};

/// `equations` are those whose unknowns the quadratic has.
template <class Scalar>
KinkedOptimum findKinkedOptimum(const Quadratic<Scalar>& quadratic, const Equations& equations,
                                const Options& options, Workers& workers);

/// As `solve`, for options that need an active set.
std::optional<Solution> solveWithKinks(const Moments& moments, const Options& options,
                                       Precision precision, Workers& workers);

}  // namespace fastols
