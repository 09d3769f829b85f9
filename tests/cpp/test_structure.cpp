// Sparse matrices, categories and wide data, against the dense form of the same problem.
#include <fastols/inference.hpp>
#include <fastols/ridge_cv.hpp>

#include "check.hpp"
#include "problem.hpp"

namespace {

using ByColumns = Eigen::SparseMatrix<double>;
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;
using fastols::Index;

Problem sparseProblem(int rows, int columns, double share) {
  Problem problem(rows, columns);
  problem.X = (MatrixXd::Random(rows, columns).array().abs() < share).select(problem.X, 0.0);
  return problem;
}

/// [b; W] through XXᵀ.
VectorXd solveWide(const Problem& problem, double ridge) {
  const MatrixXd centred = problem.X.rowwise() - problem.X.colwise().mean();
  MatrixXd gram = (centred * centred.transpose()).array() + 1;  // centring leaves a flat direction
  gram.diagonal().array() += ridge;
  const VectorXd y = problem.y.array() - problem.y.mean();
  const VectorXd W = centred.transpose() * gram.ldlt().solve(y);
  VectorXd all(W.size() + 1);
  all << problem.y.mean() - problem.X.colwise().mean().dot(W), W;
  return all;
}

VectorXd errorsOf(const LinearRegression& model, const fastols::Table& table,
                  fastols::Covariance kind, const std::vector<Index>& groups) {
  fastols::Sandwich sandwich(fastols::Inference(model), kind);
  sandwich.add(table, groups);
  const std::vector<double> errors = sandwich.summary().standardError;
  return VectorXd::Map(errors.data(), static_cast<Index>(errors.size()));
}

TEST(sparseMatricesInEveryForm) {
  Problem problem = sparseProblem(3000, 40, 0.05);
  problem.X.col(3).setRandom();
  const VectorXd weights = VectorXd::Random(3000).array() + 1.5;
  const VectorXd expected = problem.solve(0, weights);
  const auto check = [&](const auto& X) {
    LinearRegression model;
    model.fit(X, problem.y, weights);
    CHECK(isClose(thetaOf(model), expected));
    CHECK(isClose(model.predict(X), problem.design() * expected));
  };
  ByColumns X = problem.X.sparseView();
  const ByRows byRows = X;
  check(X);
  check(byRows);
  check(problem.X.sparseView());
  CHECK(fastols::tableOf(X, problem.y).x[0].sparse->values == X.valuePtr());
  CHECK(fastols::detail::inMemory(byRows.bottomRows(9)).valuePtr() == byRows.valuePtr());

  LinearRegression batches;
  batches.partialFit(byRows.topRows(700), problem.y.head(700), weights.head(700));
  batches.partialFit(byRows.bottomRows(2300), problem.y.tail(2300), weights.tail(2300));
  CHECK(isClose(thetaOf(batches), expected));

  X.reserve(Eigen::VectorXi::Constant(40, 5));  // leaves gaps between the columns
  check(X);
  CHECK(throws<std::invalid_argument>("makeCompressed", [&] { fastols::tableOf(X, problem.y); }));
}

TEST(categoryAsItsIndicators) {
  constexpr int kRows = 4000, kLevels = 70;
  Problem problem(kRows, 3 + kLevels - 1);
  problem.X.rightCols(kLevels - 1).setZero();
  std::vector<std::int32_t> codes(kRows);
  std::vector<Index> groups(kRows);
  for (int i = 0; i < kRows; ++i) {
    codes[i] = (i / 3) * 11 % kLevels;
    groups[i] = i % 101;
    if (codes[i] > 0) problem.X(i, 2 + codes[i]) = 1;
  }
  fastols::Table table = fastols::tableOf(problem.X.leftCols(3), problem.y);
  table.x.emplace_back(fastols::Type::Int32, codes.data(), kRows, 4).levels = kLevels;
  LinearRegression byLevel, dense;
  byLevel.fit(table);
  dense.fit(problem.X, problem.y);
  CHECK(isClose(thetaOf(byLevel).tail(kLevels - 1), problem.solve().tail(kLevels - 1)));
  for (auto kind : {fastols::Covariance::HC3, fastols::Covariance::Cluster}) {
    CHECK(isClose(errorsOf(byLevel, table, kind, groups),
                  errorsOf(dense, fastols::tableOf(problem.X, problem.y), kind, groups)));
  }
}

TEST(moreColumnsThanRows) {
  const Problem problem(45, 1100);
  for (double ridge : {0.0, 3.0}) {
    LinearRegression model = modelWith([&](Options& options) {
      options.ridge = ridge;
      options.singular = fastols::Singular::MinNorm;
    });
    model.fit(problem.X, problem.y);
    CHECK(!model.moments().hasProducts && isClose(thetaOf(model), solveWide(problem, ridge)));
    CHECK(throws<std::invalid_argument>("first batch",
                                        [&] { model.partialFit(problem.X, problem.y); }));
  }
  const LinearRegression best(
      fastols::selectRidge(fastols::tableOf(problem.X, problem.y), 3, {1.0, 1e4}).model);
  CHECK(isClose(thetaOf(best), solveWide(problem, best.options().ridge)));
}

TEST(sparseRidgeByIteration) {
  constexpr int kRows = 21000, kColumns = 22000;  // too many for either square matrix
  std::vector<Eigen::Triplet<double>> entries;
  const VectorXd values = VectorXd::Random(3 * kRows), y = VectorXd::Random(kRows);
  for (int k = 0; k < 3 * kRows; ++k) entries.emplace_back(k / 3, k * 7919 % kColumns, values[k]);
  ByColumns X(kRows, kColumns);
  X.setFromTriplets(entries.begin(), entries.end());
  LinearRegression model = modelWith([](Options& options) { options.ridge = 2; });
  model.fit(X, y);
  const fastols::Theta theta = model.getParams();
  const VectorXd residuals = (y - X * theta.W).array() - theta.b;
  CHECK(isClose(X.transpose() * residuals, 2 * theta.W) && std::abs(residuals.mean()) < 1e-12);
}

}  // namespace
