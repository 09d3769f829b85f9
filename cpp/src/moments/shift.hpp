// Σx² − (Σx)²/n loses the digits that the mean has beyond the spread. So a pass subtracts a value
// near each column's middle first. Shifts are numbered as the columns of Z = [1 X y].
#pragma once

#include "data/columns.hpp"
#include "fastols/moments.hpp"

namespace fastols {

/// The median of a few rows spread over the table, which neither sorting nor an odd row can drag
/// far. As one of the data, it leaves integers whole and makes a constant column exactly zero. In
/// twice the precision it is 0 for a column that has no offset to speak of.
std::vector<double> chooseShift(const Table& data, Rows rows, Precision precision);

/// For another pass over measured rows: the means, but 0 for a sparse column that has no offset to
/// speak of, so that it stays sparse. All are 0 unless `isCentred`.
std::vector<double> shiftToMeans(const Table& data, const Moments& moments, bool isCentred);

/// Move each shift that turned out far from its column's mean, as weights can make it, onto that
/// mean. Returns whether any moved.
bool improveShift(const Moments& moments, std::vector<double>& shift);

}  // namespace fastols
