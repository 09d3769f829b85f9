#include "inference/clusterings.hpp"

#include <bitset>

namespace fastols {

constexpr std::size_t kMostWays = 6;  // each doubles the work

Fingerprint Clusterings::add(const ScorePass& pass, const std::vector<std::vector<Index>>& ways) {
  if (ways.empty() || ways.size() > kMostWays)
    refuse("Cluster in 1 to ", kMostWays, " ways, not ", ways.size(), ".");
  const std::size_t sets = (std::size_t{1} << ways.size()) - 1;
  if (!scores_.empty() && scores_.size() != sets)
    refuse("All batches must be clustered in as many ways.");
  numberings_.resize(sets);

  std::vector<std::vector<Index>> crossed(sets);
  std::vector<const std::vector<Index>*> clusters;
  std::vector<ClusterScores> batch;
  for (const std::vector<Index>& way : ways) {
    // The sets that end in this way: itself, and then each earlier set crossed with it.
    const std::size_t earlier = clusters.size();
    for (std::size_t set = 0; set <= earlier; ++set) {
      std::vector<Index>& pairs = crossed[clusters.size()];
      PairNumbering& numbering = numberings_[clusters.size()];
      pairs.reserve(set > 0 ? way.size() : 0);
      for (std::size_t r = 0; set > 0 && r < way.size(); ++r) {
        const Index other = (*clusters[set - 1])[r];
        pairs.push_back(other < 0 || way[r] < 0 ? -1 : numbering(other, way[r]));
      }
      Index count = 0;
      for (Index cluster : *clusters.emplace_back(set > 0 ? &pairs : &way))
        count = std::max(count, cluster + 1);
      batch.emplace_back(pass.layout, count, pass.rows.count);
    }
  }

  // On one thread, since any row may touch any cluster.
  const Forms toResidual(pass.layout, pass.whitening.fromRow.rightCols(1));
  const auto add = [&](const Packed& residuals, const Block& block) {
    toResidual.apply(block, residuals.panel());
    for (std::size_t set = 0; set < sets; ++set)
      batch[set].add(block, residuals.hi(0), *clusters[set]);
  };
  Fingerprint fingerprint =
      pass.run(false, [] { return Packed(kBlockRows, 1); }, add, [](const Packed&) {});
  for (std::size_t set = 0; set < scores_.size(); ++set) scores_[set].makeRoomFor(batch[set]);
  for (std::size_t set = 0; set < scores_.size(); ++set) scores_[set].merge(batch[set]);
  if (scores_.empty()) scores_ = std::move(batch);
  return fingerprint;
}

Index Clusterings::fewest() const {
  Index fewest = scores_.front().count();
  for (std::size_t mask = 1; mask <= scores_.size(); mask *= 2)
    fewest = std::min(fewest, scores_[mask - 1].count());
  return fewest;
}

Meat Clusterings::meat(const Whitening& whitening, Workers& workers) const {
  Meat meat = scores_.front().meat(whitening, workers);
  for (std::size_t mask = 2; mask <= scores_.size(); ++mask) {
    const bool isOdd = std::bitset<kMostWays>(mask).count() % 2 == 1;
    meat.add(scores_[mask - 1].meat(whitening, workers), isOdd ? 1.0 : -1.0);
  }
  return meat;
}

}  // namespace fastols
