// One more read of the rows, for the residuals r = y − XW − b and their products with [1 X].
// They are in twice the precision, so they show the error of W however the moments were rounded.
#pragma once

#include <vector>

#include "data/columns.hpp"
#include "fastols/moments.hpp"
#include "linalg/double_double.hpp"
#include "system/threads.hpp"

namespace fastols {

/// The relative error of the pass's exact sums, whose low parts each take up to 256 roundings.
constexpr double kResidualRoundoff = 0x1p-90;

struct ResidualSums {
  Matrix<DoubleDouble> products;  ///< Σw·r and Σw·x·r: (1 + columns of X) × targets
  Vector<DoubleDouble> squares;   ///< Σw·r²

  struct Centred {
    DoubleDouble mean, squares;
    Vector<DoubleDouble> products;  ///< for each column of X
  };
  /// Those of one target, once an intercept, if there is one, has taken up the mean of r.
  Centred centred(Index target, const Moments& moments, bool intercept) const;
};

/// `lines` has a column [b; W] for each of the chosen targets. The moments are those of these rows.
ResidualSums sumResiduals(const Table& data, Rows rows, const Moments& moments,
                          const std::vector<Index>& targets, const Eigen::MatrixXd& lines,
                          Workers& workers);

}  // namespace fastols
