// A few numbers for each of very many levels, side by side, so that a row finds all of its level's
// in one place.
#pragma once

#include <memory>

#include "fastols/table.hpp"

namespace fastols {

class LevelTable {
 public:
  /// The kernels take so many numbers of a level at once.
  static constexpr Index kStep = 4;

  enum class Start { Zero, Unset };

  LevelTable(Index levels, Index width, Start start = Start::Zero);
  LevelTable() = default;
  LevelTable(const LevelTable& other) : LevelTable(other.resized(other.levels_)) {}
  LevelTable(LevelTable&&) = default;
  LevelTable& operator=(LevelTable&&) = default;

  Index levels() const { return levels_; }
  Index width() const { return width_; }
  Index stride() const { return (width_ + kStep - 1) / kStep * kStep; }
  double* operator[](Index level) { return data_ + level * stride(); }
  const double* operator[](Index level) const { return data_ + level * stride(); }

  /// A copy that is cut short, or filled up with zeros.
  LevelTable resized(Index levels) const;

 private:
  std::shared_ptr<void> memory_;
  double* data_ = nullptr;
  Index levels_ = 0, width_ = 0;
};

}  // namespace fastols
