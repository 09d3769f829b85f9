#include "data/dense_table.hpp"

#include <numeric>

#include "data/checks.hpp"
#include "fastols/derived.hpp"

namespace fastols {

DenseTable::DenseTable(const Table& data) : table{{}, data.y, data.weights, data.firstRow} {
  const Index width = widthOf(data.x);
  checkProducts(width + widthOf(data.y), width * (width + 1) / 2 + widthOf(data.y) * (width + 1));
  codes_.resize(width);
  std::iota(codes_.begin(), codes_.end(), 0.0);
  for (const Column& column : data.x) {
    if (column.sparse)
      refuse(
          "Absorbed effects and instruments need an X that is not sparse. Convert it to a dense "
          "one.");
    for (Index k = 0; k < column.width(); ++k) {
      Column& dense = table.x.emplace_back(column.isCategory()      ? indicatorOf(column, k)
                                           : column.isInteraction() ? cellOf(column, k)
                                                                    : column);
      dense.name = column.name;
      dense.isFitted = true;
      dense.role = Role::Exogenous;
    }
  }
}

Column DenseTable::indicatorOf(const Column& category, Index level) const {
  Column codes = category;
  codes.levels = 0;
  return computed(Operation::IsLevel,
                  {codes, Column(Type::Float64, &codes_[level], codes.rows(), 0)});
}

Column DenseTable::cellOf(const Column& interaction, Index cell) const {
  std::optional<Column> product;
  for (const Column& factor : interaction.derivation->operands) {
    const Column next = factor.isCategory() ? indicatorOf(factor, cell % factor.levels) : factor;
    cell /= factor.width();
    product = product ? computed(Operation::Multiply, {*product, next}) : next;
  }
  return *product;
}

}  // namespace fastols
