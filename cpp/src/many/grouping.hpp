// A stable counting sort of rows by their codes.
#pragma once

#include <vector>

#include "data/codes.hpp"
#include "fastols/many_fits.hpp"

namespace fastols {

class Grouping {
 public:
  /// Codes are in the range, or negative. Those rows come first, and are in no group.
  void sort(const std::int32_t* codes, Index count, Codes::Range range);

  /// The places of a group's rows, once they are in order.
  Rows of(Index code) const {
    const Index* const start = &starts_[code - range_.first + 1];
    return {start[0], start[1] - start[0]};
  }

  /// Where each row goes; null if all stay.
  const Index* places() const { return isInOrder_ ? nullptr : places_.data(); }

  /// The inverse of that: the row that goes to each place. Empty if all stay.
  Array<Index> origins() const;

 private:
  Codes::Range range_;
  bool isInOrder_ = true;
  std::vector<Index> starts_;
  Array<Index> places_;
};

}  // namespace fastols
