// Double-double arithmetic on this instruction set's vectors, and the kernels for arrays of it.
#pragma once

#include <math.h>

#include "kernels/source.hpp"

namespace fastols {
namespace {

EIGEN_ALWAYS_INLINE double mulAdd(double a, double b, double c) {
  return kHasFma ? ::fma(a, b, c) : a * b + c;
}

EIGEN_ALWAYS_INLINE Exact<double> exactProduct(double a, double b) {
  if (!kHasFma) return splitProduct(a, b, kSplitter);
  return {a * b, ::fma(a, b, -(a * b))};
}

/// T is double or Vec. The two parts of a result may overlap until they are normalised.
template <class T>
struct Twice {
  T hi, lo;

  EIGEN_ALWAYS_INLINE Twice operator+(Twice other) const {
    const auto sum = exactSum(hi, other.hi);
    return {sum.value, lo + (other.lo + sum.error)};
  }
  EIGEN_ALWAYS_INLINE Twice operator*(T factor) const {
    const auto product = exactProduct(hi, factor);
    return {product.value, mulAdd(lo, factor, product.error)};
  }
  EIGEN_ALWAYS_INLINE Twice operator*(Twice other) const {
    const Twice product = *this * other.hi;
    return {product.hi, mulAdd(hi, other.lo, product.lo)};
  }
  EIGEN_ALWAYS_INLINE Twice normalised() const {
    const T sum = hi + lo;
    return {sum, lo - (sum - hi)};
  }
};

EIGEN_ALWAYS_INLINE Twice<double> twice(const DoubleDouble& a) { return {a.hi, a.lo}; }

EIGEN_ALWAYS_INLINE void assign(DoubleDouble& to, Twice<double> value) {
  to.hi = value.hi;
  to.lo = value.lo;
}

// Adjacent DoubleDoubles are taken a vector of their high parts and one of their low parts at a
// time.
EIGEN_ALWAYS_INLINE Twice<Vec> loadTwice(const DoubleDouble* from) {
  const auto* bytes = reinterpret_cast<const char*>(from);
  return {loadStrided<double>(bytes, sizeof *from),
          loadStrided<double>(bytes + sizeof(double), sizeof *from)};
}

void addMultiple(DoubleDouble* y, const DoubleDouble* x, const DoubleDouble& factor, Index count) {
  const Twice<double> a = twice(factor);
  for (Index i = 0; i < count; ++i) assign(y[i], (twice(y[i]) + twice(x[i]) * a).normalised());
}

void addDot(DoubleDouble& sum, const DoubleDouble* x, const DoubleDouble* y, Index count) {
  Twice<Vec> sums{splat(0.0), splat(0.0)};
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    sums = (sums + loadTwice(x + i) * loadTwice(y + i)).normalised();
  }
  double hi[kLanes], lo[kLanes];
  store(hi, sums.hi);
  store(lo, sums.lo);
  Twice<double> total = twice(sum);
  for (int k = 0; i > 0 && k < kLanes; ++k) total = total + Twice<double>{hi[k], lo[k]};
  for (; i < count; ++i) total = total + twice(x[i]) * twice(y[i]);
  const auto whole = exactSum(total.hi, total.lo);
  assign(sum, {whole.value, whole.error});
}

}  // namespace
}  // namespace fastols
