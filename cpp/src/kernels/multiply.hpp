// The hot kernel: dot products of packed columns, a register tile at a time.
#pragma once

#include "kernels/vec.hpp"

namespace fastols {
namespace {

/// The operands of one tile: entry (i, j) of c gains the product of columns i of a and j of b.
struct Tile {
  const double *a, *b, *aNorms, *bNorms;
  double *hi, *lo;
  Index aStride, bStride, cStride, rows;
};

/// Call step(i, j, aᵢ, bⱼ) for every vector of rows. Two lines are prefetched per line of rows.
template <int Height, int Width, class Step>
EIGEN_ALWAYS_INLINE void sweep(const Tile& tile, Fetcher first, Fetcher second, Step step) {
  for (Index line = 0; line < tile.rows; line += kLine) {
    first.advance();
    second.advance();
    FASTOLS_UNROLL
    for (Index offset = 0; offset < kLine; offset += kLanes) {
      Vec b[Width];
      FASTOLS_UNROLL
      for (int j = 0; j < Width; ++j) b[j] = Vec::load(tile.b + j * tile.bStride + line + offset);
      FASTOLS_UNROLL
      for (int i = 0; i < Height; ++i) {
        const Vec a = Vec::load(tile.a + i * tile.aStride + line + offset);
        FASTOLS_UNROLL
        for (int j = 0; j < Width; ++j) step(i, j, a, b[j]);
      }
    }
  }
}

struct Plain {
  // 12 sums and 4 operands fill 16 registers; AVX-512 has 32.
  static constexpr int kHeight = kLanes == 8 ? 8 : 4, kWidth = 3;

  template <int Height, int Width>
  static void run(const Tile& tile, Fetcher first, Fetcher second) {
    Vec sums[Width][kHeight] = {};
    sweep<Height, Width>(tile, first, second,
                         [&](int i, int j, Vec a, Vec b) { sums[j][i] = mulAdd(a, b, sums[j][i]); });
    FASTOLS_UNROLL
    for (int j = 0; j < Width; ++j) {
      FASTOLS_UNROLL
      for (int i = 0; i < Height; i += kLanes) {
        double* c = tile.hi + j * tile.cStride + i;
        (Vec::load(c) + sumEach(sums[j] + i)).store(c);
      }
    }
  }
};

// Each sum starts at σ = 3‖a‖‖b‖, and by Cauchy-Schwarz stays within a third of that. So the step
// from one partial sum to the next is exact, and what rounding took from a product is a·b − step.
struct Precise {
  static constexpr int kHeight = kLanes == 8 ? 4 : 2, kWidth = kLanes == 8 ? 3 : 2;

  template <int Height, int Width>
  static void run(const Tile& tile, Fetcher first, Fetcher second) {
    const auto sigma = [&](int i, int j) { return Vec(3.0 * tile.aNorms[i] * tile.bNorms[j]); };
    Vec hi[Width][Height], lo[Width][Height] = {};
    FASTOLS_UNROLL
    for (int k = 0; k < Height * Width; ++k) {
      hi[k / Height][k % Height] = sigma(k % Height, k / Height);
    }
    sweep<Height, Width>(tile, first, second, [&](int i, int j, Vec a, Vec b) {
      const Vec next = mulAdd(a, b, hi[j][i]), back = hi[j][i] - next;
      if constexpr (kHasFma) {
        lo[j][i] = lo[j][i] + mulAdd(a, b, back);
      } else {
        const Exact<Vec> product = exactProduct(a, b);
        lo[j][i] = lo[j][i] + ((product.value + back) + product.error);
      }
      hi[j][i] = next;
    });
    FASTOLS_UNROLL
    for (int k = 0; k < Height * Width; ++k) {
      const int i = k % Height, j = k / Height;
      const Index at = j * tile.cStride + i;
      // The lanes are multiples of one ulp and their sum is below σ, so they add exactly.
      const Exact<Scalar> sum = exactSum<Scalar>({tile.hi[at]}, {(hi[j][i] - sigma(i, j)).sum()});
      tile.hi[at] = sum.value.x;
      tile.lo[at] += sum.error.x + lo[j][i].sum();
    }
  }

  struct Scalar {  // a double that gives exactSum internal linkage
    double x;
    Scalar operator+(Scalar other) const { return {x + other.x}; }
    Scalar operator-(Scalar other) const { return {x - other.x}; }
  };
};

/// Run the instance of a method that is exactly height × width.
template <class Method, int Height = Method::kHeight, int Width = Method::kWidth>
EIGEN_ALWAYS_INLINE void runTile(Index height, Index width, const Tile& tile, Fetcher first,
                                 Fetcher second) {
  if constexpr (Width > 1) {
    if (width < Width) return runTile<Method, Height, Width - 1>(height, width, tile, first, second);
  }
  if constexpr (Height > 1) {
    if (height < Height) {
      return runTile<Method, Height - 1, Width>(height, width, tile, first, second);
    }
  }
  Method::template run<Height, Width>(tile, first, second);
}

template <class Method>
void multiplyBy(Panel a, Panel b, Index rows, Index diagonal, Panel c, Prefetch prefetch) {
  // Spread the prefetch over the tiles, so that memory is never asked for more than it can give.
  const Index tiles = 1 + a.columns * b.columns / (2 * Method::kHeight * Method::kWidth);
  const Index runs = prefetch.end - prefetch.next;
  Index credit = 0;
  const auto nextFetcher = [&] {
    const bool due = credit > 0;
    credit -= due ? tiles : 0;
    return Fetcher(prefetch, due, b.hi);
  };
  // The narrow tile comes first, where the triangle is lowest.
  for (Index j = 0, width = (b.columns - 1) % Method::kWidth + 1; j < b.columns;
       j += width, width = Method::kWidth) {
    const Index top = smaller(a.columns, j + width + diagonal);
    for (Index i = 0; i < top; i += Method::kHeight) {
      const Index at = j * c.stride + i;
      const bool precise = a.norms != nullptr;
      const Tile tile{a.hi + i * a.stride,
                      b.hi + j * b.stride,
                      precise ? a.norms + i : nullptr,
                      precise ? b.norms + j : nullptr,
                      c.hi + at,
                      precise ? c.lo + at : nullptr,
                      a.stride,
                      b.stride,
                      c.stride,
                      rows};
      credit += runs;
      const Fetcher first = nextFetcher(), second = nextFetcher();
      runTile<Method>(top - i, width, tile, first, second);
    }
  }
}

void multiply(Panel a, Panel b, Index rows, Index diagonal, Panel c, Prefetch prefetch) {
  if (!a.norms) return multiplyBy<Plain>(a, b, rows, diagonal, c, prefetch);
  multiplyBy<Precise>(a, b, rows, diagonal, c, prefetch);
  // The cross terms of (hi + lo)(hi + lo) are small enough for plain precision.
  const auto part = [](Panel whole, double* data) {
    return Panel{data, nullptr, nullptr, whole.stride, whole.columns};
  };
  if (a.lo) multiplyBy<Plain>(part(a, a.lo), part(b, b.hi), rows, diagonal, part(c, c.lo), {});
  if (b.lo) multiplyBy<Plain>(part(a, a.hi), part(b, b.lo), rows, diagonal, part(c, c.lo), {});
}

void drain(Panel part, Panel total) {
  for (Index j = 0; j < part.columns; ++j) {
    for (Index at = j * part.stride; at <= j * part.stride + j; at += kLanes) {
      Exact<Vec> sum = exactSum(Vec::load(total.hi + at), Vec::load(part.hi + at));
      Vec(0.0).store(part.hi + at);
      if (part.lo) {
        sum.error = sum.error + Vec::load(part.lo + at);
        Vec(0.0).store(part.lo + at);
      }
      sum = exactSum(sum.value, sum.error + Vec::load(total.lo + at));
      sum.value.store(total.hi + at);
      sum.error.store(total.lo + at);
    }
  }
}

}  // namespace
}  // namespace fastols
