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

/// `options` say how the data are read.
Selection crossValidate(const Table& data, const Folds& folds, const Candidates& candidatesFor,
                        const Options& options);

}  // namespace fastols
