#include "many/checks.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "moments/within.hpp"

namespace fastols {

void checkOptionsOfMany(const Options& options) {
  checkOptions(options);
  if (options.isDirect() && !options.standardize) return;
  refuse("Groups and windows are fitted by the closed form, with no penalty but plain ridge.");
}

void checkWidthOfMany(Index columns, Index mostColumns) {
  if (columns <= mostColumns) return;
  refuse("X has ", columns, " columns, counting category levels, and the limit for many fits in ",
         "one call is ", mostColumns, ". Use fewer, or make each fit by itself.");
}

Rows checkedRowsOfMany(const Table& data, Index mostColumns) {
  const Rows rows = checkedRowsToFit(data);
  if (data.y.size() > 1) refuse("Groups and windows take one target. Make a call for each.");
  if (hasEffectsOrInstruments(data)) {
    refuse(
        "Groups and windows take no absorbed effects or instruments. Make a category of a small ",
        "factor, as in C(month), or make each fit by itself.");
  }
  if (std::any_of(data.x.begin(), data.x.end(), [](const Column& x) { return bool(x.sparse); }))
    refuse("Groups and windows need an X that is not sparse. Convert it to a dense one.");
  checkWidthOfMany(widthOf(data.x), mostColumns);
  return rows;
}

const Column& checkedGroups(const Column& groups, Rows rows) {
  if (!groups.isCategory()) refuse("Groups are a column of codes: set its Column::levels.");
  if (groups.rows() != rows.count)
    refuse("X has ", rows.count, " rows, but there are groups for ", groups.rows(), ".");
  return groups;
}

Rows rowsInGroups(const Codes& codes, std::vector<Index>& list) {
  if (!codes.hasMissing()) return {0, codes.rows()};
  for (Index row = 0; row < codes.rows(); ++row) {
    if (codes[row] >= 0) list.push_back(row);
  }
  return {0, static_cast<Index>(list.size()), list.data()};
}

}  // namespace fastols
