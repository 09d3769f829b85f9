// The lasso, the elastic net and bounds, from the columns themselves. All is in doubles.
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
class QuadraticOfColumns : public Quadratic<double> {
 public:
  QuadraticOfColumns(const WideData& data, Eigen::ArrayXd counts, const Options& options,
                     Workers& workers);

  Eigen::MatrixXd products(const std::vector<Index>& members, Index first,
                           Workers& workers) const override;
  Eigen::VectorXd gradient(const std::vector<Index>& members, const Eigen::VectorXd& w,
                           Index target, Workers& workers) const override;

  /// √w·(y − ŷ) for all rows, with the intercept of those that are chosen.
  Eigen::ArrayXd residuals(const std::vector<Index>& members, const Eigen::VectorXd& w,
                           Index target) const;

  const Eigen::ArrayXd& roots() const { return roots_; }

 private:
  Index inZ(Index unknown) const { return 1 + data_.equations.column(unknown); }
  void centre(Eigen::Ref<Eigen::ArrayXd> column) const;  // if there is an intercept

  const WideData& data_;
  Eigen::ArrayXd counts_, roots_;
};

}  // namespace fastols
