// With the covariance factor · T M Tᵀ, a restriction c·β is the direction a = Tᵀc in whitened
// coordinates, and Wald's statistic needs only the products aᵀMa' of such directions.
#include "fastols/estimates.hpp"

#include <Eigen/SparseCore>
#include <numeric>

#include "data/checks.hpp"
#include "inference/robust_errors.hpp"
#include "linalg/ldlt.hpp"
#include "solvers/equations.hpp"

namespace fastols {

struct Estimates::Parts {
  std::vector<double> coef, standardError;
  std::shared_ptr<const Whitening> whitening;
  std::optional<Meat> meat;  // the identity if there is none
  double factor;
  Index mostTested;
  Options options;
  std::optional<Model> model = {};  // only with classical errors
  Index target = 0;
};

namespace {

// Orthonormal directions keep the conditioning of X out of their products. For thousands of levels
// that would take minutes, so they are left as they are, and waldStatistic judges them.
constexpr Index kMostOrthogonalised = 500;

using Parts = Estimates::Parts;
using Direction = Eigen::SparseVector<double, 0, Index>;

Direction directionOf(const Restriction& restriction, const Whitening& whitening) {
  Eigen::VectorXd a = Eigen::VectorXd::Zero(whitening.size());
  for (const auto& [parameter, factor] : restriction.factors) {
    a.tail(whitening.dense()) += factor * whitening.toParameters.row(parameter).transpose();
    if (whitening.groups() == 0) continue;
    const auto [group, own, first] = whitening.groupParts[parameter];
    a[group] += factor * own;
    a[0] += factor * first;
  }
  return a.sparseView(0.0, 0.0);
}

/// Write the upper triangle of AᵀMA.
void multiply(const std::vector<Direction>& a, const Parts& parts, Eigen::MatrixXd& out,
              Workers& workers) {
  const auto count = static_cast<Index>(a.size());
  const double cycles = static_cast<double>(count * parts.whitening->size()) *
                        static_cast<double>(parts.whitening->dense() + 8);
  workers.forEach(count, cycles, [&](Index j) {
    Eigen::VectorXd image = a[j];
    if (parts.meat) image = parts.meat->times(image);
    for (Index i = 0; i <= j; ++i) out(i, j) = a[i].dot(image);
  });
}

double spreadOf(const Direction& a, const Parts& parts) {
  double spread = 0.0;
  for (Direction::InnerIterator entry(a); entry; ++entry) {
    spread +=
        std::abs(entry.value()) * (parts.meat ? std::sqrt(parts.meat->sizes[entry.index()]) : 1.0);
  }
  return spread;
}

/// Gram–Schmidt, twice over: `vector` loses its parts along the basis, and `value` the same
/// multiples of the basis's values.
void orthogonalise(Eigen::VectorXd& vector, double& value, const std::vector<Direction>& basis,
                   const std::vector<double>& values) {
  for (std::size_t k = 0; k < 2 * basis.size(); ++k) {
    const std::size_t i = k % basis.size();
    const double along = basis[i].dot(vector);
    if (along == 0) continue;
    vector -= along * basis[i];
    value -= along * values[i];
  }
}

/// Whether each restriction sets another coefficient to 0, as those of an ANOVA do.
bool dropsTerms(const std::vector<Restriction>& restrictions, const Parts& parts) {
  std::vector<bool> isDropped(parts.coef.size());
  for (const auto& [factors, value] : restrictions) {
    if (factors.size() != 1 || factors[0].second == 0 || value != 0 || isDropped[factors[0].first])
      return false;
    isDropped[factors[0].first] = true;
  }
  return true;
}

/// The sum of squares that the model explains without the terms of the first so many restrictions.
DoubleDouble explainedWithout(const std::vector<Restriction>& restrictions, Index count,
                              const Parts& parts, Workers& workers) {
  const Moments& moments = parts.model->moments();
  const Solution& solution = parts.model->solution();
  std::vector<bool> isDropped(moments.features());
  for (Index k = 0; k < count; ++k)
    isDropped[solution.columns[restrictions[k].factors[0].first - solution.hasIntercept]] = true;
  std::vector<Index> columns = solution.independent();
  columns.erase(
      std::remove_if(columns.begin(), columns.end(), [&](Index j) { return isDropped[j]; }),
      columns.end());
  const Equations equations(moments, moments.design.inEliminationOrder(columns),
                            solution.hasIntercept, 0.0);
  const Ldlt<DoubleDouble> ldlt(equations.augmented<DoubleDouble>(workers), workers);
  const auto effects = ldlt.reduced().col(parts.target);
  return effects.cwiseProduct(effects).cwiseProduct(ldlt.inversePivot()).sum();
}

void checkRestrictions(const std::vector<Restriction>& restrictions, const Parts& parts) {
  for (const auto& [factors, value] : restrictions) {
    for (const auto& [parameter, factor] : factors) {
      if (parameter < 0 || parameter >= parts.whitening->lengths.size() ||
          !std::isfinite(parts.whitening->lengths[parameter] + factor + value)) {
        refuse("A restriction needs finite numbers, and parameters that are independent.");
      }
    }
  }
}

/// The positions of the restrictions that do not follow from earlier ones.
std::vector<Index> independentOf(const std::vector<Restriction>& restrictions, const Parts& parts) {
  constexpr double kRounding = 1e-12;  // of factors that a user wrote, such as 1/3
  const auto size = static_cast<Index>(parts.coef.size());
  std::vector<Index> kept;
  if (dropsTerms(restrictions, parts)) {
    kept.resize(restrictions.size());
    std::iota(kept.begin(), kept.end(), 0);
    return kept;
  }
  std::vector<Direction> basis;
  std::vector<double> values;
  double largest = 0.0;
  for (const Restriction& restriction : restrictions) {
    Eigen::VectorXd row = Eigen::VectorXd::Zero(size);
    for (const auto& [parameter, factor] : restriction.factors) row[parameter] += factor;
    const double length = row.stableNorm();
    double value = restriction.value;
    if (length > 0) largest = std::max(largest, std::abs(value) / length);
    orthogonalise(row, value, basis, values);
    if (const double left = row.stableNorm(); left > kRounding * length) {
      kept.push_back(&restriction - restrictions.data());
      basis.emplace_back((row / left).sparseView(0.0, 0.0));
      values.push_back(value / left);
    } else if (std::abs(value) > kRounding * length * largest) {
      refuse("The restrictions contradict each other, so no coefficients could meet them all.");
    }
  }
  return kept;
}

DoubleDouble sumOf(const Restriction& restriction, const Parts& parts) {
  DoubleDouble sum;
  for (const auto& [parameter, factor] : restriction.factors)
    sum += DoubleDouble(factor) * parts.coef[parameter];
  return sum;
}

/// The standard error of that sum.
double errorOf(const Restriction& restriction, const Parts& parts, Workers& workers) {
  Direction a = directionOf(restriction, *parts.whitening);
  const double length = a.blueNorm();
  a /= length;
  Eigen::MatrixXd variance(1, 1);
  multiply({a}, parts, variance, workers);
  if (parts.meat && isOnlyRounding(variance(0, 0), spreadOf(a, parts), *parts.whitening))
    return NAN;
  return length * std::sqrt(parts.factor * variance(0, 0));
}

/// Wald's statistic of the restrictions that are kept, less that of the first `given` of those.
double waldOf(const std::vector<Restriction>& restrictions, const std::vector<Index>& kept,
              Index given, const Parts& parts, Workers& workers) {
  const auto count = static_cast<Index>(kept.size());
  std::vector<Direction> directions;
  std::vector<double> gaps;
  for (Index k : kept) {
    Eigen::VectorXd a = directionOf(restrictions[k], *parts.whitening);
    double gap = (sumOf(restrictions[k], parts) - restrictions[k].value).hi;
    if (count <= kMostOrthogonalised) orthogonalise(a, gap, directions, gaps);
    const double left = a.stableNorm();
    directions.emplace_back((a / left).sparseView(0.0, 0.0));
    gaps.push_back(gap / left);
    workers.poll();
  }
  requireMemory(8.0 * static_cast<double>(count * count));
  Augmented<double> matrix{Eigen::MatrixXd::Zero(count, count + 1)};
  multiply(directions, parts, matrix.columns, workers);
  // The rule for rounding needs M in the units of the scores, so σ² counts as part of it.
  const double scale = parts.meat ? 1.0 : parts.factor;
  matrix.columns *= scale;
  matrix.columns.col(count) = Eigen::VectorXd::Map(gaps.data(), count);
  const auto spreads = Eigen::VectorXd::NullaryExpr(
      count, [&](Index k) { return std::sqrt(scale) * spreadOf(directions[k], parts); });
  return waldStatistic(std::move(matrix), spreads, false, given, *parts.whitening, workers) *
         scale / parts.factor;
}

}  // namespace

Estimates estimatesOf(const Summary& summary, std::shared_ptr<const Whitening> whitening,
                      std::optional<Meat> meat, double factor, const Model& model, Index target) {
  const Index most = summary.isPerfect ? 0 : summary.clusters > 0 ? summary.dfTest : kMaxWidth;
  Parts parts{summary.coef, summary.standardError, std::move(whitening), std::move(meat), factor,
              most,         model.options()};
  if (!parts.meat) parts.model = model;
  parts.target = target;
  return Estimates(std::make_shared<Parts>(std::move(parts)));
}

// T holds the standard errors on its diagonal, and M the correlations.
Estimates::Estimates(std::vector<double> coef, const std::vector<double>& covariance,
                     Index mostTested) {
  const auto size = static_cast<Index>(coef.size());
  if (covariance.size() != coef.size() * coef.size())
    refuse("The covariance must have a row and a column for each coefficient.");
  const auto matrix = Eigen::MatrixXd::Map(covariance.data(), size, size);
  const Eigen::VectorXd errors = matrix.diagonal().cwiseSqrt();
  const Eigen::VectorXd units = (errors.array() > 0).select(errors, 1.0);
  const Eigen::ArrayXXd scaled =
      units.cwiseInverse().asDiagonal() * matrix * units.cwiseInverse().asDiagonal();
  parts_ = std::make_shared<Parts>(
      Parts{std::move(coef),
            {errors.begin(), errors.end()},
            std::make_shared<Whitening>(units),
            Meat(scaled.isNaN().select(0.0, scaled), Eigen::MatrixXd(0, size), {}),
            1.0,
            mostTested,
            {}});
}

const Parts& Estimates::parts() const {
  if (!parts_) refuseWithoutErrors();
  return *parts_;
}

std::vector<double> Estimates::covariance() const {
  const Parts& p = parts();
  const auto size = static_cast<Index>(p.coef.size());
  requireMemory(24.0 * static_cast<double>(size) * static_cast<double>(size));
  const Eigen::VectorXd& lengths = p.whitening->lengths;
  std::vector<Direction> rows;  // of length 1, so that nothing overflows on the way
  for (Index i = 0; i < size; ++i)
    rows.push_back(
        directionOf({{{i, std::isnan(lengths[i]) ? 0.0 : 1 / lengths[i]}}}, *p.whitening));
  Eigen::MatrixXd products(size, size);
  Workers workers(p.options);
  multiply(rows, p, products, workers);
  std::vector<double> entries(size * size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) {
      const double entry = p.factor * products(i, j) * lengths[i] * lengths[j];
      entries[i * size + j] = entries[j * size + i] =
          std::isnan(p.standardError[i] + p.standardError[j]) ? NAN : entry;
    }
  }
  return entries;
}

Test Estimates::test(const std::vector<Restriction>& restrictions, Index given) const {
  const Parts& p = parts();
  checkRestrictions(restrictions, p);
  const std::vector<Index> kept = independentOf(restrictions, p);
  const auto count = static_cast<Index>(kept.size());
  given = std::lower_bound(kept.begin(), kept.end(), given) - kept.begin();
  if (given == count)
    refuse("There is nothing to test: the restrictions hold for any coefficients.");
  Workers workers(p.options);
  Test result{NAN, count - given, sumOf(restrictions.back(), p).hi,
              errorOf(restrictions.back(), p, workers)};
  if (count > p.mostTested) return result;

  // The levels of a large category are dropped in linear time, where their test would take cubic.
  const auto isIntercept = [&](const Restriction& each) {
    return each.factors[0].first < p.model->solution().hasIntercept;
  };
  if (p.model && count > kMostOrthogonalised && dropsTerms(restrictions, p) &&
      std::none_of(restrictions.begin(), restrictions.end(), isIntercept)) {
    result.f = (explainedWithout(restrictions, given, p, workers) -
                explainedWithout(restrictions, count, p, workers))
                   .hi /
               p.factor;
  } else if (count <= kMaxColumns) {
    result.f = waldOf(restrictions, kept, given, p, workers);
  }
  result.f /= static_cast<double>(result.df);
  return result;
}

}  // namespace fastols
