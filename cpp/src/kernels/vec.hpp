// The widest vector of doubles that this translation unit's flags allow, on Eigen's packets.
// They are Eigen's internals, so no other file names them.
//
// All kernel code has internal linkage and calls no std:: template that could stay out of line:
// the linker might hand such a copy, with its wide instructions, to the baseline code.
#pragma once

#include <Eigen/Core>
#include <cstring>
#include <type_traits>

#include "kernels/kernels.hpp"

// clang-cl does not define __GNUC__, though it has GCC's vector types, pragmas and assembly.
#if defined(__GNUC__) || defined(__clang__)
#define FASTOLS_GNU
#endif

#ifdef FASTOLS_GNU
#define FASTOLS_UNROLL _Pragma("GCC unroll 16")
#define FASTOLS_INLINE __attribute__((always_inline))
#else
#define FASTOLS_UNROLL
#define FASTOLS_INLINE
#endif

namespace fastols {
namespace {

namespace simd = Eigen::internal;
using Vec = simd::packet_traits<double>::type;
constexpr int kLanes = simd::packet_traits<double>::size;

// At most four lanes.
using ShortVec = std::conditional_t<(kLanes > 4), simd::unpacket_traits<Vec>::half, Vec>;
constexpr int kShortLanes = simd::unpacket_traits<ShortVec>::size;

#if defined(EIGEN_VECTORIZE_FMA) || EIGEN_ARCH_ARM64
constexpr bool kHasFma = true;
#else
constexpr bool kHasFma = false;
#endif

#ifndef FASTOLS_GNU  // GCC and Clang have these operators for their vector types
EIGEN_ALWAYS_INLINE Vec operator+(Vec a, Vec b) { return simd::padd(a, b); }
EIGEN_ALWAYS_INLINE Vec operator-(Vec a, Vec b) { return simd::psub(a, b); }
EIGEN_ALWAYS_INLINE Vec operator*(Vec a, Vec b) { return simd::pmul(a, b); }
EIGEN_ALWAYS_INLINE Vec operator/(Vec a, Vec b) { return simd::pdiv(a, b); }
#ifdef EIGEN_VECTORIZE_AVX512
EIGEN_ALWAYS_INLINE ShortVec operator+(ShortVec a, ShortVec b) { return simd::padd(a, b); }
EIGEN_ALWAYS_INLINE ShortVec operator-(ShortVec a, ShortVec b) { return simd::psub(a, b); }
EIGEN_ALWAYS_INLINE ShortVec operator*(ShortVec a, ShortVec b) { return simd::pmul(a, b); }
#endif
#endif

}  // namespace
}  // namespace fastols

// Its templates use those operators, which they find only if they are declared before them.
#include "kernels/error_free.hpp"

namespace fastols {
namespace {

EIGEN_ALWAYS_INLINE Vec splat(double value) { return simd::pset1<Vec>(value); }
EIGEN_ALWAYS_INLINE Vec load(const double* from) { return simd::ploadu<Vec>(from); }
EIGEN_ALWAYS_INLINE void store(double* to, Vec value) { simd::pstoreu(to, value); }
EIGEN_ALWAYS_INLINE double sumOf(Vec value) { return simd::predux(value); }

EIGEN_ALWAYS_INLINE double productOf(Vec value) { return simd::predux_mul(value); }
EIGEN_ALWAYS_INLINE Vec squareRoot(Vec a) { return simd::psqrt(a); }
EIGEN_ALWAYS_INLINE Vec magnitude(Vec a) { return simd::pabs(a); }
EIGEN_ALWAYS_INLINE Vec eitherBits(Vec a, Vec b) { return simd::por(a, b); }
EIGEN_ALWAYS_INLINE Vec bothBits(Vec a, Vec b) { return simd::pand(a, b); }
EIGEN_ALWAYS_INLINE Vec otherBits(Vec a) { return simd::pandnot(simd::ptrue(a), a); }
EIGEN_ALWAYS_INLINE Vec greater(Vec a, Vec b) { return simd::pmax(a, b); }
EIGEN_ALWAYS_INLINE Vec lesser(Vec a, Vec b) { return simd::pmin(a, b); }
EIGEN_ALWAYS_INLINE Vec rounded(Vec a) { return simd::print(a); }

// A mask has all bits set in the lanes for which something holds, and none in the others.
EIGEN_ALWAYS_INLINE Vec isLess(Vec a, Vec b) { return simd::pcmp_lt(a, b); }
EIGEN_ALWAYS_INLINE Vec isAtMost(Vec a, Vec b) { return simd::pcmp_le(a, b); }
EIGEN_ALWAYS_INLINE Vec isEqual(Vec a, Vec b) { return simd::pcmp_eq(a, b); }
EIGEN_ALWAYS_INLINE Vec choose(Vec mask, Vec a, Vec b) { return simd::pselect(mask, a, b); }
EIGEN_ALWAYS_INLINE bool anyBits(Vec mask) { return simd::predux_any(mask); }

/// The m in [½, 1) of a = m · 2^exponent.
EIGEN_ALWAYS_INLINE Vec mantissaOf(Vec a, Vec& exponent) { return simd::pfrexp(a, exponent); }

/// a·b + c, fused where the CPU can.
EIGEN_ALWAYS_INLINE Vec mulAdd(Vec a, Vec b, Vec c) { return simd::pmadd(a, b, c); }

/// c − a·b, likewise.
EIGEN_ALWAYS_INLINE Vec mulTake(Vec a, Vec b, Vec c) { return simd::pnmadd(a, b, c); }

/// values[at[i] · stride] in lane i.
EIGEN_ALWAYS_INLINE Vec loadAt(const double* values, const Index* at, Index stride) {
  double lanes[kLanes];
  FASTOLS_UNROLL
  for (int i = 0; i < kLanes; ++i) lanes[i] = values[at[i] * stride];
  return load(lanes);
}

/// 1 where a > 0, and 0 elsewhere.
EIGEN_ALWAYS_INLINE Vec isPositive(Vec a) { return bothBits(isLess(splat(0.0), a), splat(1.0)); }

/// sum += a·b. Given the choice of three forms of this instruction, GCC shuffles a tile's sums
/// between registers and the stack, and loads an operand anew for each product: half the speed.
EIGEN_ALWAYS_INLINE void accumulate(Vec& sum, Vec a, Vec b) {
#if defined(FASTOLS_GNU) && defined(__FMA__)
  Vec inRegister = sum;
  __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(inRegister) : "v"(a), "v"(b));
  sum = inRegister;
#else
  sum = mulAdd(a, b, sum);
#endif
}

EIGEN_ALWAYS_INLINE auto exactProduct(Vec a, Vec b) {
  if constexpr (kHasFma) {
    const Vec product = a * b;
    return Exact<Vec>{product, simd::pmsub(a, b, product)};
  } else {
    return splitProduct(a, b, splat(kSplitter));
  }
}

/// hi += a·b, and lo += what rounding took from that sum; hi must change by less than half.
EIGEN_ALWAYS_INLINE void accumulateExactly(Vec& hi, Vec& lo, Vec a, Vec b) {
  Vec back = hi;
  accumulate(hi, a, b);
  back = back - hi;
  if constexpr (kHasFma) {
    accumulate(back, a, b);
  } else {
    const auto product = exactProduct(a, b);
    back = (product.value + back) + product.error;
  }
#if defined(FASTOLS_GNU) && defined(__FMA__)
  Vec inRegister = lo;
  __asm__ volatile("vaddpd %1, %0, %0" : "+v"(inRegister) : "v"(back));
  lo = inRegister;
#else
  lo = lo + back;
#endif
}

using Square = simd::PacketBlock<Vec, kLanes>;

EIGEN_ALWAYS_INLINE void transpose(Square& square) {
#ifdef EIGEN_VECTORIZE_AVX512
  // Eigen's has blends too, and is so long that GCC calls it, with the square in memory. Each round
  // here separates the even from the odd entries of two vectors, and three rounds transpose.
  const __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14),
                odd = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
  FASTOLS_UNROLL
  for (int round = 0; round < 3; ++round) {
    const Square before = square;
    FASTOLS_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Vec a = before.packet[2 * i], b = before.packet[2 * i + 1];
      square.packet[i] = _mm512_permutex2var_pd(a, even, b);
      square.packet[4 + i] = _mm512_permutex2var_pd(a, odd, b);
    }
  }
#else
  simd::ptranspose(square);
#endif
}

/// Vectors of either length, by their lanes.
template <int Lanes>
struct VecOf {
  using Type = std::conditional_t<Lanes == kLanes, Vec, ShortVec>;
  using Block = simd::PacketBlock<Type, Lanes>;

  static EIGEN_ALWAYS_INLINE Type splat(double value) { return simd::pset1<Type>(value); }
  static EIGEN_ALWAYS_INLINE Type load(const double* from) { return simd::ploadu<Type>(from); }
  static EIGEN_ALWAYS_INLINE void store(double* to, Type value) { simd::pstoreu(to, value); }
  static EIGEN_ALWAYS_INLINE Type mulAdd(Type a, Type b, Type c) { return simd::pmadd(a, b, c); }
  static EIGEN_ALWAYS_INLINE void turn(Block& square) {
    if constexpr (Lanes == kLanes) {
      transpose(square);
    } else {
      simd::ptranspose(square);
    }
  }
};

/// Lane i of the result is the sum of the lanes of vector i.
EIGEN_ALWAYS_INLINE Vec sumEach(Square& square) {
#ifdef EIGEN_VECTORIZE_AVX512  // 14 shuffles, where Eigen's transposition takes 24 and as many
                               // blends
  const auto addPairs = [](Vec a, Vec b) {  // a₀ + a₁, a₂ + a₃, …, b₆ + b₇
    return _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b) +
           _mm512_permutex2var_pd(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b);
  };
  const Vec* v = square.packet;
  return addPairs(addPairs(addPairs(v[0], v[1]), addPairs(v[2], v[3])),
                  addPairs(addPairs(v[4], v[5]), addPairs(v[6], v[7])));
#else
  simd::ptranspose(square);
  FASTOLS_UNROLL
  for (int half = kLanes / 2; half > 0; half /= 2) {
    FASTOLS_UNROLL
    for (int i = 0; i < half; ++i) square.packet[i] = square.packet[i] + square.packet[i + half];
  }
  return square.packet[0];
#endif
}

/// to[i] += lane First + i, for i < Count: all of the vector, or a half.
template <int First, int Count>
EIGEN_ALWAYS_INLINE void addLanes(double* to, Vec value) {
  if constexpr (Count == kLanes) {
    store(to, load(to) + value);
  } else {
#ifdef EIGEN_VECTORIZE_AVX512
    const __m256d half = _mm512_extractf64x4_pd(value, First / Count);
    _mm256_storeu_pd(to, _mm256_add_pd(_mm256_loadu_pd(to), half));
#else
    double lanes[kLanes];
    store(lanes, value);
    for (int i = 0; i < Count; ++i) to[i] += lanes[First + i];
#endif
  }
}

EIGEN_ALWAYS_INLINE void fetchIntoL1(const double* address) { simd::prefetch(address); }

EIGEN_ALWAYS_INLINE void fetch(std::uintptr_t address) {
#ifdef FASTOLS_GNU
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // into L2: L1 is in use
#else
  simd::prefetch(reinterpret_cast<const double*>(address));
#endif
}

/// Walks the next Prefetch::Run if one is due, and otherwise stays at the address 0.
struct Fetcher {
  std::uintptr_t address = 0, step = 0;

  Fetcher(Prefetch& from, bool due) {
    if (!due || from.next == from.end) return;
    address = from.next->first + from.blocksAhead * from.next->leap;
    step = from.next++->step;
  }
  EIGEN_ALWAYS_INLINE void advance() {
    fetch(address);
    address += step;
  }
};

/// Walks all runs of a Prefetch, one after the other.
class FetchStream {
 public:
  explicit FetchStream(Prefetch& source) : source_(source), run_(source_, false) {}

  template <int Steps>
  EIGEN_ALWAYS_INLINE void advance() {
    static_assert(Prefetch::kRunLength % Steps == 0);
    if (step_ % Prefetch::kRunLength == 0) run_ = Fetcher(source_, true);
    step_ += Steps;
    if (!run_.address) return;
    FASTOLS_UNROLL
    for (int i = 0; i < Steps; ++i) run_.advance();
  }

 private:
  Prefetch& source_;
  Fetcher run_;
  std::uint32_t step_ = 0;
};

constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }

}  // namespace
}  // namespace fastols
