// Reading a sparse matrix where it lies, whichever way it is compressed. An interaction is read as
// one too.
#pragma once

#include <algorithm>
#include <cstdint>

#include "data/interaction.hpp"

namespace fastols {

/// Call visit(starts, indices), with pointers of their own type.
template <class Visit>
auto withIndices(const Sparse& matrix, Visit visit) {
  const auto as = [&](auto type) {
    using Pointer = const decltype(type)*;
    return visit(static_cast<Pointer>(matrix.starts), static_cast<Pointer>(matrix.indices));
  };
  return matrix.hasLongIndices ? as(std::int64_t{}) : as(std::int32_t{});
}

inline Index entriesOf(const Sparse& matrix) {
  return withIndices(matrix, [&](const auto* starts, const auto*) -> Index {
    return starts[matrix.byRows ? matrix.rows : matrix.columns] - starts[0];
  });
}

/// A category or an interaction has one in each row.
inline Index entriesOf(const Column& column) {
  return column.sparse ? entriesOf(*column.sparse) : column.rows();
}

inline double storedValue(const Column& column, Index k) {
  const void* values = column.sparse->values;
  if (column.type == Type::Float64) return static_cast<const double*>(values)[k];
  return withValueType(column.type, [&](auto type) {
    return static_cast<double>(static_cast<const decltype(type)*>(values)[k]);
  });
}

/// Call visit(r, j, value) for each entry in row rows[r] and column j of a sparse matrix. The
/// entries of a row come in the order of their columns. In CSC each column costs a search.
template <class Visit>
void forEachStored(const Column& column, Rows rows, Visit visit, const Reading& reading = {}) {
  for (Index top = 0; column.isInteraction() && top < rows.count; top += kBlockRows) {
    for (const auto& [r, cell, value] :
         cellEntriesOf(column, rows.from(top, kBlockRows), reading)) {
      visit(top + r, cell, value);
    }
  }
  if (rows.count == 0 || !column.sparse) return;
  const Sparse& matrix = *column.sparse;
  withIndices(matrix, [&](const auto* starts, const auto* indices) {
    for (Index r = 0; matrix.byRows && r < rows.count; ++r) {
      for (Index k = starts[rows[r]], end = starts[rows[r] + 1]; k < end; ++k) {
        visit(r, Index{indices[k]}, storedValue(column, k));
      }
    }
    for (Index j = 0; !matrix.byRows && j < matrix.columns; ++j) {
      const auto* const end = indices + starts[j + 1];
      const auto* at = std::lower_bound(indices + starts[j], end, rows[0]);
      for (; !rows.list && at < end && *at < rows.first + rows.count; ++at) {
        visit(*at - rows.first, j, storedValue(column, at - indices));
      }
      // The list and the column each skip to where the other is.
      for (Index r = 0; rows.list && at < end && r < rows.count;) {
        const Index* const listed = rows.list + rows.first;
        if (*at < listed[r]) {
          at = std::lower_bound(at, end, listed[r]);
        } else if (*at > listed[r]) {
          r = std::lower_bound(listed + r, listed + rows.count, Index{*at}) - listed;
        } else {
          visit(r++, j, storedValue(column, at - indices));
        }
      }
    }
  });
}

/// Call visit(column, r, j, value) for each entry that these rows have in any sparse matrix of the
/// table, j being its column in the Moments.
template <class Visit>
void forEachStored(const Table& data, Rows rows, Visit visit) {
  forEachColumn(data, [&](const Column& column, Index first) {
    if (!column.isSparse()) return;
    forEachStored(column, rows,
                  [&](Index r, Index j, double value) { visit(column, r, first + j, value); });
  });
}

inline bool hasSparse(const Table& data) {
  return std::any_of(data.x.begin(), data.x.end(), [](const Column& x) { return x.isSparse(); });
}

/// So many rows at a time are enough to outweigh the searches that the columns in CSC take.
Index rowsWorthSearching(const std::vector<Column>& columns);

/// Throw std::invalid_argument unless the indices are in range and in order.
void checkSparse(const Column& column);

/// out[r] += Σⱼ coef[j] · (x(rows[r], j) − shift[j])
void addSparseProducts(const Column& column, Rows rows, const Reading& reading, const double* coef,
                       const double* shift, double* out);

}  // namespace fastols
