// From the covariance M of the orthonormal coordinates to standard errors and F: V = T M Tᵀ.
#pragma once

#include "inference/whitening.hpp"

namespace fastols {

/// Replace the summary's errors, t and F. M is the upper triangle `meat`, plus uuᵀ for each column
/// u of `outliers`.
void setRobustErrors(Summary& summary, const Eigen::MatrixXd& meat, const Eigen::MatrixXd& outliers,
                     const Whitening& whitening, Workers& workers);

}  // namespace fastols
