#include "inference/cluster_scores.hpp"

#include <algorithm>
#include <limits>

#include "data/checks.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {
namespace {

/// Room for so many values, in steps that keep the copying linear.
template <class T>
void makeRoom(std::vector<T>& values, std::size_t size) {
  if (size > values.capacity()) values.reserve(std::max(size, 2 * values.size()));
}

}  // namespace

ClusterScores::ClusterScores(const Layout& layout, Index clusters, Index mostMet)
    : packed_(layout.packedColumns()), scattered_(layout.scattered) {
  if (clusters > std::numeric_limits<std::int32_t>::max())
    refuse("Number the clusters from 0, below 2³¹.");
  requireMemory(16.0 * static_cast<double>(clusters) * static_cast<double>(packed_.size()));
  places_.assign(clusters, -1);
  ofPacked_.reserve(std::min(clusters, mostMet) * packed_.size());
}

Index ClusterScores::placeOf(Index cluster) {
  if (cluster < 0) refuse("groups has a missing value in a row that was fitted; fill it in.");
  if (places_[cluster] < 0) {
    places_[cluster] = count();
    met_.push_back(cluster);
    ofPacked_.resize(met_.size() * packed_.size());
  }
  return places_[cluster];
}

void ClusterScores::add(const Block& block, const double* residuals,
                        const std::vector<Index>& clusters) {
  const Panel z = block.z();
  const EntryRows entries = block.entries();
  for (Index r = 0; r < block.source().count; ++r) {
    if (z.hi[r] == 0.0) continue;
    const Index place = placeOf(clusters[block.source()[r]]);
    double* const sums = &ofPacked_[place * z.columns];
    const double e = residuals[r];
    for (Index j = 0; j < z.columns; ++j) sums[j] += e * z.hi[j * z.stride + r];
    if (entries.rows == 0) continue;
    forEachEntry(slice(entries, r, 1), [&](Index, Index column, double value) {
      cells_.push_back({static_cast<std::int32_t>(place), static_cast<std::int32_t>(column),
                        e * z.hi[r] * value});
    });
  }
  keepCellsFew();
}

/// Two stable counting sorts bring the cells of each pair together, in the order of the places.
std::vector<ClusterScores::Cell> ClusterScores::distinctCells() const {
  Entries byColumn;
  byColumn.reset(static_cast<Index>(scattered_.size()));
  for (const Cell& cell : cells_) byColumn.count(cell.column);
  byColumn.allocate();
  for (const Cell& cell : cells_) byColumn.add(cell.column, cell.place, cell.sum);
  std::vector<Cell> cells;
  forEachEntry(transposed(byColumn.all(), count()).all(), [&](Index place, Index column,
                                                              double sum) {
    if (cells.empty() || cells.back().place != place || cells.back().column != column) {
      cells.push_back({static_cast<std::int32_t>(place), static_cast<std::int32_t>(column), 0.0});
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

void ClusterScores::makeRoomFor(const ClusterScores& more) {
  keepCellsFew();
  places_.resize(std::max(places_.size(), more.places_.size()), -1);
  const auto isNew = [&](Index cluster) { return places_[cluster] < 0; };
  const std::size_t clusters =
      met_.size() + std::count_if(more.met_.begin(), more.met_.end(), isNew);
  makeRoom(met_, clusters);
  makeRoom(ofPacked_, clusters * packed_.size());
  makeRoom(cells_, cells_.size() + more.cells_.size());
}

void ClusterScores::merge(const ClusterScores& more) {
  const auto width = static_cast<Index>(packed_.size());
  for (Index theirs = 0; theirs < more.count(); ++theirs) {
    const Index ours = placeOf(more.met_[theirs]);
    Eigen::ArrayXd::Map(&ofPacked_[ours * width], width) +=
        Eigen::ArrayXd::Map(&more.ofPacked_[theirs * width], width);
  }
  for (const Cell& cell : more.cells_) {
    cells_.push_back(
        {static_cast<std::int32_t>(places_[more.met_[cell.place]]), cell.column, cell.sum});
  }
}

Meat ClusterScores::meat(const Whitening& whitening, Workers& workers) const {
  const Index width = static_cast<Index>(packed_.size()), size = whitening.dense(),
              groups = whitening.groups();
  Entries sums, ofGroups;
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(groups);
  sums.reset(count());
  ofGroups.reset(count());
  const std::vector<Cell> cells = distinctCells();
  // The levels with no coefficient share the first group, which comes first in each cluster.
  Eigen::VectorXd ofFirst = Eigen::VectorXd::Zero(count());
  for (const auto& [place, column, sum] : cells) {
    const Index group = whitening.groupOf[scattered_[column]];
    sums.count(place);
    if (group > 0) ofGroups.count(place);
    if (group == 0) ofFirst[place] += sum;
  }
  for (Index place = 0; groups > 0 && place < count(); ++place) ofGroups.count(place);
  sums.allocate();
  ofGroups.allocate();
  const auto addToGroup = [&](Index place, Index group, double sum) {
    ofGroups.add(place, group, sum * whitening.groupScale[group]);
    squares[group] += square(sum * whitening.groupScale[group]);
  };
  for (Index place = 0; groups > 0 && place < count(); ++place)
    addToGroup(place, 0, ofFirst[place]);
  for (const auto& [place, column, sum] : cells) {
    sums.add(place, column, sum);
    if (const Index group = whitening.groupOf[scattered_[column]]; group > 0)
      addToGroup(place, group, sum);
  }

  const Forms toDense(packed_, scattered_, whitening.fromRow.leftCols(size));
  const Packed z(kBlockRows, width), q(kBlockRows, size), dense(size, size);
  SumsByColumn across(groups, size);
  for (Index first = 0; size > 0 && first < count(); first += kBlockRows) {
    const Index some = std::min(kBlockRows, count() - first), rows = wholeLines(some);
    for (Index r = 0; r < rows; ++r) {
      for (Index j = 0; j < width; ++j)
        z.hi(j)[r] = r < some ? ofPacked_[(first + r) * width + j] : 0;
    }
    toDense.apply(z.panel(), slice(sums.all(), first, some), nullptr, rows, q.panel());
    addProducts(q.panel(), q.panel(), rows, 0, dense.panel());
    across.add(slice(ofGroups.all(), first, some), {}, q.panel());
    workers.poll();
  }
  Meat meat(
      Eigen::MatrixXd::Map(dense.hi(0), dense.panel().stride, size).topRows(size),
      Eigen::MatrixXd::NullaryExpr(groups, size, [&](Index g, Index k) { return across(g, k).hi; }),
      std::move(squares));
  if (groups > 0) meat.links.push_back({std::move(ofGroups), Eigen::VectorXd::Ones(count())});
  return meat;
}

}  // namespace fastols
