// Why one of many fits lacks coefficients.
#pragma once

#include <cstdint>

namespace fastols {

enum class FitStatus : std::uint8_t {
  Ok,
  TooFewRows,  ///< fewer than it has terms, or than were asked for
  Singular,
  OutOfRange,  ///< a sum of squares of its rows is not between 1e-250 and 1e250
};

}  // namespace fastols
