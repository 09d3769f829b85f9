// The normal equations of several factors, with the largest eliminated exactly. Call its levels
// groups, its indicators A, and those of all other factors B. What is left is
//   S = BᵀW B̃,  where B̃ is B less its means in the groups.
// S is singular, and may be dense, so at first it is only applied, by a sweep over the rows.
#pragma once

#include <optional>

#include "data/row_shifts.hpp"
#include "linalg/sparse_ldlt.hpp"

namespace fastols {

/// Its unknowns are the levels of the other factors, one factor after the other.
class ReducedSystem {
 public:
  /// `factors` lists them from the largest, `rowsOfGroups` counts the rows that are not left out,
  /// and `sums` has each level's weight in its first column.
  ReducedSystem(const RowShifts& shifts, const std::optional<Column>& weights,
                const std::vector<std::size_t>& factors, const std::vector<Index>& rowsOfGroups,
                const std::vector<LevelTable>& sums, Workers& workers);

  Index size() const { return weights_.size(); }
  Index firstOf(std::size_t other) const { return firsts_[other]; }
  const Eigen::ArrayXd& weights() const { return weights_; }  ///< the diagonal of BᵀWB

  void subtractSpread(const LevelTable& ofGroups, LevelTable& out);  ///< out −= BᵀWA·ofGroups
  void subtractMeans(const LevelTable& v, LevelTable& ofGroups);  ///< ofGroups −= the means of B·v

  void multiply(const LevelTable& v, LevelTable& out);  ///< out = S·v
  void precondition(LevelTable& residuals) const;

  /// Form S, or then factor it, if that is cheaper than so many more steps. Returns whether the
  /// preconditioner has changed.
  bool improveFor(double steps);

 private:
  void sortRows(const RowShifts& shifts, const std::optional<Column>& weights,
                const std::vector<std::size_t>& factors, const std::vector<Index>& rowsOfGroups);
  GroupedRows groups(Index part) const;
  void sweep(const double* in, double* ofGroups, LevelTable* out);
  std::optional<SparseTriangle> form(Index mostEntries);
  double cyclesOfStep() const;
  double cyclesOfForming() const;

  Workers& workers_;
  Index stride_;
  std::vector<Index> firsts_;
  Eigen::ArrayXd weights_, inverseDiagonal_;
  // The rows by group: see GroupedRows.
  std::vector<Index> starts_;
  std::vector<double> inverseWeights_;
  Eigen::ArrayXd rowWeights_;
  Eigen::Array<std::int32_t, Eigen::Dynamic, 1> levels_;
  std::vector<Index> parts_;         // the group at which each begins
  std::vector<LevelTable> ofParts_;  // their sums, but for the first

  bool triedToForm_ = false, isFactored_ = false;
  std::optional<SparseTriangle> formed_;
  std::optional<SparseLdlt> ldlt_;
};

}  // namespace fastols
