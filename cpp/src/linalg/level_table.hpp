// A LevelTable as an array with a column for each level.
#pragma once

#include <Eigen/Core>

#include "fastols/level_table.hpp"

namespace fastols {

inline Eigen::Map<Eigen::ArrayXXd> arrayOf(LevelTable& table) {
  return {table[0], table.stride(), table.levels()};
}

inline Eigen::Map<const Eigen::ArrayXXd> arrayOf(const LevelTable& table) {
  return {table[0], table.stride(), table.levels()};
}

/// The numbers of a level that the kernels take at once, from place j on.
using Step = Eigen::Array<double, LevelTable::kStep, 1>;

inline Eigen::Map<Step> stepAt(double* numbers, Index j) { return Eigen::Map<Step>(numbers + j); }
inline Eigen::Map<const Step> stepAt(const double* numbers, Index j) {
  return Eigen::Map<const Step>(numbers + j);
}

}  // namespace fastols
