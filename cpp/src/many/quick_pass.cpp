// The pass in doubles, which adds each row straight to its group's sums.
#include <algorithm>
#include <cmath>

#include "many/group_passes.hpp"
#include "many/group_records.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {
namespace {

/// One thread's work.
class Part {
 public:
  Part(const Table& dense, SlotShape shape)
      : table_(dense),
        work_({shape.size, false}),
        length_(lengthOfSlot(shape)),
        sums_{shape, 0, nullptr, nullptr} {}

  void measure(Rows rows, const Codes& codes) {
    range_ = codes.rangeOf(rows);
    clearSlots();
    Workers workers = Workers::alone();
    for (Index first = 0; first < rows.count; first += Codes::kStretch) {
      const Rows some = rows.from(first, Codes::kStretch);
      table_.load(some, nullptr, workers);
      isSuspect |= kernels().addToGroups(table_.rows(Precision::Double), codes.data() + some.first,
                                         some.count, sums_, work_.room());
    }
    if (!sums_.hasCarried) return;
    valuesOf(slots_->panel(), 0, used()) += valuesOf(carried_->panel(), 0, used());
    valuesOf(carried_->panel(), 0, used()) = 0.0;
    sums_.hasCarried = false;
  }

  void addTo(GroupMoments& total) const {
    const Index lanes = kernels().lanes, length = lengthOf(shapeOf(total));
    for (Index first = 0; first < range_.size(); first += lanes) {
      const double* slots[kLine];
      double* records[kLine];
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index k = std::min(first + lane, range_.size() - 1);  // spare lanes repeat the last
        slots[lane] = sums_.slots + (k + 1) * length_;
        records[lane] = &total.records[(range_.first + k) * length];
      }
      kernels().mergeSlots(sums_.shape, slots, records, work_.room());
    }
  }

  bool isSuspect = false;

 private:
  Index used() const { return (range_.size() + 1) * length_; }

  void clearSlots() {
    if (!slots_ || used() > slots_->panel().stride) {
      sums_.slots = slots_.emplace(used(), 1, Precision::Double, Packed::Start::Unset).hi(0);
      sums_.carried = carried_.emplace(slots_->panel().stride, 1).hi(0);
    }
    sums_.firstCode = range_.first;
    std::fill_n(sums_.slots, used(), 0.0);
    for (Index at = 0; at < used(); at += length_) sums_.slots[at + originAt(0)] = NAN;
  }

  LaneTable table_;
  RecordWork work_;
  Index length_;  // of a slot
  GroupSums sums_;
  Codes::Range range_;
  std::optional<Packed> slots_, carried_;
};

}  // namespace

bool addInDoubles(const Table& dense, const Codes& codes, GroupMoments& total, Workers& workers) {
  const SlotShape shape{shapeOf(total).size, bool(dense.weights)};
  const double cycles = 4 + static_cast<double>(lengthOfSlot(shape)) / 2;
  const std::vector<Rows> parts = partsOf(codes, 128, cycles);
  const auto count = static_cast<Index>(parts.size());
  bool isSuspect = false;
  workers.reduce(
      count, workers.threadsFor(count, cycles * static_cast<double>(codes.rows())),
      [&] { return Part(dense, shape); },
      [&](Part& part, Index i) { part.measure(parts[i], codes); },
      [&](Part& part) {
        part.addTo(total);
        isSuspect |= part.isSuspect;
      });
  return isSuspect;
}

}  // namespace fastols
