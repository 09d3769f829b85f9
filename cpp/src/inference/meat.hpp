// M, the covariance of the scores in the coordinates of whitening.hpp, block by block. That of the
// groups is never written out unless a test needs it.
#pragma once

#include "inference/whitening.hpp"
#include "linalg/corner.hpp"

namespace fastols {

/// The score u = e·q of one row.
struct Score {
  Index group;
  double ofGroup;
  Eigen::VectorXd dense;
};

struct Meat {
  /// Σ weight · vvᵀ off the diagonal, for sparse vectors v of group coordinates. A row is in one
  /// group only, so that only clusters and lags link two groups.
  struct Links {
    Entries vectors;
    Eigen::VectorXd weights;
  };

  Meat(Eigen::MatrixXd denseBlock, Eigen::MatrixXd acrossBlock, Eigen::VectorXd diagonal);

  /// M += sign · other, which has no outliers.
  void add(Meat other, double sign);

  Eigen::VectorXd times(const Eigen::VectorXd& v) const;

  /// All of M, with room for one more column.
  Augmented<double> assembled(Workers& workers) const;

  Eigen::MatrixXd dense;     ///< the upper triangle
  Eigen::MatrixXd across;    ///< groups × dense
  Eigen::VectorXd ofGroups;  ///< the diagonal
  std::vector<Links> links;
  /// Scores that are left out of those sums, which they would swamp.
  std::vector<Score> outliers;
  /// For each coordinate, the groups first, what its variance would be if nothing cancelled.
  Eigen::VectorXd sizes;
};

}  // namespace fastols
