// Coordinates in which the model's columns are orthonormal: q = zᵀT, with Σw·qqᵀ = I. Then
// (XᵀX)⁻¹ = TTᵀ and a row's leverage is w‖q‖². Both are sums of squares, so that they keep their
// digits however ill-conditioned X is.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "fastols/inference.hpp"
#include "threads.hpp"

namespace fastols {

struct Whitening {
  Whitening(const Model& model, Index target, Workers& workers);

  Index size() const { return toParameters.cols(); }  ///< the intercept and the independent terms

  /// What a Block is to subtract from [1 X y].
  std::vector<double> shift;
  /// From a row of that Block to q, and in a last column to the residual. Column k is 0 from row
  /// depth[k] on.
  Eigen::MatrixXd fromBlock;
  std::vector<Index> depth;
  /// T, with a row for the intercept and for each of Solution::terms; NaN for dependent ones.
  Eigen::MatrixXd toParameters;
  /// The coefficients of the coordinates other than the intercept's.
  Eigen::VectorXd effects;
};

/// Fill in the standard errors and the t statistics that follow from them.
void setStandardErrors(Summary& summary, const Eigen::VectorXd& errors);

}  // namespace fastols
