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
        lines_(piecesOf(scattered * stride_, kLine)),
        size_(scattered * stride_) {}

  /// See Kernels::sumByColumn.
  void add(const EntryRows& entries, Panel roots, Panel z) {
    if (size_ > 0) kernels().sumByColumn(entries, roots, z, sums());
  }

  DoubleDouble operator()(Index scattered, Index packed) const {
    const double* hi = sums() + scattered * stride_ + 2 * packed - packed % lanes_;
    return DoubleDouble(hi[0]) + hi[lanes_];
  }

  /// Add these sums to others of the same shape, and clear them.
  void moveInto(SumsByColumn& total) {
    for (Index first = 0; first < size_; first += 2 * lanes_) {
      double *const ours = sums() + first, *const theirs = total.sums() + first;
      for (Index i = 0; i < lanes_; ++i) {
        const auto sum =
            DoubleDouble(theirs[i], theirs[lanes_ + i]) + DoubleDouble(ours[i], ours[lanes_ + i]);
        theirs[i] = sum.hi;
        theirs[lanes_ + i] = sum.lo;
      }
    }
    clear();
  }

  void clear() { std::fill(lines_.begin(), lines_.end(), Line{}); }

 private:
  // A vector that straddled two cache lines would take twice as long to add to.
  struct alignas(kLine * sizeof(double)) Line {
    double values[kLine];
  };
  double* sums() { return reinterpret_cast<double*>(lines_.data()); }
  const double* sums() const { return reinterpret_cast<const double*>(lines_.data()); }

  Index lanes_ = 1, stride_ = 0;
  std::vector<Line> lines_;
  Index size_ = 0;
};

}  // namespace fastols
