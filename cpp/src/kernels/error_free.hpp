// Sums and products with their rounding errors, for doubles and for the kernels' vectors alike.
// They rely on strict IEEE arithmetic: no -ffast-math, and no contraction into fused operations.
// They are static, so that each instruction set keeps its own copies.
#pragma once

namespace fastols {

template <class T>
struct Exact {
  T value, error;
};

/// Knuth's TwoSum.
template <class T>
static inline Exact<T> exactSum(T a, T b) {
  const T sum = a + b;
  const T bPart = sum - a;
  return {sum, (a - (sum - bPart)) + (b - bPart)};
}

constexpr double kSplitter = 0x1p27 + 1;

/// Dekker's product, for CPUs with no fused multiply-add: halves of 26 bits multiply exactly.
template <class T>
static inline Exact<T> splitProduct(T a, T b, T splitter) {
  const auto upperHalf = [splitter](T x) {
    const T scaled = x * splitter;
    return scaled - (scaled - x);
  };
  const T aHigh = upperHalf(a), aLow = a - aHigh;
  const T bHigh = upperHalf(b), bLow = b - bHigh;
  const T product = a * b;
  return {product, ((aHigh * bHigh - product) + aHigh * bLow + aLow * bHigh) + aLow * bLow};
}

}  // namespace fastols
