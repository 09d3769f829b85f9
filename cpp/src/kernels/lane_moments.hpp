// The moments of a small fit in each lane, always in twice the precision.
#pragma once

#include "kernels/pooling.hpp"
#include "kernels/records.hpp"
#include "kernels/twice.hpp"

namespace fastols {
namespace {

/// Twice<Vec> whose sums are normalised, as a factor or a divisor must be.
struct Wide : Twice<Vec> {
  EIGEN_ALWAYS_INLINE Wide(Twice<Vec> value) : Twice(value) {}
  EIGEN_ALWAYS_INLINE Wide(Vec high, Vec low = splat(0.0)) : Twice{high, low} {}

  EIGEN_ALWAYS_INLINE Wide operator-() const { return {splat(0.0) - hi, splat(0.0) - lo}; }
  EIGEN_ALWAYS_INLINE Wide operator+(Wide other) const { return plus(other).normalised(); }
  EIGEN_ALWAYS_INLINE Wide operator-(Wide other) const { return minus(other).normalised(); }
  EIGEN_ALWAYS_INLINE Wide operator*(Wide other) const { return Twice::operator*(other); }

  /// For a divisor that is not negative. 0 / 0 is 0.
  EIGEN_ALWAYS_INLINE Wide operator/(Wide other) const {
    const Vec inverse = splat(1.0) / greater(other.hi, splat(0x1p-990)), first = hi * inverse;
    const Twice back = other.Twice::operator*(first);
    return {first, ((hi - back.hi) + (lo - back.lo)) * inverse};
  }

  // These leave a long sum to be normalised at its end.
  EIGEN_ALWAYS_INLINE Wide plus(Wide other) const { return Twice::operator+(other); }
  EIGEN_ALWAYS_INLINE Wide minus(Wide other) const {
    const Vec difference = hi - other.hi, taken = hi - difference;
    return {difference, (lo - other.lo) + ((hi - (difference + taken)) + (taken - other.hi))};
  }
};

EIGEN_ALWAYS_INLINE Wide choose(Vec mask, Wide a, Wide b) {
  return {choose(mask, a.hi, b.hi), choose(mask, a.lo, b.lo)};
}

EIGEN_ALWAYS_INLINE Wide ifLess(Wide a, Wide b, Wide then, Wide otherwise) {
  return choose(isLess(a.hi, b.hi), then, otherwise);
}

/// Vectors in memory, numbered as the doubles of a record are.
struct Fields {
  double* data;

  EIGEN_ALWAYS_INLINE Vec operator[](Index at) const { return load(data + at * kLanes); }
  EIGEN_ALWAYS_INLINE Wide wide(Index at) const { return {(*this)[at], (*this)[at + 1]}; }
  EIGEN_ALWAYS_INLINE void set(Index at, Vec value) const { store(data + at * kLanes, value); }
  EIGEN_ALWAYS_INLINE void set(Index at, Wide value) const {
    set(at, value.hi);
    set(at + 1, value.lo);
  }
  EIGEN_ALWAYS_INLINE Fields from(Index at) const { return {data + at * kLanes}; }
};

/// A RecordShape. One whose size is `Fixed`, and not 0, has its loops unrolled and never fades.
template <int Fixed>
struct Shape {
  RecordShape given;

  EIGEN_ALWAYS_INLINE Index size() const { return Fixed ? Fixed : given.size; }
  EIGEN_ALWAYS_INLINE bool fades() const { return !Fixed && given.fades; }
  EIGEN_ALWAYS_INLINE Index length() const { return lengthOf({size(), fades()}); }
};

/// With one column of X the loops would cost as much as their work.
template <class Visit>
auto withShape(RecordShape shape, Visit visit) {
  return shape.size == 2 && !shape.fades ? visit(Shape<2>{shape}) : visit(Shape<0>{shape});
}

template <class S>
void clear(S shape, Fields sums) {
  for (Index at = 0; at < shape.length(); ++at) sums.set(at, splat(0.0));
  if (shape.fades()) sums.set(fadingAt(shape.size()), splat(1.0));
}

void loadRecords(const double* const* records, Index length, Fields sums) {
  for (Index next = 0; next < length; next += kLanes) {
    const Index at = smaller(next, length - kLanes);  // the last square overlaps its neighbour
    Square square;
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) square.packet[i] = load(records[i] + at);
    transpose(square);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) sums.set(at + i, square.packet[i]);
  }
}

/// A lane whose record is null is passed over.
void storeRecords(Fields sums, Index length, double* const* records) {
  for (Index next = 0; next < length; next += kLanes) {
    const Index at = smaller(next, length - kLanes);
    Square square;
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) square.packet[i] = sums[at + i];
    transpose(square);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (records[i]) store(records[i] + at, square.packet[i]);
    }
  }
}

/// Make `row` the moments of one row in each lane, but for the products, which are 0 and not set.
/// Returns the lanes that have an infinity or a negative weight.
template <class S>
EIGEN_ALWAYS_INLINE Vec readRow(S shape, const LaneRows& source, const Index* rows, Fields row) {
  const Vec zero = splat(0.0), one = splat(1.0), infinity = splat(HUGE_VAL);
  const auto gather = [rows](const double* values, Index stride) FASTOLS_INLINE {
    double lanes[kLanes];
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) lanes[i] = values[(rows[i] < 0 ? 0 : rows[i]) * stride];
    return load(lanes);
  };
  const auto read = [&](const Values& values) FASTOLS_INLINE {
    return Wide(gather(values.hi, values.stride),
                values.lo ? gather(values.lo, values.stride) : zero);
  };
  const Vec isThere =
      isLess(splat(kIdle), loadAdjacent<Index>(reinterpret_cast<const char*>(rows)));
  const Vec weight = source.weights.hi ? read(source.weights).hi : one;
  Vec total = magnitude(weight);  // NaN if any value is, and otherwise infinite if any is
  for (Index j = 0; j < shape.size(); ++j) {
    const Wide value = read(source.columns[j]);
    total = total + magnitude(value.hi);
    row.set(meanAt(j), value);
  }
  const Vec isFinite = isLess(total, infinity);
  const Vec counts = bothBits(bothBits(isThere, isFinite), isLess(zero, weight));
  row.set(kRowsAt, bothBits(counts, one));
  row.set(kWeightAt, Wide(bothBits(counts, weight)));
  for (Index j = 0; j < shape.size(); ++j) {
    const Wide value(bothBits(counts, row[meanAt(j)]), bothBits(counts, row[meanAt(j) + 1]));
    row.set(meanAt(j), value);
    const Vec size = magnitude(value.hi);
    const Vec isWhole =
        bothBits(isEqual(rounded(size), size), isLess(size, splat(source.wholeLimits[j])));
    row.set(inexactAt(shape.size(), j), choose(isWhole, zero, one));
  }
  if (shape.fades()) {
    const Index at = fadingAt(shape.size());
    row.set(at, choose(isThere, read(source.fading), one));
    row.set(at + 2, Wide(row[kRowsAt], row[kRowsAt]));
  }
  return eitherBits(isEqual(total, infinity), bothBits(isFinite, isLess(weight, zero)));
}

enum class Single { Neither, Earlier, Later };

/// `out` becomes the moments of both sets of rows, of which one may be a single row from readRow.
/// It may be the same as either. `deltas` is room for two fields for each column.
template <Single Which, class S>
EIGEN_ALWAYS_INLINE void pool(S shape, Fields earlier, Fields later, Fields out, Fields deltas) {
  const Index size = shape.size(), fading = fadingAt(size);
  const Wide fade = shape.fades() ? later.wide(fading) : splat(1.0);
  const auto faded = [&](Index at) FASTOLS_INLINE {
    return shape.fades() ? earlier.wide(at) * fade : earlier.wide(at);
  };
  const Pooling<Wide> both{faded(kWeightAt), later.wide(kWeightAt)};
  out.set(kRowsAt, earlier[kRowsAt] + later[kRowsAt]);
  out.set(kWeightAt, both.weight);
  for (Index j = 0; j < size; ++j) {
    const auto means = both.of(earlier.wide(meanAt(j)), later.wide(meanAt(j)));
    out.set(meanAt(j), means.pooled);
    deltas.set(2 * j, means.delta);
    out.set(inexactAt(size, j), eitherBits(earlier[inexactAt(size, j)], later[inexactAt(size, j)]));
  }
  for (Index j = 0; j < size; ++j) {
    const Wide weighted = both.reduced * deltas.wide(2 * j);
    for (Index i = 0; i <= j; ++i) {
      const Index at = productAt(size, i, j);
      const Wide term = weighted * deltas.wide(2 * i);
      // No more than a few hundred rows are added before a merge, which normalises their sum.
      if constexpr (Which == Single::Earlier) out.set(at, later.wide(at).plus(term));
      if constexpr (Which == Single::Later) out.set(at, faded(at).plus(term));
      if constexpr (Which == Single::Neither) out.set(at, faded(at).plus(later.wide(at)) + term);
    }
  }
  if (!shape.fades()) return;
  out.set(fading, Wide(faded(fading).normalised()));
  out.set(fading + 2, mulAdd(earlier[fading + 2], fade.hi, later[fading + 2]));
  out.set(fading + 3, mulAdd(earlier[fading + 3], fade.hi * fade.hi, later[fading + 3]));
}

/// Σw·zⱼ², not centred.
template <class S>
EIGEN_ALWAYS_INLINE Vec squaresOf(S shape, Fields sums, Index j) {
  return sums[productAt(shape.size(), j, j)] + sums[kWeightAt] * sums[meanAt(j)] * sums[meanAt(j)];
}

/// The lanes whose sums may have overflowed, and those where they may have underflowed.
struct Overruns {
  Vec over, under;

  template <class S>
  EIGEN_ALWAYS_INLINE Overruns(S shape, Fields sums, double widestRange) {
    const Vec zero = splat(0.0), least = splat(1 / widestRange);
    Vec total = sums[kWeightAt];
    under = bothBits(isLess(zero, sums[kRowsAt]), isLess(total, least));
    for (Index j = 0; j < shape.size(); ++j) {
      const Vec centred = sums[productAt(shape.size(), j, j)], whole = squaresOf(shape, sums, j);
      const Vec hasValues = isLess(zero, centred + sums[inexactAt(shape.size(), j)]);
      const Vec spread = choose(isLess(zero, centred), centred, whole);
      under = eitherBits(under, bothBits(hasValues, isLess(spread, least)));
      total = total + whole;
    }
    over = otherBits(isLess(total, splat(widestRange)));
  }
};

}  // namespace
}  // namespace fastols
