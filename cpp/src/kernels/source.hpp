// The kernels that read the caller's memory: the only ones that know of layout and type.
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
  return Vec::load(lanes);
}

template <class T>
EIGEN_ALWAYS_INLINE Vec loadAdjacent(const char* first) {
  return loadStrided<T>(first, sizeof(T));
}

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
    while (!rowMajor && end - first < 4 && isLikeLead(end)) ++end;
    withValueType(lead.type, [&](auto type) { visit(type, first, end - first, rowMajor); });
  }
}

/// Squares of kLanes × kLanes are transposed, a cache line of each packed column at a time.
template <class T>
void packRowMajor(Strip source, Index count, const double* shift, Index rows, double* out,
                  Index outStride) {
  for (Index line = 0; line < rows; line += kLine) {
    for (Index next = 0; next < count; next += kLanes) {
      const Index j = smaller(next, count - kLanes);  // the last square overlaps its neighbour
      const Vec centre = Vec::load(shift + j);
      FASTOLS_UNROLL
      for (Index step = 0; step < kLine; step += kLanes) {
        const char* corner = source.data + (line + step) * source.stride + j * Index{sizeof(T)};
        Vec square[kLanes];
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i) {
          square[i] = loadAdjacent<T>(corner + i * source.stride) - centre;
        }
        transpose(square);
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i) square[i].store(out + (j + i) * outStride + line + step);
      }
    }
  }
}

template <class T>
void packColumn(Strip source, double shift, Index rows, double* out) {
  const auto copy = [&](Index stride) {
    for (Index line = 0; line < rows; line += kLine) {
      FASTOLS_UNROLL
      for (Index step = 0; step < kLine; step += kLanes) {
        const Index r = line + step;
        (loadStrided<T>(source.data + r * stride, stride) - shift).store(out + r);
      }
    }
  };
  // The same loop twice, since a constant stride compiles to whole-vector loads.
  source.stride == sizeof(T) ? copy(sizeof(T)) : copy(source.stride);
}

void pack(const Strip* strips, const double* shift, Index rows, Panel out) {
  const Index whole = rows - rows % kLine;
  forEachRun(strips, out.columns, [&](auto type, Index first, Index count, bool rowMajor) {
    using T = decltype(type);
    if (rowMajor) {
      packRowMajor<T>(strips[first], count, shift + first, whole, out.hi + first * out.stride,
                      out.stride);
    }
    for (Index j = first; j < first + count; ++j) {
      double* column = out.hi + j * out.stride;
      if (!rowMajor) packColumn<T>(strips[j], shift[j], whole, column);
      for (Index r = whole; r < rows; ++r) {
        column[r] = valueAt<T>(strips[j].data + r * strips[j].stride) - shift[j];
      }
    }
  });
}

/// Each row is summed along its length; kLanes rows then share one transposition.
template <class T>
void dotRowMajor(Strip source, Index count, const double* shift, const double* coef, Index rows, double* out) {
  const Index whole = count - count % kLanes;
  double lastCoef[kLanes];  // for a last vector that overlaps its neighbour
  for (int i = 0; i < kLanes; ++i) {
    lastCoef[i] = count - kLanes + i < whole ? 0.0 : coef[count - kLanes + i];
  }
  for (Index r = 0; r < rows; r += kLanes) {
    Vec sums[kLanes] = {};
    const auto add = [&](Index j, Vec factor) {
      const char* corner = source.data + r * source.stride + j * Index{sizeof(T)};
      const Vec centre = Vec::load(shift + j);
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        sums[i] = mulAdd(loadAdjacent<T>(corner + i * source.stride) - centre, factor, sums[i]);
      }
    };
    for (Index j = 0; j < whole; j += kLanes) add(j, Vec::load(coef + j));
    if (whole < count) add(count - kLanes, Vec::load(lastCoef));
    (Vec::load(out + r) + sumEach(sums)).store(out + r);
  }
}

template <class T>
void dotColumns(const Strip* strips, Index count, const double* shift, const double* coef, Index rows, double* out) {
  const auto add = [&](Index stride) {
    for (Index r = 0; r < rows; r += kLanes) {
      Vec sum = Vec::load(out + r);
      for (Index j = 0; j < count; ++j) {
        sum = mulAdd(loadStrided<T>(strips[j].data + r * stride, stride) - shift[j], coef[j], sum);
      }
      sum.store(out + r);
    }
  };
  strips->stride == sizeof(T) ? add(sizeof(T)) : add(strips->stride);
}

void dot(const Strip* strips, const double* shift, const double* coef, Index columns, Index rows, double* out) {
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

}  // namespace
}  // namespace fastols
