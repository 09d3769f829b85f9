// Robust covariance: V = T M Tᵀ, where M = Σ uuᵀ sums the scores u = e·q of rows or of clusters in
// the coordinates of whitening.hpp. This is the pass that gives M.
#include <algorithm>
#include <utility>

#include "data/checks.hpp"
#include "fastols/inference.hpp"
#include "inference/cluster_scores.hpp"
#include "inference/fingerprint.hpp"
#include "inference/leverage.hpp"
#include "inference/row_scores.hpp"

namespace fastols {
namespace {

/// One read of a batch of the fitted rows.
struct ScorePass {
  const Model& model;
  Index target;
  const Whitening& whitening;
  const Layout& layout;
  Rows rows;
  Workers& workers;

  /// Call add(state, block) for each block, and commit(state) for each part, in order. States come
  /// from make().
  template <class Make, class Add, class Commit>
  Fingerprint run(bool inParallel, Make make, Add add, Commit commit) const {
    struct Part {
      Block block;
      Fingerprinter fingerprinter;
      decltype(make()) state;
    };
    const Moments& moments = model.moments();
    // In the fitted data, a level that the fit did not see is in a row that it left out.
    const Reading reading{missingRuleOf(moments), &moments, Unseen::Baseline};
    const auto dense = static_cast<double>(whitening.dense() + 4);
    const Index length = partLength(
        rows.count, layout, static_cast<double>(layout.scatteredWidth()) * dense, 4 * dense);
    const Index parts = piecesOf(rows.count, length);
    const double cycles = static_cast<double>(rows.count) * dense * (dense / 8 + 3);
    Fingerprint fingerprint(moments);
    workers.reduce(
        parts, inParallel ? workers.threadsFor(parts, cycles) : 1,
        [&] {
          return Part{Block(layout, reading, rows.count),
                      {layout, 1 + moments.features() + target},
                      make()};
        },
        [&](Part& part, Index i) {
          for (Block& block = part.block.start(rows.from(i * length, length)); block.hasMore();) {
            part.fingerprinter.add(block, block.read().used);
            add(part.state, block);
          }
        },
        [&](Part& part) {
          part.fingerprinter.moveInto(fingerprint);
          commit(part.state);
        });
    if (!fingerprint.sums.allFinite()) checkValues(layout.data, rows, reading.missing);
    return fingerprint;
  }

  Fingerprint scoreRows(Covariance kind, RowScores& scores) const {
    const Forms forms(layout, whitening.fromRow);
    std::vector<Index> outliers;
    Fingerprint fingerprint = run(
        true, [&] { return RowScorer(whitening, layout, forms, kind); },
        std::mem_fn(&RowScorer::add),
        [&](RowScorer& scorer) { scorer.moveInto(scores, outliers); });
    // The leverages of the fitted rows sum to the number of parameters.
    if (static_cast<Index>(outliers.size()) > 2 * whitening.size())
      refuseOtherData("they lie further out");
    if (!outliers.empty()) {
      const bool hasAllRows = fingerprint.rows == model.moments().rows;
      scoreOutliers(layout, outliers, hasAllRows, model, target, whitening, kind, scores, workers);
    }
    return fingerprint;
  }

  // On one thread, since any row may touch any cluster.
  Fingerprint scoreClusters(const std::vector<Index>& clusters, ClusterScores& scores) const {
    const Forms toResidual(layout, whitening.fromRow.rightCols(1));
    const auto add = [&](const Packed& residuals, const Block& block) {
      toResidual.apply(block, residuals.panel());
      scores.add(block, residuals.hi(0), clusters);
    };
    return run(false, [] { return Packed(kBlockRows, 1); }, add, [](const Packed&) {});
  }
};

}  // namespace

struct Sandwich::Sums {
  Fingerprint fingerprint;
  // One of these, from the first batch on.
  std::optional<RowScores> ofRows = {};
  std::optional<ClusterScores> ofClusters = {};
};

Sandwich::Sandwich(Inference inference, Covariance kind)
    : inference_(std::move(inference)), kind_(kind) {
  const Whitening* whitening = inference_.whitening_.get();
  if (whitening && whitening->size() > 0) {
    sums_ = std::make_shared<Sums>(Sums{Fingerprint(inference_.model_.moments())});
  }
}

void Sandwich::add(const Table& data, const std::vector<Index>& groups) {
  if (!sums_) return;
  const Model& model = inference_.model_;
  const Whitening& whitening = *inference_.whitening_;
  checkSameColumns(data, model.moments().design);
  const Rows rows = checkedRowsToFit(data);
  if (widthOf(data.y) != model.moments().targets) refuseOtherData("y has another shape");
  if (sums_.use_count() > 1) sums_ = std::make_shared<Sums>(*sums_);
  const Layout layout = whitening.layoutOf(data);
  Workers workers(model.options());
  const ScorePass pass{model, inference_.target_, whitening, layout, rows, workers};

  Fingerprint fingerprint(model.moments());
  if (kind_ == Covariance::Cluster) {
    if (static_cast<Index>(groups.size()) != rows.count) {
      refuse("groups has ", groups.size(), " entries, but X has ", rows.count, " rows.");
    }
    Index clusters = 0;
    for (Index group : groups) clusters = std::max(clusters, group + 1);
    ClusterScores batch(layout, clusters, rows.count);
    fingerprint = pass.scoreClusters(groups, batch);
    if (sums_->ofClusters) {
      sums_->ofClusters->merge(batch);
    } else {
      sums_->ofClusters = std::move(batch);
    }
  } else {
    RowScores batch(whitening);
    fingerprint = pass.scoreRows(kind_, batch);
    if (sums_->ofRows) {
      sums_->ofRows->take(batch);
    } else {
      sums_->ofRows = std::move(batch);
    }
  }
  sums_->fingerprint.rows += fingerprint.rows;
  sums_->fingerprint.sums += fingerprint.sums;
}

Summary Sandwich::summary() const {
  Summary s = inference_.summary();
  if (!sums_) return s;
  const Whitening& whitening = *inference_.whitening_;
  sums_->fingerprint.check(inference_.model_.moments(), whitening.shift, inference_.target_);
  const auto n = static_cast<double>(sums_->fingerprint.rows),
             df = static_cast<double>(s.dfResidual);
  double factor = kind_ == Covariance::HC1 ? n / df : 1.0;
  if (sums_->ofClusters) {  // with Stata's small-sample factor
    s.clusters = sums_->ofClusters->count();
    if (s.clusters < 2) refuse("Clustered errors need at least 2 clusters, and groups has 1.");
    s.dfTest = s.clusters - 1;
    factor = static_cast<double>(s.clusters) / static_cast<double>(s.dfTest) * (n - 1) / df;
  } else {
    s.saturatedRows = sums_->ofRows->saturatedRows;
  }
  if (s.isPerfect) return s;  // with no residuals, every kind of error is 0
  Workers workers(inference_.model_.options());
  setRobustErrors(
      s, sums_->ofClusters ? sums_->ofClusters->meat(whitening, workers) : sums_->ofRows->meat(),
      factor, whitening, workers);
  return s;
}

}  // namespace fastols
