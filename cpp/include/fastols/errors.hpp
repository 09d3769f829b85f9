// Bad data and bad options throw std::invalid_argument, of which these are two kinds.
#pragma once

#include <stdexcept>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

struct SingularMatrixError : std::invalid_argument {
  struct Dependency {
    Index column;
    std::vector<Index> on;  ///< the columns that it is made of; none if it is constant
  };

  SingularMatrixError(std::vector<Dependency> firstFew, Index dependentCount, bool onesColumn,
                      Index rowCount);

  std::vector<Dependency> examples;
  Index count;            ///< of all dependent columns
  bool repeatsIntercept;  ///< the only trouble is a constant column, which can be the intercept
  Index rows;
};

struct DivergenceError : std::invalid_argument {
  DivergenceError(double rate, double largestStableRate);

  double stableRate;
};

}  // namespace fastols
