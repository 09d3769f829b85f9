// For each scattered column, the products of its entries with some packed columns. For the level of
// a category, those are the sums of the packed columns over its rows.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "linalg/double_double.hpp"
#include "linalg/packed.hpp"

namespace fastols {

class SumsByColumn {
 public:
  SumsByColumn() = default;
  SumsByColumn(Index scattered, Index packed)
      : lanes_(packed == 1 ? 1 : kernels().lanes),
        stride_(2 * lanes_ * piecesOf(packed, lanes_)),
        sums_(scattered * stride_) {}

  /// See Kernels::sumByColumn.
  void add(const EntryRows& entries, Panel roots, Panel z) {
    if (!sums_.empty()) kernels().sumByColumn(entries, roots, z, sums_.data());
  }

  DoubleDouble operator()(Index scattered, Index packed) const {
    const double* hi = &sums_[scattered * stride_ + 2 * packed - packed % lanes_];
    return DoubleDouble(hi[0]) + hi[lanes_];
  }

  /// Add these sums to others of the same shape, and clear them.
  void moveInto(SumsByColumn& total) {
    for (std::size_t first = 0; first < sums_.size(); first += 2 * lanes_) {
      double *const ours = &sums_[first], *const theirs = &total.sums_[first];
      for (Index i = 0; i < lanes_; ++i) {
        const auto sum =
            DoubleDouble(theirs[i], theirs[lanes_ + i]) + DoubleDouble(ours[i], ours[lanes_ + i]);
        theirs[i] = sum.hi;
        theirs[lanes_ + i] = sum.lo;
      }
    }
    clear();
  }

  void clear() { std::fill(sums_.begin(), sums_.end(), 0.0); }

 private:
  Index lanes_ = 1, stride_ = 0;
  std::vector<double> sums_;
};

}  // namespace fastols
