// The machine's limits, the plain Eigen peers, and fastols as a C++ program calls it.
#include <Eigen/Cholesky>
#include <fastols/linear_regression.hpp>

namespace {

using Matrix = Eigen::Map<const Eigen::MatrixXd>;
using Vector = Eigen::Map<const Eigen::VectorXd>;
using Result = Eigen::Map<Eigen::VectorXd>;
using Packet = Eigen::internal::packet_traits<double>::type;
constexpr int kLanes = Eigen::internal::packet_traits<double>::size;

}  // namespace

extern "C" {

/// Independent fused multiply-adds on one thread; returns the flops done.
double burn(long steps) {
  using namespace Eigen::internal;
  constexpr int kChains = 12;
  volatile double opaque = 0.5;
  Packet sums[kChains];
  const Packet factor = pset1<Packet>(double{opaque});
  for (Packet& sum : sums) sum = pset1<Packet>(double{opaque});
  for (long i = 0; i < steps; ++i) {
    for (Packet& sum : sums) sum = pmadd(factor, factor, sum);
  }
  for (const Packet& sum : sums) opaque = opaque + predux(sum);
  return 2.0 * kLanes * kChains * static_cast<double>(steps);
}

/// Read memory on one thread, as four streams, which is quicker than as one.
double read_all(const double* data, long count) {
  const Matrix streams(data, count / 4, 4);
  return (streams.col(0) + streams.col(1) + streams.col(2) + streams.col(3)).sum();
}

/// The last column of `x` is the column of ones that this peer needs for an intercept.
void eigen_fit(const double* x, const double* y, long rows, long columns, double* out) {
  const Matrix X(x, rows, columns + 1);
  Result(out, columns + 1) = (X.transpose() * X).ldlt().solve(X.transpose() * Vector(y, rows));
}

void fastols_fit(const double* x, const double* y, long rows, long columns, double* out) {
  fastols::LinearRegression model;
  model.fit(Matrix(x, rows, columns), Vector(y, rows));
  Result(out, columns) = model.getParams().W;
}

void eigen_descent(const double* x, const double* y, long rows, long columns, double* out,
                   double rate, long epochs) {
  const Matrix X(x, rows, columns);
  Eigen::VectorXd W = Eigen::VectorXd::Zero(columns), error(rows);
  double b = 0.0;
  for (long epoch = 0; epoch < epochs; ++epoch) {
    error.noalias() = X * W;
    error.array() += b - Vector(y, rows).array();
    out[columns] = error.squaredNorm() / static_cast<double>(rows);
    W.noalias() -= rate / static_cast<double>(rows) * (X.transpose() * error);
    b -= rate * error.mean();
  }
  Result(out, columns) = W;
}
}
