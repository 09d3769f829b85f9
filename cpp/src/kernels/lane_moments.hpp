// The moments of a small fit in each lane, with their fields numbered as in a record.
#pragma once

#include "kernels/lane_numbers.hpp"
#include "kernels/pooling.hpp"
#include "kernels/records.hpp"

namespace fastols {
namespace {

/// A RecordShape, and the kind of number. If its size is `Fixed`, and not 0, loops are unrolled and
/// nothing fades.
template <class N, int Fixed = 0>
struct Shape {
  using Number = N;
  using Sums = Fields<Number>;
  RecordShape given;

  EIGEN_ALWAYS_INLINE Index size() const { return Fixed ? Fixed : given.size; }
  EIGEN_ALWAYS_INLINE bool fades() const { return !Fixed && given.fades; }
  EIGEN_ALWAYS_INLINE Index low() const { return lowPartsAt({size(), fades()}); }
  EIGEN_ALWAYS_INLINE Index length() const {
    return Number::kIsWide ? lengthOf({size(), fades()}) : low();
  }
  /// The k-th of those that lie one after the other in `room`.
  EIGEN_ALWAYS_INLINE Sums in(double* room, Index k) const {
    return {room + k * length() * kLanes, low()};
  }
};

/// With so few columns, the loops would cost as much as their work.
template <class Visit>
auto withShape(RecordShape shape, Precision precision, Visit visit) {
  if (precision == Precision::Twice) return visit(Shape<Wide>{shape});
  if (shape.size == 2 && !shape.fades) return visit(Shape<Narrow, 2>{shape});
  if (shape.size == 3 && !shape.fades) return visit(Shape<Narrow, 3>{shape});
  if (shape.size == 4 && !shape.fades) return visit(Shape<Narrow, 4>{shape});
  return visit(Shape<Narrow>{shape});
}

template <class S>
void clear(S shape, typename S::Sums sums) {
  for (Index at = 0; at < shape.length(); ++at) sums.set(at, splat(0.0));
  if (shape.fades()) sums.set(fadingAt(shape.size()), splat(1.0));
}

void loadRecords(const double* const* records, Index length, double* fields) {
  for (Index next = 0; next < length; next += kLanes) {
    const Index at = smaller(next, length - kLanes);  // the last square overlaps its neighbour
    Square square;
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      square.packet[i] = load(records[i] + at);
      // The next records usually follow these.
      fetch(reinterpret_cast<std::uintptr_t>(records[i] + at) +
            2 * kLanes * length * sizeof(double));
    }
    transpose(square);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) store(fields + (at + i) * kLanes, square.packet[i]);
  }
}

/// A lane whose record is null is passed over.
void storeRecords(const double* fields, Index length, double* const* records) {
  for (Index next = 0; next < length; next += kLanes) {
    const Index at = smaller(next, length - kLanes);
    Square square;
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) square.packet[i] = load(fields + (at + i) * kLanes);
    transpose(square);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (records[i]) store(records[i] + at, square.packet[i]);
    }
  }
}

/// Which rows count, and which have an infinity or a negative weight.
struct Screened {
  Vec counts, isFlawed;

  /// A sum of sizes that is NaN if any value is, and otherwise infinite only if one is.
  static EIGEN_ALWAYS_INLINE Vec plusSize(Vec total, Vec value) {
    return mulAdd(magnitude(value), splat(0x1p-20), total);
  }

  /// `total` is that sum for a row's values.
  EIGEN_ALWAYS_INLINE Screened(Vec total, Vec weight) {
    total = plusSize(total, weight);
    const Vec isFinite = isLess(total, splat(HUGE_VAL));
    counts = bothBits(isFinite, isLess(splat(0.0), weight));
    isFlawed =
        eitherBits(isEqual(total, splat(HUGE_VAL)), bothBits(isFinite, isLess(weight, splat(0.0))));
  }
};

/// Reads a row in each lane, as moments whose products are 0 and not set. In doubles, means count
/// from an origin, which is the first that a lane has met, so that offsets cost no digits.
template <class S>
class RowReader {
  using Sums = typename S::Sums;
  static constexpr bool kIsWide = S::Number::kIsWide;

 public:
  /// It takes the first two of shape.in(room).
  RowReader(S shape, const LaneRows& source, double* room)
      : row(shape.in(room, 0)), origins(shape.in(room, 1)), shape_(shape), source_(source) {
    clear(shape, row);
    clear(shape, origins);
  }

  const Sums row, origins;
  Vec isFlawed = splat(0.0);

  /// `direction` is that in which the rows are walked: 1 or −1.
  EIGEN_ALWAYS_INLINE void read(const Index* rows, Index direction = 1) {
    const Vec zero = splat(0.0), one = splat(1.0);
    // The bits of kIdle are a NaN, and those of any row are not. An idle lane reads row 0.
    const Vec bits = load(reinterpret_cast<const double*>(rows)), isThere = isEqual(bits, bits);
    Index at[kLanes];
    const Vec clamped = bothBits(bits, isThere);
    std::memcpy(at, &clamped, sizeof at);
    const Index soon = rows[turn_++ % kLanes] + 4 * kLine * direction;  // each lane's in turn
    const auto gather = [&](const double* values, Index stride) FASTOLS_INLINE {
      fetch(reinterpret_cast<std::uintptr_t>(values) + soon * stride * sizeof(double));
      return stride == 1 ? loadAt(values, at, 1) : loadAt(values, at, stride);
    };
    const Vec weight =
        source_.weights.hi ? gather(source_.weights.hi, source_.weights.stride) : one;
    Vec total = zero;
    for (Index j = 0; j < shape_.size(); ++j) {
      const Vec value = gather(source_.columns[j].hi, source_.columns[j].stride);
      total = Screened::plusSize(total, value);
      row.set(meanAt(j), value);
    }
    const Screened screened(total, weight);
    const Vec counts = bothBits(screened.counts, isThere);
    isFlawed = eitherBits(isFlawed, screened.isFlawed);
    row.set(kRowsAt, bothBits(counts, one));
    row.set(kWeightAt, bothBits(counts, weight));
    for (Index j = 0; j < shape_.size(); ++j) {
      const Values& column = source_.columns[j];
      const Vec high = bothBits(counts, row[meanAt(j)]);
      if constexpr (kIsWide) {
        const Vec low = column.lo ? bothBits(counts, gather(column.lo, column.stride)) : zero;
        row.setNumber(meanAt(j), {high, low});
        const Vec isShort = isLess(magnitude(high), splat(source_.wholeLimits[j]));
        row.set(doubtAt(shape_.size(), j),
                choose(bothBits(isShort, isEqual(rounded(high), high)), zero, one));
      } else {
        const Vec origin = choose(hasOrigin_, origins[j], high);
        origins.set(j, origin);
        const Vec value =
            column.lo ? (high - origin) + gather(column.lo, column.stride) : high - origin;
        row.set(meanAt(j), bothBits(counts, value));
      }
    }
    hasOrigin_ = eitherBits(hasOrigin_, counts);
    if (!shape_.fades()) return;
    const Values& fading = source_.fading;
    const Index first = fadingAt(shape_.size());
    row.set(first, choose(isThere, gather(fading.hi, fading.stride), one));
    row.set(first + 1, bothBits(isThere, gather(fading.lo, fading.stride)));
    row.set(first + 2, row[kRowsAt]);
    row.set(first + 3, row[kRowsAt]);
  }

  /// Make `sums` the moments of these records, before any row is read. It is followed by room for
  /// their low parts.
  void start(const double* const* records, Sums sums) {
    loadRecords(records, lengthOf(shape_.given), sums.data);
    hasOrigin_ = isLess(splat(0.0), sums[kRowsAt]);
    for (Index j = 0; !kIsWide && j < shape_.size(); ++j) {
      origins.set(j, sums[meanAt(j)]);
      sums.set(meanAt(j), sums[meanAt(j) + shape_.low()]);
    }
  }

  /// The error of a column's sums in doubles, as in Moments. They are no longer than a few hundred
  /// rows, and their rounded means count for less than a sum about the origin would.
  EIGEN_ALWAYS_INLINE Vec errorOf(Sums sums, Index j) const {
    const Vec half = splat(0.5) * sums[meanAt(j)];
    const Vec squares = mulAdd(sums[kWeightAt] * half, half, sums[productAt(shape_.size(), j, j)]);
    constexpr double kRoundoff = roundoffOf(Precision::Double);
    return mulAdd(squares, splat(shape_.fades() ? 4 * kRoundoff : kRoundoff),
                  sums[doubtAt(shape_.size(), j)]);
  }

  /// Write them as records. They are followed by room for their low parts.
  void finish(Sums sums, double* const* records) const {
    for (Index at = shape_.length(); at < lengthOf(shape_.given); ++at) sums.set(at, splat(0.0));
    for (Index j = 0; !kIsWide && j < shape_.size(); ++j) {
      sums.set(doubtAt(shape_.size(), j), errorOf(sums, j));
      const auto mean = exactSum(origins[j], sums[meanAt(j)]);
      sums.set(meanAt(j), mean.value);
      sums.set(meanAt(j) + shape_.low(), mean.error);
    }
    storeRecords(sums.data, lengthOf(shape_.given), records);
  }

 private:
  S shape_;
  const LaneRows source_;
  Vec hasOrigin_ = splat(0.0);
  unsigned turn_ = 0;
};

enum class Single { Neither, Earlier, Later };

/// `out` becomes the moments of both sets of rows, of which one may be a single row. It may be the
/// same as the earlier set. `deltas` is room for a number for each column.
template <Single Which, class S, class Sums>
EIGEN_ALWAYS_INLINE void pool(S shape, Sums earlier, Sums later, Sums out, Sums deltas) {
  using Number = typename S::Number;
  const Index size = shape.size(), fading = fadingAt(size);
  const auto factorOf = [&](Sums sums)
                            FASTOLS_INLINE { return Wide(sums[fading], sums[fading + 1]); };
  const Wide factor = shape.fades() ? factorOf(later) : splat(1.0);
  const auto faded = [&](Index at) FASTOLS_INLINE -> Number {
    if constexpr (Number::kIsWide) {
      return shape.fades() ? earlier.number(at) * factor : earlier.number(at);
    } else {
      return shape.fades() ? earlier[at] * factor.hi : earlier[at];
    }
  };
  const Pooling<Number> both{faded(kWeightAt), later.number(kWeightAt)};
  out.set(kRowsAt, earlier[kRowsAt] + later[kRowsAt]);
  out.setNumber(kWeightAt, both.weight);
  for (Index j = 0; j < size; ++j) {
    const auto means = both.of(earlier.number(meanAt(j)), later.number(meanAt(j)));
    out.setNumber(meanAt(j), means.pooled);
    deltas.setNumber(j, means.delta);
    const Index at = doubtAt(size, j);
    out.set(at,
            shape.fades() ? mulAdd(earlier[at], factor.hi, later[at]) : earlier[at] + later[at]);
  }
  for (Index j = 0, at = productAt(size, 0, 0); j < size; ++j) {
    const Number weighted = both.reduced * deltas.number(j);
    for (Index i = 0; i <= j; ++i, ++at) {
      // No more than a few hundred rows are added before a merge, which normalises their sum.
      const Number sum = Which == Single::Earlier ? later.number(at)
                         : Which == Single::Later ? faded(at)
                                                  : faded(at) + later.number(at);
      out.setNumber(at, sum.plus(weighted, deltas.number(i)));
    }
  }
  if (!shape.fades()) return;
  const Wide product = (factorOf(earlier) * factor).normalised();
  out.set(fading, product.hi);
  out.set(fading + 1, product.lo);
  out.set(fading + 2, mulAdd(earlier[fading + 2], factor.hi, later[fading + 2]));
  out.set(fading + 3, mulAdd(earlier[fading + 3], factor.hi * factor.hi, later[fading + 3]));
}

}  // namespace
}  // namespace fastols
