// The least-squares problems behind a fit with absorbed effects or instruments. Each is a set of
// moments in which every column is a number, and keeps its place.
#pragma once

#include "fastols/within.hpp"
#include "linalg/double_double.hpp"
#include "system/threads.hpp"

namespace fastols {

/// A column of which the effects leave less than so many times their error is absorbed.
constexpr double kAbsorbedBelow = 32;

/// Within::moments with the error of the effects counted in, and with zeros for what they absorb.
Moments momentsLeft(const Moments& all);

/// The same moments, in which only these columns, in ascending order, get a coefficient.
Moments restrictedTo(Moments moments, const std::vector<Index>& columns);

/// The same with these of their columns as the targets.
Moments withTargets(const Moments& moments, const std::vector<Index>& columns);

/// The regressions of the endogenous columns on the exogenous ones and the instruments.
class FirstStage {
 public:
  /// `left` is momentsLeft(all), and `regressors` are independent.
  FirstStage(const Moments& all, const Moments& left, const std::vector<Index>& regressors,
             bool intercept, Workers& workers);

  std::vector<Index> endogenous;
  std::vector<Index> columns;      ///< the exogenous ones, and then the independent instruments
  std::vector<Index> instruments;  ///< those last
  /// Whether an instrument was passed over, or a fit is so good that its F is in doubt.
  bool needsTwice;
  /// A row for each of `columns`; a column for each endogenous one, and then for each target.
  Matrix<DoubleDouble> coef;
  Moments second;  ///< with each endogenous column replaced by its fitted values

 private:
  void replaceEndogenous(const Moments& left, bool intercept);
};

}  // namespace fastols
