// Which addresses the kernels should ask for as they work, so that the next block is in cache.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"

namespace fastols {

/// Runs that cover the cache lines of the first block of these strips.
void planPrefetch(const std::vector<Strip>& strips, std::vector<Prefetch::Run>& runs);

}  // namespace fastols
