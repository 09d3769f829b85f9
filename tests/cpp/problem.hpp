// A random problem, and its solution by plain Eigen.
#pragma once

#include <Eigen/Cholesky>
#include <fastols/linear_regression.hpp>

using Eigen::MatrixXd;
using Eigen::VectorXd;
using fastols::LinearRegression;
using fastols::Options;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Problem {
  MatrixXd X;
  VectorXd y;

  Problem(int rows, int columns, double noise = 0.3)
      : X(MatrixXd::Random(rows, columns)),
        y(X * VectorXd::Random(columns) + VectorXd::Constant(rows, 2) +
          noise * VectorXd::Random(rows)) {}

  MatrixXd design() const {
    MatrixXd withOnes(X.rows(), X.cols() + 1);
    withOnes << VectorXd::Ones(X.rows()), X;
    return withOnes;
  }

  /// [b; W] by the textbook's formula.
  VectorXd solve(double ridge, const VectorXd& weights) const {
    const MatrixXd A = design(), weighted = weights.asDiagonal() * A;
    MatrixXd gram = weighted.transpose() * A;
    gram.diagonal().tail(X.cols()).array() += ridge;
    return gram.ldlt().solve(weighted.transpose() * y);
  }
  VectorXd solve(double ridge = 0) const { return solve(ridge, VectorXd::Ones(y.size())); }
};

inline VectorXd thetaOf(const LinearRegression& model, int target = 0) {
  const fastols::Theta theta = model.getParams(target);
  VectorXd all(theta.W.size() + 1);
  all << theta.b, theta.W;
  return all;
}

inline bool isClose(const VectorXd& actual, const VectorXd& expected) {
  return actual.isApprox(expected, 1e-10);
}

template <class Change>
LinearRegression modelWith(Change change) {
  Options options;
  change(options);
  return LinearRegression(options);
}
