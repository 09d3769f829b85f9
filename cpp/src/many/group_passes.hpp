// The two passes for the moments of groups. Each adds to the records, and returns whether any value
// may be infinite or a negative weight.
#pragma once

#include "data/codes.hpp"
#include "fastols/many_fits.hpp"

namespace fastols {

/// In twice the precision, by sorting the rows, which may be a list. `codes` has one for each.
bool addPrecisely(const Table& dense, Rows rows, const Codes& codes, GroupMoments& total,
                  Workers& workers);

/// In doubles, with each row added straight to its group's sums.
bool addInDoubles(const Table& dense, const Codes& codes, GroupMoments& total, Workers& workers);

/// The rows in parts that have so many for each code in their range, and take so many cycles each.
/// So sorted rows make many short parts, and shuffled ones few.
std::vector<Rows> partsOf(const Codes& codes, Index rowsPerCode, double cycles);

}  // namespace fastols
