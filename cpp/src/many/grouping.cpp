#include "many/grouping.hpp"

#include <algorithm>
#include <numeric>

#include "many/arrays.hpp"

namespace fastols {
namespace {

/// A block at a time, so that the comparisons are vectorised.
bool ascend(const std::int32_t* codes, Index count) {
  std::int32_t descends = 0;
  for (Index first = 1; first < count && !descends; first += kBlockRows) {
    const Index end = std::min(count, first + kBlockRows);
    for (Index r = first; r < end; ++r) descends |= codes[r] < codes[r - 1];
  }
  return !descends;
}

}  // namespace

void Grouping::sort(const std::int32_t* codes, Index count, Codes::Range range) {
  range_ = range;
  isInOrder_ = ascend(codes, count);
  starts_.assign(range.size() + 3, 0);
  const auto bucketOf = [&](Index r) { return std::max<Index>(codes[r] - range.first + 1, 0); };
  if (isInOrder_) {
    for (Index r = 0; r < count; ++r) starts_[bucketOf(r) + 1] = r + 1;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin(),
                     [](Index a, Index b) { return std::max(a, b); });
    return;
  }
  // Each start lies one entry late at first, and moves on to the next as its rows are placed.
  for (Index r = 0; r < count; ++r) ++starts_[bucketOf(r) + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  makeRoom(places_, count);
  Index *const next = starts_.data() + 1, *const places = places_.data();
  for (Index r = 0; r < count; ++r) places[r] = next[bucketOf(r)]++;
}

Array<Index> Grouping::origins() const {
  Array<Index> rows;
  makeRoom(rows, isInOrder_ ? 0 : static_cast<Index>(places_.size()));
  for (std::size_t r = 0; r < rows.size(); ++r) rows[places_[r]] = static_cast<Index>(r);
  return rows;
}

}  // namespace fastols
