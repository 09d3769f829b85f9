// The lasso, the elastic net and bounds, by their optimality conditions.
#include <fastols/elastic_net_cv.hpp>

#include "check.hpp"
#include "problem.hpp"

namespace {

/// The worst breach of them.
double breachOf(const LinearRegression& model, const Problem& problem, double low) {
  const fastols::Options& options = model.options();
  const VectorXd w = model.getParams().W;
  const VectorXd slope = problem.X.transpose() * (problem.y - model.predict(problem.X)) /
                             static_cast<double>(problem.y.size()) -
                         options.alpha * (1 - options.l1Ratio) * w;
  const double l1 = options.alpha * options.l1Ratio;
  double worst = low - w.minCoeff();
  for (Eigen::Index j = 0; j < w.size(); ++j) {
    worst = std::max(worst, slope[j] - (w[j] < 0 ? -l1 : l1));
    if (w[j] > low) worst = std::max(worst, (w[j] > 0 ? l1 : -l1) - slope[j]);
  }
  return worst;
}

}  // namespace

TEST(penaltiesAndBoundsAreOptimal) {
  for (const auto& [rows, columns] : {std::pair(300, 12), std::pair(37, 300)}) {
    Problem problem(rows, columns);
    problem.X.col(3) = problem.X.col(1);
    for (const double low : {-HUGE_VAL, 0.0, -0.1}) {
      fastols::Options options;
      options.alpha = 0.01;
      options.l1Ratio = low == 0 ? 0.5 : 1.0;
      options.bounds = {{low}};
      LinearRegression model(options);
      model.fit(problem.X, problem.y);
      CHECK(breachOf(model, problem, low) < 1e-10);
    }
  }
}

TEST(aPenaltyIsSelectedFromRowsOrFromMoments) {
  const Problem problem(200, 6), wide(30, 280);
  const fastols::Grid grid{{0.5, 1.0}, {}, 8, 0.05};
  const auto found = fastols::selectElasticNet(fastols::tableOf(problem.X, problem.y), 4, grid);
  std::vector<fastols::Moments> folds;
  for (const fastols::Index first : fastols::foldStarts(4, 200))
    folds.push_back(fastols::momentsOf(
        fastols::tableOf(problem.X.middleRows(first, 50), problem.y.segment(first, 50))));
  const auto same = fastols::selectElasticNet(folds, grid);
  CHECK(found.mse.size() == 2 * 8 * 4 &&
        isClose(VectorXd::Map(found.mse.data(), 64), VectorXd::Map(same.mse.data(), 64)));
  CHECK(breachOf(LinearRegression(found.model), problem, -HUGE_VAL) < 1e-10);
  const auto ofWide = fastols::selectElasticNet(fastols::tableOf(wide.X, wide.y), 3, grid);
  CHECK(breachOf(LinearRegression(ofWide.model), wide, -HUGE_VAL) < 1e-10);
}
