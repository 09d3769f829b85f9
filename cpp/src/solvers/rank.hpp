// Which columns are dependent, and how well conditioned the others are.
//
// Regress column j on the independent columns before it, giving c, with cⱼ = −1. It is dependent if
// its residual is no longer than
//   Σ εᵢ |cᵢ| ‖xᵢ‖   what rounding each value to its type could explain (uncentred norms), or
//   √Σ (cᵢ floorᵢ)²  the length below which not even three digits of a fit could be promised,
//                    floorᵢ being the larger of kLeastResidual · ‖xᵢ‖ and 32 times xᵢ's noise.
#pragma once

#include <optional>

#include "fastols/errors.hpp"
#include "linalg/ldlt.hpp"
#include "solvers/equations.hpp"

namespace fastols {

template <class Scalar>
struct Factored {
  Ldlt<Scalar> ldlt;
  double inverseNorm;  ///< ‖A⁻¹‖₂ of the unit-scaled independent columns, estimated
  double condition;    ///< κ of those columns, which is √κ(A)
};

/// The two lengths above for each column, with cᵢ = 1.
struct Tolerance {
  Eigen::VectorXd norms, rounding, floor;

  Tolerance(Eigen::VectorXd lengths, const Eigen::VectorXd& noise);  ///< with no rounding
  explicit Tolerance(const Equations& equations);

  double ofColumn(Index j) const { return std::max(rounding[j], floor[j]); }
  double floorOfCombination(const Eigen::VectorXd& c) const;
  double ofCombination(const Eigen::VectorXd& c) const;
};

/// In doubles: nothing, unless every column is independent beyond doubt.
std::optional<Factored<double>> factorInDoubles(Augmented<double> matrix,
                                                const Tolerance& tolerance, Workers& workers);
std::optional<Factored<double>> factorInDoubles(const Equations& equations, Workers& workers);

/// It may ask for the matrix twice.
Factored<DoubleDouble> factorPrecisely(const std::function<Augmented<DoubleDouble>()>& matrix,
                                       const Tolerance& tolerance, Workers& workers);
Factored<DoubleDouble> factorPrecisely(const Equations& equations, Workers& workers);

/// The c of a dependent column, less the entries that are only rounding.
Vector<DoubleDouble> combinationOf(Index j, const Ldlt<DoubleDouble>& ldlt,
                                   const Equations& equations);

/// What dependent column j is made of, given its c.
Dependency describeDependency(Index j, const Vector<DoubleDouble>& c,
                              const Ldlt<DoubleDouble>& ldlt, const Equations& equations);

SingularMatrixError singularError(const Ldlt<DoubleDouble>& ldlt, const Equations& equations);

}  // namespace fastols
