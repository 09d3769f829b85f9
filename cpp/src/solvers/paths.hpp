// The solutions along falling penalties, and their errors on rows that were held out.
#pragma once

#include "solvers/wide_lasso.hpp"

namespace fastols {

template <class Scalar>
struct Solutions {
  std::vector<Index> members;  ///< the unknowns that are not 0 throughout
  Matrix<Scalar> coef;         ///< members × alphas
  bool isDoubtful = false;
};

template <class Scalar>
Solutions<Scalar> follow(const Quadratic<Scalar>& quadratic, Index target, Options options,
                         const Eigen::ArrayXd& alphas, Workers& workers) {
  WorkingSet<Scalar> set(quadratic, target, workers);
  std::vector<Vector<Scalar>> steps;
  for (double alpha : alphas) {
    options.alpha = alpha;
    set.minimise(options);
    steps.push_back(set.solver().coef());
    workers.poll();
  }
  Matrix<Scalar> all = Matrix<Scalar>::Zero(set.solver().size(), alphas.size());
  for (Index k = 0; k < all.cols(); ++k) all.col(k).head(steps[k].size()) = steps[k];
  std::vector<Index> used, members;
  for (Index at = 0; at < all.rows(); ++at) {
    if (all.row(at).template cast<double>().isZero(0.0)) continue;
    used.push_back(at);
    members.push_back(set.members()[at]);
  }
  return {std::move(members), all(used, Eigen::placeholders::all), set.solver().isDoubtful()};
}

/// The mean squared error of each solution on the rows of `test`.
template <class Scalar>
Eigen::ArrayXd heldOutErrors(const Solutions<Scalar>& solutions, const Equations& train,
                             const Moments& test, Index target) {
  std::vector<Index> columns;
  for (Index i : solutions.members) columns.push_back(train.column(i));
  const auto count = static_cast<Index>(columns.size());
  columns.push_back(test.features() + target);
  // The residuals are the columns and the target, times (−W, 1), measured from the training means.
  Matrix<Scalar> factors(count + 1, solutions.coef.cols()), products(count + 1, count + 1);
  factors.topRows(count) = -solutions.coef;
  factors.row(count).setConstant(Scalar(1.0));
  Vector<Scalar> offsets(count + 1);
  for (Index j = 0; j <= count; ++j) {
    offsets[j] = static_cast<Scalar>(test.mean[columns[j]] -
                                     (train.intercept ? train.moments.mean[columns[j]] : 0.0));
    for (Index i = 0; i <= j; ++i)
      products(j, i) = products(i, j) = static_cast<Scalar>(test.product(columns[i], columns[j]));
  }
  const Eigen::ArrayXd centred =
      (products * factors).cwiseProduct(factors).colwise().sum().template cast<double>();
  return centred.max(0.0) / test.weight.hi +
         (factors.transpose() * offsets).template cast<double>().array().square();
}

template <class Scalar>
Eigen::ArrayXd heldOutErrors(const Solutions<Scalar>& solutions,
                             const QuadraticOfColumns<Scalar>& train, Rows test, Index target) {
  Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(solutions.coef.cols());
  double weight = 0.0;
  for (Index r = 0; r < test.count; ++r) weight += square(train.rootOf(test[r]));
  for (Index k = 0; k < errors.size(); ++k) {
    const Eigen::ArrayXd residuals =
        train.residuals(solutions.members, solutions.coef.col(k), target).template cast<double>();
    for (Index r = 0; r < test.count; ++r) errors[k] += square(residuals[test[r]]);
  }
  return errors / weight;
}

}  // namespace fastols
