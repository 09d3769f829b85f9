// (XXᵀ + λI) a = y for some of the rows, with X and y weighted and, with an intercept, centred.
//
// With s the roots of the weights, centring is the projection P = I − ssᵀ/Σw, and the matrix is PKP
// for the K of RowProducts. It is flat along s, where y has no part. So, as with the anchor of a
// category, adding α·ssᵀ moves no solution and mends the conditioning.
#pragma once

#include "moments/row_products.hpp"
#include "solvers/rank.hpp"

namespace fastols {

struct DualSolution {
  Matrix<DoubleDouble> a;  ///< a row for each of the system's, and a column for each target
  Eigen::VectorXd rss;
  Eigen::VectorXd error;  ///< for each target, about the error of each entry of Xᵀa
  double relativeError;   ///< of a and of the predictions
  double condition;
  Index rank;
  /// The longest that a part of a column may be which the dependent rows hide; 0 if none are.
  double hidden = 0.0;
};

/// How far rounding to their types may have moved a row's values: in proportion to its root, and to
/// its length from the shift.
struct RowRounding {
  double ofRoot, ofLength;
};

template <class Scalar>
class DualSystem {
 public:
  /// It takes those of the rows that count.
  DualSystem(const RowProducts& products, const std::vector<Index>& rows, bool intercept,
             RowRounding rounding);

  const std::vector<Index>& rows() const { return rows_; }

  /// In doubles: nothing, unless all rows are independent beyond doubt.
  std::optional<DualSolution> solve(double ridge, Workers& workers) const;

  /// √w · (y − ŷ) of any row, for each target.
  Eigen::VectorXd residualsOf(Index row, const DualSolution& solution) const;

 private:
  Augmented<Scalar> augmented(double ridge, const Matrix<Scalar>& targets) const;

  const RowProducts& products_;
  std::vector<Index> rows_;
  bool intercept_;
  Vector<Scalar> roots_;
  Scalar weight_;
  Matrix<Scalar> matrix_, targets_;
  Vector<Scalar> withMean_;  // Ks/Σw: each row's product with the mean row
  Vector<Scalar> meanTargets_;
  Eigen::VectorXd lengths_;  // to which the errors of matrix_ are relative
  Eigen::VectorXd rounding_;
};

}  // namespace fastols
