#include "many/ordered_columns.hpp"

#include <utility>

#include "linalg/packed.hpp"
#include "many/arrays.hpp"

namespace fastols {
namespace {

Values inPlace(const Column& column, Rows rows) {
  const Strip strip = stripInPlace(column, rows);
  const auto address = reinterpret_cast<std::uintptr_t>(strip.data);
  if (!strip.data || strip.type != Type::Float64 || address % 8 != 0 || strip.stride % 8 != 0)
    return {};
  return {static_cast<const double*>(static_cast<const void*>(strip.data)), nullptr,
          strip.stride / 8};
}

/// The slower reading that keeps every digit is spared where doubles hold the integers.
void decodeExactly(const Column& column, Rows rows, double* hi, double* lo) {
  if (column.ticksPerDay == 0) decode(column, rows, hi);
  if (column.ticksPerDay == 0 && !(Eigen::ArrayXd::Map(hi, rows.count).abs() >= 0x1p53).any()) {
    std::fill_n(lo, rows.count, 0.0);
  } else {
    decodeShifted(column, rows, 0.0, hi, lo);
  }
}

std::vector<const Column*> columnsIn(const Table& dense) {
  std::vector<const Column*> columns;
  forEachColumn(dense, [&](const Column& column, Index) { columns.push_back(&column); });
  if (dense.weights) columns.push_back(&*dense.weights);
  return columns;
}

}  // namespace

OrderedColumns::OrderedColumns(std::vector<const Column*> columns)
    : columns_(std::move(columns)), values_(columns_.size()) {}

void OrderedColumns::load(Rows rows, const Index* places, Workers& workers) {
  Index width = 0;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    values_[j] = places ? Values{} : inPlace(*columns_[j], rows);
    if (!values_[j].hi) width += 1 + hasLongValues(*columns_[j]);
  }
  if (width == 0) return;
  // Rows that move are kept together, so that each costs one cache line and not one for each
  // column.
  makeRoom(copy_, width * rows.count);
  stride_ = places ? width : 1;
  double* next = copy_.data();
  const auto take = [&] { return std::exchange(next, next + (places ? 1 : rows.count)); };
  copied_.clear();
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    if (values_[j].hi) continue;
    double* const hi = take();
    copied_.push_back({columns_[j], hi, hasLongValues(*columns_[j]) ? take() : nullptr});
    values_[j] = {hi, copied_.back().lo, stride_};
  }
  constexpr Index kStretch = 64 * kBlockRows;
  workers.forEach(piecesOf(rows.count, kStretch), 4.0 * static_cast<double>(copy_.size()),
                  [&](Index i) {
                    const Index end = std::min(rows.count, (i + 1) * kStretch);
                    for (Index first = i * kStretch; first < end; first += kBlockRows) {
                      for (const Copied& copied : copied_)
                        copy(copied, rows.from(first, kBlockRows), first, places);
                    }
                  });
}

void OrderedColumns::copy(const Copied& copied, Rows some, Index first, const Index* places) const {
  double hi[kBlockRows], lo[kBlockRows];
  copied.lo ? decodeExactly(*copied.column, some, hi, lo) : decode(*copied.column, some, hi);
  const auto put = [&, stride = stride_](const double* from, double* to) {
    if (!places) return void(std::copy_n(from, some.count, to + first));
    for (Index r = 0; r < some.count; ++r) to[places[first + r] * stride] = from[r];
  };
  put(hi, copied.hi);
  if (copied.lo) put(lo, copied.lo);
}

LaneTable::LaneTable(const Table& dense) : isWeighted_(dense.weights), columns_(columnsIn(dense)) {
  forEachColumn(dense,
                [&](const Column& column, Index) { wholeLimits_.push_back(wholeLimitOf(column)); });
}

LaneRows LaneTable::rows(Precision precision, Values fading) const {
  const auto size = static_cast<Index>(wholeLimits_.size());
  return {{size, fading.hi != nullptr},
          precision,
          columns_.values(),
          wholeLimits_.data(),
          isWeighted_ ? columns_.values()[size] : Values{},
          fading};
}

}  // namespace fastols
