// The moments of the training and test rows of each split of a cross-validation.
#pragma once

#include <functional>
#include <vector>

#include "data/columns.hpp"
#include "fastols/ridge_cv.hpp"

namespace fastols {

/// The relative error that a held-out mean squared error may have.
constexpr double kHeldOutError = 1e-8;

/// Which rows each split has. It looks into the splits that it was made of.
struct Folds {
  Folds(Index count, Rows rows);                 ///< unshuffled k-fold
  Folds(std::vector<Split>& splits, Rows rows);  ///< it sorts their rows

  std::vector<Index> train(std::size_t split) const;

  Rows all;
  std::vector<Rows> test;
  /// Null if each row is tested once and trains in all other splits.
  const std::vector<Split>* overlapping = nullptr;
};

[[noreturn]] void refuseUnusableSplits();

/// Folds that partition the rows are measured once, and their training rows come from merges.
class FoldMoments {
 public:
  using Measure = std::function<Moments(Rows)>;
  /// Returns whether to go on.
  using Visit = std::function<bool(const Moments& train, const Moments& test)>;

  FoldMoments(const Folds& folds, Measure measure);

  const Moments& ofAllRows() const { return all_; }

  /// Returns whether all splits were visited.
  bool forEach(const Visit& visit) const;

 private:
  std::vector<Moments> measureGroups(Index first, Index count) const;
  bool forEachInGroups(Index first, Index count, const std::vector<Moments>& groups,
                       Moments outside, const Visit& visit) const;

  const Folds& folds_;
  Measure measure_;
  std::vector<Moments> groups_;
  Moments all_;
};

}  // namespace fastols
