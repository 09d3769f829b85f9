// fastols_demo [FILE.csv]: both solvers on simulated lifespans, or on a file's last column.
#include <cstdio>
#include <fastols/linear_regression.hpp>
#include <random>

#include "csv.hpp"

namespace {

Dataset simulateLifespans(const fastols::Theta& truth, Eigen::Index rows) {
  std::mt19937_64 random(0);
  const auto normal = [&](double mean, double sd) {
    return std::normal_distribution(mean, sd)(random);
  };
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto upTo = [&](int most) { return std::uniform_int_distribution(0, most)(random) * 1.0; };
  Dataset data{{"parent_lifespan", "gender", "exercise_hours", "smoking", "diet_health",
                "sleep_hours", "stress_level", "actual_lifespan"},
               Eigen::MatrixXd(rows, 8)};
  for (auto row : data.values.rowwise()) {
    const Eigen::VectorXd x{
        {normal(75, 5), upTo(1), uniform(0, 10), upTo(1), upTo(1), uniform(5, 9), upTo(2)}};
    row << x.transpose(), x.dot(truth.W) + truth.b + normal(0, 3);
  }
  return data;
}

/// Fit all but the last `heldOut` rows, and score on those or, if there are none, on all.
void report(const Dataset& data, Eigen::Index heldOut, const std::optional<fastols::Theta>& truth) {
  const Eigen::Index features = data.values.cols() - 1, fitted = data.values.rows() - heldOut;
  const auto train = data.values.topRows(fitted);
  const auto test = data.values.bottomRows(heldOut > 0 ? heldOut : fitted);
  fastols::LinearRegression closedForm, descent;
  closedForm.fit(train.leftCols(features), train.col(features));
  descent.fit(train.leftCols(features), train.col(features), fastols::Descent{});

  std::vector<fastols::Theta> columns{closedForm.getParams(), descent.getParams()};
  if (truth) columns.insert(columns.begin(), *truth);
  std::printf("%s, fitted on %td rows\n\n%-20s%s%18s%18s\n", data.names.back().c_str(), fitted, "",
              truth ? "        generating" : "", "closed form", "gradient descent");
  for (Eigen::Index j = -1; j < features; ++j) {
    std::printf("%-20s", j < 0 ? "intercept" : data.names[j].c_str());
    for (const fastols::Theta& theta : columns) std::printf("%18.7g", j < 0 ? theta.b : theta.W[j]);
    std::printf("\n");
  }
  const auto score = [&](const fastols::LinearRegression& model) {
    return model.score(model.predict(test.leftCols(features)), test.col(features));
  };
  std::printf("\nR² on %s %td rows: closed form %.4f, gradient descent %.4f\n",
              heldOut > 0 ? "the last" : "all", test.rows(), score(closedForm), score(descent));
  if (!descent.solution().converged) std::printf("Gradient descent ran out of epochs.\n");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fprintf(stderr,
                 "usage: fastols_demo [FILE.csv]   (a header, then numbers; target last)\n");
    return 2;
  }
  try {
    if (argc == 2) {
      report(readCsv(argv[1]), 0, std::nullopt);
    } else {
      const fastols::Theta truth{Eigen::VectorXd{{0.4, 6, 0.8, -15, 9, 1.3, 7}}, 10};
      report(simulateLifespans(truth, 1000), 100, truth);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw std::runtime_error("Cannot write the output.");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fastols_demo: %s\n", error.what());
    return 1;
  }
}
