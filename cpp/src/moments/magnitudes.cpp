#include "moments/magnitudes.hpp"

#include <limits>

#include "data/checks.hpp"
#include "data/sparse.hpp"

namespace fastols {
namespace {

/// Refuse any of these columns, whose sums of squares are 0, that has a value which underflowed.
void checkNoUnderflow(const std::vector<std::pair<const Column*, Index>>& columns,
                      const Table& data, Rows rows) {
  BlockValues x, w;
  for (Index first = 0; !columns.empty() && first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    x.resize(some.count);
    w.setOnes(some.count);
    if (data.weights) decode(*data.weights, some, w.data());
    for (const auto& [column, j] : columns) {
      decode(*column, some, x.data());
      // Any other value that is not 0 is in a row that was left out.
      const auto vanished = x != 0 && w > 0 && w * x * x < std::numeric_limits<double>::min();
      if (x.abs().sum() != 0 && vanished.any()) refuseMagnitude(data, j, false);
    }
  }
}

}  // namespace

void checkMagnitudes(const Gram& gram, const std::vector<double>& shift, const Table& data,
                     Rows rows, Missing missing) {
  const double weight = gram.sum(0).hi;
  const auto check = [&](Index inZ, Index inTable) {
    const double shifted = gram.squares(inZ).hi, offset = weight * shift[inZ] * shift[inZ];
    const bool isEmpty = shifted == 0 && (shift[inZ] == 0 || weight == 0);
    const bool tooLarge = !(shifted + offset <= kWidestRange);
    const bool tooSmall = !isEmpty && (shifted > 0 ? shifted : offset) < 1 / kWidestRange;
    if (!tooLarge && !tooSmall) return;
    checkValues(data, rows, missing);
    refuseMagnitude(data, inTable, tooLarge);
  };
  check(0, widthOfZ(data) - 1);  // the weights
  forEachColumn(data, [&](const Column& column, Index first) {
    for (Index j = first; !column.isCategory() && j < first + column.width(); ++j) check(j + 1, j);
  });

  // Values that differ from a shift which passed that check are too large to underflow.
  const auto isZero = [&](Index j) {
    return weight > 0 && shift[j + 1] == 0 && gram.squares(j + 1).hi == 0;
  };
  std::vector<std::pair<const Column*, Index>> zeros;
  bool anySparse = false;
  forEachColumn(data, [&](const Column& column, Index first) {
    if (column.isDense() && isZero(first)) zeros.emplace_back(&column, first);
    for (Index j = first; column.isSparse() && j < first + column.width(); ++j)
      anySparse |= isZero(j);
  });
  checkNoUnderflow(zeros, data, rows);
  if (!anySparse) return;
  forEachStored(data, rows, [&](const Column&, Index r, Index j, double x) {
    if (!isZero(j)) return;
    double w = 1.0;
    if (data.weights) decode(*data.weights, rows.from(r, 1), &w);
    if (x != 0 && w > 0 && w * x * x < std::numeric_limits<double>::min())
      refuseMagnitude(data, j, false);
  });
}

}  // namespace fastols
