// Robust covariance: V = T M Tᵀ, where M sums products of the scores u = e·q in the coordinates of
// whitening.hpp. One pass gives the scores to the accumulator of the kind that is asked for.
#include <algorithm>
#include <numeric>
#include <utility>

#include "effects/within_rows.hpp"
#include "fastols/inference.hpp"
#include "inference/clusterings.hpp"
#include "inference/leverage.hpp"
#include "inference/nesting.hpp"
#include "inference/robust_errors.hpp"
#include "inference/score_pass.hpp"
#include "inference/series_scores.hpp"

namespace fastols {
namespace {

Fingerprint scoreRows(const ScorePass& pass, Covariance kind, RowScores& scores) {
  const Forms forms(pass.layout, pass.whitening.fromRow);
  std::vector<Index> outliers;
  Fingerprint fingerprint = pass.run(
      [&] { return RowScorer(pass.whitening, pass.layout, forms, kind, pass.weights); },
      std::mem_fn(&RowScorer::add), [&](RowScorer& scorer) { scorer.moveInto(scores, outliers); });
  // The leverages of the fitted rows sum to the number of parameters.
  if (static_cast<Index>(outliers.size()) > 2 * pass.whitening.size())
    refuseOtherData("they lie further out");
  if (!outliers.empty()) {
    const bool hasAllRows = fingerprint.rows == pass.model.moments().rows;
    scoreOutliers(pass.layout, outliers, hasAllRows, pass.model, pass.target, pass.whitening, kind,
                  scores, pass.workers);
  }
  return fingerprint;
}

Column columnOf(const std::vector<Index>& codes) {
  return {Type::Int64, codes.data(), static_cast<Index>(codes.size()), sizeof(Index)};
}

void checkLength(const char* what, std::size_t entries, Index rows) {
  if (static_cast<Index>(entries) == rows) return;
  refuse(what, " has ", entries, " entries, but X has ", rows, " rows.");
}

}  // namespace

struct Sandwich::Sums {
  Fingerprint fingerprint;
  Index rowsRead = 0;
  // One of these is in use. Each has scores for the model, and then for its first stages.
  std::vector<RowScores> ofRows = {};
  Clusterings ofClusters = {};
  std::vector<SeriesScores> ofSeries = {};
  Nesting nesting = {};
};

Sandwich::Sandwich(Inference inference, Covariance kind, Index lags)
    : inference_(std::move(inference)), kind_(kind), lags_(lags) {
  if (lags < 0 || lags > SeriesScores::kLatestTime || (lags > 0 && kind != Covariance::HAC))
    refuse("lags must be 0 or more, and is for HAC errors only.");
  if (kind == Covariance::HAC && inference_.weights_ == Weights::Counts) {
    refuse("HAC errors need one row for each period, so the weights cannot be counts.");
  }
  if (kind == Covariance::HC2 || kind == Covariance::HC3)
    inference_.checkIsLeastSquares(
        "HC0, HC1 and clustered errors are available, but HC2 and HC3 need");
  const Whitening* whitening = inference_.whitening_.get();
  if (whitening && whitening->size() > 0) {
    sums_ = std::make_shared<Sums>(Sums{Fingerprint(inference_.model_.moments())});
  }
}

std::vector<const Whitening*> Sandwich::whitenings() const {
  std::vector<const Whitening*> all{inference_.whitening_.get()};
  // First stages have as many columns as each other, so all have errors or none has.
  for (const Inference& first : inference_.firstStages_) {
    if (first.whitening_) all.push_back(first.whitening_.get());
  }
  return all;
}

/// score(passes) gets one for each stage, and must change the sums only once nothing can throw.
template <class Score>
void Sandwich::read(const Table& data, Score score) {
  if (!sums_) return;
  const Model& model = inference_.model_;
  Workers workers(model.options());
  const WithinRows within(data, inference_.source_.moments(), workers);
  const Rows rows = checkedFittedRows(within.table(), model.moments());
  if (sums_.use_count() > 1) sums_ = std::make_shared<Sums>(*sums_);
  const Layout layout = inference_.whitening_->layoutOf(within.table());
  std::vector<ScorePass> passes;
  for (const Whitening* whitening : whitenings())
    passes.push_back(
        {model, inference_.target_, inference_.weights_, *whitening, layout, rows, workers});
  sums_->fingerprint += score(passes);
  sums_->rowsRead += rows.count;
}

void Sandwich::add(const Table& data, const std::vector<Index>& groups) {
  if (kind_ == Covariance::Cluster) return addClusteredBy(data, {columnOf(groups)});
  if (kind_ == Covariance::HAC) {
    std::vector<Index> time(checkedRows(data).count);
    std::iota(time.begin(), time.end(), sums_ ? sums_->rowsRead : 0);
    return addSeries(data, time);
  }
  read(data, [&](const std::vector<ScorePass>& passes) {
    std::vector<RowScores> batch;
    std::optional<Fingerprint> fingerprint;
    for (const ScorePass& pass : passes)
      fingerprint = scoreRows(pass, kind_, batch.emplace_back(pass.whitening));
    for (std::size_t at = 0; at < sums_->ofRows.size(); ++at) sums_->ofRows[at].take(batch[at]);
    if (sums_->ofRows.empty()) sums_->ofRows = std::move(batch);
    return *fingerprint;
  });
}

void Sandwich::addClustered(const Table& data, const std::vector<std::vector<Index>>& ways) {
  std::vector<Column> columns;
  for (const std::vector<Index>& way : ways) columns.push_back(columnOf(way));
  addClusteredBy(data, columns);
}

void Sandwich::addClusteredBy(const Table& data, const std::vector<Column>& ways) {
  if (kind_ != Covariance::Cluster) refuse("Only Covariance::Cluster takes clusters.");
  read(data, [&](const std::vector<ScorePass>& passes) {
    const ScorePass& pass = passes.front();
    std::vector<Codes> codes;
    for (const Column& way : ways) {
      checkLength("groups", way.rows(), pass.rows.count);
      codes.emplace_back(way, pass.workers);
    }
    Fingerprint fingerprint = sums_->ofClusters.add(passes, codes);
    if (const RowShifts* shifts = pass.layout.data.rowShifts) sums_->nesting.add(*shifts, codes);
    return fingerprint;
  });
}

void Sandwich::addSeries(const Table& data, const std::vector<Index>& time,
                         const std::vector<Index>& unit) {
  if (kind_ != Covariance::HAC) refuse("Only Covariance::HAC takes times.");
  read(data, [&](const std::vector<ScorePass>& passes) {
    checkLength("time", time.size(), passes.front().rows.count);
    if (!unit.empty()) checkLength("unit", unit.size(), passes.front().rows.count);
    std::optional<Fingerprint> fingerprint;
    std::vector<SeriesScores> batch;
    for (const ScorePass& pass : passes) fingerprint = batch.emplace_back().add(pass, time, unit);
    sums_->ofSeries.resize(passes.size());
    for (std::size_t at = 0; at < passes.size(); ++at) sums_->ofSeries[at].take(batch[at]);
    return *fingerprint;
  });
}

Summary Sandwich::summary() const {
  if (!sums_) return inference_.summary();
  sums_->fingerprint.check(inference_.model_.moments(), *inference_.whitening_, inference_.target_);
  Summary s = summaryOf(0);
  for (std::size_t at = 1; at < whitenings().size(); ++at)
    s.firstStageF[at - 1].second = stage(at).testOfInstruments(summaryOf(at));
  return s;
}

Summary Sandwich::summaryOf(std::size_t at) const {
  Summary s = stage(at).summary();
  const Whitening& whitening = *stage(at).whitening_;
  const Within* const within = inference_.source_.moments().within.get();
  const Index nested = within ? sums_->nesting.parameters(within->factors) : 0;
  const auto n = static_cast<double>(s.observations),
             df = static_cast<double>(s.dfResidual + nested);
  Workers workers(inference_.model_.options());
  double factor = kind_ == Covariance::HC1 || kind_ == Covariance::HAC ? n / df : 1.0;
  if (kind_ == Covariance::Cluster) {  // with Stata's small-sample factor
    s.clusters = sums_->ofClusters.fewest(workers);
    if (s.clusters < 2) refuse("Clustered errors need at least 2 clusters, and groups has 1.");
    s.dfTest = s.clusters - 1;
    factor = static_cast<double>(s.clusters) / static_cast<double>(s.dfTest) * (n - 1) / df;
  }
  if (!sums_->ofRows.empty()) s.saturatedRows = sums_->ofRows[at].saturatedRows;
  if (s.isPerfect) return s;  // with no residuals, every kind of error is 0
  Meat meat = kind_ == Covariance::Cluster ? sums_->ofClusters.meat(at, whitening, workers)
              : kind_ == Covariance::HAC   ? sums_->ofSeries[at].meat(whitening, lags_, workers)
                                           : sums_->ofRows[at].meat();
  setRobustErrors(s, meat, factor, whitening, workers);
  s.estimates = estimatesOf(s, stage(at).whitening_, std::move(meat), factor, inference_.model_,
                            inference_.target_);
  return s;
}

}  // namespace fastols
