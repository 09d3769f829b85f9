#include "rank.hpp"

#include <algorithm>

namespace fastols {
namespace {

/// The two lengths of rank.hpp, for cᵢ = 1.
struct Tolerance {
  Eigen::VectorXd rounding, floor;

  explicit Tolerance(const Equations& equations)
      : rounding(equations.size()), floor(equations.size()) {
    const Moments& moments = equations.moments;
    for (Index i = 0; i < equations.size(); ++i) {
      const Index column = equations.column(i);
      const double uncentred =
          moments.product(column, column).hi + moments.weight.hi * square(moments.mean[column].hi);
      // A penalty makes the answer unique whatever the columns are.
      rounding[i] = equations.ridge > 0 ? 0.0 : moments.epsilon[column] * std::sqrt(uncentred);
      floor[i] = std::max(1e-12 * equations.norms()[i], 32 * equations.noise()[i]);
    }
  }

  double alone(Index j) const { return std::max(rounding[j], floor[j]); }

  double with(const Eigen::VectorXd& c) const {
    const Index j = c.size();
    return std::max(rounding[j] + c.cwiseAbs().dot(rounding.head(j)),
                    std::hypot(floor[j], c.cwiseProduct(floor.head(j)).norm()));
  }
};

/// The largest eigenvalue of a symmetric operator, from below, by a few power iterations.
template <class Apply>
double largestEigenvalue(Index size, int iterations, Apply apply) {
  Eigen::VectorXd x(size);
  std::uint32_t bits = 1;  // a fixed start with no pattern that data could share
  for (double& entry : x) entry = 0x1p-31 * (bits = bits * 747796405u + 2891336453u) - 0.8;
  double length = x.norm();
  for (int i = 0; i < iterations && length > 0; ++i) {
    x *= 1 / length;
    apply(x);
    length = x.norm();
  }
  return length;
}

/// Factor, and say whether the rank is certain. Unless `thorough`, only c = eⱼ is tried, which
/// spares a back-substitution for each column.
template <class Scalar>
std::pair<Factored<Scalar>, bool> factor(const Equations& equations, bool thorough,
                                         Workers& workers) {
  const Tolerance tolerance(equations);
  const auto isDependent = [&](const Ldlt<Scalar>& done, Index j, double pivot) {
    const double residual = std::sqrt(pivot);
    return residual <= tolerance.alone(j) ||
           (thorough && residual <= tolerance.with(done.template regress<double>(j)));
  };
  Ldlt<Scalar> ldlt(equations.augmented<Scalar>(workers), std::ref(isDependent), workers);

  const Index size = equations.size();
  Eigen::ArrayXd norms(size), inverseNorms(size);
  double inverseNorm = 1.0, slack = 0.0;
  for (Index j = 0; j < size; ++j) {
    const auto inversePivot = static_cast<double>(ldlt.inversePivot()[j]);
    norms[j] = inversePivot > 0 ? equations.norms()[j] : 0.0;
    inverseNorms[j] = inversePivot > 0 ? 1 / norms[j] : 0.0;
    inverseNorm = std::max(inverseNorm, inversePivot * square(norms[j]));
    slack += square(tolerance.alone(j) * inverseNorms[j]);
  }
  inverseNorm = std::max(inverseNorm, largestEigenvalue(size, 4, [&](Eigen::VectorXd& x) {
                           x.array() *= norms;
                           ldlt.applyInverse(x);
                           x.array() *= norms;
                         }));
  const double norm = std::max(1.0, largestEigenvalue(size, 3, [&](Eigen::VectorXd& x) {
                                 x.array() *= inverseNorms;
                                 ldlt.apply(x);
                                 x.array() *= inverseNorms;
                               }));
  // In unit scale a residual is at least ‖c‖/√inverseNorm, and a tolerance at most ‖c‖√slack. The
  // margin allows for an estimate that is too low.
  const bool certain = inverseNorm * slack < 1e-2;
  return {{std::move(ldlt), inverseNorm, std::sqrt(norm * inverseNorm)}, certain};
}

/// The projection of each column of x on the span of `basis`, and whether that basis was sound.
std::pair<Matrix<DoubleDouble>, bool> project(Matrix<DoubleDouble> basis,
                                              const Matrix<DoubleDouble>& x, Workers& workers) {
  const Index count = basis.cols();
  for (auto column : basis.colwise()) {
    column *= std::ldexp(1.0, -std::ilogb(column.cast<double>().cwiseAbs().maxCoeff()));
  }
  Matrix<DoubleDouble> both(basis.rows(), count + x.cols());
  both << basis, x;
  Matrix<DoubleDouble> gram = Matrix<DoubleDouble>::Zero(count, both.cols());
  const std::vector<DoubleDouble> ones(basis.rows(), 1.0);
  subtractProduct<DoubleDouble>(gram, basis, ones.data(), both, workers);
  bool sound = true;
  const auto isDependent = [&](const auto&, Index, double pivot) {
    sound = sound && pivot > 1e-14;
    return pivot < 1e-26;
  };
  const Ldlt<DoubleDouble> ldlt(-gram, isDependent, workers);
  Matrix<DoubleDouble> projection(x.rows(), x.cols());
  for (Index t = 0; t < x.cols(); ++t) {
    const Vector<DoubleDouble> weights = ldlt.regress(count + t);
    projection.col(t) = basis.lazyProduct(weights);
  }
  return {std::move(projection), sound && ldlt.dependent().empty()};
}

}  // namespace

std::optional<Factored<double>> factorQuickly(const Equations& equations, Workers& workers) {
  auto [factored, certain] = factor<double>(equations, false, workers);
  if (!certain || !factored.ldlt.dependent().empty()) return std::nullopt;
  return std::move(factored);
}

Factored<DoubleDouble> factorPrecisely(const Equations& equations, Workers& workers) {
  if (auto [factored, certain] = factor<DoubleDouble>(equations, false, workers); certain) {
    return std::move(factored);
  }
  return factor<DoubleDouble>(equations, true, workers).first;
}

Vector<DoubleDouble> dependencyOf(Index j, const Ldlt<DoubleDouble>& ldlt,
                                  const Equations& equations) {
  Vector<DoubleDouble> c = ldlt.regress(j);
  const double negligible = Tolerance(equations).alone(j);
  for (Index i = 0; i < j; ++i) {
    if (std::abs(c[i].hi) * equations.norms()[i] <= negligible) c[i] = 0.0;
  }
  return c;
}

SingularMatrixError singularError(const Ldlt<DoubleDouble>& ldlt, const Equations& equations) {
  constexpr std::size_t kMostExamples = 8;
  const std::vector<Index>& dependent = ldlt.dependent();
  std::vector<SingularMatrixError::Dependency> examples;
  for (std::size_t k = 0; k < std::min(kMostExamples, dependent.size()); ++k) {
    const Vector<DoubleDouble> c = dependencyOf(dependent[k], ldlt, equations);
    examples.push_back({equations.column(dependent[k]), {}});
    for (Index i = 0; i < c.size(); ++i) {
      if (c[i].hi != 0.0) examples.back().on.push_back(equations.column(i));
    }
  }
  const std::vector<Index>& levels = equations.moments.levels;
  const bool repeatsIntercept = equations.intercept && dependent.size() == 1 &&
                                equations.moments.rows > 1 && examples[0].on.empty() &&
                                equations.mean(dependent[0]).hi != 0.0 &&
                                *std::max_element(levels.begin(), levels.end()) == 0;
  return {std::move(examples), static_cast<Index>(dependent.size()), repeatsIntercept,
          equations.moments.rows};
}

// Each dependent column j gives a direction (c, −1) in which the fit does not change. The shortest
// solution is what is left after projecting on those directions.
void minimiseNorm(Matrix<DoubleDouble>& coef, const Ldlt<DoubleDouble>& ldlt,
                  const Equations& equations, Workers& workers) {
  const std::vector<Index>& dependent = ldlt.dependent();
  const Index size = ldlt.size(), nullity = static_cast<Index>(dependent.size());
  const Index rank = size - nullity;
  if (rank == 0) return;
  Matrix<DoubleDouble> null = Matrix<DoubleDouble>::Zero(size, nullity);
  workers.forEach(nullity, 20.0 * static_cast<double>(nullity * size * rank), [&](Index k) {
    null.col(k).head(dependent[k]) = dependencyOf(dependent[k], ldlt, equations);
    null(dependent[k], k) = -1.0;
  });
  if (rank < nullity) {  // their orthogonal complement has the smaller basis
    Matrix<DoubleDouble> rows = Matrix<DoubleDouble>::Zero(size, rank);
    for (Index i = 0, k = 0; i < size; ++i) {
      if (ldlt.inversePivot()[i].hi == 0.0) continue;
      rows(i, k) = 1.0;
      rows(dependent, k++) = null.row(i).transpose();
    }
    if (auto [shortest, sound] = project(std::move(rows), coef, workers); sound) {
      coef = std::move(shortest);
      return;
    }
  }
  coef -= project(std::move(null), coef, workers).first;
}

}  // namespace fastols
