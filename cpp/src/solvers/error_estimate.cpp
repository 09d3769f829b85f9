#include "solvers/error_estimate.hpp"

#include <algorithm>

namespace fastols {

double digitsOf(double error, double size) {
  return error == 0 ? kMostDigits : std::clamp(std::log10(size / error), 0.0, kMostDigits);
}

template <class Scalar>
ErrorEstimate::ErrorEstimate(const Equations& equations, const Factored<Scalar>& factored)
    : equations_(equations), inverseNorm_(factored.inverseNorm) {
  const auto norms = equations.norms().head(equations.size());
  for (Index i = 0; i < equations.size(); ++i) {
    if (factored.ldlt.isDependent(i)) continue;
    worstNoise_ = std::max(worstNoise_, equations.noise()[i] / norms[i]);
    worstDisplacement_ = std::max(worstDisplacement_, equations.displacement(i) / norms[i]);
  }
  // Only a solve in doubles is judged by its intercept, since only it has an alternative.
  if (!equations.intercept || kPrecisionOf<Scalar> == Precision::Twice) return;
  const double rootWeight = std::sqrt(equations.moments.weight.hi);
  const auto means = Eigen::VectorXd::NullaryExpr(
      equations.size(), [&](Index i) { return rootWeight * equations.mean(i).hi; });
  Eigen::VectorXd u = means;
  factored.ldlt.applyInverse(u);
  interceptPerProduct_ = u.cwiseProduct(norms).norm();
  interceptPerRow_ = std::sqrt(std::abs(u.dot(means)));
}

template ErrorEstimate::ErrorEstimate(const Equations&, const Factored<double>&);
template ErrorEstimate::ErrorEstimate(const Equations&, const Factored<DoubleDouble>&);

double ErrorEstimate::digitsOfStandardErrors() const {
  return fastols::digitsOf(inverseNorm_ * square(worstNoise_) / 2, 1.0);  // a root halves an error
}

Perturbation ErrorEstimate::ofMoments(const Optimum& optimum, Index target) const {
  double squaredDisplacement = square(equations_.displacement(equations_.size() + target));
  for (Index i = 0; i < equations_.size(); ++i) {
    squaredDisplacement += square(optimum.coef(i, target).hi * equations_.displacement(i));
  }
  // Entry i of δ(Xᵀy) − δA·W is within noiseᵢ · (noise of y + √Σ(Wⱼ·noiseⱼ)²), and that sum of two
  // is at most √2 times their root sum of squares, which is √rssError. δXᵀr is the smaller error
  // for one pass, and not independent of it; it takes over when passes that lie far apart are
  // merged.
  const Solution& solution = optimum.solution;
  return {std::max(worstNoise_ * std::sqrt(2 * solution.rssError[target]),
                   worstDisplacement_ * std::sqrt(solution.rss[target])),
          std::sqrt(squaredDisplacement)};
}

double ErrorEstimate::ofStep(const Eigen::VectorXd& step, double meanResidual) const {
  return worstNoise_ * 2 * step.cwiseProduct(equations_.noise().head(step.size())).norm() +
         worstDisplacement_ * meanResidual;
}

Digits ErrorEstimate::digitsOf(Perturbation perturbation, Index target,
                               const Optimum& optimum) const {
  const Eigen::VectorXd& norms = equations_.norms();
  const Index y = equations_.size() + target;
  // Coefficients that are all below the rounding of y are measured against that rounding.
  double largest = 0x1p-53 * norms[y], squaredSum = 0.0, intercept = equations_.mean(y).hi;
  for (Index i = 0; i < equations_.size(); ++i) {
    const double w = optimum.coef(i, target).hi;
    largest = std::max(largest, std::abs(w) * norms[i]);
    squaredSum += square(w * norms[i]);
    intercept -= w * equations_.mean(i).hi;
  }
  const auto [e, d] = perturbation;
  const double ofSlopes =
      std::max(inverseNorm_ * e, std::sqrt(inverseNorm_) * d);  // ‖A⁻¹Xᵀ‖² = ‖A⁻¹‖
  const double ofIntercept = std::max(interceptPerProduct_ * e, interceptPerRow_ * d);
  // The intercept sums the errors of all slopes, so it is measured against all of them together.
  const double rootWeight = std::sqrt(equations_.moments.weight.hi);
  const double scale = std::max({largest, rootWeight * std::abs(intercept), std::sqrt(squaredSum)});
  return {fastols::digitsOf(ofSlopes, largest), fastols::digitsOf(ofIntercept, scale)};
}

bool ErrorEstimate::accept(Perturbation perturbation, Index target, Optimum& optimum) const {
  const Digits digits = digitsOf(perturbation, target, optimum);
  if (!(digits.slopes >= kPromisedDigits && digits.intercept >= kPromisedDigits)) return false;
  optimum.solution.digits = std::min(optimum.solution.digits, digits.slopes);
  return true;
}

}  // namespace fastols
