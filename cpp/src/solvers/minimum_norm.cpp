// Each dependent column j gives a direction (c, −1) in which the fit does not change. The shortest
// solution is what is left after projecting on those directions.
#include "solvers/minimum_norm.hpp"

#include <algorithm>

#include "linalg/power_iteration.hpp"

namespace fastols {
namespace {

using Columns = Matrix<DoubleDouble>;

/// The same span with columns far from parallel, by Gaussian elimination with complete pivoting.
/// Columns of X that differ much in scale give directions that differ only in their small entries.
void separate(Columns& basis, Workers& workers) {
  for (Index k = 0; k < basis.cols(); ++k) {
    const Index left = basis.cols() - k;
    Eigen::Index row, column;
    basis.rightCols(left).cast<double>().cwiseAbs().maxCoeff(&row, &column);
    basis.col(k).swap(basis.col(k + column));
    basis.col(k) *= DoubleDouble(1.0) / basis(row, k);
    workers.forEach(left - 1, 25.0 * static_cast<double>(left * basis.rows()), [&](Index i) {
      auto later = basis.col(k + 1 + i);
      later -= basis.col(k) * DoubleDouble(later[row]);
      later[row] = 0.0;
    });
  }
}

/// The projection of each column of x on the span of `basis`.
Columns project(Columns basis, const Columns& x, Workers& workers, bool isSeparated = false) {
  const Index count = basis.cols();
  for (auto column : basis.colwise()) {
    column *= std::ldexp(1.0, -std::ilogb(column.cast<double>().cwiseAbs().maxCoeff()));
  }
  Columns both(basis.rows(), count + x.cols());
  both << basis, x;
  Columns gram = Columns::Zero(count, both.cols());
  const std::vector<DoubleDouble> ones(basis.rows(), 1.0);
  subtractProduct<DoubleDouble>(gram, basis, ones.data(), both, workers);
  // The columns have lengths near 1, so a smaller pivot would leave fewer than 15 of the 29
  // digits that the products have.
  const double leastPivot = isSeparated ? 0.0 : 1e-14;
  const auto isTooSmall = [&](const auto&, Index, double pivot) { return pivot < leastPivot; };
  const Ldlt<DoubleDouble> ldlt({-gram}, isTooSmall, workers);
  if (!isSeparated && !ldlt.dependent().empty()) {
    separate(basis, workers);
    return project(std::move(basis), x, workers, true);
  }
  Columns projection(x.rows(), x.cols());
  for (Index t = 0; t < x.cols(); ++t) {
    const Vector<DoubleDouble> weights = ldlt.regress(count + t);
    projection.col(t) = basis.lazyProduct(weights);
  }
  return projection;
}

/// The shortest solutions, if combination(j) is the c of dependent column j.
template <class Combination>
Columns shortest(const Columns& coef, const Ldlt<DoubleDouble>& ldlt, Workers& workers,
                 Combination combination) {
  const std::vector<Index>& dependent = ldlt.dependent();
  const Index size = ldlt.size(), nullity = static_cast<Index>(dependent.size());
  const Index rank = size - nullity;
  Columns null = Columns::Zero(size, nullity);
  workers.forEach(nullity, 20.0 * static_cast<double>(nullity * size * rank), [&](Index k) {
    null.col(k).head(dependent[k]) = combination(dependent[k]);
    null(dependent[k], k) = -1.0;
  });
  if (nullity <= rank) return coef - project(std::move(null), coef, workers);
  Columns complement = Columns::Zero(size, rank);  // orthogonal to them, and the smaller basis
  for (Index i = 0, k = 0; i < size; ++i) {
    if (ldlt.isDependent(i)) continue;
    complement(i, k) = 1.0;
    complement(dependent, k++) = null.row(i).transpose();
  }
  return project(std::move(complement), coef, workers);
}

}  // namespace

Columns withoutNullSpace(const Columns& x, const Ldlt<DoubleDouble>& ldlt, Workers& workers) {
  if (static_cast<Index>(ldlt.dependent().size()) == ldlt.size())
    return Columns::Zero(x.rows(), x.cols());
  return shortest(x, ldlt, workers, [&](Index j) { return ldlt.regress(j); });
}

double minimiseNorm(Columns& coef, const Factored<DoubleDouble>& factored,
                    const Equations& equations, Workers& workers) {
  const Ldlt<DoubleDouble>& ldlt = factored.ldlt;
  if (static_cast<Index>(ldlt.dependent().size()) == ldlt.size()) return 0.0;
  const Columns basic = coef;
  coef = shortest(basic, ldlt, workers, [&](Index j) { return combinationOf(j, ldlt, equations); });

  // Length is measured in the user's units, so an error in c is magnified by up to the square of
  // the ratio of the columns' scales. Below a ratio of 1e3 that leaves 29 − 6 digits. Above
  // it, solve again with c moved by its error.
  const Eigen::ArrayXd norms = equations.norms().head(ldlt.size());
  if (norms.maxCoeff() < 1e3 * (norms > 0).select(norms, HUGE_VAL).minCoeff()) return 0.0;
  const Eigen::VectorXd nudge =
      patternless(ldlt.size()) * factored.inverseNorm * roundoffOf(equations.moments.precision);
  const Columns other = shortest(basic, ldlt, workers, [&](Index j) {
    // An entry that was taken for rounding is in doubt if it is more than the last bits of column
    // j.
    const double residual = ldlt.residual(j) > equations.noise()[j] ? ldlt.residual(j) : 0.0;
    const double lastBits = 0x1p-52 * equations.moments.lengthAbout(equations.column(j), 0.0);
    Vector<DoubleDouble> c = ldlt.regress(j);
    for (Index i = 0; i < j; ++i) {
      c[i] = std::abs(c[i].hi) * norms[i] > residual + lastBits ? c[i] + c[i] * nudge[i] : 0.0;
    }
    return c;
  });
  const auto largestTerm = [&](const auto& w) {
    return (w.template cast<double>().array().abs() * norms).maxCoeff();
  };
  double error = 0.0;  // ten times the gap, since one trial may happen to fall close
  for (Index t = 0; t < coef.cols(); ++t) {
    const double gap = largestTerm(other.col(t) - coef.col(t));
    if (gap > 0) error = std::max(error, 10 * gap / largestTerm(coef.col(t)));
  }
  return error;
}

}  // namespace fastols
