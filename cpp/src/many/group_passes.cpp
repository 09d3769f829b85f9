#include "many/group_passes.hpp"

#include <algorithm>

#include "linalg/packed.hpp"

namespace fastols {

std::vector<Rows> partsOf(const Codes& codes, Index rowsPerCode, double cycles) {
  constexpr double kMostCycles = 1e9;  // or Ctrl-C would wait
  const Rows all{0, codes.rows()};
  const auto most = std::min(piecesOf(all.count, 2 * Codes::kStretch) * Codes::kStretch,
                             1 + static_cast<Index>(kMostCycles / cycles));
  std::vector<Rows> parts;
  for (Index first = 0; first < all.count; first += parts.back().count) {
    Rows part = all.from(first, std::min(most, 4 * Codes::kStretch));
    while (part.count <
           std::min({most, all.count - first, rowsPerCode * codes.rangeOf(part).size()}))
      part = all.from(first, std::min(most, part.count + part.count / 4));
    parts.push_back(part);
  }
  return parts;
}

}  // namespace fastols
