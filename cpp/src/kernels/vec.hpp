// The widest vector of doubles that this translation unit's flags allow, on Eigen's packets.
//
// All kernel code has internal linkage and calls no std:: template that could stay out of line:
// the linker might hand such a copy, with its wide instructions, to the baseline code.
#pragma once

#include <Eigen/Core>
#include <cstring>

#include "error_free.hpp"
#include "kernels/kernels.hpp"

#ifdef __GNUC__
#define FASTOLS_UNROLL _Pragma("GCC unroll 16")
#else
#define FASTOLS_UNROLL
#endif

namespace fastols {
namespace {

namespace simd = Eigen::internal;
using Packet = simd::packet_traits<double>::type;
constexpr int kLanes = simd::packet_traits<double>::size;

#if defined(EIGEN_VECTORIZE_FMA) || EIGEN_ARCH_ARM64
constexpr bool kHasFma = true;
#else
constexpr bool kHasFma = false;
#endif

struct Vec {
  Packet packet;

  Vec() = default;
  EIGEN_ALWAYS_INLINE Vec(double value) : packet(simd::pset1<Packet>(value)) {}
  EIGEN_ALWAYS_INLINE static Vec of(Packet packet) {
    Vec result;
    result.packet = packet;
    return result;
  }
  EIGEN_ALWAYS_INLINE static Vec load(const double* from) { return of(simd::ploadu<Packet>(from)); }
  EIGEN_ALWAYS_INLINE void store(double* to) const { simd::pstoreu(to, packet); }
  EIGEN_ALWAYS_INLINE double sum() const { return simd::predux(packet); }
};

EIGEN_ALWAYS_INLINE Vec operator+(Vec a, Vec b) { return Vec::of(simd::padd(a.packet, b.packet)); }
EIGEN_ALWAYS_INLINE Vec operator-(Vec a, Vec b) { return Vec::of(simd::psub(a.packet, b.packet)); }
EIGEN_ALWAYS_INLINE Vec operator*(Vec a, Vec b) { return Vec::of(simd::pmul(a.packet, b.packet)); }
EIGEN_ALWAYS_INLINE Vec operator/(Vec a, Vec b) { return Vec::of(simd::pdiv(a.packet, b.packet)); }
EIGEN_ALWAYS_INLINE Vec squareRoot(Vec a) { return Vec::of(simd::psqrt(a.packet)); }
EIGEN_ALWAYS_INLINE Vec magnitude(Vec a) { return Vec::of(simd::pabs(a.packet)); }

/// a·b + c, fused where the CPU can.
EIGEN_ALWAYS_INLINE Vec mulAdd(Vec a, Vec b, Vec c) {
  return Vec::of(simd::pmadd(a.packet, b.packet, c.packet));
}

/// 1 where a > 0, and 0 elsewhere.
EIGEN_ALWAYS_INLINE Vec isPositive(Vec a) {
  return Vec::of(simd::pand(simd::pcmp_lt(Vec(0.0).packet, a.packet), Vec(1.0).packet));
}

/// The m in a = m · 2^exponent, with ½ ≤ m < 1.
EIGEN_ALWAYS_INLINE Vec mantissa(Vec a, Vec& exponent) {
  return Vec::of(simd::pfrexp(a.packet, exponent.packet));
}

EIGEN_ALWAYS_INLINE Exact<Vec> exactProduct(Vec a, Vec b) {
  if constexpr (kHasFma) {
    const Vec product = a * b;
    return {product, mulAdd(a, b, Vec(0.0) - product)};
  } else {
    return splitProduct(a, b);
  }
}

/// Transpose kLanes vectors in place.
EIGEN_ALWAYS_INLINE void transpose(Vec* square) {
  simd::PacketBlock<Packet, kLanes> block;
  FASTOLS_UNROLL
  for (int i = 0; i < kLanes; ++i) block.packet[i] = square[i].packet;
  simd::ptranspose(block);
  FASTOLS_UNROLL
  for (int i = 0; i < kLanes; ++i) square[i].packet = block.packet[i];
}

/// Lane i of the result is the sum of the lanes of vectors[i], which are overwritten.
EIGEN_ALWAYS_INLINE Vec sumEach(Vec* vectors) {
  transpose(vectors);
  FASTOLS_UNROLL
  for (int half = kLanes / 2; half > 0; half /= 2) {
    FASTOLS_UNROLL
    for (int i = 0; i < half; ++i) vectors[i] = vectors[i] + vectors[i + half];
  }
  return vectors[0];
}

EIGEN_ALWAYS_INLINE void fetch(std::uintptr_t address) {
  simd::prefetch(reinterpret_cast<const double*>(address));
}

/// Walks one Prefetch::Run. With no run left to walk, it stays on memory that is in cache.
struct Fetcher {
  std::uintptr_t address, step;

  Fetcher(Prefetch& from, bool due, const void* cached) {
    const bool take = due && from.next != from.end;
    address = take ? from.next->first : reinterpret_cast<std::uintptr_t>(cached);
    step = take ? from.next->step : 0;
    from.next += take;
  }
  EIGEN_ALWAYS_INLINE void advance() {
    fetch(address);
    address += step;
  }
};

constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }

}  // namespace
}  // namespace fastols
