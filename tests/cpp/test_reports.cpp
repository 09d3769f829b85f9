// Derived columns, tests and the further kinds of error, against plain Eigen.
#include <Eigen/LU>
#include <fastols/derived.hpp>
#include <fastols/inference.hpp>

#include "check.hpp"
#include "problem.hpp"

namespace {

using fastols::Covariance;
using fastols::Index;
using fastols::Operation;

/// y on a category of three levels, log x, and their interaction.
struct Crossed {
  static constexpr int kRows = 600;
  Problem expanded{kRows, 5};
  VectorXd x = VectorXd::Random(kRows).array() + 1.5;
  std::vector<std::int32_t> codes;
  fastols::Table table;
  LinearRegression model;

  Crossed() {
    expanded.X.setZero();
    expanded.X.col(2) = x.array().log();
    for (int i = 0; i < kRows; ++i) {
      const int level = codes.emplace_back(i * i % 7 % 3);
      if (level == 0) continue;
      expanded.X(i, level - 1) = 1;
      expanded.X(i, 2 + level) = expanded.X(i, 2);
    }
    table.x.emplace_back(fastols::Type::Int32, codes.data(), kRows, 4).levels = 3;
    table.x.push_back(fastols::computed(Operation::Log, fastols::columnsOf(x)));
    table.x.push_back(fastols::interactionOf(table.x, {0, 1}));
    table.y = fastols::columnsOf(expanded.y);
    model.fit(table);
  }

  VectorXd residuals() const { return expanded.y - expanded.design() * expanded.solve(); }
  MatrixXd bread() const { return (expanded.design().transpose() * expanded.design()).inverse(); }

  /// For related(i, j), the weight of two rows' scores.
  template <class Related>
  MatrixXd sandwich(Related related) const {
    const MatrixXd scores = residuals().asDiagonal() * expanded.design() * bread();
    const MatrixXd weights = MatrixXd::NullaryExpr(kRows, kRows, related);
    return scores.transpose() * weights * scores;
  }
};

VectorXd vectorOf(const std::vector<double>& values) {
  return VectorXd::Map(values.data(), static_cast<Index>(values.size()));
}

void checkCovariance(const fastols::Summary& summary, const MatrixXd& expected) {
  CHECK(isClose(vectorOf(summary.estimates.covariance()), expected.reshaped()));
  const VectorXd last = vectorOf(summary.coef).tail(2);
  const fastols::Test test = summary.estimates.test({{{{4, 1.0}}}, {{{5, 1.0}}}});
  const double f = last.dot(expected.bottomRightCorner(2, 2).inverse() * last) / 2;
  CHECK(test.df == 2 && std::abs(test.f - f) < 1e-9 * f);
}

TEST(interactionWithComputedColumn) {
  Crossed data;
  const fastols::Summary summary = fastols::Inference(data.model).summary();
  CHECK(isClose(vectorOf(summary.coef), data.expanded.solve()));
  checkCovariance(summary, summary.sigma * summary.sigma * data.bread());
  VectorXd predicted(Crossed::kRows);
  data.model.predictInto(data.table, predicted.data());
  CHECK(isClose(data.expanded.y - predicted, data.residuals()));
  data.x[300] = -2;
  CHECK(throws<std::invalid_argument>("row 300: it takes the log of -2",
                                      [&] { data.model.fit(data.table); }));
}

TEST(clustersInTwoWaysAndHac) {
  const Crossed data;
  std::vector<Index> unit, time;
  for (Index i = 0; i < Crossed::kRows; ++i) {
    unit.push_back(i % 20);
    time.push_back(40 - i / 20);
  }
  const fastols::Inference inference(data.model);
  fastols::Sandwich twoWay(inference, Covariance::Cluster), panel(inference, Covariance::HAC, 3);
  twoWay.addClustered(data.table, {unit, time});
  const auto share = [&](Index i, Index j) {
    return 1.0 * (unit[i] == unit[j] || time[i] == time[j]);
  };
  checkCovariance(twoWay.summary(), data.sandwich(share) * 20 / 19 * 599 / 594);
  panel.addSeries(data.table, time, unit);
  const auto bartlett = [&](Index i, Index j) {
    return unit[i] == unit[j]
               ? std::max(0.0, 1 - std::abs(static_cast<double>(time[i] - time[j])) / 4)
               : 0.0;
  };
  checkCovariance(panel.summary(), data.sandwich(bartlett) * 600 / 594);
}

TEST(influenceOfRows) {
  const Crossed data;
  fastols::Influence influence{fastols::Inference(data.model)};
  const fastols::Influence::Rows rows = influence.add(data.table);
  influence.check();
  const MatrixXd X = data.expanded.design();
  CHECK(isClose(vectorOf(rows.leverage), (X * data.bread()).cwiseProduct(X).rowwise().sum()));
  CHECK(isClose(vectorOf(rows.residual), data.residuals()));
}

}  // namespace
