// HC0 to HC3: M = Σ e²qqᵀ / (1 − h)ᵖ over the rows, with p = 1 for HC2, 2 for HC3, and otherwise 0.
#pragma once

#include "data/forms.hpp"
#include "inference/meat.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

struct RowScores {
  explicit RowScores(const Whitening& whitening);

  /// Take over those of other rows. If that throws, nothing has changed.
  void take(RowScores& more);

  Meat meat() const;

  Eigen::MatrixXd dense;
  Index groups;
  SumsByColumn byGroup;  ///< products with the dense coordinates, and with their own
  std::vector<Score> outliers;
  Index saturatedRows = 0;
};

/// One thread's work on them.
class RowScorer {
 public:
  /// `forms` are those of Whitening::fromRow.
  RowScorer(const Whitening& whitening, const Layout& layout, const Forms& forms, Covariance kind,
            Weights weights);

  void add(const Block& block);

  /// Hand over the sums, and the rows that are left to scoreOutliers.
  void moveInto(RowScores& scores, std::vector<Index>& outliers);

 private:
  const Whitening& whitening_;
  const Layout& layout_;
  const Forms& forms_;
  Covariance kind_;
  Weights weights_;
  Packed q_;  // the dense coordinates, the residuals, the group coordinates, and 1 − h
  Packed dense_;
  SumsByColumn byGroup_;
  std::vector<Index> oneEach_;  // EntryRows::starts
  std::vector<Index> outliers_;
  Index saturatedRows_ = 0;
};

}  // namespace fastols
