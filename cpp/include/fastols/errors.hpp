// Bad data and bad options throw std::invalid_argument, of which these are some kinds.
#pragma once

#include <stdexcept>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

/// A column that is a linear function of others.
struct Dependency {
  Index column;
  std::vector<Index> on;  ///< the columns that it is made of; none if it is constant
  /// 0 if that holds as far as the arithmetic can tell. Otherwise it holds only to the rounding of
  /// the columns' types, and this is the epsilon of the coarsest.
  double rounding = 0.0;
};

struct SingularMatrixError : std::invalid_argument {
  SingularMatrixError(std::vector<Dependency> firstFew, Index dependentCount, bool onesColumn,
                      Index rowCount, Index coefficientCount);

  std::vector<Dependency> examples;
  Index count;  ///< of all dependent columns; 0, with no examples, if X is too wide to look
  bool repeatsIntercept;  ///< the only trouble is a constant column, which can be the intercept
  Index rows, coefficients;
};

/// The instruments do not determine the coefficients of the endogenous columns.
struct UnderIdentifiedError : std::invalid_argument {
  UnderIdentifiedError(std::vector<Index> endogenousColumns, std::vector<Index> instrumentColumns);

  std::vector<Index> endogenous;
  std::vector<Index> instruments;  ///< those that are independent of the exogenous columns
};

struct OptionError : std::invalid_argument {
  OptionError(const std::string& option, const std::string& range, const std::string& value);

  std::string wanted;  ///< what the option must be
};

struct MissingValueError : std::invalid_argument {
  explicit MissingValueError(const std::string& whatAndWhere);

  std::string cause;  ///< the message without its advice
};

struct DivergenceError : std::invalid_argument {
  DivergenceError(double rate, double largestStableRate);

  double stableRate;
};

}  // namespace fastols
