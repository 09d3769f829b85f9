// The error of a sum of products Σ zᵢzⱼ in each precision, relative to ‖zᵢ‖‖zⱼ‖. Typical errors are
// thirty times smaller; these cover repeated values, whose roundings all fall the same way.
#pragma once

namespace fastols {

constexpr double kRoundoffDouble = 0x1p-48;
constexpr double kRoundoffTwice = 0x1p-96;

}  // namespace fastols
