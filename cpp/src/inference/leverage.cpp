#include "inference/leverage.hpp"

#include "data/block.hpp"
#include "linalg/ldlt.hpp"
#include "moments/measure.hpp"
#include "solvers/equations.hpp"

namespace fastols {
namespace {

constexpr double kMarginOfDoubt = 100;  // 1 − h counts as 0 below so many times its error

/// The rows as columns √w · [1, X − shift, y − shift], in twice the precision. Those that have a
/// level to themselves are left out: their leverage is 1, and there may be thousands.
Matrix<DoubleDouble> readPrecisely(const Layout& layout, Rows rows, const Moments& moments) {
  std::vector<Vector<DoubleDouble>> kept;
  Block block(layout, {}, rows.count, Precision::Twice);
  for (block.start(rows); block.hasMore();) {
    block.read();
    const Panel z = block.z();
    for (Index r = 0; r < block.source().count; ++r) {
      const auto at = [&](Index p) { return entryOf(z, r, p); };
      const EntryRows entries = layout.stored.empty() ? EntryRows{} : slice(block.entries(), r, 1);
      bool isAlone = false;
      forEachEntry(entries, [&](Index, Index c, double) {
        const DoubleDouble ofLevel = moments.weight * moments.mean[layout.scattered[c] - 1];
        isAlone |= (ofLevel - at(0) * at(0)).hi <=
                   kMarginOfDoubt * roundoffOf(Precision::Twice) * ofLevel.hi;
      });
      if (isAlone) continue;
      Vector<DoubleDouble>& row = kept.emplace_back(Vector<DoubleDouble>::Zero(1 + moments.size()));
      for (Index p = 0; p < z.columns; ++p) row[layout.packed[p].inZ] = at(p);
      forEachEntry(entries,
                   [&](Index, Index c, double value) { row[layout.scattered[c]] = at(0) * value; });
    }
  }
  Matrix<DoubleDouble> result(1 + moments.size(), kept.size());
  for (Index r = 0; r < result.cols(); ++r) result.col(r) = kept[r];
  return result;
}

}  // namespace

// With A = LDLᵀ, v = L⁻¹x and c = L⁻¹Xᵀy for the centred row: h = w/Σw + vᵀD⁻¹v, e = y − vᵀD⁻¹c.
void scoreOutliers(const Layout& layout, const std::vector<Index>& rows, bool hasAllRows,
                   const Model& model, Index target, const Whitening& whitening, Covariance kind,
                   RowScores& scores, Workers& workers) {
  // Moments in doubles blur 1 − h as much as the arithmetic did. If all rows are here, measure
  // anew.
  const bool measureAnew = model.moments().precision == Precision::Double && hasAllRows;
  const Table& data = layout.data;
  const Moments anew = measureAnew ? measure(data, {0, data.x.front().rows()}, Precision::Twice,
                                             missingRuleOf(model.moments()), workers)
                                   : Moments();
  const Moments& moments = measureAnew ? anew : model.moments();
  const Equations equations(moments,
                            moments.design.inEliminationOrder(model.solution().independent()),
                            model.solution().hasIntercept, 0.0);
  const Matrix<DoubleDouble> z =
      readPrecisely(layout, {0, static_cast<Index>(rows.size()), rows.data()}, moments);
  const Index rank = equations.size(), count = z.cols();
  scores.saturatedRows += static_cast<Index>(rows.size()) - count;
  if (count == 0) return;
  const auto centred = [&](Index i, Index r) {
    const Index at = 1 + equations.column(i);
    const DoubleDouble origin = equations.intercept ? equations.mean(i) : 0.0;
    return z(at, r) - z(0, r) * (origin - whitening.shift[at]);
  };
  Augmented<DoubleDouble> augmented = equations.augmented<DoubleDouble>(workers, count);
  for (Index r = 0; r < count; ++r) {
    for (Index i = 0; i < rank; ++i) augmented.columns.rightCols(count)(i, r) = centred(i, r);
  }
  const Ldlt<DoubleDouble> ldlt(std::move(augmented), workers);

  for (Index r = 0; r < count; ++r) {
    const Index at = moments.targets + r;
    DoubleDouble slack = 1.0, residual = centred(rank + target, r);
    if (equations.intercept) slack -= z(0, r) * z(0, r) / moments.weight;
    for (Index i = 0; i < rank; ++i) {
      const DoubleDouble scaled = ldlt.reduced()(i, at) * ldlt.inversePivot()[i];
      slack -= scaled * ldlt.reduced()(i, at);
      residual -= scaled * ldlt.reduced()(i, target);
    }
    // h = xᵀA⁻¹x moves by aᵀ·δA·a with a = A⁻¹x.
    const double doubt =
        roundoffOf(Precision::Twice) +
        square(ldlt.regress<double>(rank + at).cwiseAbs().dot(equations.noise().head(rank)));
    workers.poll();
    if (slack.hi <= kMarginOfDoubt * doubt) {
      ++scores.saturatedRows;
      continue;
    }
    const double factor = residual.hi / (kind == Covariance::HC3 ? slack.hi : std::sqrt(slack.hi));
    const Eigen::VectorXd row = z.col(r).cast<double>();
    Score score{0, 0.0, factor * (whitening.fromRow.leftCols(whitening.dense()).transpose() * row)};
    for (Index j = 0; j < row.size(); ++j) {
      if (whitening.groupOf[j] < 0 || row[j] == 0) continue;
      score.group = whitening.groupOf[j];
      score.ofGroup = factor * row[j] * whitening.groupScale[score.group];
    }
    scores.outliers.push_back(std::move(score));
  }
}

}  // namespace fastols
