#include "solvers/dual_system.hpp"

#include "solvers/minimum_norm.hpp"

namespace fastols {

template <class Scalar>
DualSystem<Scalar>::DualSystem(const RowProducts& products, const std::vector<Index>& rows,
                               bool intercept, RowRounding rounding)
    : products_(products), intercept_(intercept) {
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(rows_),
               [&](Index row) { return products.roots()[row].hi > 0; });
  const auto size = static_cast<Index>(rows_.size());
  if (size == 0) return;
  roots_ = products.roots()(rows_).template cast<Scalar>();
  targets_ = products.targets()(rows_, Eigen::placeholders::all).template cast<Scalar>();
  weight_ = roots_.dot(roots_);
  matrix_.resize(size, size);
  withMean_.setZero(size);
  const Vector<Scalar> shares = roots_ * (Scalar(1.0) / weight_);
  for (Index j = 0; j < size; ++j) {
    auto column = matrix_.col(j).head(j + 1);
    for (Index i = 0; i <= j; ++i) column[i] = static_cast<Scalar>(products(rows_[i], rows_[j]));
    if (!intercept) continue;
    withMean_.head(j) += column.head(j) * shares[j];
    withMean_[j] += column.dot(shares.head(j + 1));
  }
  const Eigen::ArrayXd squares = matrix_.diagonal().template cast<double>(),
                       roots = roots_.template cast<double>();
  lengths_ = squares.sqrt();
  rounding_ = rounding.ofRoot * roots + rounding.ofLength * lengths_.array();
  meanTargets_.setZero(targets_.cols());
  if (!intercept) return;

  // PKP + α·ssᵀ = K − spᵀ − psᵀ, with p = Ks/Σw − ½(sᵀKs/(Σw)² + α)·s. This α gives s the mean
  // eigenvalue.
  const Scalar along =
      shares.dot(withMean_) + (squares * shares.template cast<double>().array().square()).sum();
  const Vector<Scalar> p = withMean_ - roots_ * (along * 0.5);
  for (Index j = 0; j < size; ++j) {
    matrix_.col(j).head(j + 1) -= roots_.head(j + 1) * p[j] + p.head(j + 1) * roots_[j];
  }
  lengths_ = (squares + roots.square() * std::abs(static_cast<double>(along))).sqrt();
  meanTargets_ = targets_.transpose().lazyProduct(shares);
  targets_ -= roots_.lazyProduct(meanTargets_.transpose());
}

template <class Scalar>
Augmented<Scalar> DualSystem<Scalar>::augmented(double ridge, const Matrix<Scalar>& targets) const {
  const Index size = matrix_.rows();
  Augmented<Scalar> result{Matrix<Scalar>(size, size + targets.cols())};
  for (Index j = 0; j < size; ++j) {
    result.columns.col(j).head(j + 1) = matrix_.col(j).head(j + 1);
    result.columns(j, j) += ridge;
  }
  result.columns.rightCols(targets.cols()) = targets;
  return result;
}

template <class Scalar>
std::optional<DualSolution> DualSystem<Scalar>::solve(double ridge, Workers& workers) const {
  const Index size = matrix_.rows(), targets = targets_.cols();
  const double roundoff = roundoffOf(kPrecisionOf<Scalar>);
  const Eigen::ArrayXd norms =
      (matrix_.diagonal().template cast<double>().array().max(0.0) + ridge).sqrt();
  const Eigen::VectorXd noise = std::sqrt(roundoff) * lengths_;
  Tolerance tolerance(norms, noise);
  if (ridge == 0) tolerance.rounding = rounding_;

  std::optional<Factored<Scalar>> factored;
  Matrix<Scalar> fitted = targets_;  // less what dependent rows keep any W from fitting
  if constexpr (kPrecisionOf<Scalar> == Precision::Double) {
    factored = factorInDoubles(augmented(ridge, fitted), tolerance, workers);
    if (!factored) return std::nullopt;
  } else {
    const auto matrix = [&] { return augmented(ridge, fitted); };
    factored = factorPrecisely(matrix, tolerance, workers);
    if (!factored->ldlt.dependent().empty()) {
      fitted = withoutNullSpace(targets_, factored->ldlt, workers);
      factored = factorPrecisely(matrix, tolerance, workers);
    }
  }

  const Ldlt<Scalar>& ldlt = factored->ldlt;
  const Eigen::ArrayXd inverseNorms =
      (ldlt.inversePivot().template cast<double>().array() > 0).select(1 / norms, 0.0);
  const double inflation = (lengths_.array() * inverseNorms).maxCoeff();
  DualSolution solution{
      Matrix<DoubleDouble>(size, targets),
      Eigen::VectorXd(targets),
      Eigen::VectorXd(targets),
      roundoff * factored->inverseNorm * square(inflation),
      factored->condition,
      std::max<Index>(0, size - intercept_ - static_cast<Index>(ldlt.dependent().size()))};
  for (Index j : ldlt.dependent())
    solution.hidden = std::max({solution.hidden, ldlt.residual(j), noise[j]});
  for (Index t = 0; t < targets; ++t) {
    Vector<Scalar> a = ldlt.regress(size + t);
    if (intercept_) a -= roots_ * (roots_.dot(a) / weight_);
    solution.a.col(t) = a.template cast<DoubleDouble>();
    const Eigen::VectorXd residuals =
        (a * Scalar(ridge) + (targets_.col(t) - fitted.col(t))).template cast<double>();
    solution.rss[t] = residuals.squaredNorm();
    // In unit scale each entry of δy − δK·a is about e, and ‖Xᵀ(XXᵀ + λI)⁻¹‖² ≤ inverseNorm.
    const double e =
        inflation * a.template cast<double>().cwiseProduct(lengths_).stableNorm() +
        (targets_.col(t).template cast<double>().array().abs() * inverseNorms).maxCoeff();
    solution.error[t] = roundoff * std::sqrt(factored->inverseNorm) * e;
  }
  return solution;
}

template <class Scalar>
Eigen::VectorXd DualSystem<Scalar>::residualsOf(Index row, const DualSolution& solution) const {
  const DoubleDouble root = products_.roots()[row];
  Vector<DoubleDouble> withRows(matrix_.rows());  // of this row, less the mean row
  for (Index i = 0; i < withRows.size(); ++i) withRows[i] = products_(row, rows_[i]);
  kernels().addMultiple(withRows.data(), withMean_.template cast<DoubleDouble>().eval().data(),
                        -root, withRows.size());
  Eigen::VectorXd residuals(targets_.cols());
  for (Index t = 0; t < targets_.cols(); ++t) {
    DoubleDouble predicted = root * meanTargets_[t];
    kernels().addDot(predicted, withRows.data(), &solution.a(0, t), withRows.size());
    residuals[t] = (products_.targets()(row, t) - predicted).hi;
  }
  return residuals;
}

template class DualSystem<double>;
template class DualSystem<DoubleDouble>;

}  // namespace fastols
