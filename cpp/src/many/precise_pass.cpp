// The pass in twice the precision.
#include <algorithm>

#include "many/arrays.hpp"
#include "many/group_passes.hpp"
#include "many/group_records.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {
namespace {

/// One thread's work: it sorts some rows by group, and sums each group's in pieces.
class Part {
 public:
  Part(const Table& dense, RecordShape shape) : table_(dense), work_(shape), shape_(shape) {}

  void measure(Rows all, Rows part, const Codes& codes) {
    const Codes::Range range = codes.rangeOf(part);
    grouping_.sort(codes.data() + part.first, part.count, range);
    Workers workers = Workers::alone();
    table_.load(all.from(part.first, part.count), grouping_.places(), workers);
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
    isSuspect = work_.sum(table_.rows(Precision::Twice), pieces_.data(), count, records_.data());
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
  Grouping grouping_;
  std::vector<Rows> pieces_;
  std::vector<Index> groups_;  // of each piece
  Array<double> records_;
};

}  // namespace

bool addPrecisely(const Table& dense, Rows rows, const Codes& codes, GroupMoments& total,
                  Workers& workers) {
  const RecordShape shape = shapeOf(total);
  const std::vector<Rows> parts = partsOf(codes, 16, cyclesPerStep(shape));
  const auto count = static_cast<Index>(parts.size());
  bool isSuspect = false;
  workers.reduce(
      count, workers.threadsFor(count, static_cast<double>(rows.count) * cyclesPerStep(shape)),
      [&] { return Part(dense, shape); },
      [&](Part& part, Index i) { part.measure(rows, parts[i], codes); },
      [&](Part& part) {
        part.addTo(total);
        isSuspect |= part.isSuspect;
      });
  return isSuspect;
}

}  // namespace fastols
