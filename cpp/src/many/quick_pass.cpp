// The pass in doubles. Each group's sums are taken about one of its own rows.
#include <algorithm>
#include <utility>

#include "fastols/labels.hpp"
#include "many/group_passes.hpp"
#include "many/group_records.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {
namespace {

/// As GroupSums has them. A poor one shows in the error of the sums.
Packed originsOf(const Table& dense, const Codes& codes, Index groups, Workers& workers) {
  const Index length = originLength(widthOfZ(dense) - 1);
  Packed origins((groups + 1) * length, 1);
  std::vector<Index> examples = rowsWith(codes.data(), codes.rows(), groups);
  for (Index& row : examples) row = std::max<Index>(row, 0);
  workers.forEach(
      piecesOf(groups, kBlockRows), 30.0 * static_cast<double>(groups * length), [&](Index i) {
        const Rows some = Rows{0, groups, examples.data()}.from(i * kBlockRows, kBlockRows);
        double values[kBlockRows];
        forEachColumn(dense, [&](const Column& column, Index j) {
          decode(column, some, values);
          for (Index r = 0; r < some.count; ++r) {
            // In place of a gap, a value from the next few rows of the group or, failing that, of
            // any.
            double value = values[r], other = 0.0;
            const Rows next = Rows{0, codes.rows()}.from(some[r], 16);
            for (Index k = 1; !std::isfinite(value) && k < next.count; ++k) {
              decode(column, next.from(k, 1), &other);
              value = other;
            }
            origins.hi(0)[(some.first + r + 1) * length + j + 1] =
                std::isfinite(value) ? value : 0.0;
          }
        });
      });
  return origins;
}

/// The sums of all parts, in twice the precision.
struct Total {
  Packed sums;
  std::vector<Index> rows;
};

/// One thread's work.
class Part {
 public:
  Part(const Table& dense, const double* origins)
      : table_(dense),
        size_(widthOfZ(dense) - 1),
        origins_(origins),
        room_(roomFor({size_, false}) * kLine, 1) {
    alone_.threads = 1;
  }

  void measure(Rows rows, const Codes& codes) {
    range_ = codes.rangeOf(rows);
    if (range_.size() + 1 > static_cast<Index>(rows_.size())) {
      rows_.resize(range_.size() + 1);
      slots_.emplace((range_.size() + 1) * slotLength(size_), 1);
      carried_.emplace((range_.size() + 1) * slotLength(size_), 1);
    }
    const GroupSums sums{origins_, range_.first, slots_->hi(0), rows_.data(), carried_->hi(0)};
    Workers workers(alone_);
    for (Index first = 0; first < rows.count; first += Codes::kStretch) {
      const Rows some = rows.from(first, Codes::kStretch);
      table_.load(some, nullptr, workers);
      isSuspect |= kernels().addToGroups(table_.rows(Precision::Double), codes.data() + some.first,
                                         some.count, sums, room_.hi(0));
    }
  }

  void moveTo(Total& total) {
    const Index length = slotLength(size_);
    const auto drain = [&](const Packed& from, Index k, Index count) {
      kernels().drain(slice(from.panel(), 0, 1, (k + 1) * length),
                      slice(total.sums.panel(), 0, 1, (range_.first + k) * length), kNoDiagonal,
                      count * length);
    };
    drain(*slots_, 0, range_.size());
    for (Index k = 0; k < range_.size(); ++k) {
      if (rows_[k + 1] >= kRowsPerCarry) drain(*carried_, k, 1);
      total.rows[range_.first + k] += std::exchange(rows_[k + 1], 0);
    }
    rows_[0] = 0;
  }

  bool isSuspect = false;

 private:
  LaneTable table_;
  Index size_;
  const double* origins_;
  Packed room_;
  Options alone_;
  Codes::Range range_;
  std::optional<Packed> slots_, carried_;
  std::vector<std::int32_t> rows_;
};

/// With s = Σwz and W = Σw: the mean is origin + s/W, and the centred product Σwzᵢzⱼ − sᵢsⱼ/W.
void centre(const Total& total, const double* origins, Index group, RecordShape shape,
            double* record) {
  const Index size = shape.size, first = group * slotLength(size);
  const double *const hi = total.sums.hi(0) + first, *const lo = total.sums.lo(0) + first;
  std::fill_n(record, lengthOf(shape), 0.0);
  if (total.rows[group] == 0) return;
  record[kRowsAt] = static_cast<double>(total.rows[group]);
  const double weight = record[kWeightAt] = hi[0] + lo[0];
  // Up to kRowsPerCarry equal values may all be rounded the same way.
  constexpr double kRoundoff = 2 * roundoffOf(Precision::Double);
  for (Index j = 0, at = widthInSlot(0); j < size; at += widthInSlot(++j)) {
    const double sum = hi[at] + lo[at];
    record[meanAt(j)] = sum / weight;
    for (Index i = 0; i <= j; ++i)
      record[productAt(size, i, j)] = (hi[at + i + 1] + lo[at + i + 1]) - sum * record[meanAt(i)];
    record[doubtAt(size, j)] = kRoundoff * hi[at + j + 1];
  }
  for (Index j = 0; j < size; ++j) {
    const auto mean =
        exactSum(origins[(group + 1) * originLength(size) + j + 1], record[meanAt(j)]);
    record[meanAt(j)] = mean.value;
    record[lowPartsAt(shape) + meanAt(j)] = mean.error;
  }
}

}  // namespace

bool sumInDoubles(const Table& dense, const Codes& codes, GroupMoments& moments, Workers& workers) {
  const RecordShape shape = shapeOf(moments);
  const Index groups = moments.groups, length = slotLength(shape.size);
  const Packed origins = originsOf(dense, codes, groups, workers);
  Total total{Packed(groups * length, 1, Precision::Twice), std::vector<Index>(groups)};
  const double cycles = 4 + static_cast<double>(length) / 4;
  const std::vector<Rows> parts = partsOf(codes, 64, cycles);
  const auto count = static_cast<Index>(parts.size());
  bool isSuspect = false;
  workers.reduce(
      count, workers.threadsFor(count, cycles * static_cast<double>(codes.rows())),
      [&] { return Part(dense, origins.hi(0)); },
      [&](Part& part, Index i) { part.measure(parts[i], codes); },
      [&](Part& part) {
        part.moveTo(total);
        isSuspect |= part.isSuspect;
      });
  workers.forEach(piecesOf(groups, kBlockRows), 4.0 * static_cast<double>(groups * length),
                  [&](Index i) {
                    for (Index g = i * kBlockRows; g < std::min(groups, (i + 1) * kBlockRows); ++g)
                      centre(total, origins.hi(0), g, shape, &moments.records[g * lengthOf(shape)]);
                  });
  return isSuspect;
}

}  // namespace fastols
