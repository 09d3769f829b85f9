// Coordinates in which the model's columns are orthonormal: q = zᵀT, with Σw·qqᵀ = I. Then
// (XᵀX)⁻¹ = TTᵀ and a row's leverage is w‖q‖². Both are sums of squares, so that they keep their
// digits however ill-conditioned X is.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "data/category.hpp"
#include "fastols/inference.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Whitening {
  Whitening(const Model& model, Index target, bool spansConstant, Workers& workers);

  Index size() const { return toParameters.cols(); }  ///< the intercept and the independent terms

  /// What a Block is to subtract from [1 X y].
  std::vector<double> shift;
  /// From a row of that Block to q, and in a last column to the residual. Column k is 0 from row
  /// depth[k] on.
  Eigen::MatrixXd fromBlock;
  std::vector<Index> depth;
  /// T, with a row for the intercept and for each of Solution::columns; NaN for dependent ones.
  Eigen::MatrixXd toParameters;
  /// The coordinates of the constant 1/√Σw. Empty if the model does not span it.
  Eigen::VectorXd constant;
  /// The coordinates of the fitted values, less their mean if the model spans the constant.
  Eigen::VectorXd effects;

  /// The length that rounding alone gives the residuals of a perfect fit.
  double residualNoise;
  /// The spread that rounding alone gives a coordinate's sum of scores.
  double scoreNoise;
  /// The relative error below which a combination of the entries of Σ uuᵀ has hardly a digit left.
  double meatRoundoff;
};

/// How new rows are read for their errors. The data say nothing of how far an unseen level's effect
/// is from the mean of the others, so a row that is given that mean has no error.
inline Reading readingForErrors(const Model& model) {
  const Unseen unseen = model.options().unseen;
  return {Missing::Raise, &model.moments(), unseen == Unseen::Mean ? Unseen::NotANumber : unseen};
}

/// Fill in the standard errors and the t statistics that follow from them.
void setStandardErrors(Summary& summary, const Eigen::VectorXd& errors);

}  // namespace fastols
