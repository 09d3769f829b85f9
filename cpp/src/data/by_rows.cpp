#include "data/by_rows.hpp"

#include <limits>

#include "data/sparse.hpp"

namespace fastols {

ByRows::ByRows(const Table& data) : data_(data) {
  const Column& column = data.x.front();
  if (data.x.size() > 1 || !column.sparse || column.sparse->byRows) return;
  if (entriesOf(*column.sparse) > std::numeric_limits<std::int32_t>::max()) return;
  const Rows rows{0, column.rows()};
  entries_.reset(rows.count);
  forEachStored(column, rows, [&](Index r, Index, double) { entries_.count(r); });
  entries_.allocate();
  forEachStored(column, rows, [&](Index r, Index j, double value) { entries_.add(r, j, value); });
  const EntryRows all = entries_.all();
  starts_.assign(all.starts, all.starts + rows.count + 1);
  Column& copy = changed_.emplace(data).x.front();
  copy.type = Type::Float64;
  copy.sparse =
      Sparse{rows.count, column.width(), true, false, starts_.data(), all.columns, all.values};
}

}  // namespace fastols
