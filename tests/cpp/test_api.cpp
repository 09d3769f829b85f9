// The public headers, against plain Eigen.
#include <atomic>
#include <fastols/inference.hpp>
#include <fastols/ridge_cv.hpp>
#include <thread>

#include "check.hpp"
#include "problem.hpp"

namespace {}  // namespace

TEST(closedFormInEveryLayout) {
  std::vector<std::pair<int, int>> shapes{{5, 1}, {4099, 2}, {9001, 11}, {1203, 70}};
  for (int columns = 1; columns <= 18; ++columns) shapes.emplace_back(2100 + columns, columns);
  for (const auto& [rows, columns] : shapes) {
    const Problem p(rows, columns);
    const VectorXd expected = p.solve(), fitted = p.design() * expected;
    const auto check = [&](const auto& X) {
      LinearRegression model;
      model.fit(X, p.y);
      CHECK(isClose(thetaOf(model), expected) && isClose(model.predict(X), fitted));
    };
    const MatrixXd design = p.design();
    check(p.X);
    check(RowMajor(p.X));
    check(MatrixXd::Map(p.X.data(), rows, columns));
    check(design.rightCols(columns));
    check(RowMajor(design).rightCols(columns));
    check(p.X.array() * 1.0);
  }
}

TEST(viewsDoNotCopy) {
  const RowMajor X = RowMajor::Random(6, 4);
  const auto block = X.block(1, 2, 3, 2);
  const fastols::Column column = fastols::columnsOf(fastols::detail::inMemory(block))[1];
  CHECK(column.chunks[0].data == &X.coeffRef(1, 3) && column.chunks[0].stride == 32);
}

TEST(floatsAndIntegers) {
  Problem p(3001, 9);
  p.X = (100 * p.X).array().round();
  LinearRegression model;
  model.fit(Eigen::MatrixXf(p.X.cast<float>()), p.y);
  CHECK(isClose(thetaOf(model), p.solve()));
  model.fit(Eigen::MatrixXi(p.X.cast<int>()), p.y);
  CHECK(isClose(thetaOf(model), p.solve()));
}

TEST(wideProblemsShareOneMatrix) {
  const Eigen::MatrixXd X = (8 * MatrixXd::Random(900, 650)).array().round();
  const VectorXd W = VectorXd::LinSpaced(650, 1, 650);
  LinearRegression model = modelWith([](Options& o) { o.threads = 3; });
  model.fit(X, X * W);
  CHECK(isClose(model.getParams().W, W));
}

// Each row comes twice, with opposite errors, so the exact solution is W.
TEST(correlatedColumnsAndManyTargets) {
  for (const auto& [columns, targets] : {std::pair{21, 1}, {40, 2}, {9, 70}}) {
    const auto integers = [](int rows, int count, double most) {
      return MatrixXd((most * MatrixXd::Random(rows, count)).array().round());
    };
    const MatrixXd half = integers(3001, 1, 900).replicate(1, columns) + integers(3001, columns, 9);
    const MatrixXd X = half.replicate(2, 1), W = integers(columns, targets, 9);
    MatrixXd Y = X * W;
    Y.topRows(3001).array() += 0.25;
    Y.bottomRows(3001).array() -= 0.25;
    LinearRegression model;
    model.fit(X, Y);
    CHECK(targets > 2 || model.moments().precision == fastols::Precision::Double);
    for (int k = 0; k < targets; ++k) CHECK(model.getParams(k).W.isApprox(W.col(k), 1e-12));
  }
}

TEST(ridgeWeightsAndTargets) {
  const Problem p(5000, 6);
  const VectorXd weights = VectorXd::Random(5000).cwiseAbs();
  MatrixXd Y(5000, 2);
  Y << p.y, -2 * p.y;
  for (const auto& descent : {fastols::Solver(), fastols::Solver(fastols::Descent{})}) {
    LinearRegression model = modelWith([](Options& o) { o.ridge = 40; });
    model.fit(p.X, Y, weights, descent);
    CHECK(isClose(thetaOf(model, 1), -2 * p.solve(40, weights)));
    CHECK(isClose(model.predictAll(p.X).col(0), p.design() * p.solve(40, weights)));
  }
  LinearRegression model = modelWith([](Options& o) { o.fitIntercept = false; });
  model.fit(p.design(), p.y);
  CHECK(isClose(model.getParams().W, p.solve()) && model.getParams().b == 0);
}

TEST(textbookDescent) {
  const Problem p(200, 3, 0.1);
  const MatrixXd A = p.design();
  VectorXd theta = VectorXd::Zero(4);
  std::vector<double> losses;
  while (true) {
    const VectorXd error = A * theta - p.y;
    losses.push_back(error.squaredNorm() / 200);
    if (losses.back() < 0.01) break;
    theta -= 0.005 * A.transpose() * error / 200;
  }
  std::vector<fastols::Index> reported;
  LinearRegression model = modelWith([&](Options& o) {
    o.progress = [&](fastols::Index epoch, double) { reported.push_back(epoch); };
  });
  model.fit(p.X, p.y, 0.005, 5000, 0.01);
  CHECK(isClose(thetaOf(model), theta) && model.lossHistory().size() == losses.size());
  CHECK(std::abs(model.lossHistory().back() / losses.back() - 1) < 1e-9);
  CHECK(reported.size() == (losses.size() + 499) / 500 && reported.at(1) == 500);
}

TEST(descentStopsEarlyOnlyIfAsked) {
  Problem p(200, 3);
  p.y *= 0.001;
  LinearRegression model;
  model.fit(p.X, p.y, 0.5);
  CHECK(isClose(thetaOf(model), p.solve()) && model.lossHistory().size() == 5000);
}

TEST(score) { CHECK(LinearRegression().score(VectorXd{{2, 2, 5}}, VectorXd{{1, 2, 3}}) == -1.5); }

TEST(badInputLeavesTheFitStanding) {
  Problem p(3000, 3);
  LinearRegression model;
  using std::invalid_argument;
  CHECK(throws<std::logic_error>("not fitted", [&] { model.predict(p.X); }));
  model.fit(p.X, p.y);
  const VectorXd before = thetaOf(model);
  CHECK(throws<invalid_argument>("y has 5", [&] { model.fit(p.X, p.y.head(5)); }));
  CHECK(throws<invalid_argument>("0 sample", [&] { model.fit(MatrixXd(0, 3), VectorXd(0)); }));
  CHECK(throws<invalid_argument>("2 features", [&] { model.predict(p.X.leftCols(2)); }));
  CHECK(throws<invalid_argument>("positive", [&] { model.fit(p.X, p.y, -1); }));
  CHECK(throws<fastols::DivergenceError>("stable rate is 1.9", [&] { model.fit(p.X, p.y, 3); }));
  CHECK(throws<fastols::SingularMatrixError>("column 0 is constant; 1 in all. Set Options::fitI",
                                             [&] { model.fit(p.design(), p.y); }));
  p.X(2999, 1) = NAN;
  CHECK(throws<invalid_argument>("column 1, row 2999", [&] { model.fit(p.X, p.y); }));
  CHECK(throws<invalid_argument>("column 1, row 2999", [&] { model.predict(p.X); }));
  CHECK(thetaOf(model) == before);
}

TEST(singularAndMissingData) {
  const Problem p(4000, 2);
  MatrixXd X(4001, 3);
  X << p.X, p.X.col(0), 1, NAN, 1;
  VectorXd y(4001);
  y << p.y, 0;
  const VectorXd t = p.solve();
  for (auto singular : {fastols::Singular::Drop, fastols::Singular::MinNorm}) {
    LinearRegression model = modelWith([&](Options& o) {
      o.singular = singular;
      o.missing = fastols::Missing::Drop;
    });
    model.fit(X, y);
    const double shared = singular == fastols::Singular::Drop ? 0 : t[1] / 2;
    CHECK(isClose(thetaOf(model), VectorXd{{t[0], t[1] - shared, t[2], shared}}));
    CHECK(model.solution().rank() == 2 && model.moments().missingRows == 1);
  }
}

TEST(illConditionedPolynomial) {
  MatrixXd X(20000, 5);
  for (int i = 0; i < X.rows(); ++i) {
    for (int j = 0; j < 5; ++j) X(i, j) = (j == 0 ? 1 : X(i, j - 1)) * (300 + i % 21);
  }
  LinearRegression model;
  model.fit(X, X.rowwise().sum().array() + 1);
  const VectorXd units = (X.rowwise() - X.colwise().mean()).colwise().norm();
  const VectorXd error = (model.getParams().W.array() - 1) * units.array();
  CHECK(model.solution().condition > 1e7);
  CHECK(error.cwiseAbs().maxCoeff() < 1e-11 * units.maxCoeff());
}

TEST(threadCountChangesNoBit) {
  const Problem p(60000, 20, 1e-6);
  const auto results = [&](int threads) {
    LinearRegression model = modelWith([&](Options& o) { o.threads = threads; });
    model.fit(p.X, p.y);
    fastols::Sandwich sandwich(fastols::Inference(model), fastols::Covariance::HC3);
    sandwich.add(fastols::tableOf(p.X, p.y));
    return std::tuple(thetaOf(model), model.predict(p.X), model.solution().rss,
                      sandwich.summary().standardError);
  };
  for (int threads : {2, 3, 8}) CHECK(results(threads) == results(1));
}

TEST(pollStopsTheWork) {
  const Problem p(100, 2);
  LinearRegression model =
      modelWith([](Options& o) { o.poll = [] { throw std::range_error("stop"); }; });
  CHECK(throws<std::range_error>("stop", [&] { model.fit(p.X, p.y, 1e-9, 1LL << 40, 0); }));
  CHECK(!model.isFitted());
}

TEST(batchesSolveOnceForManyThreads) {
  const Problem p(700, 4);
  LinearRegression model, other;
  model.partialFit(p.X.topRows(1), p.y.head(1));
  model.partialFit(p.X.middleRows(1, 299), p.y.segment(1, 299));
  other.fit(p.X.bottomRows(400), p.y.tail(400));
  model.merge(other);
  const VectorXd expected = p.solve();
  std::atomic<int> right{0};
  std::vector<std::thread> readers;
  for (int i = 0; i < 4; ++i)
    readers.emplace_back([&] { right += isClose(thetaOf(model), expected); });
  for (std::thread& reader : readers) reader.join();
  CHECK(right == 4);
}

TEST(standardErrors) {
  const Problem p(601, 3);
  const MatrixXd A = p.design();
  const MatrixXd bread = (A.transpose() * A).ldlt().solve(MatrixXd::Identity(4, 4));
  const VectorXd e = p.y - A * p.solve();
  const MatrixXd scores = e.asDiagonal() * A * bread;
  const auto errorsOf = [](const fastols::Summary& s) {
    return VectorXd(VectorXd::Map(s.standardError.data(), 4));
  };
  LinearRegression model;
  model.fit(p.X, p.y);
  const fastols::Inference inference(model);
  CHECK(isClose(errorsOf(inference.summary()),
                (e.squaredNorm() / 597 * bread.diagonal()).cwiseSqrt()));

  std::vector<fastols::Index> eachAlone;
  for (int i = 0; i < 601; ++i) eachAlone.push_back(i);
  for (auto kind : {fastols::Covariance::HC1, fastols::Covariance::Cluster}) {
    fastols::Sandwich sandwich(inference, kind);
    sandwich.add(fastols::tableOf(p.X, p.y), eachAlone);
    CHECK(isClose(errorsOf(sandwich.summary()), std::sqrt(601.0 / 597) * scores.colwise().norm()));
  }
  VectorXd errors(601);
  inference.predictionErrors(fastols::tableOf(p.X, p.y), false, errors.data());
  CHECK(isClose(errors,
                (e.squaredNorm() / 597 * (A * bread).cwiseProduct(A).rowwise().sum()).cwiseSqrt()));
}

TEST(aFailedAddChangesNothing) {
  const Problem p(3000, 2);
  LinearRegression model;
  model.fit(p.X, p.y);
  std::vector<fastols::Index> groups;
  for (int i = 0; i < 3000; ++i) groups.push_back(i % 30);
  std::vector<fastols::Index> gappy = groups;
  gappy.front() = 99;
  gappy.back() = -1;
  MatrixXd spoilt = p.X;
  spoilt(2999, 0) = NAN;
  for (auto kind : {fastols::Covariance::HC3, fastols::Covariance::Cluster}) {
    fastols::Sandwich clean(fastols::Inference(model), kind), tried = clean;
    using std::invalid_argument;
    CHECK(throws<invalid_argument>("row 2999",
                                   [&] { tried.add(fastols::tableOf(spoilt, p.y), groups); }));
    CHECK(kind != fastols::Covariance::Cluster || throws<invalid_argument>("missing", [&] {
            tried.add(fastols::tableOf(p.X, p.y), gappy);
          }));
    for (auto* sandwich : {&clean, &tried}) sandwich->add(fastols::tableOf(p.X, p.y), groups);
    CHECK(tried.summary().standardError == clean.summary().standardError);
  }
}

TEST(longIntegersAndRowsThatAreNotEstimable) {
  Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic> X(4, 2);
  X.col(0) << 0, 4, 7, 10;
  X.col(1) = 2 * X.col(0);
  X.array() += 1'700'000'000'000'000'000;
  const VectorXd y{{1, 2, 3, 4}};
  LinearRegression model = modelWith([](Options& o) { o.singular = fastols::Singular::Drop; });
  model.fit(X, y);
  CHECK(isClose(model.getParams().W, VectorXd{{22.0 / 73, 0}}));
  ++X(3, 1);
  VectorXd errors(4);
  fastols::Inference(model).predictionErrors(fastols::tableOf(X, y), true, errors.data());
  CHECK(errors.head(3).allFinite() && std::isnan(errors[3]));
}

TEST(ridgeSelection) {
  const Problem p(3000, 5);
  const fastols::RidgeSelection found =
      fastols::selectRidge(fastols::tableOf(p.X, p.y), 3, {1e6, 0.5});
  CHECK(found.mse[1] < found.mse[0] &&
        isClose(thetaOf(LinearRegression(found.model)), p.solve(0.5)));
}
