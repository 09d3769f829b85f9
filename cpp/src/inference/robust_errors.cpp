#include "inference/robust_errors.hpp"

#include "linalg/ldlt.hpp"
#include "linalg/power_iteration.hpp"

namespace fastols {
namespace {

/// The one rule for a variance dᵀMd that does not exist: rounding could have made it, in the
/// residuals or in the sums of M. `spreads` is the root of M's diagonal.
bool isOnlyRounding(double variance, const Eigen::VectorXd& d, const Eigen::VectorXd& spreads,
                    const Whitening& whitening) {
  return !(variance > square(whitening.scoreNoise * d.norm()) +
                          whitening.meatRoundoff * square(d.cwiseAbs().dot(spreads)));
}

/// dᵀMd for each row d.
Eigen::VectorXd quadraticForms(const Eigen::MatrixXd& rows, const Eigen::MatrixXd& meat,
                               Workers& workers) {
  const Index size = meat.cols();
  Eigen::MatrixXd folded = 2 * meat.triangularView<Eigen::StrictlyUpper>().toDenseMatrix();
  folded.diagonal() = meat.diagonal();
  std::vector<Index> depth;
  for (Index k = 1; k <= size; ++k) depth.push_back(k);
  Eigen::VectorXd forms = Eigen::VectorXd::Zero(rows.rows());
  constexpr Index kAtOnce = 32;
  const double cycles = static_cast<double>(rows.size()) * static_cast<double>(size) / 16;
  workers.forEach(piecesOf(rows.rows(), kAtOnce), cycles, [&](Index task) {
    const Index first = task * kAtOnce, count = std::min<Index>(kAtOnce, rows.rows() - first);
    const Packed d(count, size), product(count, size);
    for (Index k = 0; k < size; ++k)
      valuesOf(d.panel(), k, count) = rows.col(k).segment(first, count);
    kernels().combine(d.panel(), folded.data(), depth.data(), wholeLines(count), product.panel());
    for (Index k = 0; k < size; ++k) {
      forms.segment(first, count).array() +=
          valuesOf(d.panel(), k, count) * valuesOf(product.panel(), k, count);
    }
  });
  return forms;
}

/// The Wald statistic γᵀM⁻¹γ / q of the q coordinates that are orthogonal to the constant.
double waldF(Eigen::MatrixXd meat, const Whitening& whitening, Workers& workers) {
  Eigen::VectorXd effects = whitening.effects;
  const bool hasConstant = whitening.constant.size() > 0;
  if (hasConstant && whitening.constant[0] != 1.0) {
    // Householder's reflection I − 2vvᵀ turns the constant into the first coordinate.
    Eigen::VectorXd v = whitening.constant;
    v[0] += std::copysign(v.norm(), v[0]);
    v.normalize();
    Eigen::VectorXd image = meat.selfadjointView<Eigen::Upper>() * v;
    image -= v.dot(image) * v;
    meat.selfadjointView<Eigen::Upper>().rankUpdate(v, image, -2.0);
    effects -= 2 * v.dot(effects) * v;
  }
  const Index size = effects.size() - hasConstant;
  const Eigen::VectorXd spreads = meat.diagonal().tail(size).cwiseAbs().cwiseSqrt();
  Eigen::MatrixXd augmented(size, size + 1);
  augmented << meat.bottomRightCorner(size, size), effects.tail(size);
  const Ldlt<double> ldlt({std::move(augmented)}, workers);
  if (size == 0 || !ldlt.dependent().empty()) return NAN;

  // Inverse iteration, with each coordinate in its own unit, finds the direction of least variance.
  Eigen::VectorXd weakest = patternless(size).cwiseQuotient(spreads);
  for (int step = 0; step < 3; ++step) {
    weakest = weakest.cwiseProduct(spreads).normalized().cwiseProduct(spreads);
    ldlt.applyInverse(weakest);
  }
  weakest.stableNormalize();
  Eigen::VectorXd image = weakest;
  ldlt.apply(image);
  if (isOnlyRounding(weakest.dot(image), weakest, spreads, whitening)) return NAN;
  return effects.tail(size).dot(ldlt.regress(size)) / static_cast<double>(size);
}

}  // namespace

void setRobustErrors(Summary& summary, const Eigen::MatrixXd& meat, const Eigen::MatrixXd& outliers,
                     const Whitening& whitening, Workers& workers) {
  // Rows of T are scaled to length 1 first, so that no variance overflows.
  Eigen::VectorXd errors = whitening.toParameters.rowwise().norm();
  const Eigen::MatrixXd rows = whitening.toParameters.array().colwise() / errors.array();
  const Eigen::VectorXd spreads = meat.diagonal().cwiseSqrt();
  Eigen::VectorXd variances = quadraticForms(rows, meat, workers);
  Eigen::MatrixXd whole = meat;
  for (const auto& score : outliers.colwise()) {
    variances += (rows * score).cwiseAbs2();
    whole.selfadjointView<Eigen::Upper>().rankUpdate(score);
    workers.poll();
  }
  for (Index i = 0; i < errors.size(); ++i) {
    const bool exists = !isOnlyRounding(variances[i], rows.row(i), spreads, whitening);
    errors[i] *= exists ? std::sqrt(variances[i]) : NAN;
  }
  setStandardErrors(summary, errors);
  // The scores of all clusters sum to zero, so M has a rank of at most their number less one.
  const bool beyondRank = summary.clusters > 0 && summary.dfModel >= summary.clusters;
  summary.f = beyondRank ? NAN : waldF(std::move(whole), whitening, workers);
}

}  // namespace fastols
