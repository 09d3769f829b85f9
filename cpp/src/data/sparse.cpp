#include "data/sparse.hpp"

#include "data/checks.hpp"
#include "linalg/double_double.hpp"

namespace fastols {
namespace {

/// Every index that does not exceed the one before it must begin a line. Counting both kinds needs
/// no branch for each line's end.
template <class Stored>
bool isCanonical(const Stored* starts, const Stored* indices, Index lines, Index length) {
  if (starts[0] < 0 || !std::is_sorted(starts, starts + lines + 1)) return false;
  Index descents = 0;
  for (Index k = starts[0] + 1; k < starts[lines]; ++k) descents += indices[k] <= indices[k - 1];
  for (Index line = 0; line < lines; ++line) {
    const Index first = starts[line], last = starts[line + 1] - 1;
    if (last < first) continue;
    if (indices[first] < 0 || indices[last] >= length) return false;
    descents -= first > starts[0] && indices[first] <= indices[first - 1];
  }
  return descents == 0;
}

}  // namespace

Index rowsWorthSearching(const std::vector<Column>& columns) {
  constexpr double kEntriesPerSearch = 128;  // a search takes a few hundred cycles
  double searches = 0, entries = 1;
  for (const Column& column : columns) {
    if (!column.sparse || column.sparse->byRows) continue;
    searches += static_cast<double>(column.width());
    entries += static_cast<double>(entriesOf(*column.sparse));
  }
  const double share = std::min(1.0, kEntriesPerSearch * searches / entries);
  return static_cast<Index>(share * static_cast<double>(columns.front().rows()));
}

void checkSparse(const Column& column) {
  const Sparse& matrix = *column.sparse;
  if (column.type == Type::Float16 || column.type == Type::Bit || column.levels > 0) {
    refuse("A sparse matrix must hold doubles, floats or integers.");
  }
  const Index lines = matrix.byRows ? matrix.rows : matrix.columns;
  const auto check = [&](const auto* starts, const auto* indices) {
    return isCanonical(starts, indices, lines, matrix.rows + matrix.columns - lines);
  };
  if (matrix.rows >= 0 && matrix.columns > 0 && withIndices(matrix, check)) return;
  refuse("The indices of the sparse matrix are out of range, out of order or repeated. Build it ",
         "again from its entries.");
}

void addSparseProducts(const Column& column, Rows rows, const Reading& reading, const double* coef,
                       const double* shift, double* out) {
  // The zeros cannot be shifted one by one. So the sums are taken whole, in twice the precision.
  if (std::any_of(shift, shift + column.width(), [](double value) { return value != 0; })) {
    DoubleDouble atZero;
    for (Index j = 0; j < column.width(); ++j) atZero -= DoubleDouble(shift[j]) * coef[j];
    std::vector<DoubleDouble> sums(rows.count, atZero);
    forEachStored(
        column, rows,
        [&](Index r, Index j, double value) { sums[r] += DoubleDouble(value) * coef[j]; }, reading);
    for (Index r = 0; r < rows.count; ++r) out[r] += sums[r].hi;
  } else if (column.sparse && column.sparse->byRows) {
    withIndices(*column.sparse, [&](const auto* starts, const auto* indices) {
      for (Index r = 0; r < rows.count; ++r) {
        double sum = 0.0;
        for (Index k = starts[rows[r]], end = starts[rows[r] + 1]; k < end; ++k) {
          sum += storedValue(column, k) * coef[indices[k]];
        }
        out[r] += sum;
      }
    });
  } else {
    forEachStored(
        column, rows, [&](Index r, Index j, double value) { out[r] += value * coef[j]; }, reading);
  }
}

}  // namespace fastols
