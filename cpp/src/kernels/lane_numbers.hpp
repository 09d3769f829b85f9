// A number in each lane, in either precision, with one interface.
#pragma once

#include "kernels/twice.hpp"

namespace fastols {
namespace {

/// For a divisor that is not negative, and so that 0 / 0 is 0.
EIGEN_ALWAYS_INLINE Vec inverseOf(Vec divisor) {
  return splat(1.0) / greater(divisor, splat(0x1p-990));
}

struct Narrow {
  static constexpr bool kIsWide = false;
  Vec hi;

  EIGEN_ALWAYS_INLINE Narrow(Vec value) : hi(value) {}

  EIGEN_ALWAYS_INLINE Narrow operator+(Narrow other) const { return hi + other.hi; }
  EIGEN_ALWAYS_INLINE Narrow operator-(Narrow other) const { return hi - other.hi; }
  EIGEN_ALWAYS_INLINE Narrow operator*(Narrow other) const { return hi * other.hi; }
  EIGEN_ALWAYS_INLINE Narrow operator/(Narrow other) const { return hi * inverseOf(other.hi); }
  EIGEN_ALWAYS_INLINE Narrow plus(Narrow a, Narrow b) const { return mulAdd(a.hi, b.hi, hi); }
  EIGEN_ALWAYS_INLINE Narrow minus(Narrow a, Narrow b) const { return mulTake(a.hi, b.hi, hi); }
  EIGEN_ALWAYS_INLINE Narrow normalised() const { return hi; }
};

struct Wide : Twice<Vec> {
  static constexpr bool kIsWide = true;

  EIGEN_ALWAYS_INLINE Wide(Twice<Vec> value) : Twice(value) {}
  EIGEN_ALWAYS_INLINE Wide(Vec high, Vec low = splat(0.0)) : Twice{high, low} {}

  EIGEN_ALWAYS_INLINE Wide operator+(Wide other) const {
    return Twice::operator+(other).normalised();
  }
  EIGEN_ALWAYS_INLINE Wide operator-(Wide other) const { return less(other).normalised(); }
  EIGEN_ALWAYS_INLINE Wide operator*(Wide other) const { return Twice::operator*(other); }
  EIGEN_ALWAYS_INLINE Wide operator/(Wide other) const {
    const Vec inverse = inverseOf(other.hi), first = hi * inverse;
    const Twice back = other.Twice::operator*(first);
    return {first, ((hi - back.hi) + (lo - back.lo)) * inverse};
  }

  // These add or subtract a·b, and leave a long sum to be normalised at its end.
  EIGEN_ALWAYS_INLINE Wide plus(Wide a, Wide b) const { return Twice::operator+(a * b); }
  EIGEN_ALWAYS_INLINE Wide minus(Wide a, Wide b) const { return less(a * b); }
  EIGEN_ALWAYS_INLINE Wide normalised() const { return Twice::normalised(); }

 private:
  EIGEN_ALWAYS_INLINE Wide less(Wide other) const {
    const Vec difference = hi - other.hi, taken = hi - difference;
    return {difference, (lo - other.lo) + ((hi - (difference + taken)) + (taken - other.hi))};
  }
};

EIGEN_ALWAYS_INLINE Narrow pick(Vec mask, Narrow a, Narrow b) { return choose(mask, a.hi, b.hi); }
EIGEN_ALWAYS_INLINE Wide pick(Vec mask, Wide a, Wide b) {
  return {choose(mask, a.hi, b.hi), choose(mask, a.lo, b.lo)};
}

template <class Number>
EIGEN_ALWAYS_INLINE Number ifLess(Number a, Number b, Number then, Number otherwise) {
  return pick(isLess(a.hi, b.hi), then, otherwise);
}

/// Vectors in memory. The low part of a number lies `low` vectors after its high part.
template <class Number>
struct Fields {
  double* data;
  Index low;

  EIGEN_ALWAYS_INLINE Vec operator[](Index at) const { return load(data + at * kLanes); }
  EIGEN_ALWAYS_INLINE void set(Index at, Vec value) const { store(data + at * kLanes, value); }
  EIGEN_ALWAYS_INLINE Fields from(Index at) const { return {data + at * kLanes, low}; }

  EIGEN_ALWAYS_INLINE Number number(Index at) const {
    if constexpr (Number::kIsWide) {
      return {(*this)[at], (*this)[at + low]};
    } else {
      return (*this)[at];
    }
  }
  EIGEN_ALWAYS_INLINE void setNumber(Index at, Number value) const {
    set(at, value.hi);
    if constexpr (Number::kIsWide) set(at + low, value.lo);
  }
};

}  // namespace
}  // namespace fastols
