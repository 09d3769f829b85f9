// A factor is nested in a clustering if each of its levels lies in one cluster. Its effects then
// cost the clustered errors no degrees of freedom.
#pragma once

#include "data/row_shifts.hpp"
#include "fastols/within.hpp"

namespace fastols {

class Nesting {
 public:
  void add(const RowShifts& shifts, const std::vector<Codes>& ways) {
    pairs_.resize(shifts.codes.size() * ways.size());
    for (std::size_t at = 0; at < pairs_.size(); ++at) {
      const Codes &levels = shifts.codes[at / ways.size()], &clusters = ways[at % ways.size()];
      auto& [isNested, clusterOf] = pairs_[at];
      if (!isNested || levels.data() == clusters.data()) continue;
      clusterOf.resize(shifts.effects[at / ways.size()]->levels(), -1);
      for (Index r = 0; isNested && r < levels.rows(); ++r) {
        if (shifts.leavesOut(r)) continue;
        std::int32_t& known = clusterOf[levels[r]];
        if (known < 0) known = clusters.data()[r];
        isNested = known == clusters[r];
      }
    }
  }

  /// Σ(levels − 1) over the factors that are nested in any way.
  Index parameters(const std::vector<Factor>& factors) const {
    Index count = 0;
    for (std::size_t f = 0; f < factors.size(); ++f) {
      const std::size_t ways = pairs_.size() / factors.size();
      bool isNested = false;
      for (std::size_t way = 0; way < ways; ++way) isNested |= pairs_[f * ways + way].isNested;
      if (isNested) count += factors[f].fittedLevels() - 1;
    }
    return count;
  }

 private:
  struct Pair {
    bool isNested = true;
    std::vector<std::int32_t> clusterOf;
  };
  std::vector<Pair> pairs_;  // of a factor and a way
};

}  // namespace fastols
