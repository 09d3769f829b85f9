// HC2 and HC3 divide a row's residual e by a power of 1 − h. As its leverage h nears 1 both are
// small differences of large numbers, and only twice the precision tells them from 0/0.
#pragma once

#include "fastols/inference.hpp"
#include "inference/row_scores.hpp"

namespace fastols {

/// Below this, 1 − h in doubles has fewer than 11 digits.
constexpr double kLeastPlainSlack = 1e-4;
/// Below this, h is 1 to the digits that it has in doubles.
constexpr double kLeastSlack = 1e-9;

/// Add these rows of the data to scores.outliers, or to scores.saturatedRows if 1 − h is too small
/// even for twice the precision. `hasAllRows` says whether the data are all that were fitted.
void scoreOutliers(const Layout& layout, const std::vector<Index>& rows, bool hasAllRows,
                   const Model& model, Index target, const Whitening& whitening, Covariance kind,
                   RowScores& scores, Workers& workers);

}  // namespace fastols
