// Clusters in several ways. Two rows may be correlated if they share any cluster, so by inclusion
// and exclusion M = M₁ + M₂ − M₁₂ for two ways, where M₁₂ has a cluster for each pair of theirs
// (Cameron, Gelbach and Miller 2011, "Robust inference with multiway clustering").
#pragma once

#include "data/codes.hpp"
#include "fastols/labels.hpp"
#include "inference/cluster_scores.hpp"
#include "inference/score_pass.hpp"

namespace fastols {

class Clusterings {
 public:
  /// The passes differ only in their residuals, and are made as one. If it throws, no score has
  /// changed.
  Fingerprint add(const std::vector<ScorePass>& stages, std::vector<Codes> ways);

  Index fewest(Workers& workers) const;  ///< the clusters of the way that has the fewest
  Meat meat(std::size_t stage, const Whitening& whitening, Workers& workers) const;

 private:
  void addCrossings(std::vector<Codes>& sets, const ScorePass& pass);

  // For each set of ways, at its bit mask less one. The scores have those of one stage after the
  // other.
  std::vector<ClusterScores> scores_;
  std::vector<Labels> numberings_;
};

}  // namespace fastols
