// The one pass over the data: ZᵀZ, for the packed Z of block.hpp.
#pragma once

#include <vector>

#include "data/block.hpp"
#include "fastols/moments.hpp"
#include "system/threads.hpp"

namespace fastols {

/// The upper triangle of ZᵀZ, less the products between targets. In their place, the row of the
/// first target holds the sum of squares of each.
struct Gram {
  Packed sums;
  Index firstTarget;
  RowCounts counts;

  DoubleDouble operator()(Index i, Index j) const {
    return {sums.hi(j)[i], sums.lo(j) ? sums.lo(j)[i] : 0.0};
  }
  DoubleDouble squares(Index j) const { return (*this)(std::min(j, firstTarget), j); }
};

/// `shift` has an entry for each column of Z.
Gram gramOf(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
            Precision precision, Workers& workers);

}  // namespace fastols
