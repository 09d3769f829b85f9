// The messages of the public exceptions.
#include "fastols/errors.hpp"

#include <utility>

#include "data/checks.hpp"

namespace fastols {
namespace {

std::string describe(const std::vector<Dependency>& examples, Index count, bool repeatsIntercept) {
  std::string message = "X'X is singular: ";
  for (const auto& [column, on, rounding] : examples) {
    message += text("column ", column, on.empty() ? " is constant" : " depends on column(s)");
    for (Index other : on) message += text(' ', other);
    message += rounding > 0 ? ", to the rounding of its type; " : "; ";
  }
  if (examples.empty()) message += "there are more columns than rows. ";
  return text(message, examples.empty() ? "" : text(count, " in all. "), "Set ",
              repeatsIntercept ? "Options::fitIntercept = false."
                               : "Options::singular = Singular::Drop, or a ridge penalty.");
}

}  // namespace

SingularMatrixError::SingularMatrixError(std::vector<Dependency> firstFew, Index dependentCount,
                                         bool onesColumn, Index rowCount, Index coefficientCount)
    : std::invalid_argument(describe(firstFew, dependentCount, onesColumn)),
      examples(std::move(firstFew)),
      count(dependentCount),
      repeatsIntercept(onesColumn),
      rows(rowCount),
      coefficients(coefficientCount) {}

UnderIdentifiedError::UnderIdentifiedError(std::vector<Index> endogenousColumns,
                                           std::vector<Index> instrumentColumns)
    : std::invalid_argument(
          text("The model is under-identified: ", instrumentColumns.size(),
               " independent instrument(s) do not determine ", endogenousColumns.size(),
               " endogenous column(s). Give each an instrument that predicts it.")),
      endogenous(std::move(endogenousColumns)),
      instruments(std::move(instrumentColumns)) {}

OptionError::OptionError(const std::string& option, const std::string& range,
                         const std::string& value)
    : std::invalid_argument(option + " must be " + range + ", not " + value + "."), wanted(range) {}

MissingValueError::MissingValueError(const std::string& whatAndWhere)
    : std::invalid_argument(whatAndWhere +
                            " Fill them in, or set Options::missing = Missing::Drop."),
      cause(whatAndWhere) {}

DivergenceError::DivergenceError(double rate, double largestStableRate)
    : std::invalid_argument(text("Gradient descent diverges on these data with a learning rate of ",
                                 rate, ". The largest stable rate is ", largestStableRate, ".")),
      stableRate(largestStableRate) {}

}  // namespace fastols
