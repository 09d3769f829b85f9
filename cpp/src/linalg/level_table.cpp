#include "fastols/level_table.hpp"

#include "linalg/packed.hpp"

namespace fastols {

// Packed leaves a line to spare, which a step that begins within the last level may read.
LevelTable::LevelTable(Index levels, Index width) : levels_(levels), width_(width) {
  requireMemory(8.0 * static_cast<double>(levels) * static_cast<double>(stride()));
  const auto packed = std::make_shared<Packed>(levels * stride(), 1);
  data_ = packed->hi(0);
  memory_ = packed;
}

LevelTable LevelTable::resized(Index levels) const {
  LevelTable copy(levels, width_);
  std::copy_n(data_, std::min(levels, levels_) * stride(), copy.data_);
  return copy;
}

}  // namespace fastols
