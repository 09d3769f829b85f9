#include "data/entries.hpp"

#include <cmath>

#include "data/sparse.hpp"

namespace fastols {

Entries transposed(const EntryRows& entries, Index columns) {
  Entries result;
  result.reset(columns);
  forEachEntry(entries, [&](Index, Index column, double) { result.count(column); });
  result.allocate();
  forEachEntry(entries, [&](Index r, Index column, double value) { result.add(column, r, value); });
  return result;
}

void EntryWindow::load(const Layout& layout, Rows rows, const Reading& reading) {
  rows_ = rows;
  flaws_.clear();
  if (!viewInPlace(layout)) copy(layout, reading);
  findFlaws(scattered_);
  if (layout.packsSparse()) findFlaws(packed());
}

/// One CSR matrix in its usual types needs no copy.
bool EntryWindow::viewInPlace(const Layout& layout) {
  const Column& column = *layout.stored.front().column;
  if (layout.stored.size() > 1 || layout.packsSparse() || rows_.list || !column.sparse ||
      !column.sparse->byRows || column.sparse->hasLongIndices || column.type != Type::Float64) {
    return false;
  }
  const auto* starts = static_cast<const std::int32_t*>(column.sparse->starts) + rows_.first;
  starts_.assign(starts, starts + rows_.count + 1);
  scattered_ = {starts_.data(), static_cast<const std::int32_t*>(column.sparse->indices),
                static_cast<const double*>(column.sparse->values), rows_.count};
  return true;
}

void EntryWindow::copy(const Layout& layout, const Reading& reading) {
  const auto isCategory = [](const Layout::Source& source) { return source.column->isCategory(); };
  copied_.reset(rows_.count, std::count_if(layout.stored.begin(), layout.stored.end(), isCategory));
  packed_.reset(layout.packsSparse() ? rows_.count : 0);
  for (const Layout::Source& source : layout.stored) {
    if (isCategory(source)) continue;
    forEachStored(
        *source.column, rows_,
        [&](Index r, Index j, double) {
          (layout.placeOf(source.inZ + j) < 0 ? copied_ : packed_).count(r);
        },
        reading);
  }
  copied_.allocate();
  packed_.allocate();
  for (const Layout::Source& source : layout.stored) {
    const Column& column = *source.column;
    if (column.isSparse()) {
      forEachStored(
          column, rows_,
          [&](Index r, Index j, double value) {
            const Index place = layout.placeOf(source.inZ + j);
            place < 0 ? copied_.add(r, ~place, value) : packed_.add(r, place, value);
          },
          reading);
      continue;
    }
    const Index first = ~layout.placeOf(source.inZ);
    const auto levels = static_cast<double>(column.levels);
    for (Index top = 0; top < rows_.count; top += kBlockRows) {
      const Rows some = rows_.from(top, kBlockRows);
      double codes[kBlockRows];
      Category(column, source.inZ - 1, reading).decode(some, codes);
      for (Index r = 0; r < some.count; ++r) {
        codes[r] < levels ? copied_.add(top + r, first + static_cast<Index>(codes[r]), 1.0)
                          : copied_.add(top + r, first, NAN);
      }
    }
  }
  scattered_ = copied_.all();
}

void EntryWindow::findFlaws(const EntryRows& entries) {
  const Index first = entries.starts[0], count = entries.starts[entries.rows] - first;
  if (std::isfinite(Eigen::ArrayXd::Map(entries.values + first, count).sum())) return;
  flaws_.resize(entries.rows);
  forEachEntry(entries, [&](Index r, Index, double value) {
    if (!std::isfinite(value)) flaws_[r] += std::abs(value);
  });
}

}  // namespace fastols
