#include "solvers/rank.hpp"

#include <algorithm>

#include "linalg/power_iteration.hpp"
#include "moments/measure.hpp"

namespace fastols {
namespace {

/// Factor, and say whether the rank is certain. Unless `testCombinations`, only c = eⱼ is tried,
/// which spares a back-substitution for each column.
template <class Scalar>
std::pair<Factored<Scalar>, bool> factor(Augmented<Scalar> matrix, const Tolerance& tolerance,
                                         bool testCombinations, Workers& workers) {
  const auto entries = static_cast<double>(matrix.columns.size() + 8 * matrix.corner.size());
  const auto isDependent = [&](const Ldlt<Scalar>& done, Index j, double pivot) {
    const double residual = std::sqrt(pivot);
    return residual <= tolerance.ofColumn(j) ||
           (testCombinations &&
            residual <= tolerance.ofCombination(done.template regress<double>(j)));
  };
  Ldlt<Scalar> ldlt(std::move(matrix), std::ref(isDependent), workers);

  const Index size = ldlt.size();
  Eigen::ArrayXd norms(size), inverseNorms(size);
  double inverseNorm = 1.0, squaredTolerance = 0.0;
  for (Index j = 0; j < size; ++j) {
    const auto inversePivot = static_cast<double>(ldlt.inversePivot()[j]);
    norms[j] = inversePivot > 0 ? tolerance.norms[j] : 0.0;
    inverseNorms[j] = inversePivot > 0 ? 1 / norms[j] : 0.0;
    inverseNorm = std::max(inverseNorm, inversePivot * square(norms[j]));
    squaredTolerance += square(tolerance.ofColumn(j) * inverseNorms[j]);
  }
  // Only the order of magnitude matters, so a few iterations do: one more for the norm that
  // decides.
  double norm = 1.0;
  workers.forEach(2, 4 * entries, [&](Index isInverse) {
    const Eigen::ArrayXd& scale = isInverse ? norms : inverseNorms;
    double& estimate = isInverse ? inverseNorm : norm;
    estimate = std::max(estimate, largestEigenvalue(size, 3 + isInverse, [&](Eigen::VectorXd& x) {
                          x.array() *= scale;
                          isInverse ? ldlt.applyInverse(x) : ldlt.apply(x);
                          x.array() *= scale;
                        }));
  });
  // In unit scale a residual is at least ‖c‖/√inverseNorm, and a tolerance at most
  // ‖c‖√squaredTolerance. A few power iterations from a random start are almost never too low by a
  // factor of 100.
  const bool certain = inverseNorm * squaredTolerance < 1e-2;
  return {{std::move(ldlt), inverseNorm, std::sqrt(norm * inverseNorm)}, certain};
}

}  // namespace

// With 32 ≈ √1000, a pivot at the floor is a thousand times its error: three digits.
Tolerance::Tolerance(Eigen::VectorXd lengths, const Eigen::VectorXd& noise)
    : norms(std::move(lengths)),
      rounding(Eigen::VectorXd::Zero(norms.size())),
      floor((kLeastResidual * norms).cwiseMax(32 * noise.head(norms.size()))) {}

Tolerance::Tolerance(const Equations& equations)
    : Tolerance(equations.norms().head(equations.size()), equations.noise()) {
  // A penalty makes the answer unique whatever the columns are.
  for (Index i = 0; equations.ridge == 0 && i < equations.size(); ++i) {
    const Index column = equations.column(i);
    rounding[i] = equations.moments.epsilon[column] * equations.moments.roundedLength(column);
  }
}

double Tolerance::floorOfCombination(const Eigen::VectorXd& c) const {
  return std::hypot(floor[c.size()], c.cwiseProduct(floor.head(c.size())).norm());
}

double Tolerance::ofCombination(const Eigen::VectorXd& c) const {
  return std::max(rounding[c.size()] + c.cwiseAbs().dot(rounding.head(c.size())),
                  floorOfCombination(c));
}

std::optional<Factored<double>> factorInDoubles(Augmented<double> matrix,
                                                const Tolerance& tolerance, Workers& workers) {
  auto [factored, certain] = factor(std::move(matrix), tolerance, false, workers);
  if (!certain || !factored.ldlt.dependent().empty()) return std::nullopt;
  return std::move(factored);
}

std::optional<Factored<double>> factorInDoubles(const Equations& equations, Workers& workers) {
  return factorInDoubles(equations.augmented<double>(workers), Tolerance(equations), workers);
}

Factored<DoubleDouble> factorPrecisely(const std::function<Augmented<DoubleDouble>()>& matrix,
                                       const Tolerance& tolerance, Workers& workers) {
  if (auto [factored, certain] = factor(matrix(), tolerance, false, workers); certain) {
    return std::move(factored);
  }
  return factor(matrix(), tolerance, true, workers).first;
}

Factored<DoubleDouble> factorPrecisely(const Equations& equations, Workers& workers) {
  return factorPrecisely([&] { return equations.augmented<DoubleDouble>(workers); },
                         Tolerance(equations), workers);
}

Vector<DoubleDouble> combinationOf(Index j, const Ldlt<DoubleDouble>& ldlt,
                                   const Equations& equations) {
  Vector<DoubleDouble> c = ldlt.regress(j);
  const double negligible = Tolerance(equations).ofColumn(j);
  for (Index i = 0; i < j; ++i) {
    if (std::abs(c[i].hi) * equations.norms()[i] <= negligible) c[i] = 0.0;
  }
  return c;
}

Dependency describeDependency(Index j, const Vector<DoubleDouble>& c,
                              const Ldlt<DoubleDouble>& ldlt, const Equations& equations) {
  const std::vector<double>& epsilon = equations.moments.epsilon;
  Dependency result{equations.column(j), {}, epsilon[equations.column(j)]};
  for (Index i = 0; i < j; ++i) {
    if (c[i].hi == 0.0) continue;
    result.on.push_back(equations.column(i));
    result.rounding = std::max(result.rounding, epsilon[equations.column(i)]);
  }
  std::sort(result.on.begin(), result.on.end());
  if (ldlt.residual(j) <= Tolerance(equations).floorOfCombination(c.cast<double>()))
    result.rounding = 0.0;
  return result;
}

SingularMatrixError singularError(const Ldlt<DoubleDouble>& ldlt, const Equations& equations) {
  constexpr std::size_t kMostExamples = 8;
  const std::vector<Index>& dependent = ldlt.dependent();
  std::vector<Dependency> examples;
  for (std::size_t k = 0; k < std::min(kMostExamples, dependent.size()); ++k) {
    const Index j = dependent[k];
    examples.push_back(describeDependency(j, combinationOf(j, ldlt, equations), ldlt, equations));
  }
  const bool repeatsIntercept = equations.intercept && dependent.size() == 1 &&
                                equations.moments.rows > 1 && examples[0].on.empty() &&
                                equations.mean(dependent[0]).hi != 0.0 &&
                                !equations.moments.design.hasCategories();
  return {std::move(examples), static_cast<Index>(dependent.size()), repeatsIntercept,
          equations.moments.rows, equations.size() + equations.intercept};
}

}  // namespace fastols
