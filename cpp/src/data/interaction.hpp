// The entries of an interaction: in each row, the value of its number in the cell of its levels.
#pragma once

#include "data/category.hpp"

namespace fastols {

struct CellEntry {
  Index row, cell;
  double value;
};

/// Those of up to kBlockRows rows, in order. A row has none if a factor is not finite there, which
/// the factor's own column shows. A level that stands for the mean of the others is spread over
/// their cells by their shares.
std::vector<CellEntry> cellEntriesOf(const Column& column, Rows rows, const Reading& reading);

}  // namespace fastols
