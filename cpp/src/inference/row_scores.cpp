#include "inference/row_scores.hpp"

#include <utility>

#include "inference/leverage.hpp"

namespace fastols {

RowScores::RowScores(const Whitening& whitening)
    : dense(Eigen::MatrixXd::Zero(whitening.dense(), whitening.dense())),
      groups(whitening.groups()),
      byGroup(groups, whitening.dense() + 1) {}

void RowScores::take(RowScores& more) {
  outliers.insert(outliers.end(), more.outliers.begin(), more.outliers.end());
  dense += more.dense;
  more.byGroup.moveInto(byGroup);
  saturatedRows += more.saturatedRows;
}

Meat RowScores::meat() const {
  const auto across = [&](Index group, Index k) { return byGroup(group, k).hi; };
  const auto own = [&](Index group) { return across(group, dense.cols()); };
  Meat meat(dense, Eigen::MatrixXd::NullaryExpr(groups, dense.cols(), across),
            Eigen::VectorXd::NullaryExpr(groups, own));
  meat.outliers = outliers;
  return meat;
}

RowScorer::RowScorer(const Whitening& whitening, const Layout& layout, const Forms& forms,
                     Covariance kind, Weights weights)
    : whitening_(whitening),
      layout_(layout),
      forms_(forms),
      kind_(kind),
      weights_(weights),
      q_(kBlockRows, whitening.dense() + 3),
      dense_(whitening.dense(), whitening.dense()),
      byGroup_(whitening.groups(), whitening.dense() + 1),
      oneEach_(kBlockRows + 1) {
  std::iota(oneEach_.begin(), oneEach_.end(), 0);
}

void RowScorer::add(const Block& block) {
  const Index size = whitening_.dense(), rows = block.rows();
  auto e = valuesOf(q_.panel(), size, rows), ofGroup = valuesOf(q_.panel(), size + 1, rows),
       slack = valuesOf(q_.panel(), size + 2, rows);
  std::int32_t groups[kBlockRows];
  forms_.apply(block, q_.panel());
  whitening_.findGroups(layout_, block, groups, ofGroup.data());
  slack = 1.0 - ofGroup.square();
  for (Index k = 0; k < size; ++k) slack -= valuesOf(q_.panel(), k, rows).square();
  if (weights_ == Weights::Counts) {  // each of a row's w copies has 1/w of its leverage and score
    const auto roots = valuesOf(block.z(), 0, rows);
    slack = (roots > 1).select(1 - (1 - slack) / roots.square(), slack);
    e /= roots.max(1.0);
  }
  if (kind_ == Covariance::HC0 || kind_ == Covariance::HC1) {
    saturatedRows_ += (slack < kLeastSlack).count();
  } else {
    for (Index r = 0; r < rows; ++r) {
      if (!(slack[r] < kLeastPlainSlack)) continue;
      outliers_.push_back(block.source()[r]);
      slack[r] = HUGE_VAL;
    }
    if (kind_ == Covariance::HC2) slack = slack.sqrt();
    e /= slack;
  }
  const Panel scores = slice(q_.panel(), 0, size);
  kernels().scaleRows(scores, e.data(), rows, scores);
  if (size > 0) addProducts(scores, scores, rows, 0, dense_.panel(), block.prefetch());
  e *= ofGroup;  // now the score's group coordinate
  byGroup_.add({oneEach_.data(), groups, e.data(), rows}, {}, slice(q_.panel(), 0, size + 1));
}

void RowScorer::moveInto(RowScores& scores, std::vector<Index>& outliers) {
  for (Index k = 0, size = whitening_.dense(); k < size; ++k) {
    scores.dense.col(k).array() += valuesOf(dense_.panel(), k, size);
    valuesOf(dense_.panel(), k, size) = 0.0;
  }
  byGroup_.moveInto(scores.byGroup);
  scores.saturatedRows += std::exchange(saturatedRows_, 0);
  outliers.insert(outliers.end(), outliers_.begin(), outliers_.end());
  outliers_.clear();
}

}  // namespace fastols
