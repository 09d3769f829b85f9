#include "data/prefetch.hpp"

#include <algorithm>
#include <cstdlib>

#include "linalg/packed.hpp"

namespace fastols {

void planPrefetch(const std::vector<Strip>& strips, std::vector<Prefetch::Run>& runs) {
  const auto columns = static_cast<Index>(strips.size());
  constexpr Index kLineBytes = kLine * sizeof(double), kRun = Prefetch::kRunLength;
  const auto address = [&](Index j) { return reinterpret_cast<std::intptr_t>(strips[j].data); };
  runs.clear();
  for (Index j = 0, end = 0; j < columns; j = end) {
    end = j + 1;
    if (!strips[j].data) continue;
    // Neighbours in one row of the source share its cache lines.
    const Index stride = strips[j].stride;
    while (end < columns && strips[end].stride == stride &&
           std::abs(address(end) - address(end - 1)) <= kLineBytes) {
      ++end;
    }
    const Index start = std::min(address(j), address(end - 1));
    const Index rowBytes = std::abs(address(end - 1) - address(j)) + kLineBytes;
    const auto add = [&](Index offset, Index step) {
      const auto bits = [](Index value) { return static_cast<std::uintptr_t>(value); };
      runs.push_back({bits(start + offset), bits(step), bits(kBlockRows * stride)});
    };
    if (std::abs(stride) <= rowBytes) {  // every line in the span is needed
      // Prefetches compete with the arithmetic's own loads for the few misses that can be in
      // flight. So each line is asked for twice, which spreads them over twice the time.
      const Index step = kLineBytes / 2 * (stride < 0 ? -1 : 1);
      const Index count = piecesOf(kBlockRows * std::abs(stride), kRun * std::abs(step));
      for (Index i = 0; i < count; ++i) {  // both halves at once: two streams get more bandwidth
        add((i / 2 + i % 2 * piecesOf(count, 2)) * kRun * step, step);
      }
    } else {
      for (Index r = 0; r < kBlockRows; r += kRun) {
        for (Index byte = 0; byte < rowBytes; byte += kLineBytes) add(r * stride + byte, stride);
      }
    }
  }
}

}  // namespace fastols
