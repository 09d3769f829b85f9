// Robust covariance: V = T M Tᵀ, where M = Σ uuᵀ sums the scores u = e·q of rows or of clusters in
// the coordinates of whitening.hpp.
#include <algorithm>
#include <cmath>
#include <utility>

#include "block.hpp"
#include "checks.hpp"
#include "fastols/inference.hpp"
#include "ldlt.hpp"
#include "whitening.hpp"

namespace fastols {
namespace {

using Values = Eigen::Map<Eigen::ArrayXd>;

/// Add packed sums to a column-major vector, and clear them.
void moveInto(std::vector<double>& total, const Packed& part) {
  const Index rows = static_cast<Index>(total.size()) / part.panel().columns;
  for (Index j = 0; j < part.panel().columns; ++j) {
    Values(&total[j * rows], rows) += Values(part.hi(j), rows);
    Values(part.hi(j), rows) = 0.0;
  }
}

/// One thread's buffers and sums.
struct Part {
  Block block;
  Packed q;  // whitened rows, then the residuals, then room for the leverages
  Packed meat, fingerprint;
  Index rows = 0, saturatedRows = 0;

  /// meat += Σ e²qqᵀ / (1 − h)ᵖ, for HC2's p = 1, HC3's p = 2, and otherwise p = 0.
  void addRowScores(const Whitening& whitening, Covariance kind) {
    const Index size = whitening.size(), count = block.rows();
    const Panel whitened = slice(q.panel(), 0, size);
    kernels().combine(block.z(), whitening.fromBlock.data(), whitening.depth.data(), count,
                      slice(q.panel(), 0, size + 1));
    Values e(q.hi(size), count), slack(q.hi(size + 1), count);
    slack = 1.0;
    for (Index k = 0; k < size; ++k) slack -= Values(q.hi(k), count).square();
    // A row of leverage 1 is fitted exactly whatever its y, so its 0/0 counts as 0.
    constexpr double kSaturated = 1e-9;
    saturatedRows += (slack < kSaturated).count();
    if (kind == Covariance::HC2) e *= (slack < kSaturated).select(0.0, slack.rsqrt());
    if (kind == Covariance::HC3) e *= (slack < kSaturated).select(0.0, slack.inverse());
    kernels().scaleRows(whitened, e.data(), count);
    addProducts(whitened, whitened, count, 0, meat.panel(), block.prefetch());
  }

  /// scores(cluster) += e·z. Whitening waits for the sums, which are fewer than the rows.
  void addClusterScores(const Whitening& whitening, const std::vector<Index>& allGroups,
                        std::vector<double>& scores, std::vector<char>& isUsed) {
    const Panel z = block.z();
    kernels().combine(z, &whitening.fromBlock(0, whitening.size()), &whitening.depth.back(),
                      block.rows(), slice(q.panel(), 0, 1));
    const Index* groups = &allGroups[block.source().first];
    for (Index r = 0; r < block.source().count; ++r) {
      if (z.hi[r] == 0.0) continue;
      if (groups[r] < 0) refuse("groups has a missing value in a row that was fitted; fill it in.");
      isUsed[groups[r]] = true;
      double* score = &scores[groups[r] * z.columns];
      const double e = q.hi(0)[r];
      for (Index j = 0; j < z.columns; ++j) score[j] += e * z.hi[j * z.stride + r];
    }
  }
};

/// Σ uuᵀ over the clusters.
Eigen::MatrixXd clusterMeat(const std::vector<double>& scores, const Whitening& whitening) {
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
  }
  return Eigen::MatrixXd::Map(meat.hi(0), meat.panel().stride, size).topRows(size);
}

/// The Wald statistic of all slopes, γᵀM⁻¹γ / q; NaN if M is singular, as with too few clusters.
double waldF(const Eigen::MatrixXd& meat, const Eigen::VectorXd& effects, Workers& workers) {
  const Index slopes = effects.size();
  Eigen::MatrixXd augmented(slopes, slopes + 1);
  augmented << meat.bottomRightCorner(slopes, slopes), effects;
  const double negligible = 1e-12 * meat.diagonal().maxCoeff();
  const auto isDependent = [&](const auto&, Index, double pivot) { return pivot <= negligible; };
  const Ldlt<double> ldlt(std::move(augmented), isDependent, workers);
  if (!ldlt.dependent().empty()) return NAN;
  return effects.dot(ldlt.regress(slopes)) / static_cast<double>(slopes);
}

[[noreturn]] void refuseOtherData(const std::string& evidence) {
  refuse("These are not the data that the model was fitted on: ", evidence,
         ". Robust errors need the same X, y and weights.");
}

}  // namespace

Sandwich::Sandwich(Inference inference, Covariance kind)
    : inference_(std::move(inference)), kind_(kind) {
  const Whitening* whitening = inference_.whitening_.get();
  if (!whitening || whitening->size() == 0) return;
  meat_.resize(whitening->size() * whitening->size());
  fingerprint_.resize(2 * whitening->shift.size());
}

void Sandwich::add(const Table& data, const std::vector<Index>& groups) {
  if (meat_.empty()) return;
  const Model& model = inference_.model_;
  const Whitening& whitening = *inference_.whitening_;
  checkSameColumns(data, model.moments());
  const Rows rows = checkedRowsToFit(data);
  if (widthOf(data.y) != model.moments().targets) refuseOtherData("y has another shape");
  const Index width = whitening.fromBlock.rows(), size = whitening.size();
  const Index y = 1 + model.moments().features() + inference_.target_;
  const bool clustered = kind_ == Covariance::Cluster;
  if (clustered) {
    if (static_cast<Index>(groups.size()) != rows.count) {
      refuse("groups has ", groups.size(), " entries, but X has ", rows.count, " rows.");
    }
    Index clusters = static_cast<Index>(clusterIsUsed_.size());
    for (Index group : groups) clusters = std::max(clusters, group + 1);
    requireMemory(8.0 * static_cast<double>(clusters) * static_cast<double>(width));
    clusterIsUsed_.resize(clusters);
    scores_.resize(clusters * width);
  }

  Workers workers(model.options());
  const Index length = partLength(rows.count), parts = piecesOf(rows.count, length);
  const double cycles = static_cast<double>(rows.count * width) * (width / 8.0 + 3);
  workers.reduce(
      parts, clustered ? 1 : workers.threadsFor(parts, cycles),  // any row may touch any cluster
      [&] {
        return Part{Block(data, whitening.shift, model.options().missing, rows.count),
                    Packed(kBlockRows, size + 2), Packed(size, size), Packed(width, 2)};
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
            part.addClusterScores(whitening, groups, scores_, clusterIsUsed_);
          } else {
            part.addRowScores(whitening, kind_);
          }
        }
      },
      [&](Part& part) {
        moveInto(meat_, part.meat);
        moveInto(fingerprint_, part.fingerprint);
        rows_ += std::exchange(part.rows, 0);
        saturatedRows_ += std::exchange(part.saturatedRows, 0);
      });
}

// The sums Σw·z and Σw·y·z of this pass must be those that the fit's moments imply.
void Sandwich::checkSameData() const {
  const Moments& moments = inference_.model_.moments();
  const std::vector<double>& shift = inference_.whitening_->shift;
  if (rows_ != moments.rows) refuseOtherData(text(rows_, " usable rows against ", moments.rows));
  const auto expected = [&](Index i, Index j) {
    const auto offset = [&](Index k) { return k == 0 ? 1.0 : (moments.mean[k - 1] - shift[k]).hi; };
    const double centred = i == 0 || j == 0 ? 0.0 : moments.product(i - 1, j - 1).hi;
    return centred + moments.weight.hi * offset(i) * offset(j);
  };
  const Index width = 1 + moments.size(), y = 1 + moments.features() + inference_.target_;
  for (Index k = 0; k < 2; ++k) {
    for (Index j = 0; j < width; ++j) {
      const double scale = std::sqrt(expected(j, j)) * std::sqrt(expected(k * y, k * y));
      if (!(std::abs(fingerprint_[k * width + j] - expected(j, k * y)) <= 1e-10 * scale)) {
        refuseOtherData("their sums differ");
      }
    }
  }
}

Summary Sandwich::summary() const {
  Summary s = inference_.summary();
  if (meat_.empty()) return s;
  checkSameData();
  const Whitening& whitening = *inference_.whitening_;
  const Index size = whitening.size();
  const auto n = static_cast<double>(rows_), df = static_cast<double>(s.dfResidual);
  Eigen::MatrixXd meat = Eigen::MatrixXd::Map(meat_.data(), size, size);
  if (kind_ == Covariance::HC1) meat *= n / df;
  if (kind_ == Covariance::Cluster) {  // with Stata's small-sample factor
    s.clusters = std::count(clusterIsUsed_.begin(), clusterIsUsed_.end(), true);
    if (s.clusters < 2) refuse("Clustered errors need at least 2 clusters, and groups has 1.");
    s.dfTest = s.clusters - 1;
    meat = clusterMeat(scores_, whitening) *
           (static_cast<double>(s.clusters) / static_cast<double>(s.dfTest) * (n - 1) / df);
  }
  s.saturatedRows = saturatedRows_;

  // Rows of T are scaled to length 1 first, so that no variance overflows.
  Eigen::VectorXd errors = whitening.toParameters.rowwise().norm();
  for (Index i = 0; i < errors.size(); ++i) {
    const Eigen::VectorXd row = whitening.toParameters.row(i).transpose() / errors[i];
    errors[i] *= std::sqrt(std::max(0.0, row.dot(meat.selfadjointView<Eigen::Upper>() * row)));
  }
  setStandardErrors(s, errors);
  Workers workers(inference_.model_.options());
  s.f = waldF(meat, whitening.effects, workers);
  return s;
}

}  // namespace fastols
