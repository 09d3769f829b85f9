// The lasso, the elastic net and bounds, from the columns themselves.
#pragma once

#include "data/column_store.hpp"
#include "solvers/ladder.hpp"
#include "solvers/lasso.hpp"

namespace fastols {

/// A table by columns, with what is known of each.
class WideData {
 public:
  WideData(const Table& data, const Options& options, Workers& workers);

  Fit fit(const Options& options, Workers& workers) const;

  const Moments moments;  ///< without products
  const Equations equations;
  const ColumnStore store;
};

/// Of the rows that are chosen, each so many times.
template <class Scalar>
class QuadraticOfColumns : public Quadratic<Scalar> {
 public:
  QuadraticOfColumns(const WideData& data, const Eigen::ArrayXd& counts, const Options& options,
                     Workers& workers);

  Matrix<Scalar> products(const std::vector<Index>& members, Index first,
                          Workers& workers) const override;
  Eigen::VectorXd gradient(const std::vector<Index>& members, const Vector<Scalar>& w, Index target,
                           Workers& workers) const override;

  /// √w·(y − ŷ) for all rows, with the intercept of those that are chosen.
  Vector<Scalar> residuals(const std::vector<Index>& members, const Vector<Scalar>& w,
                           Index target) const;

  double rootOf(Index row) const { return static_cast<double>(roots_[row]); }

 private:
  Index inZ(Index unknown) const { return 1 + data_.equations.column(unknown); }
  void measureFold(const Options& options, Workers& workers);
  void centre(Vector<Scalar>& column) const;  // if there is an intercept
  Vector<Scalar> chosenOf(Index unknown) const;
  Vector<Scalar> productsWith(const Vector<Scalar>& v, Workers& workers) const;

  const WideData& data_;
  Vector<Scalar> counts_, roots_, chosenRoots_;
  Scalar weight_;
};

}  // namespace fastols
