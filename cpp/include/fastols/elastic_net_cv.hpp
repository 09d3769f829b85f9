// Choosing Options::alpha and l1Ratio by cross-validation. Each fold follows the penalties
// downwards, from one exact solution to the next.
#pragma once

#include "fastols/ridge_cv.hpp"

namespace fastols {

struct Grid {
  std::vector<double> l1Ratios = {1.0};
  /// With none, `count` of them fall geometrically from the least that leaves all coefficients at 0
  /// to `eps` of it.
  std::vector<double> alphas = {};
  Index count = 100;
  double eps = 1e-3;
};

/// The coefficients of one target on all rows, for each alpha.
struct Path {
  std::vector<Index> columns;  ///< of X; all others are 0 throughout
  std::vector<double> coef;    ///< one alpha after the other
};

struct ElasticNetSelection {
  std::vector<double> alphas;  ///< l1Ratios × alphas, each row falling
  std::vector<double> mse;     ///< l1Ratios × alphas × splits, leaving out splits that lack rows
  std::vector<Path> paths;     ///< for each target, at the best l1Ratio
  Model model;                 ///< fitted on all rows, with the best of both in its options
};

/// The folds are as for selectRidge. A tie goes to the larger alpha.
ElasticNetSelection selectElasticNet(const Table& data, Index folds, const Grid& grid = {},
                                     const Options& options = {});
ElasticNetSelection selectElasticNet(const Table& data, std::vector<Split> splits,
                                     const Grid& grid = {}, const Options& options = {});
ElasticNetSelection selectElasticNet(const std::vector<Moments>& folds, const Grid& grid = {},
                                     const Options& options = {});

}  // namespace fastols
