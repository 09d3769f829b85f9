// The two precisions in which sums are taken and equations solved.
#pragma once

namespace fastols {

enum class Precision {
  Double,
  Twice,  ///< DoubleDouble
};

/// The unevaluated sum hi + lo: about 32 digits.
struct DoubleDouble {
  double hi = 0.0;
  double lo = 0.0;

  DoubleDouble() = default;
  constexpr DoubleDouble(double high, double low = 0.0) : hi(high), lo(low) {}
  explicit constexpr operator double() const { return hi; }
};

/// The error of a sum of products Σ zᵢzⱼ, relative to ‖zᵢ‖‖zⱼ‖: 32 roundings of 2⁻⁵³, or the square
/// of that. Typical errors are near one rounding; the margin covers repeated values, whose
/// roundings all fall the same way.
constexpr double roundoffOf(Precision precision) {
  return precision == Precision::Double ? 0x1p-48 : 0x1p-96;
}

}  // namespace fastols
