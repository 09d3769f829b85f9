// Robust covariance: V = T M Tᵀ, where M = Σ uuᵀ sums the scores u = e·q of rows or of clusters in
// the coordinates of whitening.hpp. This is the pass that gives M.
#include <algorithm>
#include <cmath>
#include <utility>

#include "data/block.hpp"
#include "data/checks.hpp"
#include "fastols/inference.hpp"
#include "inference/leverage.hpp"
#include "inference/robust_errors.hpp"
#include "linalg/double_double.hpp"

namespace fastols {
namespace {

using Values = Eigen::Map<Eigen::ArrayXd>;

Values valuesOf(std::vector<double>& values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

/// Add packed sums to a column-major vector, and clear them.
void moveInto(std::vector<double>& total, const Packed& part) {
  const Index rows = static_cast<Index>(total.size()) / part.panel().columns;
  for (Index j = 0; j < part.panel().columns; ++j) {
    Values(&total[j * rows], rows) += Values(part.hi(j), rows);
    Values(part.hi(j), rows) = 0.0;
  }
}

Scores noScores(const Whitening& whitening) {
  Scores scores;
  scores.meat.resize(whitening.size() * whitening.size());
  scores.fingerprint.resize(2 * whitening.shift.size());
  return scores;
}

/// The clusters of one batch, in the order in which they are met.
struct BatchClusters {
  std::vector<Index> met, placeOf;  // each other's inverse; −1 for a cluster that was not met

  Index place(Index cluster) {
    if (cluster < 0) refuse("groups has a missing value in a row that was fitted; fill it in.");
    if (placeOf[cluster] < 0) {
      placeOf[cluster] = static_cast<Index>(met.size());
      met.push_back(cluster);
    }
    return placeOf[cluster];
  }
};

/// One thread's buffers and sums.
struct Part {
  Block block;
  Packed q;  // whitened rows, then the residuals, then room for the leverages
  Packed meat, fingerprint;
  Index rows = 0, saturatedRows = 0;
  std::vector<Index> outliers = {};

  /// meat += Σ e²qqᵀ / (1 − h)ᵖ, for HC2's p = 1, HC3's p = 2, and otherwise p = 0.
  void addRowScores(const Whitening& whitening, Covariance kind) {
    const Index size = whitening.size(), count = block.rows();
    const Panel whitened = slice(q.panel(), 0, size);
    kernels().combine(block.z(), whitening.fromBlock.data(), whitening.depth.data(), count,
                      slice(q.panel(), 0, size + 1));
    Values e(q.hi(size), count), slack(q.hi(size + 1), count);
    slack = 1.0;
    for (Index k = 0; k < size; ++k) slack -= Values(q.hi(k), count).square();
    if (kind == Covariance::HC0 || kind == Covariance::HC1) {
      saturatedRows += (slack < 1e-9).count();  // 1 to the digits that h has in doubles
    } else {
      for (Index r = 0; r < count; ++r) {
        if (!(slack[r] < kLeastPlainSlack)) continue;
        outliers.push_back(block.source()[r]);
        slack[r] = HUGE_VAL;
      }
      if (kind == Covariance::HC2) slack = slack.sqrt();
      e /= slack;
    }
    kernels().scaleRows(whitened, e.data(), count);
    addProducts(whitened, whitened, count, 0, meat.panel(), block.prefetch());
  }

  /// scores(cluster) += e·z. Whitening waits for the sums, which are fewer than the rows.
  void addClusterScores(const Whitening& whitening, const std::vector<Index>& groups,
                        BatchClusters& clusters, std::vector<double>& scores) {
    const Panel z = block.z();
    kernels().combine(z, &whitening.fromBlock(0, whitening.size()), &whitening.depth.back(),
                      block.rows(), slice(q.panel(), 0, 1));
    for (Index r = 0; r < block.source().count; ++r) {
      if (z.hi[r] == 0.0) continue;
      double* score = &scores[clusters.place(groups[block.source()[r]]) * z.columns];
      const double e = q.hi(0)[r];
      for (Index j = 0; j < z.columns; ++j) score[j] += e * z.hi[j * z.stride + r];
    }
  }
};

/// Σ uuᵀ over the clusters.
Eigen::MatrixXd clusterMeat(const std::vector<double>& scores, const Whitening& whitening,
                            Workers& workers) {
  const Index width = whitening.fromBlock.rows(), size = whitening.size();
  const Index clusters = static_cast<Index>(scores.size()) / width;
  const Packed z(kBlockRows, width), q(kBlockRows, size), meat(size, size);
  for (Index first = 0; first < clusters; first += kBlockRows) {
    const Index count = std::min(kBlockRows, clusters - first);
    for (Index r = 0; r < wholeLines(count); ++r) {
      for (Index j = 0; j < width; ++j)
        z.hi(j)[r] = r < count ? scores[(first + r) * width + j] : 0;
    }
    kernels().combine(z.panel(), whitening.fromBlock.data(), whitening.depth.data(),
                      wholeLines(count), q.panel());
    addProducts(q.panel(), q.panel(), wholeLines(count), 0, meat.panel());
    workers.poll();
  }
  return Eigen::MatrixXd::Map(meat.hi(0), meat.panel().stride, size).topRows(size);
}

[[noreturn]] void refuseOtherData(const std::string& evidence) {
  refuse("These are not the data that the model was fitted on: ", evidence,
         ". Robust errors need the same X, y and weights.");
}

}  // namespace

Sandwich::Sandwich(Inference inference, Covariance kind)
    : inference_(std::move(inference)), kind_(kind) {
  const Whitening* whitening = inference_.whitening_.get();
  if (whitening && whitening->size() > 0) scores_ = noScores(*whitening);
}

void Sandwich::add(const Table& data, const std::vector<Index>& groups) {
  if (scores_.meat.empty()) return;
  const Model& model = inference_.model_;
  const Whitening& whitening = *inference_.whitening_;
  checkSameColumns(data, model.moments().design);
  const Rows rows = checkedRowsToFit(data);
  if (widthOf(data.y) != model.moments().targets) refuseOtherData("y has another shape");
  const Index width = whitening.fromBlock.rows(), size = whitening.size();
  const Index y = 1 + model.moments().features() + inference_.target_;
  const bool clustered = kind_ == Covariance::Cluster;
  Scores batch = noScores(whitening);
  BatchClusters clusters;
  if (clustered) {
    if (static_cast<Index>(groups.size()) != rows.count) {
      refuse("groups has ", groups.size(), " entries, but X has ", rows.count, " rows.");
    }
    Index count = static_cast<Index>(clusterIsUsed_.size());
    for (Index group : groups) count = std::max(count, group + 1);
    requireMemory(16.0 * static_cast<double>(count) * static_cast<double>(width));
    clusters.placeOf.assign(count, -1);
    batch.ofClusters.resize(std::min(count, rows.count) * width);
  }

  // In the fitted data, a level that the fit did not see is in a row that it left out.
  const Reading reading{missingRuleOf(model.moments()), &model.moments(), Unseen::Baseline};
  Workers workers(model.options());
  std::vector<Index> outliers;
  const Index length = partLength(rows.count, width), parts = piecesOf(rows.count, length);
  const double cycles = static_cast<double>(rows.count * width) * (width / 8.0 + 3);
  workers.reduce(
      parts, clustered ? 1 : workers.threadsFor(parts, cycles),  // any row may touch any cluster
      [&] {
        return Part{Block(data, whitening.shift, reading, rows.count), Packed(kBlockRows, size + 2),
                    Packed(size, size), Packed(width, 2)};
      },
      [&](Part& part, Index i) {
        for (part.block.start(rows.from(i * length, length)); part.block.hasMore();) {
          part.rows += part.block.read().used;
          const Panel z = part.block.z();
          for (Index k = 0; k < 2; ++k) {
            addProducts(z, slice(z, k * y, 1), part.block.rows(), kNoDiagonal,
                        slice(part.fingerprint.panel(), k, 1));
          }
          if (clustered) {
            part.addClusterScores(whitening, groups, clusters, batch.ofClusters);
          } else {
            part.addRowScores(whitening, kind_);
          }
        }
      },
      [&](Part& part) {
        if (!clustered) moveInto(batch.meat, part.meat);
        moveInto(batch.fingerprint, part.fingerprint);
        batch.rows += std::exchange(part.rows, 0);
        batch.saturatedRows += std::exchange(part.saturatedRows, 0);
        outliers.insert(outliers.end(), part.outliers.begin(), part.outliers.end());
        part.outliers.clear();
      });
  if (!valuesOf(batch.fingerprint).allFinite()) checkValues(data, rows, reading.missing);
  // The leverages of the fitted rows sum to the number of parameters.
  if (static_cast<Index>(outliers.size()) > 2 * size) refuseOtherData("they lie further out");
  if (!outliers.empty()) {
    scoreOutliers(data, outliers, model, inference_.target_, whitening, kind_, batch, workers);
  }

  // Room is made first, since nothing may throw once the sums begin to change.
  scores_.ofClusters.resize(clusters.placeOf.size() * width);
  clusterIsUsed_.resize(clusters.placeOf.size());
  scores_.outliers.insert(scores_.outliers.end(), batch.outliers.begin(), batch.outliers.end());
  scores_.rows += batch.rows;
  scores_.saturatedRows += batch.saturatedRows;
  valuesOf(scores_.meat) += valuesOf(batch.meat);
  valuesOf(scores_.fingerprint) += valuesOf(batch.fingerprint);
  for (Index cluster : clusters.met) {
    clusterIsUsed_[cluster] = true;
    Values(&scores_.ofClusters[cluster * width], width) +=
        Values(&batch.ofClusters[clusters.placeOf[cluster] * width], width);
  }
}

// The sums Σw·z and Σw·y·z of this pass must be those that the fit's moments imply.
void Sandwich::checkSameData() const {
  const Moments& moments = inference_.model_.moments();
  const std::vector<double>& shift = inference_.whitening_->shift;
  if (scores_.rows != moments.rows) {
    refuseOtherData(text(scores_.rows, " usable rows against ", moments.rows));
  }
  const auto expected = [&](Index i, Index j) {
    const auto offset = [&](Index k) { return k == 0 ? 1.0 : (moments.mean[k - 1] - shift[k]).hi; };
    const double centred = i == 0 || j == 0 ? 0.0 : moments.product(i - 1, j - 1).hi;
    return centred + moments.weight.hi * offset(i) * offset(j);
  };
  const Index width = 1 + moments.size(), y = 1 + moments.features() + inference_.target_;
  for (Index k = 0; k < 2; ++k) {
    for (Index j = 0; j < width; ++j) {
      if (k == 1 && j > moments.features() && j != y) continue;  // another target
      const double scale = std::sqrt(expected(j, j)) * std::sqrt(expected(k * y, k * y));
      const double error =
          k == 1 && j > 0 ? std::sqrt(moments.error[j - 1]) * std::sqrt(moments.error[y - 1]) : 0;
      if (!(std::abs(scores_.fingerprint[k * width + j] - expected(j, k * y)) <=
            1e-10 * scale + error)) {
        refuseOtherData("their sums differ");
      }
    }
  }
}

Summary Sandwich::summary() const {
  Summary s = inference_.summary();
  if (scores_.meat.empty()) return s;
  checkSameData();
  const Whitening& whitening = *inference_.whitening_;
  const Index size = whitening.size();
  const auto n = static_cast<double>(scores_.rows), df = static_cast<double>(s.dfResidual);
  Workers workers(inference_.model_.options());
  Eigen::MatrixXd meat = Eigen::MatrixXd::Map(scores_.meat.data(), size, size);
  if (kind_ == Covariance::HC1) meat *= n / df;
  if (kind_ == Covariance::Cluster) {  // with Stata's small-sample factor
    s.clusters = std::count(clusterIsUsed_.begin(), clusterIsUsed_.end(), true);
    if (s.clusters < 2) refuse("Clustered errors need at least 2 clusters, and groups has 1.");
    s.dfTest = s.clusters - 1;
    meat = clusterMeat(scores_.ofClusters, whitening, workers) *
           (static_cast<double>(s.clusters) / static_cast<double>(s.dfTest) * (n - 1) / df);
  }
  s.saturatedRows = scores_.saturatedRows;
  if (s.isPerfect) return s;  // with no residuals, every kind of error is 0
  const auto outliers = static_cast<Index>(scores_.outliers.size()) / size;
  setRobustErrors(s, meat, Eigen::MatrixXd::Map(scores_.outliers.data(), size, outliers), whitening,
                  workers);
  return s;
}

}  // namespace fastols
