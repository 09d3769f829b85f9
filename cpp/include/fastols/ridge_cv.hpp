// Choosing the ridge penalty by cross-validation.
#pragma once

#include <vector>

#include "fastols/model.hpp"

namespace fastols {

struct Split {
  std::vector<Index> train, test;  ///< row numbers
  bool trainsOnRest = false;       ///< on all rows that are not in `test`; `train` is then not read
};

/// Whether `train` and `test` together list each of so many rows once, or trainsOnRest is set.
bool isComplementary(const Split& split, Index rows);

/// The first row of each of so many unshuffled folds. The earlier ones take the rows left over.
std::vector<Index> foldStarts(Index folds, Index rows);

struct RidgeSelection {
  std::vector<double> ridges;
  std::vector<double> mse;  ///< for each penalty, the mean over splits of the held-out error
  Model model;              ///< fitted on all rows, with the best penalty in its options
};

/// Unshuffled k-fold, in one pass over the data. With no `ridges`, a grid is fitted to its scale.
RidgeSelection selectRidge(const Table& data, Index folds, std::vector<double> ridges = {},
                           const Options& options = {});

/// Any splits. They too take one pass if each row is tested once and trains in all other splits.
RidgeSelection selectRidge(const Table& data, std::vector<Split> splits,
                           std::vector<double> ridges = {}, const Options& options = {});

/// Folds of which only the moments are at hand, as from momentsOf() and Moments::merge.
RidgeSelection selectRidge(const std::vector<Moments>& folds, std::vector<double> ridges = {},
                           const Options& options = {});

}  // namespace fastols
