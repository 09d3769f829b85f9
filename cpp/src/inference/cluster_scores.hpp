// Clustered errors: M = Σ uuᵀ, where u sums the scores of a cluster's rows. The pass sums e·z.
// Whitening waits for those sums, which are fewer than the rows.
#pragma once

#include "data/forms.hpp"
#include "inference/meat.hpp"

namespace fastols {

class ClusterScores {
 public:
  /// For clusters with numbers below `clusters`, of which at most `mostMet` will have rows.
  ClusterScores(const Layout& layout, Index clusters, Index mostMet);

  /// `clusters` has an entry for each row of the table.
  void add(const Block& block, const double* residuals, const std::vector<Index>& clusters);

  /// Add those of other rows. Once room is made for them, that cannot throw.
  void makeRoomFor(const ClusterScores& more);
  void merge(const ClusterScores& more);

  Index count() const { return static_cast<Index>(met_.size()); }

  Meat meat(const Whitening& whitening, Workers& workers) const;

 private:
  /// The sum for one cluster in one scattered column. Most pairs have no rows, and so no cell.
  struct Cell {
    std::int32_t place, column;
    double sum;
  };

  Index placeOf(Index cluster);
  std::vector<Cell> distinctCells() const;
  void keepCellsFew();

  std::vector<Index> packed_, scattered_;  // their columns in Z
  // The clusters in the order in which they were met, and for each its place there, or −1.
  std::vector<Index> met_, places_;
  std::vector<double> ofPacked_;  // place by place
  std::vector<Cell> cells_;       // a pair may have several
  std::size_t distinct_ = 0;      // when they were last combined
};

}  // namespace fastols
