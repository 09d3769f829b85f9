// Finding the effects of the absorbed factors on every column, and the moments of what they leave.
//
// A round sums what is left of the columns by level, and solves for the effects of that. The first
// round is usually enough. Another is iterative refinement, and takes out the rounding of the last.
#pragma once

#include "data/dense_table.hpp"
#include "effects/kept_rows.hpp"
#include "effects/level_solver.hpp"

namespace fastols {

class Absorber {
 public:
  /// It takes the first round.
  Absorber(const Table& data, const Options& options, Workers& workers);

  /// Take rounds until the effects are as exact as doubles allow.
  void refine();

  /// They share the effects, so they must be dropped before the next call. Those of one factor
  /// can be merged without loss only after refine().
  Moments measure(Precision precision);

 private:
  struct Sums {
    std::vector<LevelTable> ofLevels;
    Eigen::ArrayXd squares;  // of the columns; only for several factors
  };

  bool isSingle() const { return factors_.size() == 1; }
  void leaveOutRows();
  Sums sum();
  void checkSums(const Sums& sums) const;
  void chooseShifts();
  bool takeMeans(Sums sums, Index* rows = nullptr);
  void prepareSolver(const Sums& sums);
  void solveRound(Sums sums, double tolerance);
  void solveUntil(double tolerance, Sums sums);
  Eigen::ArrayXd floorOfErrors() const;
  Moments ofOneFactor(Precision precision);
  Moments ofSeveralFactors(Precision precision);
  Moments measureLeft(const RowShifts& shifts, Precision precision);

  const Table& data_;
  const Options& options_;
  Workers& workers_;
  DenseTable dense_;
  RowShifts shifts_;
  std::shared_ptr<Within> within_ = std::make_shared<Within>();
  std::vector<Factor>& factors_ = within_->factors;
  LeftOut leftOut_;
  double roundoff_ = 0.0;  // of one factor's effects

  // For several factors.
  std::vector<std::size_t> bySize_;
  std::optional<ReducedSystem> system_;
  std::optional<LevelSolver> solver_;
  Eigen::ArrayXd totals_, squares_;  // of the columns, before any effects
  LevelSolver::Lengths lengths_;
};

}  // namespace fastols
