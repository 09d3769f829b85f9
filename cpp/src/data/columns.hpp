// Reading a Column, whatever its type, chunks and masks.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "fastols/table.hpp"
#include "linalg/packed.hpp"

namespace fastols {

/// Some rows of a table: a range, or a stretch of a list of row numbers, which never descend.
struct Rows {
  Index first = 0;
  Index count = 0;
  const Index* list = nullptr;

  Index operator[](Index i) const { return list ? list[first + i] : first + i; }
  /// At most `most` of them, from the i-th on.
  Rows from(Index i, Index most) const {
    return {first + i, most < count - i ? most : count - i, list};
  }
};

/// A block's worth of one column, on the stack.
using BlockValues = Eigen::Array<double, Eigen::Dynamic, 1, 0, kBlockRows>;

inline bool bitAt(const void* bits, Index position) {
  return (static_cast<const std::uint8_t*>(bits)[position >> 3] >> (position & 7)) & 1;
}

/// Write the values of a column that is not sparse to `out` as doubles, NaN where missing.
void decode(const Column& column, Rows rows, double* out);

/// Whether a double may be too short for the column's values: times and 64-bit integers.
bool hasLongValues(const Column& column);

/// Whether rounding them before they are shifted would lose more than rounding them after.
bool needsExactShift(const Column& column, double shift);

/// decode() for long values, less `shift`. What rounding takes from them goes to `lo`, if given.
void decodeShifted(const Column& column, Rows rows, double shift, double* hi, double* lo = nullptr);

/// The rows in place, if they are numbers that the kernels can read there; otherwise a strip with
/// no data.
Strip stripInPlace(const Column& column, Rows rows);

/// The number of columns once categories are expanded.
Index widthOf(const std::vector<Column>& columns);

/// The terms of a Design that a column stands for.
inline Index termsOf(const Column& column) { return column.sparse ? column.sparse->columns : 1; }

/// The columns of Z = [1 X y].
inline Index widthOfZ(const Table& data) { return 1 + widthOf(data.x) + widthOf(data.y); }

/// Call visit(column, j) for each column of [X y], j being its first column in the Moments.
template <class Visit>
void forEachColumn(const Table& data, Visit visit) {
  Index j = 0;
  for (const auto* columns : {&data.x, &data.y}) {
    for (const Column& column : *columns) {
      visit(column, j);
      j += column.width();
    }
  }
}

/// The same for the dense columns, which are neither categories nor sparse.
template <class Visit>
void forEachDense(const Table& data, Visit visit) {
  forEachColumn(data, [&](const Column& column, Index j) {
    if (column.isDense()) visit(column, j);
  });
}

/// The relative rounding of the column's type, as the rank decision takes it.
double epsilonOf(const Column& column);

/// Below this the column's type has all the digits of a whole number.
double wholeLimitOf(const Column& column);

/// Whether the rows hold only whole numbers below that.
bool isWhole(const Column& column, Rows rows);

}  // namespace fastols
