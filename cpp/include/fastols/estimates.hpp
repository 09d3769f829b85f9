// The coefficients of a fit with their covariance, and tests of linear restrictions on them.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

/// Σ factor · coef[parameter] = value, with the parameters numbered as in Summary::coef.
struct Restriction {
  std::vector<std::pair<Index, double>> factors;
  double value = 0.0;
};

struct Test {
  /// Wald's statistic over df. It is NaN unless the covariance of the restrictions is positive
  /// definite beyond rounding, as it cannot be if they outnumber the clusters less one. It is
  /// NaN too for more than kMaxColumns, unless the errors are classical and each drops one term.
  double f;
  Index df;  ///< the restrictions that do not follow from the others
  /// Of the last restriction's sum, before its value is taken off.
  double estimate, standardError;
};

class Estimates {
 public:
  struct Parts;

  Estimates() = default;  ///< of a fit that has no standard errors
  explicit Estimates(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}
  /// From what covariance() gave, for at most so many restrictions at once. Tests then lose digits
  /// with the square of the condition number, and not with the number itself.
  Estimates(std::vector<double> coef, const std::vector<double>& covariance, Index mostTested);

  /// A row for each parameter. An entry is NaN if either has no standard error.
  std::vector<double> covariance() const;

  /// The first `given` restrictions are not tested, but taken to hold. It throws
  /// std::invalid_argument if they contradict each other, or one has a dependent column.
  Test test(const std::vector<Restriction>& restrictions, Index given = 0) const;

 private:
  const Parts& parts() const;

  std::shared_ptr<const Parts> parts_;
};

}  // namespace fastols
