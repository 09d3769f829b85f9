// Absorbed effects, instruments and labels, against explicit indicators in plain Eigen.
#include <fastols/inference.hpp>
#include <fastols/labels.hpp>
#include <fastols/within.hpp>

#include "check.hpp"
#include "problem.hpp"

namespace {

using fastols::Index;

/// Workers with six rows each, in a chain of firms or spread over all of them.
struct Workforce {
  static constexpr int kWorkers = 150, kFirms = 76, kRows = 6 * kWorkers;
  int columns;
  Problem expanded{kRows, columns + kWorkers + kFirms - 2};
  MatrixXd x = expanded.X.leftCols(columns);
  std::vector<std::int32_t> workers, firms;
  fastols::Table table = fastols::tableOf(x, expanded.y);

  Workforce(int width, bool isChain) : columns(width) {
    expanded.X.rightCols(kWorkers + kFirms - 2).setZero();
    for (int i = 0; i < kRows; ++i) {
      const int worker = workers.emplace_back(i / 6);
      const int firm = firms.emplace_back(isChain ? worker / 2 + i % 2 : (i + i * i / 97) % kFirms);
      if (worker > 0) expanded.X(i, columns + worker - 1) = 1;
      if (firm > 0) expanded.X(i, columns + kWorkers + firm - 2) = 1;
    }
    table.absorbed.emplace_back(fastols::Type::Int32, workers.data(), kRows, 4).levels = kWorkers;
    table.absorbed.emplace_back(fastols::Type::Int32, firms.data(), kRows, 4).levels = kFirms;
  }
};

}  // namespace

TEST(absorbedEffectsAgreeWithIndicators) {
  for (const auto& [columns, isChain] : {std::pair(1, true), std::pair(6, false)}) {
    const Workforce data(columns, isChain);
    LinearRegression model, explicitly;
    model.fit(data.table);
    explicitly.fit(data.expanded.X, data.expanded.y);
    CHECK(isClose(model.getParams().W, explicitly.getParams().W.head(columns)));

    VectorXd predicted(Workforce::kRows), byHand = data.x * model.getParams().W;
    model.predictInto(data.table, predicted.data());
    const auto ofWorkers = fastols::fixedEffects(model, 0),
               ofFirms = fastols::fixedEffects(model, 1);
    for (Index i = 0; i < byHand.size(); ++i)
      byHand[i] += ofWorkers[data.workers[i]] + ofFirms[data.firms[i]];
    CHECK(isClose(predicted, byHand) && isClose(predicted, explicitly.predict(data.expanded.X)));

    std::vector<Index> clusters;
    for (Index i = 0; i < Workforce::kRows; ++i) clusters.push_back(i % 37);
    fastols::Sandwich ours(fastols::Inference(model), fastols::Covariance::Cluster),
        theirs(fastols::Inference(explicitly), fastols::Covariance::Cluster);
    ours.add(data.table, clusters);
    theirs.add(fastols::tableOf(data.expanded.X, data.expanded.y), clusters);
    CHECK(std::abs(ours.summary().standardError[0] / theirs.summary().standardError[1] - 1) < 1e-8);
    CHECK(throws<std::invalid_argument>("absorbed factor(s)", [&] { model.predict(data.x); }));
  }
}

TEST(oneFactorMergesAcrossBatches) {
  Workforce data(3, false);
  data.table.absorbed.erase(data.table.absorbed.begin());
  LinearRegression whole, inBatches;
  whole.fit(data.table);
  for (const auto& [first, rows] : {std::pair(0, 50), std::pair(50, 850)}) {
    const auto x = data.x.middleRows(first, rows);
    const auto y = data.expanded.y.segment(first, rows);
    fastols::Table batch = fastols::tableOf(x, y);
    batch.absorbed.emplace_back(fastols::Type::Int32, &data.firms[first], rows, 4).levels = 80;
    inBatches.partialFit(batch);
  }
  CHECK(isClose(inBatches.getParams().W, whole.getParams().W));
}

TEST(twoStageLeastSquares) {
  Problem problem(700, 4);
  problem.X.col(1) += problem.X.col(2) - problem.X.col(3);
  fastols::Table table = fastols::tableOf(problem.X, problem.y);
  table.x[1].role = fastols::Role::Endogenous;
  LinearRegression model;
  CHECK(throws<fastols::UnderIdentifiedError>("under-identified", [&] { model.fit(table); }));
  table.x[2].role = table.x[3].role = fastols::Role::Instrument;
  model.fit(table);

  LinearRegression first, second;
  const MatrixXd given = problem.X(Eigen::placeholders::all, {0, 2, 3});
  first.fit(given, problem.X.col(1));
  MatrixXd fitted = problem.X.leftCols(2);
  fitted.col(1) = first.predict(given);
  second.fit(fitted, problem.y);
  CHECK(isClose(model.getParams().W.head(2), second.getParams().W));
  const double f =
      fastols::Inference(first).summary().estimates.test({{{{2, 1.0}}}, {{{3, 1.0}}}}).f;
  CHECK(std::abs(fastols::Inference(model).summary().firstStageF.at(0).second / f - 1) < 1e-10);

  table.x.resize(2);  // new rows need no instruments
  VectorXd predicted(700);
  model.predictInto(table, predicted.data());
  CHECK(isClose(predicted, second.predict(problem.X.leftCols(2))));
}

TEST(labelsAreNumberedAlikeOnAnyThreads) {
  constexpr Index kRows = 140'000;
  std::vector<std::int64_t> numbers, offsets{0};
  std::string bytes;
  for (Index r = 0; r < kRows; ++r) {
    numbers.push_back(r * r % 5003 * (r % 2 ? 1 : -100'000'007));
    offsets.push_back(static_cast<std::int64_t>((bytes += std::to_string(numbers.back())).size()));
  }
  const void* buffer = bytes.data();
  std::vector<std::int32_t> ofNumbers(kRows), ofText(kRows);
  fastols::Options options;
  options.threads = 3;
  const auto whole = fastols::Labels::of({fastols::Type::Int64, numbers.data(), kRows, 8},
                                         ofNumbers.data(), options);
  options.threads = 1;
  const auto text =
      fastols::Labels::of({{fastols::TextChunk::Layout::Offsets64, kRows, offsets.data(), &buffer}},
                          ofText.data(), options);
  CHECK(ofNumbers == ofText);
  for (Index r = 0; r < kRows; r += 97)
    CHECK(whole->number(ofText[r]) == numbers[r] &&
          text.text(ofText[r]) == std::to_string(numbers[r]));
}
