// What a solver returns.
#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "fastols/precision.hpp"
#include "fastols/table.hpp"

namespace fastols {

/// Columns are those of X, numbered as in Design: each level of a category is one.
struct Solution {
  /// Only a solver that claims LeastSquares gets standard errors.
  enum class Kind {
    Penalised,     ///< or bounded
    LeastSquares,  ///< of the independent columns
    MinimumNorm,   ///< one of the many solutions of singular equations
    StoppedShort,
  };

  Kind kind = Kind::Penalised;  ///< unless the solver claims otherwise
  bool hasIntercept = true;
  std::vector<double> coef;       ///< columns × targets, one target after the other
  std::vector<double> intercept;  ///< per target
  /// Predictions are atCentre + (x − centre)·W, so that a large offset in x costs them no digits.
  std::vector<double> centre;
  std::vector<DoubleDouble> atCentre;  ///< per target
  std::vector<double> rss;             ///< per target: Σw(y − ŷ)²
  std::vector<double> rssError;        ///< per target: how far the moments leave rss in doubt
  std::vector<Index> columns;          ///< those with a coefficient: no baseline or unused level
  std::vector<Index> dependent;        ///< those of them that are combinations of others
  /// A minimum-norm fit in the rows' dimension counts such columns, but cannot tell which they are.
  Index unnamedDependent = 0;
  double condition = 1.0;    ///< estimate of κ for the centred, unit-scaled, independent columns
  double digits = 0.0;       ///< of the closed form's slopes, against the largest |Wⱼ|·‖xⱼ‖
  std::vector<double> loss;  ///< gradient descent's, per epoch
  bool converged = true;     ///< false if gradient descent ended short of the closed form
  double distance = 0.0;     ///< by how much: √(loss − the closed form's loss)

  Index rank() const {
    return static_cast<Index>(columns.size() - dependent.size()) - unnamedDependent;
  }
  std::vector<Index> independent() const {
    std::vector<Index> result;
    std::set_difference(columns.begin(), columns.end(), dependent.begin(), dependent.end(),
                        std::back_inserter(result));
    return result;
  }
};

}  // namespace fastols
