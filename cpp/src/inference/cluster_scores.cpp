#include "inference/cluster_scores.hpp"

#include <algorithm>
#include <atomic>

#include "linalg/level_table.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

ClusterScores::Shape::Shape(const Layout& layout, const Whitening& whitening) {
  const Index columns = layout.packedWidth() - static_cast<Index>(layout.data.y.size());
  isWhitened = layout.scattered.empty() && 2 * whitening.dense() <= columns;
  width = 1 + (isWhitened ? whitening.dense() : columns);
}

ClusterScores::ClusterScores(const Layout& layout, Shape shape, Index clusters)
    : packed_(layout.packedColumns()),
      scattered_(layout.scattered),
      isWhitened_(shape.isWhitened),
      clusters_(clusters) {
  packed_.resize(shape.width - 1);
}

void ClusterScores::add(const std::vector<Cell>& cells) {
  cells_.insert(cells_.end(), cells.begin(), cells.end());
  keepCellsFew();
}

Index ClusterScores::count(Workers& workers) const {
  std::atomic<Index> count{0};
  forEachRun(ofPacked_, workers, [&](Index first, Index end) {
    count += (arrayOf(ofPacked_).row(packed_.size()).segment(first, end - first) > 0).count();
  });
  return count;
}

/// Two stable counting sorts bring the cells of each pair together, in the order of the clusters.
std::vector<ClusterScores::Cell> ClusterScores::distinctCells() const {
  Entries byColumn;
  byColumn.reset(static_cast<Index>(scattered_.size()));
  for (const Cell& cell : cells_) byColumn.count(cell.column);
  byColumn.allocate();
  for (const Cell& cell : cells_) byColumn.add(cell.column, cell.cluster, cell.sum);
  std::vector<Cell> cells;
  forEachEntry(transposed(byColumn.all(), clusters_).all(), [&](Index cluster, Index column,
                                                                double sum) {
    if (cells.empty() || cells.back().cluster != cluster || cells.back().column != column) {
      cells.push_back({static_cast<std::int32_t>(cluster), static_cast<std::int32_t>(column), 0.0});
    }
    cells.back().sum += sum;
  });
  return cells;
}

void ClusterScores::keepCellsFew() {
  if (cells_.size() < 4 * (distinct_ + scattered_.size()) + (1 << 16)) return;
  cells_ = distinctCells();
  distinct_ = cells_.size();
}

// Room grows in steps that keep the copying linear.
void ClusterScores::makeRoomFor(const ClusterScores& more, Index clusters) {
  keepCellsFew();
  if (clusters > ofPacked_.levels())
    ofPacked_ = ofPacked_.resized(std::max(clusters, ofPacked_.levels() * 3 / 2));
  clusters_ = std::max(clusters_, clusters);
  if (const std::size_t cells = cells_.size() + more.cells_.size(); cells > cells_.capacity())
    cells_.reserve(std::max(cells, 2 * cells_.size()));
}

void ClusterScores::merge(const ClusterScores& more, const std::vector<Index>& numbers) {
  const auto ours = [&](Index theirs) { return numbers.empty() ? theirs : numbers[theirs]; };
  for (Index theirs = 0; theirs < more.clusters_; ++theirs)
    arrayOf(ofPacked_).col(ours(theirs)) += arrayOf(more.ofPacked_).col(theirs);
  for (const Cell& cell : more.cells_)
    cells_.push_back({static_cast<std::int32_t>(ours(cell.cluster)), cell.column, cell.sum});
}

Meat ClusterScores::meat(const Whitening& whitening, Workers& workers) const {
  const Index width = static_cast<Index>(packed_.size()), size = whitening.dense(),
              groups = whitening.groups(), clusters = clusters_;
  Entries sums, ofGroups;
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(groups);
  const Index withCells = scattered_.empty() ? 0 : clusters;
  sums.reset(withCells);
  ofGroups.reset(withCells);
  const std::vector<Cell> cells = withCells > 0 ? distinctCells() : cells_;
  // The levels with no coefficient share the first group, which comes first in each cluster.
  Eigen::VectorXd ofFirst = Eigen::VectorXd::Zero(withCells);
  for (const auto& [cluster, column, sum] : cells) {
    const Index group = whitening.groupOf[scattered_[column]];
    sums.count(cluster);
    if (group > 0) ofGroups.count(cluster);
    if (group == 0) ofFirst[cluster] += sum;
  }
  for (Index cluster = 0; groups > 0 && cluster < clusters; ++cluster) ofGroups.count(cluster);
  sums.allocate();
  ofGroups.allocate();
  const auto addToGroup = [&](Index cluster, Index group, double sum) {
    ofGroups.add(cluster, group, sum * whitening.groupScale[group]);
    squares[group] += square(sum * whitening.groupScale[group]);
  };
  for (Index cluster = 0; groups > 0 && cluster < clusters; ++cluster)
    addToGroup(cluster, 0, ofFirst[cluster]);
  for (const auto& [cluster, column, sum] : cells) {
    sums.add(cluster, column, sum);
    if (const Index group = whitening.groupOf[scattered_[column]]; group > 0)
      addToGroup(cluster, group, sum);
  }

  const Forms toDense(packed_, scattered_, whitening.fromRow.leftCols(size));
  const Packed dense(size, size, Precision::Twice);
  SumsByColumn across(groups, size);
  struct Part {
    Packed z, q, dense;
  };
  // The sums by group are too large for each thread to have its own.
  const Index parts = size > 0 ? piecesOf(clusters, kLongestPart) : 0;
  const double cycles = static_cast<double>(clusters * width) * (2 + static_cast<double>(size) / 8);
  workers.reduce(
      parts, groups > 0 ? 1 : workers.threadsFor(parts, cycles),
      [&] { return Part{{kBlockRows, width}, {kBlockRows, size}, {size, size}}; },
      [&](Part& part, Index i) {
        const Rows all = Rows{0, clusters}.from(i * kLongestPart, kLongestPart);
        std::vector<Strip> strips(width);
        const std::vector<double> noShift(width);
        for (Index top = 0; top < all.count; top += kBlockRows) {
          const auto [first, some, list] = all.from(top, kBlockRows);
          const Index rows = wholeLines(some);
          for (Index j = 0; j < width; ++j)
            strips[j] = stripOf(ofPacked_[first] + j, ofPacked_.stride());
          kernels().pack(strips.data(), noShift.data(), some, part.z.panel(), {});
          for (Index j = 0; j < width; ++j)
            std::fill(part.z.hi(j) + some, part.z.hi(j) + rows, 0.0);
          const Panel q = isWhitened_ ? part.z.panel() : part.q.panel();
          if (!isWhitened_)
            toDense.apply(part.z.panel(),
                          withCells > 0 ? slice(sums.all(), first, some) : EntryRows{}, nullptr,
                          rows, q);
          addProducts(q, q, rows, 0, part.dense.panel());
          if (groups > 0) across.add(slice(ofGroups.all(), first, some), {}, q);
        }
      },
      [&](Part& part) { kernels().drain(part.dense.panel(), dense.panel(), 0, size); });
  Meat meat(
      Eigen::MatrixXd::Map(dense.hi(0), dense.panel().stride, size).topRows(size),
      Eigen::MatrixXd::NullaryExpr(groups, size, [&](Index g, Index k) { return across(g, k).hi; }),
      std::move(squares));
  if (groups > 0) meat.links.push_back({std::move(ofGroups), Eigen::VectorXd::Ones(clusters)});
  return meat;
}

}  // namespace fastols
