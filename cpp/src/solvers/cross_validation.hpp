// A fold's moments give its held-out error, and the other folds' merged moments give its model. So
// after one pass, no candidate needs the data again.
#pragma once

#include <functional>
#include <vector>

#include "moments/folds.hpp"
#include "solvers/ladder.hpp"

namespace fastols {

struct Selection {
  std::vector<Options> candidates;
  std::vector<double> mse;  ///< for each, the mean over splits and targets of the held-out error
  Index best;
  Fit fit;  ///< of all rows, by the best
};

/// The options to compare, which may suit the scale of the moments of all rows.
using Candidates = std::function<std::vector<Options>(const Moments&)>;

/// The folds of a cross-validation: rows that can be read again, or else only their moments.
class Validation {
 public:
  Validation(const Table& data, Folds folds);
  explicit Validation(const std::vector<Moments>& folds);

  /// attempt(FoldMoments, precision) gives an optional result, and none only for Precision::Double.
  template <class Attempt>
  auto run(const Options& options, Workers& workers, Attempt attempt) const {
    const auto inPrecision = [&](Precision precision) {
      return attempt(measure(precision, options, workers), precision);
    };
    return data ? inEnoughPrecision(*data, folds.all, options, workers, inPrecision)
                : std::move(*inPrecision(Precision::Twice));
  }

  /// The fit of all rows, in the precision of an attempt.
  std::optional<Fit> fit(const FoldMoments& moments, const Options& options,
                         Workers& workers) const;

  const Table* data = nullptr;
  Folds folds;

 private:
  FoldMoments measure(Precision precision, const Options& options, Workers& workers) const;

  const std::vector<Moments>* given_ = nullptr;
};

/// `options` say how the data are read.
Selection crossValidate(const Validation& validation, const Candidates& candidatesFor,
                        const Options& options);

}  // namespace fastols
