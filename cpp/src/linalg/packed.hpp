// Storage in the form that the kernels want.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "kernels/kernels.hpp"
#include "linalg/double_double.hpp"
#include "system/machine.hpp"

namespace fastols {

constexpr Index kPanelColumns = 96;  // so many packed columns stay in L2 while others go by
constexpr Index kNoDiagonal = Index{1} << 40;  // asks Kernels::multiply for the whole rectangle

constexpr Index piecesOf(Index total, Index size) { return (total + size - 1) / size; }
constexpr Index wholeLines(Index rows) { return piecesOf(rows, kLine) * kLine; }

/// Aligned, padded columns, with a second plane and room for norms in twice the precision.
class Packed {
 public:
  enum class Start { Zero, Unset };

  Packed(Index rows, Index columns, Precision precision = Precision::Double,
         Start start = Start::Zero) {
    const bool twice = precision == Precision::Twice;
    // An odd number of lines spreads the columns over all cache sets.
    const Index stride = ((piecesOf(rows, kLine) + 1) | 1) * kLine, plane = stride * columns;
    const Index size = twice ? 2 * plane + columns : plane;
    // calloc leaves fresh pages untouched, for the threads that use them to fault in.
    void* memory = start == Start::Zero ? std::calloc(size + kLine, sizeof(double))
                                        : std::malloc((size + kLine) * sizeof(double));
    if (!memory) throw std::bad_alloc();
    memory_.reset(static_cast<double*>(memory));
    adviseHugePages(memory_.get(), size * sizeof(double));
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.get());
    double* hi = memory_.get() + (0 - address / sizeof(double)) % kLine;
    panel_ = {
        hi,       twice ? hi + plane : nullptr, twice ? hi + 2 * plane : nullptr, stride, columns,
        precision};
  }

  const Panel& panel() const { return panel_; }
  double* hi(Index column) const { return panel_.hi + column * panel_.stride; }
  double* lo(Index column) const {
    return panel_.lo ? panel_.lo + column * panel_.stride : nullptr;
  }
  double* norms() const { return lo(panel_.columns); }

 private:
  struct Free {
    void operator()(double* memory) const { std::free(memory); }
  };
  std::unique_ptr<double, Free> memory_;
  Panel panel_;
};

inline Strip stripOf(const double* values, Index stride = 1) {
  return {reinterpret_cast<const char*>(values), stride * Index{sizeof(double)}, sizeof(double),
          Type::Float64};
}

/// At most `count` columns from `first` on, beginning at `row`.
inline Panel slice(Panel whole, Index first, Index count, Index row = 0) {
  const Index at = first * whole.stride + row;
  return {whole.hi + at,
          whole.lo ? whole.lo + at : nullptr,
          whole.norms ? whole.norms + first : nullptr,
          whole.stride,
          std::min(count, whole.columns - first),
          whole.precision};
}

/// With its two parts normalised, as the kernels' sums are not.
inline DoubleDouble entryOf(const Panel& panel, Index row, Index column) {
  const Index at = column * panel.stride + row;
  return panel.lo ? DoubleDouble(panel.hi[at]) + panel.lo[at] : panel.hi[at];
}

/// The first rows of a column.
inline Eigen::Map<Eigen::ArrayXd> valuesOf(Panel panel, Index column, Index rows) {
  return {panel.hi + column * panel.stride, static_cast<Eigen::Index>(rows)};
}

/// c(i, j) += aᵢ · bⱼ for i ≤ j + diagonal, in pieces that fit the cache.
inline void addProducts(Panel a, Panel b, Index rows, Index diagonal, Panel c,
                        Prefetch prefetch = {}) {
  // Panels of equal height, at most half as much again as kPanelColumns so that a few columns more
  // do not make a second one. 24 is a multiple of every tile's height and width.
  const Index panels = piecesOf(a.columns, kPanelColumns * 3 / 2);
  const Index height = piecesOf(a.columns, 24 * panels) * 24;
  for (Index i = 0; i < a.columns; i += height) {
    const Index j = std::max<Index>(0, i - diagonal);
    if (j >= b.columns) break;
    kernels().multiply(slice(a, i, height), slice(b, j, b.columns), rows, diagonal + j - i,
                       slice(c, j, b.columns, i), i + height >= a.columns ? prefetch : Prefetch{});
  }
}

}  // namespace fastols
