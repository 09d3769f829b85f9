// Clustered errors: M = Σ uuᵀ, where u sums the scores of a cluster's rows. The pass sums e·z.
// Whitening waits for those sums, which are fewer than the rows, unless it leaves far fewer
// columns.
#pragma once

#include "data/forms.hpp"
#include "fastols/level_table.hpp"
#include "inference/meat.hpp"

namespace fastols {

class ClusterScores {
 public:
  /// The sum for one cluster in one scattered column. Most pairs have no rows, and so no cell.
  struct Cell {
    std::int32_t cluster, column;
    double sum;
  };

  /// What is summed of each row.
  struct Shape {
    Shape(const Layout& layout, const Whitening& whitening);

    bool isWhitened;
    /// The coordinates, or the packed columns before the targets; and then one more number, which
    /// is positive if the cluster has rows.
    Index width;
  };

  ClusterScores(const Layout& layout, Shape shape, Index clusters);

  void add(const std::vector<Cell>& cells);
  void setPacked(LevelTable ofPacked) { ofPacked_ = std::move(ofPacked); }

  /// Add those of other rows, whose clusters have these numbers here, or with none their own. Once
  /// room is made for them, that cannot throw.
  void makeRoomFor(const ClusterScores& more, Index clusters);
  void merge(const ClusterScores& more, const std::vector<Index>& numbers);

  Index count(Workers& workers) const;  ///< of those that have rows

  Meat meat(const Whitening& whitening, Workers& workers) const;

 private:
  std::vector<Cell> distinctCells() const;
  void keepCellsFew();

  std::vector<Index> packed_, scattered_;  // their columns in Z
  bool isWhitened_;
  Index clusters_;  // with rows or without
  LevelTable ofPacked_;
  std::vector<Cell> cells_;   // a pair may have several
  std::size_t distinct_ = 0;  // when they were last combined
};

}  // namespace fastols
