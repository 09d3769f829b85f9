// The codes of a column with very many levels, in the form that passes over them want.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "data/columns.hpp"
#include "system/threads.hpp"

namespace fastols {

/// Adjacent 32-bit codes, negative where they are missing: in place if the column has that form.
class Codes {
 public:
  /// The codes from `first` up to `end`.
  struct Range {
    Index first = 0, end = 0;
    Index size() const { return end - first; }
  };

  /// Ranges are known for stretches of so many rows.
  static constexpr Index kStretch = 16 * kBlockRows;

  Codes(const Column& column, Workers& workers);
  Codes(std::vector<std::int32_t> codes, Workers& workers);

  const std::int32_t* data() const { return data_; }
  Index operator[](Index row) const { return data_[row]; }
  Index rows() const { return rows_; }
  bool hasMissing() const { return hasMissing_; }

  /// One that holds all the codes of these rows. In sorted data it is short.
  Range rangeOf(Rows rows) const;
  Index end() const { return rangeOf({0, rows_}).end; }

  using OfBlock = std::array<std::int32_t, kBlockRows + kCodesAhead>;

  /// Write those of a block as RowsByLevel wants them, less range.first. A code outside the range
  /// becomes one inside it, so such a row must count for nothing.
  void load(Rows rows, Range range, OfBlock& out) const;

 private:
  void findRanges(Workers& workers);

  std::shared_ptr<const std::vector<std::int32_t>> copy_;
  const std::int32_t* data_;
  Index rows_;
  std::vector<Range> ranges_;
  bool hasMissing_ = false;
};

/// That no category of X has a code beyond its levels, for passes that would not notice.
void checkCodes(const Table& data, Workers& workers);

}  // namespace fastols
