// From the sums of scores to standard errors and tests.
#pragma once

#include "inference/meat.hpp"

namespace fastols {

/// The one rule for a variance dᵀMd, with ‖d‖ = 1, that does not exist: it is negative, or rounding
/// could have made it, in the residuals or in the sums of M. `spread` is Σ|dᵢ|·√sizeᵢ.
bool isOnlyRounding(double variance, double spread, const Whitening& whitening);

/// zᵀS⁻¹z for [S z], less that of the first `given` entries; NaN if S has such a variance in any
/// direction. With `passesFirst`, the first coordinate is left out of S.
double waldStatistic(Augmented<double> matrix, Eigen::VectorXd spreads, bool passesFirst,
                     Index given, const Whitening& whitening, Workers& workers);

[[noreturn]] void refuseWithoutErrors();

/// Fill in the standard errors and the t statistics that follow from them.
void setStandardErrors(Summary& summary, const Eigen::VectorXd& errors);

/// The covariance is factor · T M Tᵀ.
void setRobustErrors(Summary& summary, const Meat& meat, double factor, const Whitening& whitening,
                     Workers& workers);

/// For a summary whose standard errors are set. With no `meat`, M is σ²I.
Estimates estimatesOf(const Summary& summary, std::shared_ptr<const Whitening> whitening,
                      std::optional<Meat> meat, double factor, const Model& model, Index target);

}  // namespace fastols
