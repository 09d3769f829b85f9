// Reading labels where they lie: whole numbers, and Arrow's text.
#pragma once

#include <algorithm>
#include <cstring>

#include "data/columns.hpp"
#include "fastols/labels.hpp"

namespace fastols {

/// The rows' values, with kNoLabel where they are missing: in place, or else in `room`. Null unless
/// all are whole and within 63 bits.
const std::int64_t* readWhole(const Column& column, Rows rows, std::int64_t* room);

struct Text {
  std::string_view bytes;
  bool isPadded = false;  ///< whether eight bytes can be read from its start, however short it is
};

template <class Offset>
Text betweenOffsets(const TextChunk& chunk, Index i) {
  const Offset* const offsets = static_cast<const Offset*>(chunk.entries);
  return {{static_cast<const char*>(chunk.buffers[0]) + offsets[i],
           static_cast<std::size_t>(offsets[i + 1] - offsets[i])},
          offsets[chunk.rows] - offsets[i] >= 8};
}

/// A view is the length, and then up to 12 bytes, or else four of them, a buffer and an offset.
inline Text inView(const TextChunk& chunk, Index i) {
  const char* const view = static_cast<const char*>(chunk.entries) + 16 * i;
  constexpr Index kAhead = 256;
  if (i + kAhead < chunk.rows) Eigen::internal::prefetch(view + 16 * kAhead);
  std::int32_t parts[4];
  std::memcpy(parts, view, sizeof parts);
  return {{parts[0] <= 12 ? view + 4 : static_cast<const char*>(chunk.buffers[parts[2]]) + parts[3],
           static_cast<std::size_t>(parts[0])},
          true};
}

/// Call visit(r, text, isMissing) for a range of rows. `starts` has the first row of each chunk.
template <class Visit>
void forEachText(const std::vector<TextChunk>& chunks, const std::vector<Index>& starts, Rows rows,
                 Visit visit) {
  for (Index r = 0; r < rows.count;) {
    const auto at = std::upper_bound(starts.begin(), starts.end(), rows[r]) - starts.begin() - 1;
    const TextChunk chunk = chunks[at];
    const Index first = rows[r] - starts[at], end = std::min(chunk.rows, first + rows.count - r);
    const auto each = [&](auto read) {
      for (Index i = first; i < end; ++i) {
        const bool isMissing = chunk.valid && !bitAt(chunk.valid, chunk.firstBit + i);
        visit(r++, isMissing ? Text() : read(i), isMissing);
      }
    };
    if (chunk.layout == TextChunk::Layout::Views) {
      each([&](Index i) { return inView(chunk, i); });
    } else if (chunk.layout == TextChunk::Layout::Offsets64) {
      each([&](Index i) { return betweenOffsets<std::int64_t>(chunk, i); });
    } else {
      each([&](Index i) { return betweenOffsets<std::int32_t>(chunk, i); });
    }
  }
}

}  // namespace fastols
