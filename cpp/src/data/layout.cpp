#include "data/layout.hpp"

#include "data/sparse.hpp"

namespace fastols {

// A product of two entries costs as much as about 25 packed ones.
constexpr double kLeastPackedDensity = 0.2;

Layout::Layout(const Table& table, const std::vector<double>& shifts, Packs packs)
    : data(table), shift(shifts) {
  packed.reserve(1 + data.x.size() + data.y.size());
  packed.push_back({data.weights ? &*data.weights : nullptr, 0});
  const auto rows = static_cast<double>(std::max<Index>(1, data.x.front().rows()));
  forEachColumn(data, [&](const Column& column, Index j) {
    if (column.isDense()) return packed.push_back({&column, j + 1});
    stored.push_back({&column, j + 1});
    const double entries = column.sparse ? static_cast<double>(entriesOf(column)) / rows : 1;
    entriesPerRow += entries;
    const bool packsAll = packs == Packs::AllNumbers ||
                          entries >= kLeastPackedDensity * static_cast<double>(column.width());
    for (Index inZ = j + 1; inZ <= j + column.width(); ++inZ) {
      if (column.isSparse() && (packsAll || shift[inZ] != 0)) {
        packed.push_back({nullptr, inZ});
        packsSparse_ = true;
      } else {
        scattered.push_back(inZ);
      }
    }
  });
  if (stored.empty()) return;
  rowsWorthSearching = fastols::rowsWorthSearching(data.x);
  places_.resize(shift.size());
  for (Index p = 0; p < packedWidth(); ++p) places_[packed[p].inZ] = static_cast<std::int32_t>(p);
  for (Index p = 0; p < scatteredWidth(); ++p)
    places_[scattered[p]] = static_cast<std::int32_t>(~p);
}

std::vector<Index> Layout::packedColumns() const {
  std::vector<Index> columns;
  columns.reserve(packed.size());
  for (const Source& source : packed) columns.push_back(source.inZ);
  return columns;
}

}  // namespace fastols
