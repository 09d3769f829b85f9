// HAC errors: M = Σᵢ Σⱼ K(tᵢ − tⱼ)·uᵢuⱼᵀ over the rows of each unit, where K(l) = 1 − |l|/(lags +
// 1) down to 0 (Newey and West 1987). That is Σᵢ uᵢsᵢᵀ, for the smoothed scores sᵢ = Σⱼ K·uⱼ.
#pragma once

#include "inference/meat.hpp"
#include "inference/score_pass.hpp"

namespace fastols {

class SeriesScores {
 public:
  static constexpr Index kLatestTime = Index{1} << 61;  ///< so that no difference overflows

  /// `unit` may be empty. If it throws, nothing has changed.
  Fingerprint add(const ScorePass& pass, const std::vector<Index>& time,
                  const std::vector<Index>& unit);

  void take(SeriesScores& later);

  Meat meat(const Whitening& whitening, Index lags, Workers& workers) const;

 private:
  struct Row {
    Index unit, time;
    const double* score;  // the dense coordinates, that of the group, and then the group
  };

  class Smoother;

  std::vector<Row> inOrder(Workers& workers) const;
  static void addBetweenGroups(const std::vector<Row>& rows, Index lags, Meat& meat,
                               Workers& workers);

  std::vector<Row> rows_;
  std::vector<std::shared_ptr<const Packed>> batches_;  // they own the scores
};

}  // namespace fastols
