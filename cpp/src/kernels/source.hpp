// The kernels that read source columns of any layout and type.
#pragma once

#include "kernels/vec.hpp"

namespace fastols {
namespace {

template <class T>
EIGEN_ALWAYS_INLINE double valueAt(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return static_cast<double>(value);
}

template <class T>
EIGEN_ALWAYS_INLINE Vec loadStrided(const char* first, Index stride) {
  double lanes[kLanes];
  FASTOLS_UNROLL
  for (int i = 0; i < kLanes; ++i) lanes[i] = valueAt<T>(first + i * stride);
  return load(lanes);
}

template <class T>
EIGEN_ALWAYS_INLINE Vec loadAdjacent(const char* first) {
  return loadStrided<T>(first, sizeof(T));
}

constexpr int kColumnsAtOnce = 6;  // separate columns that are read side by side

/// Call `visit(T{}, first, count, rowMajor)` for each run of strips of one type and stride. In a
/// row-major run they are neighbours in memory, and fill at least a vector.
template <class Visit>
void forEachRun(const Strip* strips, Index count, Visit visit) {
  for (Index first = 0, end = 0; first < count; first = end) {
    const Strip& lead = strips[first];
    const auto isLikeLead = [&](Index j) {
      return j < count && strips[j].data && strips[j].type == lead.type &&
             strips[j].stride == lead.stride;
    };
    end = first + 1;
    if (!lead.data) continue;
    while (isLikeLead(end) && strips[end].data == strips[end - 1].data + lead.size) ++end;
    const bool rowMajor = end - first >= kLanes;
    if (!rowMajor) end = first + 1;
    while (!rowMajor && end - first < kColumnsAtOnce && isLikeLead(end)) ++end;
    withValueType(lead.type, [&](auto type) { visit(type, first, end - first, rowMajor); });
  }
}

/// Squares of kLanes × kLanes are transposed, a cache line of each packed column at a time.
template <class T>
void packRowMajor(Strip source, Index count, const double* shift, Index rows, double* out,
                  Index outStride, Prefetch& prefetch) {
  FetchStream stream(prefetch);
  for (Index line = 0; line < rows; line += kLine) {
    for (Index next = 0; next < count; next += kLanes) {
      const Index j = smaller(next, count - kLanes);  // the last square overlaps its neighbour
      const Vec centre = load(shift + j);
      stream.advance<kLanes>();
      FASTOLS_UNROLL
      for (Index step = 0; step < kLine; step += kLanes) {
        const char* corner = source.data + (line + step) * source.stride + j * Index{sizeof(T)};
        Square square;
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i) {
          square.packet[i] = loadAdjacent<T>(corner + i * source.stride) - centre;
        }
        transpose(square);
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i)
          store(out + (j + i) * outStride + line + step, square.packet[i]);
      }
    }
  }
}

template <class T>
void packColumn(Strip source, double shift, Index rows, double* out, Fetcher fetcher) {
  const auto copy = [&](Index stride) {
    for (Index line = 0; line < rows; line += kLine) {
      if (fetcher.address) fetcher.advance();
      FASTOLS_UNROLL
      for (Index step = 0; step < kLine; step += kLanes) {
        const Index r = line + step;
        store(out + r, loadStrided<T>(source.data + r * stride, stride) - splat(shift));
      }
    }
  };
  // The same loop twice, since a constant stride compiles to whole-vector loads.
  source.stride == sizeof(T) ? copy(sizeof(T)) : copy(source.stride);
}

void pack(const Strip* strips, const double* shift, Index rows, Panel out, Prefetch prefetch) {
  const Index whole = rows - rows % kLine;
  forEachRun(strips, out.columns, [&](auto type, Index first, Index count, bool rowMajor) {
    using T = decltype(type);
    if (rowMajor) {
      packRowMajor<T>(strips[first], count, shift + first, whole, out.hi + first * out.stride,
                      out.stride, prefetch);
    }
    for (Index j = first; j < first + count; ++j) {
      double* column = out.hi + j * out.stride;
      if (!rowMajor) packColumn<T>(strips[j], shift[j], whole, column, Fetcher(prefetch, true));
      for (Index r = whole; r < rows; ++r) {
        column[r] = valueAt<T>(strips[j].data + r * strips[j].stride) - shift[j];
      }
    }
  });
}

/// Each row is summed along its length, and kLanes rows share one transposition. Those rows lie far
/// apart, since the CPU fetches several steady streams much faster than one.
template <class T>
void dotRowMajor(Strip source, Index count, const double* shift, const double* coef, Index rows,
                 double* out) {
  const Index last = count - kLanes;  // the last vector overlaps its neighbour, with zeros
  double lanes[kLanes];
  for (int i = 0; i < kLanes; ++i)
    lanes[i] = i < (kLanes - count % kLanes) % kLanes ? 0.0 : coef[last + i];
  const Vec lastCoef = load(lanes), lastShift = load(shift + last);
  const Index apart = rows / kLanes;
  for (Index r = 0; r < apart; ++r) {
    const auto at = [&](int i, Index j) FASTOLS_INLINE {
      return loadAdjacent<T>(source.data + (r + i * apart) * source.stride + j * Index{sizeof(T)});
    };
    Square sums;
    const auto add = [&](Index j, Vec centre, Vec factor) FASTOLS_INLINE {
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) accumulate(sums.packet[i], at(i, j) - centre, factor);
    };
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) sums.packet[i] = splat(0.0);
    for (Index j = 0; j < last; j += kLanes) add(j, load(shift + j), load(coef + j));
    add(last, lastShift, lastCoef);
    store(lanes, sumEach(sums));
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) out[r + i * apart] += lanes[i];
  }
}

template <class T, int Count = kColumnsAtOnce>
void dotColumns(const Strip* strips, Index count, const double* shift, const double* coef,
                Index rows, double* out) {
  if constexpr (Count > 1) {
    if (count < Count) return dotColumns<T, Count - 1>(strips, count, shift, coef, rows, out);
  }
  const char* data[Count];
  Vec centres[Count], factors[Count];
  for (int j = 0; j < Count; ++j) {
    data[j] = strips[j].data;
    centres[j] = splat(shift[j]);
    factors[j] = splat(coef[j]);
  }
  const auto add = [&](Index stride) FASTOLS_INLINE {
    for (Index r = 0; r < rows; r += kLanes) {
      Vec sum = load(out + r);
      FASTOLS_UNROLL
      for (int j = 0; j < Count; ++j) {
        sum = mulAdd(loadStrided<T>(data[j] + r * stride, stride) - centres[j], factors[j], sum);
      }
      store(out + r, sum);
    }
  };
  strips->stride == sizeof(T) ? add(sizeof(T)) : add(strips->stride);
}

void dot(const Strip* strips, const double* shift, const double* coef, Index columns, Index rows,
         double* out) {
  const Index whole = rows - rows % kLanes;
  forEachRun(strips, columns, [&](auto type, Index first, Index count, bool rowMajor) {
    using T = decltype(type);
    if (rowMajor) {
      dotRowMajor<T>(strips[first], count, shift + first, coef + first, whole, out);
    } else {
      dotColumns<T>(strips + first, count, shift + first, coef + first, whole, out);
    }
    for (Index r = whole; r < rows; ++r) {
      for (Index j = first; j < first + count; ++j) {
        out[r] += coef[j] * (valueAt<T>(strips[j].data + r * strips[j].stride) - shift[j]);
      }
    }
  });
}

template <int Count, bool Adjacent>
void multiplyFew(const Strip* strips, const double* shift, Index rows, Panel c) {
  Vec sums[Count][Count + 1];  // [j][0] is Σzⱼ, and [j][i + 1] is Σzᵢzⱼ
  const auto forEachSum = [](auto visit) FASTOLS_INLINE {
    FASTOLS_UNROLL
    for (int j = 0; j < Count; ++j) {
      FASTOLS_UNROLL
      for (int i = 0; i <= j + 1; ++i) visit(j, i);
    }
  };
  const auto add = [&](auto valuesOf) FASTOLS_INLINE {
    Vec z[Count];
    forEachSum([&](int j, int i) FASTOLS_INLINE {
      if (i > 0) return accumulate(sums[j][i], z[i - 1], z[j]);
      z[j] = valuesOf(j) - splat(shift[j]);
      sums[j][0] = sums[j][0] + z[j];
    });
  };
  for (Index first = 0; first < rows; first += kBlockRows) {  // sums as short as the packed ones
    const Index end = smaller(first + kBlockRows, rows);
    forEachSum([&](int j, int i) FASTOLS_INLINE { sums[j][i] = splat(0.0); });
    Index r = first;
    for (; r + kLanes <= end; r += kLanes) {
      add([&](int j) FASTOLS_INLINE {
        const Index stride = Adjacent ? Index{sizeof(double)} : strips[j].stride;
        return loadStrided<double>(strips[j].data + r * stride, stride);
      });
    }
    if (r < end) {
      add([&](int j) FASTOLS_INLINE {
        double lanes[kLanes];
        for (int i = 0; i < kLanes; ++i) {
          lanes[i] =
              r + i < end ? valueAt<double>(strips[j].data + (r + i) * strips[j].stride) : shift[j];
        }
        return load(lanes);
      });
    }
    forEachSum([&](int j, int i)
                   FASTOLS_INLINE { c.hi[(j + 1) * c.stride + i] += sumOf(sums[j][i]); });
  }
  c.hi[0] += static_cast<double>(rows);
}

template <int Count = kMostUnpacked>
void multiplyUnpacked(const Strip* strips, const double* shift, Index rows, Panel c) {
  if constexpr (Count > 2) {
    if (c.columns <= Count) return multiplyUnpacked<Count - 1>(strips, shift, rows, c);
  }
  bool adjacent = true;
  for (int j = 0; j < Count; ++j) adjacent &= strips[j].stride == sizeof(double);
  (adjacent ? multiplyFew<Count, true> : multiplyFew<Count, false>)(strips, shift, rows, c);
}

}  // namespace
}  // namespace fastols
