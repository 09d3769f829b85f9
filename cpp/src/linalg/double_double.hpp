// Arithmetic on DoubleDouble, good to a few units of 2⁻¹⁰⁶ of the operands.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <type_traits>

#include "fastols/precision.hpp"
#include "kernels/error_free.hpp"

namespace fastols {

inline DoubleDouble normalised(double hi, double lo) {
  const double sum = hi + lo;
  return {sum, lo - (sum - hi)};
}

inline DoubleDouble operator-(DoubleDouble a) { return {-a.hi, -a.lo}; }

inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const auto [sum, error] = exactSum(a.hi, b.hi);
  return normalised(sum, error + (a.lo + b.lo));
}

inline DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
#ifdef FP_FAST_FMA
  const double product = a.hi * b.hi, error = std::fma(a.hi, b.hi, -product);
#else
  const auto [product, error] = splitProduct(a.hi, b.hi, kSplitter);
#endif
  return normalised(product, error + (a.hi * b.lo + a.lo * b.hi));
}

inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double first = a.hi / b.hi;
  return normalised(first, (a - b * first).hi / b.hi);
}

inline DoubleDouble& operator+=(DoubleDouble& a, DoubleDouble b) { return a = a + b; }
inline DoubleDouble& operator-=(DoubleDouble& a, DoubleDouble b) { return a = a - b; }
inline DoubleDouble& operator*=(DoubleDouble& a, DoubleDouble b) { return a = a * b; }
inline bool operator==(DoubleDouble a, DoubleDouble b) { return a.hi == b.hi && a.lo == b.lo; }

inline DoubleDouble ifLess(DoubleDouble a, DoubleDouble b, DoubleDouble then,
                           DoubleDouble otherwise) {
  return a.hi < b.hi ? then : otherwise;
}

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

template <class Scalar>
constexpr Precision kPrecisionOf =
    std::is_same_v<Scalar, double> ? Precision::Double : Precision::Twice;

inline double square(double x) { return x * x; }

}  // namespace fastols

template <>
struct Eigen::NumTraits<fastols::DoubleDouble> : GenericNumTraits<fastols::DoubleDouble> {
  enum { IsSigned = 1, RequireInitialization = 0, ReadCost = 2, AddCost = 10, MulCost = 25 };
};
