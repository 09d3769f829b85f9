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
  // One of these is in use.
  std::optional<RowScores> ofRows = {};
  Clusterings ofClusters = {};
  SeriesScores ofSeries = {};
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
  for (const Inference& first : inference_.firstStages_)
    firstStages_.emplace_back(first, kind, lags);
  const Whitening* whitening = inference_.whitening_.get();
  if (whitening && whitening->size() > 0) {
    sums_ = std::make_shared<Sums>(Sums{Fingerprint(inference_.model_.moments())});
  }
}

/// score(pass, sums) must change the sums only once nothing can throw.
template <class Score>
void Sandwich::read(const Table& data, Score score) {
  if (!sums_) return;
  const Model& model = inference_.model_;
  Workers workers(model.options());
  const WithinRows within(data, inference_.source_.moments(), workers);
  const Rows rows = checkedFittedRows(within.table(), model.moments());
  const auto readInto = [&](Sandwich& stage) {
    std::shared_ptr<Sums>& sums = stage.sums_;
    if (!sums) return;
    if (sums.use_count() > 1) sums = std::make_shared<Sums>(*sums);
    const Whitening& whitening = *stage.inference_.whitening_;
    const Layout layout = whitening.layoutOf(within.table());
    sums->fingerprint += score(
        ScorePass{model, inference_.target_, inference_.weights_, whitening, layout, rows, workers},
        *sums);
    sums->rowsRead += rows.count;
  };
  readInto(*this);
  for (Sandwich& first : firstStages_) readInto(first);
}

void Sandwich::add(const Table& data, const std::vector<Index>& groups) {
  if (kind_ == Covariance::Cluster) return addClusteredBy(data, {columnOf(groups)});
  if (kind_ == Covariance::HAC) {
    std::vector<Index> time(checkedRows(data).count);
    std::iota(time.begin(), time.end(), sums_ ? sums_->rowsRead : 0);
    return addSeries(data, time);
  }
  read(data, [&](const ScorePass& pass, Sums& sums) {
    RowScores batch(pass.whitening);
    Fingerprint fingerprint = scoreRows(pass, kind_, batch);
    if (sums.ofRows) {
      sums.ofRows->take(batch);
    } else {
      sums.ofRows = std::move(batch);
    }
    return fingerprint;
  });
}

void Sandwich::addClustered(const Table& data, const std::vector<std::vector<Index>>& ways) {
  std::vector<Column> columns;
  for (const std::vector<Index>& way : ways) columns.push_back(columnOf(way));
  addClusteredBy(data, columns);
}

void Sandwich::addClusteredBy(const Table& data, const std::vector<Column>& ways) {
  if (kind_ != Covariance::Cluster) refuse("Only Covariance::Cluster takes clusters.");
  read(data, [&](const ScorePass& pass, Sums& sums) {
    std::vector<Codes> codes;
    for (const Column& way : ways) {
      checkLength("groups", way.rows(), pass.rows.count);
      codes.emplace_back(way, pass.workers);
    }
    Fingerprint fingerprint = sums.ofClusters.add(pass, codes);
    if (const RowShifts* shifts = pass.layout.data.rowShifts; shifts && &sums == sums_.get())
      sums.nesting.add(*shifts, codes);
    return fingerprint;
  });
}

void Sandwich::addSeries(const Table& data, const std::vector<Index>& time,
                         const std::vector<Index>& unit) {
  if (kind_ != Covariance::HAC) refuse("Only Covariance::HAC takes times.");
  read(data, [&](const ScorePass& pass, Sums& sums) {
    checkLength("time", time.size(), pass.rows.count);
    if (!unit.empty()) checkLength("unit", unit.size(), pass.rows.count);
    return sums.ofSeries.add(pass, time, unit);
  });
}

Summary Sandwich::summary() const {
  const Within* const within = inference_.source_.moments().within.get();
  const Index nested = within && sums_ ? sums_->nesting.parameters(within->factors) : 0;
  Summary s = summary(nested);
  for (std::size_t k = 0; sums_ && k < firstStages_.size(); ++k)
    s.firstStageF[k].second =
        firstStages_[k].inference_.testOfInstruments(firstStages_[k].summary(nested));
  return s;
}

/// So many of the absorbed parameters do not count against the degrees of freedom.
Summary Sandwich::summary(Index nested) const {
  Summary s = inference_.summary();
  if (!sums_) return s;
  const Whitening& whitening = *inference_.whitening_;
  sums_->fingerprint.check(inference_.model_.moments(), whitening, inference_.target_);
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
  if (sums_->ofRows) s.saturatedRows = sums_->ofRows->saturatedRows;
  if (s.isPerfect) return s;  // with no residuals, every kind of error is 0
  Meat meat = kind_ == Covariance::Cluster ? sums_->ofClusters.meat(whitening, workers)
              : kind_ == Covariance::HAC   ? sums_->ofSeries.meat(whitening, lags_, workers)
                                           : sums_->ofRows->meat();
  setRobustErrors(s, meat, factor, whitening, workers);
  s.estimates = estimatesOf(s, inference_.whitening_, std::move(meat), factor, inference_.model_,
                            inference_.target_);
  return s;
}

}  // namespace fastols
