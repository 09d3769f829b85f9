// From the sums of scores to standard errors and the F test.
#pragma once

#include <optional>

#include "inference/whitening.hpp"

namespace fastols {

/// The score u = e·q of one row.
struct Score {
  Index group;
  double ofGroup;
  Eigen::VectorXd dense;
};

/// M = Σ uuᵀ, block by block.
struct Meat {
  Eigen::MatrixXd dense;     ///< the upper triangle
  Eigen::MatrixXd across;    ///< groups × dense
  Eigen::VectorXd ofGroups;  ///< the diagonal
  /// The group coordinates of each cluster's score. A row is in one group only, so without
  /// clusters nothing lies between groups.
  std::optional<Entries> ofClusters = {};
  /// Scores that are left out of those sums, which they would swamp.
  std::vector<Score> outliers = {};
};

/// The covariance is factor · T M Tᵀ.
void setRobustErrors(Summary& summary, Meat meat, double factor, const Whitening& whitening,
                     Workers& workers);

}  // namespace fastols
