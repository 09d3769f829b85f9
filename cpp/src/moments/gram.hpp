// The one pass over the data: ZᵀZ, for the packed Z of block.hpp.
#pragma once

#include <vector>

#include "data/block.hpp"
#include "fastols/moments.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Gram {
  Packed sums;  // the upper triangle, in two planes
  RowCounts counts;

  DoubleDouble operator()(Index i, Index j) const { return {sums.hi(j)[i], sums.lo(j)[i]}; }
};

/// `shift` has an entry for each column of Z.
Gram gramOf(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
            Precision precision, Workers& workers);

}  // namespace fastols
