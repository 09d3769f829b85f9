#include "inference/robust_errors.hpp"

#include "data/checks.hpp"

#include "linalg/ldlt.hpp"
#include "linalg/power_iteration.hpp"

namespace fastols {
namespace {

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

/// The entries of M between the first group and each other.
Eigen::VectorXd withFirstGroup(const Meat& meat) {
  Eigen::VectorXd products = Eigen::VectorXd::Zero(meat.ofGroups.size());
  for (const Meat::Links& links : meat.links) {
    const EntryRows vectors = links.vectors.all();
    forEachEntry(vectors, [&](Index link, Index group, double value) {
      const Index first = vectors.starts[link];
      if (group > 0 && vectors.columns[first] == 0)
        products[group] += links.weights[link] * vectors.values[first] * value;
    });
  }
  return products;
}

/// M ← HMH for Householder's reflection H = I − 2vvᵀ, which takes 2(vpᵀ + pvᵀ) from it, with
/// p = Mv − (vᵀMv)v. The corner must be diagonal until then.
void reflect(Augmented<double>& matrix, const Eigen::VectorXd& v) {
  Corner<double>& corner = matrix.corner;
  const Index first = corner.size();
  Eigen::VectorXd p = Eigen::VectorXd::Zero(v.size());
  p.head(first) = corner.diagonal.cwiseProduct(v.head(first));
  for (Index j = first; j < v.size(); ++j) {
    const auto column = matrix.columns.col(j - first);
    p.head(j) += column.head(j) * v[j];
    p[j] += column.head(j + 1).dot(v.head(j + 1));
  }
  p -= v.dot(p) * v;
  for (Index j = first; j < v.size(); ++j) {
    matrix.columns.col(j - first).head(j + 1) -= 2 * (v.head(j + 1) * p[j] + p.head(j + 1) * v[j]);
  }
  corner.v.row(0) = v.head(first);
  corner.v.row(1) = p.head(first);
  corner.s << 0, -2, -2, 0;
}

/// The Wald statistic γᵀM⁻¹γ / q of the q coordinates that are orthogonal to the constant.
double waldF(Augmented<double> matrix, const Whitening& whitening, Workers& workers) {
  Eigen::VectorXd effects = whitening.effects;
  const Index size = effects.size(), first = matrix.corner.size();
  const bool hasConstant = whitening.constant.size() > 0;
  if (size == Index{hasConstant}) return NAN;
  if (hasConstant &&
      !whitening.constant.tail(size - 1).isZero(0.0)) {  // turn it into the first coordinate
    Eigen::VectorXd v = whitening.constant;
    v[0] += std::copysign(v.norm(), v[0]);
    v.normalize();
    reflect(matrix, v);
    effects -= 2 * v.dot(effects) * v;
  }
  Eigen::VectorXd spreads(size);
  for (Index j = 0; j < size; ++j) {
    spreads[j] =
        std::sqrt(std::abs(j < first ? matrix.corner.onDiagonal(j) : matrix.columns(j, j - first)));
  }
  matrix.columns.rightCols(1) = effects;
  return waldStatistic(std::move(matrix), std::move(spreads), hasConstant, 0, whitening, workers) /
         static_cast<double>(size - hasConstant);
}

}  // namespace

bool isOnlyRounding(double variance, double spread, const Whitening& whitening) {
  return !(variance > square(whitening.scoreNoise) + whitening.meatRoundoff * square(spread));
}

double waldStatistic(Augmented<double> matrix, Eigen::VectorXd spreads, bool passesFirst,
                     Index given, const Whitening& whitening, Workers& workers) {
  const auto isPassed = [passesFirst](const auto&, Index j, double) {
    return passesFirst && j == 0;
  };
  const Ldlt<double> ldlt(std::move(matrix), isPassed, workers);
  if (ldlt.dependent().size() > std::size_t{passesFirst}) return NAN;

  // Inverse iteration, with each coordinate in its own unit, finds the direction of least variance.
  if (passesFirst) spreads[0] = 1.0;
  Eigen::VectorXd weakest = patternless(ldlt.size()).cwiseQuotient(spreads);
  if (passesFirst) weakest[0] = 0.0;
  for (int step = 0; step < 3; ++step) {
    weakest = weakest.cwiseProduct(spreads).normalized().cwiseProduct(spreads);
    ldlt.applyInverse(weakest);
  }
  weakest.stableNormalize();
  Eigen::VectorXd image = weakest;
  ldlt.apply(image);
  if (isOnlyRounding(weakest.dot(image), weakest.cwiseAbs().dot(spreads), whitening)) return NAN;
  return ldlt.reduced()
      .col(0)
      .cwiseAbs2()
      .cwiseProduct(ldlt.inversePivot())
      .tail(ldlt.size() - given)
      .sum();
}

void refuseWithoutErrors() {
  refuse("Standard errors do not hold for this fit; see Summary::whyNoErrors.");
}

void setStandardErrors(Summary& summary, const Eigen::VectorXd& errors) {
  for (Index i = 0; i < errors.size(); ++i) {
    summary.standardError[i] = errors[i];
    summary.t[i] = summary.coef[i] / summary.standardError[i];
  }
}

void setRobustErrors(Summary& summary, const Meat& meat, double factor, const Whitening& whitening,
                     Workers& workers) {
  // Rows of T are scaled to length 1 first, so that no variance overflows.
  Eigen::VectorXd errors = whitening.lengths;
  const Eigen::MatrixXd rows = whitening.toParameters.array().colwise() / errors.array();
  Eigen::VectorXd variances = quadraticForms(rows, meat.dense, workers);
  Eigen::VectorXd spreads = rows.cwiseAbs() * meat.sizes.tail(whitening.dense()).cwiseSqrt();
  const Eigen::VectorXd withFirst = withFirstGroup(meat);
  for (Index i = 0; whitening.groups() > 0 && i < errors.size(); ++i) {
    const Index g = whitening.groupParts[i].group;
    const double own = whitening.groupParts[i].own / errors[i],
                 first = whitening.groupParts[i].first / errors[i];
    variances[i] += square(own) * meat.ofGroups[g] + square(first) * meat.ofGroups[0] +
                    2 * own * first * withFirst[g] +
                    2 * rows.row(i).dot(own * meat.across.row(g) + first * meat.across.row(0));
    spreads[i] +=
        std::abs(own) * std::sqrt(meat.sizes[g]) + std::abs(first) * std::sqrt(meat.sizes[0]);
  }
  for (const auto& [group, ofGroup, score] : meat.outliers) {
    Eigen::VectorXd images = rows * score;
    for (Index i = 0; i < errors.size(); ++i) {
      const auto& part = whitening.groupParts[i];
      images[i] +=
          ofGroup * (part.own * (group == part.group) + part.first * (group == 0)) / errors[i];
    }
    variances += images.cwiseAbs2();
    workers.poll();
  }
  for (Index i = 0; i < errors.size(); ++i) {
    errors[i] *= isOnlyRounding(variances[i], spreads[i], whitening)
                     ? NAN
                     : std::sqrt(factor * variances[i]);
  }
  setStandardErrors(summary, errors);
  for (Index g = 0; summary.clusters > 0 && g < whitening.groups(); ++g) {
    summary.nestedLevels += !(meat.sizes[g] > square(whitening.scoreNoise));
  }
  // The scores of all clusters sum to zero, so M has a rank of at most their number less one. And
  // with links it must be formed whole.
  const bool hasNoTest = (summary.clusters > 0 && summary.dfModel >= summary.clusters) ||
                         (!meat.links.empty() && summary.dfModel > kMaxColumns);
  summary.f = hasNoTest ? NAN : waldF(meat.assembled(workers), whitening, workers) / factor;
}

}  // namespace fastols
