// The rows of one series after another, with where each row's window starts and how it fades.
#pragma once

#include <vector>

#include "many/grouping.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {

/// Rows are numbered here by their places in that order.
class Series {
 public:
  /// It throws for a window that is not sound, and for time that is missing or descends.
  Series(const Window& window, Rows rows, Index firstRow, Workers& workers);

  const std::vector<Rows>& all() const { return series_; }
  Rows inNone() const { return inNone_; }  ///< the rows whose series is missing
  Rows inAny() const { return inAny_; }    ///< the others, by their numbers in the table

  const Index* places() const { return grouping_.places(); }  ///< as in Grouping
  Index originOf(Index row) const { return origins_.empty() ? row : origins_[row]; }

  /// The first row of the window that ends at `row`, in a series that begins at `first`.
  Index startOf(Index row, Index first) const {
    return starts_.empty() ? std::max(first, row + 1 - rowsInWindow_) : starts_[row];
  }

  Values fading() const { return fading_; }  ///< for LaneRows; no data without a halflife

 private:
  void readTime(const Window& window, Rows rows, Index firstRow, Workers& workers);

  Grouping grouping_;
  Array<Index> origins_, starts_;
  std::vector<Rows> series_;
  Rows inNone_, inAny_;
  std::vector<Index> listInAny_;
  Index rowsInWindow_;
  Array<double> factors_;
  Values fading_ = {};
};

}  // namespace fastols
