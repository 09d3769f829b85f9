// A = L D Lᵀ for a sparse, positive semi-definite A, as a preconditioner. Eigen's SimplicialLDLT
// can neither pass a pivot of 0, nor be interrupted, nor say in advance what it will cost.
#pragma once

#include <Eigen/SparseCore>
#include <vector>

#include "fastols/level_table.hpp"
#include "system/threads.hpp"

namespace fastols {

/// One triangle of a symmetric matrix.
using SparseTriangle = Eigen::SparseMatrix<double, Eigen::ColMajor, std::int32_t>;

/// A pivot below this share of its unknown's scale is taken for 0, and replaced by that scale. That
/// ties the unknown down, and keeps rounding errors from growing along the null space.
constexpr double kLeastPivot = 1e-9;

class SparseLdlt {
 public:
  /// Order the unknowns of a lower triangle, and find where L has entries.
  SparseLdlt(const SparseTriangle& lower, Workers& workers);

  Index entries() const { return starts_.back(); }  ///< of L
  double multiplications() const;                   ///< that factor() takes

  void factor(const Eigen::ArrayXd& scales, Workers& workers);

  /// x ← A⁻¹x for each column of a table with a level for each unknown.
  void solve(LevelTable& x) const;

 private:
  template <class Visit>
  void forEachInRow(std::int32_t k, std::vector<std::int32_t>& marks, Visit visit);

  std::vector<std::int32_t> unknowns_;  // in the order of elimination
  SparseTriangle upper_;                // in that order
  std::vector<std::int32_t> parents_;   // the elimination tree
  // L by columns, without its diagonal.
  std::vector<Index> starts_;
  std::vector<std::int32_t> rows_;
  std::vector<double> values_, inversePivots_;
};

}  // namespace fastols
