#include "solvers/lasso.hpp"

#include "data/checks.hpp"
#include "residuals/from_moments.hpp"
#include "solvers/coefficients.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

template <class Scalar>
std::optional<Solution> solveIn(const Moments& moments, const Options& options, Workers& workers) {
  const QuadraticOfMoments<Scalar> quadratic(
      moments, columnsToFit(moments, options.fitIntercept, options.isPenalised()), options);
  const Equations& equations = quadratic.equations;
  auto [coef, solution, isDoubtful] = findKinkedOptimum(quadratic, equations, options, workers);
  if (isDoubtful) return std::nullopt;
  setCoefficients(coef, bestIntercepts(coef, equations), equations, solution);
  for (Index t = 0; t < moments.targets; ++t) {
    solution.rss.push_back(sumOfSquaredErrors(moments, solution, t, workers));
    solution.rssError.push_back(equations.errorOfRss(coef.col(t).template cast<double>(), t));
  }
  return std::move(solution);
}

}  // namespace

template <class Scalar>
QuadraticOfMoments<Scalar>::QuadraticOfMoments(const Moments& moments, std::vector<Index> unknowns,
                                               const Options& options)
    : equations(moments, std::move(unknowns), options.fitIntercept, 0.0, kPrecisionOf<Scalar>) {
  const Index size = equations.size();
  this->noise = equations.noise();
  this->coordinates = coordinatesOf(equations, this->noise, options);
  this->withTargets = Matrix<Scalar>::NullaryExpr(size, moments.targets, [&](Index i, Index t) {
    return static_cast<Scalar>(equations.product(i, size + t));
  });
  this->targetNorms = equations.norms().tail(moments.targets);
  this->weight = moments.weight.hi;
  // They are, unless a large category keeps the moments far smaller than their square.
  this->isAtHand = size * size <= std::max<Index>(1 << 16, 4 * moments.startOf(moments.features()));
  this->roundoff = std::max(roundoffOf(kPrecisionOf<Scalar>), roundoffOf(moments.precision));
}

template <class Scalar>
Matrix<Scalar> QuadraticOfMoments<Scalar>::products(const std::vector<Index>& members, Index first,
                                                    Workers&) const {
  const auto count = static_cast<Index>(members.size());
  Matrix<Scalar> block(count, count - first);
  for (Index k = first; k < count; ++k) {
    for (Index i = 0; i <= k; ++i) {
      block(i, k - first) = static_cast<Scalar>(equations.product(members[i], members[k]));
      if (i >= first) block(k, i - first) = block(i, k - first);
    }
  }
  return block;
}

template <class Scalar>
Eigen::VectorXd QuadraticOfMoments<Scalar>::gradient(const std::vector<Index>& members,
                                                     const Vector<Scalar>& w, Index target,
                                                     Workers& workers) const {
  Vector<DoubleDouble> all = Vector<DoubleDouble>::Zero(equations.size());
  all(members) = w.template cast<DoubleDouble>();
  return (this->withTargets.col(target).template cast<DoubleDouble>() -
          equations.productsTimes(all, workers))
      .template cast<double>();
}

// With the free set given, an error in the gradient moves the coefficients by A⁻¹ times that.
template <class Scalar>
KinkedOptimum findKinkedOptimum(const Quadratic<Scalar>& quadratic, const Equations& equations,
                                const Options& options, Workers& workers) {
  if (!std::holds_alternative<ClosedForm>(options.solver))
    refuse("Gradient descent takes neither bounds nor a penalty on |W|. Use the default solver.");
  KinkedOptimum optimum{Matrix<DoubleDouble>::Zero(equations.size(), equations.targets()), {}};
  Solution& solution = optimum.solution;
  for (Index i = 0; i < equations.size(); ++i) solution.columns.push_back(equations.column(i));
  solution.digits = kMostDigits;
  for (Index t = 0; t < equations.targets(); ++t) {
    WorkingSet<Scalar> set(quadratic, t, workers);
    set.minimise(options);
    optimum.coef.col(t)(set.members()) = set.solver().coef().template cast<DoubleDouble>();
    if ((optimum.isDoubtful = set.solver().isDoubtful())) break;
    const auto [inverseNorm, condition] = set.solver().conditioning();
    const Eigen::ArrayXd w = optimum.coef.col(t).template cast<double>().cwiseAbs();
    const Eigen::ArrayXd norms = equations.norms().head(w.size()),
                         noise = quadratic.noise.head(w.size());
    const double worstNoise =
        w.size() > 0 ? (w * norms > 0).select(noise / norms, 0.0).maxCoeff() : 0.0;
    const double error =
        inverseNorm * worstNoise *
        std::hypot(quadratic.noise[w.size() + t], (w * noise).matrix().stableNorm());
    solution.condition = std::max(solution.condition, condition);
    solution.digits = std::min(
        solution.digits,
        digitsOf(error, std::max(quadratic.targetNorms[t],
                                 (w * norms).matrix().template lpNorm<Eigen::Infinity>())));
  }
  optimum.isDoubtful |=
      kPrecisionOf<Scalar> == Precision::Double && !(solution.digits >= kPromisedKinkedDigits);
  return optimum;
}

std::optional<Solution> solveWithKinks(const Moments& moments, const Options& options,
                                       Precision precision, Workers& workers) {
  // Twice the precision is tens of times slower here, so doubles are tried on any moments.
  std::optional<Solution> solution = solveIn<double>(moments, options, workers);
  return solution || precision == Precision::Double
             ? solution
             : solveIn<DoubleDouble>(moments, options, workers);
}

template class QuadraticOfMoments<double>;
template class QuadraticOfMoments<DoubleDouble>;
template KinkedOptimum findKinkedOptimum(const Quadratic<DoubleDouble>&, const Equations&,
                                         const Options&, Workers&);
template KinkedOptimum findKinkedOptimum(const Quadratic<double>&, const Equations&, const Options&,
                                         Workers&);

}  // namespace fastols
