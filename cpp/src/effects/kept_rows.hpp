// Which rows a fit with absorbed effects leaves out. Unlike other fits, it must know that before it
// sums anything.
#pragma once

#include "data/row_shifts.hpp"
#include "fastols/within.hpp"

namespace fastols {

/// The codes of data.absorbed, which must be within their levels.
std::vector<Codes> codesOfFactors(const Table& data, bool allowsUnseen, Workers& workers);

struct LeftOut {
  Index missing = 0;
  double logWeight = 0.0;  ///< of the others
};

/// Leave out the rows of a dense table that are incomplete or weigh nothing.
LeftOut leaveOutUnusable(const Table& dense, RowShifts& shifts, Workers& workers);

/// Set Factor::rows.
void countRows(const RowShifts& shifts, std::vector<Factor>& factors, Workers& workers);

/// Leave out the only row of a level, until there is none, and take them from the counts. Returns
/// how many there were.
Index leaveOutSingletons(RowShifts& shifts, std::vector<Factor>& factors);

/// Leave out the rows that have a level which was not fitted.
void leaveOutUnfitted(RowShifts& shifts, const std::vector<Factor>& factors);

}  // namespace fastols
