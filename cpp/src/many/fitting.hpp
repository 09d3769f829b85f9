// What groups and windows share: their columns, and the problem that the lanes solve.
#pragma once

#include "data/columns.hpp"
#include "fastols/many_fits.hpp"
#include "system/threads.hpp"

namespace fastols {

/// That of each column of [X y].
std::vector<double> epsilonsOf(const Table& dense);

/// Fits that are yet to be solved, and the problem that writes them.
class Fitting {
 public:
  /// Columns get coefficients as in a single fit of all rows. `epsilon` is that of each of [X y].
  Fitting(Index count, const Design& design, std::vector<double> shares,
          const std::vector<double>& epsilon, bool fades, const Options& options,
          Statistics statistics);
  Fitting(const Fitting&) = delete;

  Fits fits;
  LaneProblem problem;

 private:
  bool judge(const double* record, double* verdicts) const;
  bool spansConstant(const double* record, const double* verdicts) const;

  std::vector<double> epsilon_;
};

}  // namespace fastols
