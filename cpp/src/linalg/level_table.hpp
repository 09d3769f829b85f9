// Arithmetic on a LevelTable, as an array with a column for each level.
#pragma once

#include <Eigen/Core>

#include "fastols/level_table.hpp"
#include "linalg/packed.hpp"
#include "system/threads.hpp"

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

constexpr Index kLevelsInRun = 2048;  // which stay in cache from one loop to the next

/// Call visit(first, end) for all runs of a table's levels, in parallel.
template <class Visit>
void forEachRun(const LevelTable& table, Workers& workers, Visit visit) {
  workers.forEach(piecesOf(table.levels(), kLevelsInRun),
                  static_cast<double>(table.levels() * table.stride()), [&](Index run) {
                    visit(run * kLevelsInRun, std::min(table.levels(), (run + 1) * kLevelsInRun));
                  });
}

/// The mean of each column of a table of effects over the levels that have enough rows, and its sum
/// of squares about that. The first column has the weights.
struct Spread {
  Spread(const LevelTable& effects, const std::vector<Index>& rows, Index fewestRows,
         Workers& workers);

  Eigen::ArrayXd lengths() const { return (squares + weight * mean.square()).sqrt(); }

  double weight = 0.0;
  Eigen::ArrayXd mean, squares;  ///< 0 for the weights and the padding
};

}  // namespace fastols
