// The pass for the moments of each group, and what can be done with them alone.
#include <algorithm>
#include <numeric>

#include "data/checks.hpp"
#include "data/dense_table.hpp"
#include "many/arrays.hpp"
#include "many/fitting.hpp"
#include "many/group_records.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {
namespace {

void clearRecords(GroupMoments& moments) {
  makeRoom(moments.records, moments.groups * lengthOf(shapeOf(moments)));
  std::fill(moments.records.begin(), moments.records.end(), 0.0);
}

/// The codes, or with none 0, 1, 2 and so on.
std::vector<Index> checkedCodes(std::vector<Index> codes, Index groups) {
  if (codes.empty()) {
    codes.resize(groups);
    std::iota(codes.begin(), codes.end(), 0);
  }
  std::vector<bool> isTaken;
  bool isSound = static_cast<Index>(codes.size()) == groups;
  for (auto code = codes.begin(); isSound && code < codes.end(); ++code) {
    if (*code >= static_cast<Index>(isTaken.size())) isTaken.resize(2 * *code + 1);
    isSound = *code >= 0 && !isTaken[*code];
    if (isSound) isTaken[*code] = true;
  }
  if (!isSound) refuse("Each of the ", groups, " groups needs a code of its own.");
  return codes;
}

/// A part is long enough to have some dozens of rows for each code in its range. So sorted rows
/// make many short parts, and shuffled ones few.
std::vector<Rows> partsOf(const Codes& codes, RecordShape shape) {
  constexpr Index kRowsPerCode = 8;
  constexpr double kMostCycles = 1e9;  // or Ctrl-C would wait
  const Rows all{0, codes.rows()};
  const auto most = std::min(piecesOf(all.count, 2 * Codes::kStretch) * Codes::kStretch,
                             static_cast<Index>(kMostCycles / cyclesPerStep(shape)));
  std::vector<Rows> parts;
  for (Index first = 0; first < all.count; first += parts.back().count) {
    Rows part = all.from(first, std::min(most, 4 * Codes::kStretch));
    while (part.count <
           std::min({most, all.count - first, kRowsPerCode * codes.rangeOf(part).size()}))
      part = all.from(first, std::min(most, 2 * part.count));
    parts.push_back(part);
  }
  return parts;
}

/// One thread's work: it sorts some rows by group, and sums each group's in pieces.
class Part {
 public:
  Part(const Table& dense, RecordShape shape) : table_(dense), work_(shape), shape_(shape) {
    alone_.threads = 1;
  }

  void measure(Rows rows, const Codes& codes) {
    const Codes::Range range = codes.rangeOf(rows);
    grouping_.sort(codes.data() + rows.first, rows.count, range);
    Workers workers(alone_);
    table_.load(rows, grouping_.places(), workers);
    pieces_.clear();
    groups_.clear();
    for (Index code = range.first; code < range.end; ++code) {
      const Rows group = grouping_.of(code);
      for (Index first = 0; first < group.count; first += kLongestPiece) {
        pieces_.push_back(group.from(first, kLongestPiece));
        groups_.push_back(code);
      }
    }
    const auto count = static_cast<Index>(pieces_.size());
    makeRoom(records_, count * lengthOf(shape_));
    isSuspect = work_.sum(table_.rows(), pieces_.data(), count, records_.data());
  }

  void addTo(GroupMoments& total) {
    const Index length = lengthOf(shape_);
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      double* const sum = &total.records[groups_[i] * length];
      if (i == 0 || groups_[i] != groups_[i - 1]) {
        work_.startMerge(sum);
        if (sum[kRowsAt] > 0) work_.add(sum);
      }
      work_.add(&records_[i * length]);
    }
    work_.finishMerges();
  }

  bool isSuspect = false;

 private:
  LaneTable table_;
  RecordWork work_;
  RecordShape shape_;
  Options alone_;
  Grouping grouping_;
  std::vector<Rows> pieces_;
  std::vector<Index> groups_;  // of each piece
  Array<double> records_;
};

}  // namespace

GroupMoments momentsByGroup(const Table& data, const Column& groups, const Options& options) {
  checkOptionsOfMany(options);
  const Rows rows = checkedRowsOfMany(data, kMaxColumnsByGroup);
  checkGroups(groups, rows);
  Workers workers(options);
  const Codes codes(groups, workers);
  if (codes.end() > groups.levels)
    refuse("There is a group ", codes.end() - 1, ", but only ", groups.levels, " levels.");
  const DenseTable dense(data);
  GroupMoments total{Design(data.x), groups.levels, epsilonsOf(dense.table), {}};
  clearRecords(total);

  const RecordShape shape = shapeOf(total);
  const std::vector<Rows> parts = partsOf(codes, shape);
  const auto count = static_cast<Index>(parts.size());
  bool isSuspect = false;
  workers.reduce(
      count, workers.threadsFor(count, static_cast<double>(rows.count) * cyclesPerStep(shape)),
      [&] { return Part(dense.table, shape); },
      [&](Part& part, Index i) { part.measure(parts[i], codes); },
      [&](Part& part) {
        part.addTo(total);
        isSuspect |= part.isSuspect;
      });
  if (isSuspect) refuseBadValues(data, rows, workers);
  return total;
}

Index GroupMoments::rows() const {
  double total = 0.0;
  for (Index g = 0; g < groups; ++g) total += recordOf(*this, g)[kRowsAt];
  return static_cast<Index>(total);
}

GroupMoments GroupMoments::merged(const GroupMoments& other,
                                  const std::vector<Index>& codes) const {
  const bool isAlike = design == other.design, takesTheirs = !isAlike && rows() == 0;
  if (!isAlike && !takesTheirs && other.rows() > 0)
    refuse("Cannot merge groups that have different columns.");
  const std::vector<Index> places = checkedCodes(codes, other.groups);
  const GroupMoments& lead = takesTheirs ? other : *this;
  GroupMoments both{lead.design, groups, lead.epsilon, {}};
  for (Index place : places) both.groups = std::max(both.groups, place + 1);
  clearRecords(both);
  if (!takesTheirs) std::copy(records.begin(), records.end(), both.records.begin());
  if (!isAlike && !takesTheirs) return both;

  for (std::size_t j = 0; j < both.epsilon.size(); ++j)
    both.epsilon[j] = std::max(both.epsilon[j], other.epsilon[j]);
  const Index length = lengthOf(shapeOf(both));
  RecordWork work(shapeOf(both));
  for (Index g = 0; g < other.groups; ++g) {
    double* const sum = &both.records[places[g] * length];
    work.startMerge(sum);
    work.add(sum);
    work.add(&other.records[g * length]);
  }
  work.finishMerges();
  return both;
}

GroupMoments GroupMoments::rearranged(Design wider,
                                      const std::vector<Placement>& placements) const {
  checkWidthOfMany(wider.width(), kMaxColumnsByGroup);
  const std::vector<Index> positions = design.positionsIn(wider, placements);
  std::vector<Index> from(wider.width(), -1);
  for (Index j = 0; j < design.width(); ++j) from[positions[j]] = j;
  from.push_back(design.width());
  GroupMoments moved{std::move(wider), groups, {}, {}};
  for (Index j : from) moved.epsilon.push_back(j < 0 ? 0.0 : epsilon[j]);
  const RecordShape shape = shapeOf(*this);
  const Index length = lengthOf(shapeOf(moved));
  makeRoom(moved.records, groups * length);
  for (Index g = 0; g < groups; ++g)
    pickColumns(&records[g * lengthOf(shape)], shape.size, from, &moved.records[g * length]);
  return moved;
}

void GroupMoments::validate() const {
  const RecordShape shape = shapeOf(*this);
  const auto length = static_cast<Index>(records.size());
  if (shape.size < 2 || static_cast<Index>(epsilon.size()) != shape.size ||
      length % lengthOf(shape) != 0 || length / lengthOf(shape) != groups) {
    refuse("The parts of these groups' moments do not fit together.");
  }
}

}  // namespace fastols
