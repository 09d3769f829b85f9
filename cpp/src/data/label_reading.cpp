#include "data/label_reading.hpp"

#include <cmath>

namespace fastols {

const std::int64_t* readWhole(const Column& column, Rows rows, std::int64_t* room) {
  const Strip strip = stripInPlace(column, rows);
  if (strip.data && strip.type == Type::Int64 && strip.stride == 8 &&
      reinterpret_cast<std::uintptr_t>(strip.data) % 8 == 0) {
    return static_cast<const std::int64_t*>(static_cast<const void*>(strip.data));
  }
  Column ticks;
  if (column.ticksPerDay > 1) (ticks = column).ticksPerDay = 1;
  const Column& source = column.ticksPerDay > 1 ? ticks : column;
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    double hi[kBlockRows], lo[kBlockRows] = {};
    hasLongValues(source) ? decodeShifted(source, some, 0.0, hi, lo) : decode(source, some, hi);
    for (Index r = 0; r < some.count; ++r) {
      if (std::abs(hi[r]) >= 0x1p63) return nullptr;
      const std::int64_t whole = std::isnan(hi[r]) ? kNoLabel : static_cast<std::int64_t>(hi[r]);
      if (whole != kNoLabel && static_cast<double>(whole) != hi[r]) return nullptr;
      room[first + r] = whole + static_cast<std::int64_t>(lo[r]);
    }
  }
  return room;
}

}  // namespace fastols
