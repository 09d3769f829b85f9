// The kernel of the residual pass: r = y − Xw and Xᵀr, both without rounding. As in multiply.hpp,
// each sum starts at a σ of three times its largest possible size, so that its steps are exact.
#pragma once

#include <math.h>

#include "kernels/vec.hpp"

namespace fastols {
namespace {

constexpr int kChains = 4;  // independent exact sums, enough to hide the latency of each
constexpr int kFetches = (kLanes + 1) / 2;  // in a step of each loop; together they cover a block

/// r for Vectors vectors of rows.
template <int Vectors>
EIGEN_ALWAYS_INLINE void subtractExactly(Panel x, Panel y, const double* coef, double sigma,
                                         Index row, Panel r, FetchStream& stream) {
  Vec hi[Vectors], lo[Vectors];
  FASTOLS_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    hi[i] = splat(sigma);
    lo[i] = splat(0.0);
  }
  const auto add = [&](Panel from, Index j, double factor) FASTOLS_INLINE {
    const Index at = j * from.stride + row;
    FASTOLS_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      accumulateExactly(hi[i], lo[i], load(from.hi + at + i * kLanes), splat(factor));
      if (from.lo) lo[i] = mulAdd(load(from.lo + at + i * kLanes), splat(factor), lo[i]);
    }
  };
  add(y, 0, 1.0);
  for (Index j = 0; j < x.columns; ++j) {
    stream.advance<kFetches>();
    add(x, j, -coef[j]);
  }
  FASTOLS_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    const auto sum = exactSum(hi[i] - splat(sigma), lo[i]);
    store(r.hi + row + i * kLanes, sum.value);
    store(r.lo + row + i * kLanes, sum.error);
  }
}

/// sums(j) += xⱼ · r for Count columns from `first` on.
template <int Count>
EIGEN_ALWAYS_INLINE void dotExactly(Panel x, Index first, Panel r, double normOfR, Index rows,
                                    Panel sums, FetchStream& stream) {
  Vec hi[Count], lo[Count], cross[Count];
  FASTOLS_UNROLL
  for (int j = 0; j < Count; ++j) {
    hi[j] = splat(3 * normOfR * x.norms[first + j]);
    lo[j] = cross[j] = splat(0.0);
  }
  for (Index row = 0; row < rows; row += kLanes) {
    stream.advance<kFetches>();
    const Vec residual = load(r.hi + row), low = load(r.lo + row);
    FASTOLS_UNROLL
    for (int j = 0; j < Count; ++j) {
      const Index at = (first + j) * x.stride + row;
      const Vec value = load(x.hi + at);
      accumulateExactly(hi[j], lo[j], value, residual);
      // Apart from the sums' own low parts, whose chain of additions would be twice as long.
      cross[j] = mulAdd(value, low, cross[j]);
      if (x.lo) cross[j] = mulAdd(load(x.lo + at), residual, cross[j]);
    }
  }
  FASTOLS_UNROLL
  for (int j = 0; j < Count; ++j) {
    const double dot = sumOf(hi[j] - splat(3 * normOfR * x.norms[first + j]));
    const auto sum = exactSum(sums.hi[first + j], dot);
    sums.hi[first + j] = sum.value;
    sums.lo[first + j] += sum.error + sumOf(lo[j] + cross[j]);
  }
}

double multiplyResiduals(Panel x, Panel y, const double* coef, Index rows, Panel sums, Panel r,
                         Prefetch prefetch) {
  FetchStream stream(prefetch);
  double sigma = 3 * y.norms[0];
  for (Index j = 0; j < x.columns; ++j) sigma += 3 * ::fabs(coef[j]) * x.norms[j];
  Index row = 0;
  for (; row + kChains * kLanes <= rows; row += kChains * kLanes) {
    subtractExactly<kChains>(x, y, coef, sigma, row, r, stream);
  }
  for (; row < rows; row += kLanes) subtractExactly<1>(x, y, coef, sigma, row, r, stream);

  Vec squares = splat(0.0);
  for (row = 0; row < rows; row += kLanes)
    squares = mulAdd(load(r.hi + row), load(r.hi + row), squares);
  const double sum = sumOf(squares), norm = ::sqrt(sum);
  Index j = 0;
  for (; j + kChains <= x.columns; j += kChains)
    dotExactly<kChains>(x, j, r, norm, rows, sums, stream);
  for (; j < x.columns; ++j) dotExactly<1>(x, j, r, norm, rows, sums, stream);
  return sum;
}

}  // namespace
}  // namespace fastols
