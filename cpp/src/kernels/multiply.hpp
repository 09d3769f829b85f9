// The hot kernel: dot products of packed columns, a register tile at a time.
#pragma once

#include "kernels/vec.hpp"

namespace fastols {
namespace {

struct Operands {
  Panel a, b, c;
  Index rows;
};

/// Entries (i…, j…) of c, Height × Width of them. In a Corner tile the diagonal runs through the
/// last entry, and the entries below it are left out.
template <int Height, int Width, bool Corner>
struct Tile {
  static constexpr int kHeight = Height, kWidth = Width;

  static constexpr bool has(int i, int j) {
    return i < Height && (!Corner || Height - i >= Width - j);
  }

  /// Call visit(i, j) for each entry of row i.
  template <class Visit>
  EIGEN_ALWAYS_INLINE static void inRow(int i, Visit visit) {
    FASTOLS_UNROLL
    for (int j = 0; j < Width; ++j) {
      if (has(i, j)) visit(i, j);
    }
  }

  template <class Visit>
  EIGEN_ALWAYS_INLINE static void forEach(Visit visit) {
    FASTOLS_UNROLL
    for (int i = 0; i < Height; ++i) inRow(i, visit);
  }

  /// Call step(k, i, j, aᵢ, bⱼ) for the k-th vector of each line of rows. Each line also advances
  /// both fetchers.
  template <class Step>
  EIGEN_ALWAYS_INLINE static void sweep(const double* a, Index aStride, const double* b,
                                        Index bStride, Index rows, Fetcher& first, Fetcher& second,
                                        Step step) {
    for (const double* end = a + rows; a < end; a += kLine, b += kLine) {
      if (first.address) first.advance();
      if (second.address) second.advance();
      FASTOLS_UNROLL
      for (int k = 0; k < kLine / kLanes; ++k) {
        Vec right[Width];
        FASTOLS_UNROLL
        for (int j = 0; j < Width; ++j) right[j] = load(b + j * bStride + k * kLanes);
        FASTOLS_UNROLL
        for (int i = 0; i < Height; ++i) {
          const Vec left = load(a + i * aStride + k * kLanes);
          inRow(i, [&](int, int j) FASTOLS_INLINE { step(k, i, j, left, right[j]); });
        }
      }
    }
  }
};

struct InDoubles {
  // 12 sums and 4 operands fill 16 registers, and 24 and 7 the 32 of AVX-512. The columns of b stay
  // in L1 and those of a come from L2, which cannot feed more than four.
  static constexpr int kHeight = 4, kWidth = kLanes == 8 ? 6 : 3;

  template <class T>
  EIGEN_DONT_INLINE static void run(const Operands& in, Index i0, Index j0, Fetcher first,
                                    Fetcher second) {
    // It takes 8 independent sums to hide the latency of an addition, so a small tile keeps two
    // sets.
    constexpr int kSets = T::kHeight * T::kWidth <= 6 && kLanes < kLine ? 2 : 1;
    Vec sums[T::kWidth][T::kHeight][kSets];
    T::forEach([&](int i, int j) FASTOLS_INLINE {
      for (Vec& sum : sums[j][i]) sum = splat(0.0);
    });
    double* const c = in.c.hi + j0 * in.c.stride + i0;
    const Index cStride = in.c.stride;
    FASTOLS_UNROLL
    for (int j = 0; j < T::kWidth; ++j) fetchIntoL1(c + j * cStride + T::kHeight - 1);
    T::sweep(in.a.hi + i0 * in.a.stride, in.a.stride, in.b.hi + j0 * in.b.stride, in.b.stride,
             in.rows, first, second, [&](int k, int i, int j, Vec a, Vec b) FASTOLS_INLINE {
               accumulate(sums[j][i][k % kSets], a, b);
             });
    // One square of sums across lanes serves kRun rows of each of kColumns columns of c.
    constexpr int kRun = kLanes < kHeight ? kLanes : kHeight, kColumns = kLanes / kRun;
    FASTOLS_UNROLL
    for (int left = 0; left < T::kWidth; left += kColumns) {
      FASTOLS_UNROLL
      for (int top = 0; top < T::kHeight; top += kRun) {
        Square square;
        FASTOLS_UNROLL
        for (int k = 0; k < kLanes; ++k) {
          const int i = top + k % kRun, j = left + k / kRun;
          square.packet[k] = j >= T::kWidth || !T::has(i, j) ? splat(0.0)
                             : kSets == 1 ? sums[j][i][0]
                                          : sums[j][i][0] + sums[j][i][kSets - 1];
        }
        const Vec totals = sumEach(square);
        double* const corner = c + left * cStride + top;
        addLanes<0, kRun>(corner, totals);
        if constexpr (kColumns == 2) {
          if (left + 1 < T::kWidth) addLanes<kRun, kRun>(corner + cStride, totals);
        }
      }
    }
  }
};

// Each sum starts at σ = 3‖a‖‖b‖, and by Cauchy-Schwarz stays between 2σ/3 and 4σ/3. So two partial
// sums are within a factor of 2, the step between them is exact (Sterbenz's lemma), and what
// rounding took from a product is a·b − step.
struct InTwice {
  static constexpr int kHeight = kLanes == 8 ? 4 : 2, kWidth = 2;

  template <class T>
  EIGEN_DONT_INLINE static void run(const Operands& in, Index i0, Index j0, Fetcher first,
                                    Fetcher second) {
    const auto sigma = [&](int i, int j)
                           FASTOLS_INLINE { return 3.0 * in.a.norms[i0 + i] * in.b.norms[j0 + j]; };
    Vec hi[T::kWidth][T::kHeight], lo[T::kWidth][T::kHeight];
    T::forEach([&](int i, int j) FASTOLS_INLINE {
      hi[j][i] = splat(sigma(i, j));
      lo[j][i] = splat(0.0);
    });
    const auto add = [&](int, int i, int j, Vec a, Vec b)
                         FASTOLS_INLINE { accumulateExactly(hi[j][i], lo[j][i], a, b); };
    // With repeated values lo grows steadily, and its own roundings with it: hand it over to hi
    // after 16 steps, while it is below 16 of hi's last bits.
    constexpr Index kStretch = 16 * kLanes;
    for (Index row = 0; row < in.rows; row += kStretch) {
      T::sweep(in.a.hi + i0 * in.a.stride + row, in.a.stride, in.b.hi + j0 * in.b.stride + row,
               in.b.stride, smaller(kStretch, in.rows - row), first, second, add);
      T::forEach([&](int i, int j) FASTOLS_INLINE {
        const Vec next = hi[j][i] + lo[j][i];
        lo[j][i] = lo[j][i] + (hi[j][i] - next);
        hi[j][i] = next;
      });
    }
    T::forEach([&](int i, int j) FASTOLS_INLINE {
      const Index at = (j0 + j) * in.c.stride + i0 + i;
      // The lanes are multiples of one ulp and their sum is below σ, so they add exactly.
      const auto sum = exactSum(in.c.hi[at], sumOf(hi[j][i] - splat(sigma(i, j))));
      in.c.hi[at] = sum.value;
      in.c.lo[at] += sum.error + sumOf(lo[j][i]);
    });
  }
};

/// Run the instance of a method that is exactly height × width.
template <class Method, bool Corner, int Height = Method::kHeight, int Width = Method::kWidth,
          class... Arguments>
EIGEN_ALWAYS_INLINE void runTile(Index height, Index width, const Arguments&... arguments) {
  if constexpr (Width > 1) {
    if (width < Width)
      return runTile<Method, Corner, Height, Width - 1>(height, width, arguments...);
  }
  if constexpr (Height > 1) {
    if (height < Height) {
      return runTile<Method, Corner, Height - 1, Width>(height, width, arguments...);
    }
  }
  Method::template run<Tile<Height, Width, Corner>>(arguments...);
}

/// Deals out the runs of a Prefetch evenly over the tiles, as Bresenham's line does pixels, so that
/// memory is never asked for more than it can give.
class PrefetchSchedule {
 public:
  PrefetchSchedule(Prefetch source, Index tiles)
      : prefetch_(source), runs_(source.end - source.next), tiles_(tiles) {}

  /// With no source to fetch, fetch these columns, which a wide problem has only in L3.
  void offer(const double* columns, Index stride, Index count) {
    if (runs_ > 0) return;
    for (Index k = 0; k < count; ++k) {
      const auto first = reinterpret_cast<std::uintptr_t>(columns) + k * stride * sizeof(double);
      offered_[k] = {first, kLine * sizeof(double), 0};
    }
    prefetch_ = {offered_, offered_ + count};
  }

  void beginTile() { credit_ = runs_ > 0 ? credit_ + runs_ : 1; }

  Fetcher next() {
    const bool due = credit_ > 0;
    credit_ -= due ? tiles_ : 0;
    return Fetcher(prefetch_, due);
  }

 private:
  Prefetch prefetch_;
  Index runs_, tiles_, credit_ = 0;
  Prefetch::Run offered_[InDoubles::kWidth];
};

template <class Method>
void multiplyBy(const Operands& in, Index diagonal, Prefetch prefetch) {
  constexpr Index kHeight = Method::kHeight, kWidth = Method::kWidth;
  constexpr Index kColumnsInL2 = 64;
  // The tiles of the upper triangle, with those that the diagonal cuts.
  PrefetchSchedule schedule(prefetch,
                            1 + in.a.columns * (in.b.columns + 2) / (2 * kHeight * kWidth));
  // Remainders come first, so that the narrow tiles are few and the corner tiles are whole.
  for (Index j = 0, width = (in.b.columns - 1) % kWidth + 1; j < in.b.columns;
       j += width, width = kWidth) {
    if (in.b.columns > kColumnsInL2)
      schedule.offer(in.b.hi + (j + width) * in.b.stride, in.b.stride, kWidth);
    const Index reach = j + width + diagonal, end = smaller(in.a.columns, reach);
    for (Index i = 0, height = (end - 1) % kHeight + 1; i < end; i += height, height = kHeight) {
      schedule.beginTile();
      const Fetcher first = schedule.next(), second = schedule.next();
      if (i + height == reach) {
        runTile<Method, true>(height, width, in, i, j, first, second);
      } else {
        runTile<Method, false>(height, width, in, i, j, first, second);
      }
    }
  }
}

void multiply(Panel a, Panel b, Index rows, Index diagonal, Panel c, Prefetch prefetch) {
  if (a.precision == Precision::Double)
    return multiplyBy<InDoubles>({a, b, c, rows}, diagonal, prefetch);
  multiplyBy<InTwice>({a, b, c, rows}, diagonal, prefetch);
  // The cross terms of (hi + lo)(hi + lo) are small enough for doubles, and lo·lo is
  // below the last bit.
  const auto low = [](Panel whole) {
    return Panel{whole.lo, nullptr, nullptr, whole.stride, whole.columns};
  };
  if (a.lo) multiplyBy<InDoubles>({low(a), b, low(c), rows}, diagonal, {});
  if (b.lo) multiplyBy<InDoubles>({a, low(b), low(c), rows}, diagonal, {});
}

void drain(Panel part, Panel total, Index diagonal, Index height) {
  for (Index j = 0; j < part.columns; ++j) {
    const Index end = j * part.stride + smaller(j + diagonal + 1, height);
    for (Index at = j * part.stride; at < end; at += kLanes) {
      auto sum = exactSum(load(total.hi + at), load(part.hi + at));
      store(part.hi + at, splat(0.0));
      if (part.lo) {
        sum.error = sum.error + load(part.lo + at);
        store(part.lo + at, splat(0.0));
      }
      sum = exactSum(sum.value, sum.error + load(total.lo + at));
      store(total.hi + at, sum.value);
      store(total.lo + at, sum.error);
    }
  }
}

}  // namespace
}  // namespace fastols
