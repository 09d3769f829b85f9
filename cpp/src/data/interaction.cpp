#include "data/interaction.hpp"

#include <cmath>

#include "data/checks.hpp"
#include "fastols/derived.hpp"

namespace fastols {

Column interactionOf(const std::vector<Column>& x, const std::vector<Index>& positions) {
  Derivation product{Operation::Multiply, {}};
  std::vector<Index> levels;
  for (Index position : positions) {
    const Column& factor = product.operands.emplace_back(x.at(position));
    if (factor.isSparse()) refuse("The factors of an interaction must be categories or dense.");
    levels.push_back(factor.levels);
    Index& term = product.terms.emplace_back(0);
    for (Index j = 0; j < position; ++j) term += termsOf(x[j]);
  }
  Column column(Type::Float64, nullptr, x.at(0).rows(), 0);
  column.cells = cellsOf(levels);
  column.derivation = std::make_shared<Derivation>(std::move(product));
  return column;
}

std::vector<CellEntry> cellEntriesOf(const Column& column, Rows rows, const Reading& reading) {
  const auto& [operation, factors, terms] = *column.derivation;
  std::vector<CellEntry> entries(rows.count), next;
  for (Index r = 0; r < rows.count; ++r) entries[r] = {r, 0, 1.0};
  next.reserve(rows.count);
  double values[kBlockRows];
  for (std::size_t k = factors.size(); k-- > 0; entries.swap(next)) {
    const Index levels = factors[k].levels;
    const Index first = reading.fitted ? reading.fitted->design.terms()[terms[k]].first : 0;
    levels > 0 ? Category(factors[k], first, reading).decode(rows, values)
               : decode(factors[k], rows, values);
    next.clear();
    for (const auto& [row, cell, value] : entries) {
      if (!std::isfinite(values[row])) continue;
      if (levels == 0) {
        next.push_back({row, cell, value * values[row]});
      } else if (const auto code = static_cast<Index>(values[row]); code < levels) {
        next.push_back({row, cell * levels + code, value});
      } else {
        for (Index level = 0; level < levels; ++level) {
          next.push_back(
              {row, cell * levels + level, value * reading.fitted->mean[first + level].hi});
        }
      }
    }
  }
  return entries;
}

}  // namespace fastols
