// Coordinates in which the model's columns are orthonormal: q = zᵀT, with Σw·qqᵀ = I. Then
// (XᵀX)⁻¹ = TTᵀ and a row's leverage is w‖q‖². Both are sums of squares, so that they keep their
// digits however ill-conditioned X is.
//
// The largest category divides the rows into groups. Each group has a coordinate, which is 1/√(its
// weight) in its own rows and 0 in all others, and the remaining columns are measured from their
// group's mean. So a row has only one group coordinate beside the dense ones.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "data/block.hpp"
#include "fastols/inference.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Whitening {
  Whitening(const Model& model, Index target, bool spansConstant, Workers& workers);
  /// Only a diagonal T, for estimates that have no model. Their M has the conditioning of XᵀX, so
  /// it must leave a test five digits.
  explicit Whitening(const Eigen::VectorXd& diagonal)
      : toParameters(diagonal.asDiagonal()), lengths(diagonal), meatRoundoff(1e-10) {}

  static std::vector<double> shiftOf(const Model& model);

  Index groups() const { return groupScale.size(); }
  Index dense() const { return toParameters.cols(); }
  Index size() const { return groups() + dense(); }  ///< the intercept and the independent terms

  /// The layout in which inference reads rows. It is the same for all tables of a design.
  Layout layoutOf(const Table& data) const { return {data, shift, Layout::Packs::AllNumbers}; }

  /// For each row of a block its group, and its coordinate there: 0 if it is in none.
  void findGroups(const Layout& layout, const Block& block, std::int32_t* group,
                  double* coordinate) const;

  /// What a Block is to subtract from [1 X y].
  std::vector<double> shift;
  /// From a row of Z to its dense coordinates, and in a last column to the residual.
  Eigen::MatrixXd fromRow;
  /// For each column of Z the group that it marks, or −1. With an intercept, the first group is
  /// that of the levels with no coefficient.
  std::vector<Index> groupOf;
  Eigen::VectorXd groupScale;

  /// A level's effect is the difference between its group and the first.
  struct GroupPart {
    Index group = 0;
    double own = 0.0, first = 0.0;
  };
  /// T, with a row for the intercept and for each of Solution::columns.
  /// These are its dense columns, and each row's entries in the others.
  Eigen::MatrixXd toParameters;
  std::vector<GroupPart> groupParts;
  Eigen::VectorXd lengths;  ///< of the rows of T; NaN for a dependent column

  // In these the groups come first.
  /// The coordinates of the constant 1/√Σw. Empty if the model does not span it.
  Eigen::VectorXd constant;
  /// The coordinates of the fitted values, less their mean if the model spans the constant.
  Eigen::VectorXd effects;

  /// For each column of Z, how far absorbed effects may leave the rows from their moments.
  std::vector<double> slack;
  /// The length that rounding alone gives the residuals of a perfect fit.
  double residualNoise = 0.0;
  /// The spread that rounding alone gives a coordinate's sum of scores.
  double scoreNoise = 0.0;
  /// The relative error below which a combination of the entries of Σ uuᵀ has hardly a digit left.
  double meatRoundoff = 16 * roundoffOf(Precision::Double);  // a digit beyond that of the sums
};

/// How new rows are read for their errors. The data say nothing of how far an unseen level's effect
/// is from the mean of the others, so a row that is given that mean has no error.
inline Reading readingForErrors(const Model& model) {
  const Unseen unseen = model.options().unseen;
  return {Missing::Raise, &model.moments(), unseen == Unseen::Mean ? Unseen::NotANumber : unseen};
}

}  // namespace fastols
