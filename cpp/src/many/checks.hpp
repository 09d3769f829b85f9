// The input that groups and windows refuse.
#pragma once

#include "data/codes.hpp"
#include "fastols/many_fits.hpp"

namespace fastols {

void checkOptionsOfMany(const Options& options);

/// All rows of a table that can be fitted many times, with at most so many columns.
Rows checkedRowsOfMany(const Table& data, Index mostColumns);

void checkWidthOfMany(Index columns, Index mostColumns);

/// Itself, if it is a category with a code for each row.
const Column& checkedGroups(const Column& groups, Rows rows);

/// The rows that are in a group; `list` is their room. The others are left out, whatever they hold.
Rows rowsInGroups(const Codes& codes, std::vector<Index>& list);

}  // namespace fastols
