// Loops over labels and codes. The compiler vectorises them, given more than the baseline has.
#pragma once

#include "kernels/kernels.hpp"

namespace fastols {
namespace {

LabelBounds boundLabels(const std::int64_t* labels, Index count) {
  std::int64_t belowLeast = INT64_MAX - 1, greatest = kNoLabel;
  for (Index r = 0; r < count; ++r) {
    // Less 1, a missing label wraps round to the top.
    const auto below = static_cast<std::int64_t>(static_cast<std::uint64_t>(labels[r]) - 1);
    belowLeast = below < belowLeast ? below : belowLeast;
    greatest = labels[r] > greatest ? labels[r] : greatest;
  }
  return {belowLeast + 1, greatest};
}

void placeLabels(const std::int64_t* labels, Index count, std::int64_t least, std::int32_t* out) {
  for (Index r = 0; r < count; ++r) {
    const std::uint64_t place =
        static_cast<std::uint64_t>(labels[r]) - static_cast<std::uint64_t>(least);
    out[r] = labels[r] == kNoLabel ? -1 : static_cast<std::int32_t>(place);
  }
}

CodeBounds boundCodes(const std::int32_t* codes, Index count) {
  std::uint32_t least = ~0U;  // a negative code is large without its sign
  std::int32_t greatest = -1, signs = 0;
  for (Index r = 0; r < count; ++r) {
    const auto unsignedCode = static_cast<std::uint32_t>(codes[r]);
    least = unsignedCode < least ? unsignedCode : least;
    greatest = codes[r] > greatest ? codes[r] : greatest;
    signs |= codes[r];
  }
  return {static_cast<std::int32_t>(least), greatest, signs < 0};
}

void clampCodes(const std::int32_t* codes, Index count, std::int32_t first, std::int32_t last,
                std::int32_t* out) {
  for (Index r = 0; r < count; ++r) {
    const std::int32_t raised = codes[r] < first ? first : codes[r];
    out[r] = (raised > last ? last : raised) - first;
  }
}

}  // namespace
}  // namespace fastols
