// To a pass, absorbed effects are only a shift that differs from row to row.
#pragma once

#include <vector>

#include "data/codes.hpp"
#include "fastols/level_table.hpp"

namespace fastols {

/// A Block of a table that has these takes them off while it packs. All its columns must be dense,
/// and it has no other shift.
struct RowShifts {
  static constexpr std::size_t kMostFactors = 32;

  std::vector<double> shift;  ///< for each column of Z, alike in all rows
  std::vector<Codes> codes;
  std::vector<const LevelTable*> effects = {};  ///< by those codes; none before any are known
  std::vector<std::uint8_t> isLeftOut = {};     ///< for each row; empty if none is

  bool leavesOut(Index row) const { return !isLeftOut.empty() && isLeftOut[row]; }

  /// Take the effects from packed columns, the first of which is column `first` of Z.
  void subtract(Rows rows, Index first, Panel z, Prefetch prefetch) const;
};

}  // namespace fastols
