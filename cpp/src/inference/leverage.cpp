#include "inference/leverage.hpp"

#include "data/block.hpp"
#include "linalg/ldlt.hpp"
#include "moments/measure.hpp"
#include "solvers/equations.hpp"

namespace fastols {
namespace {

/// The rows as columns √w · [1, X − shift, y − shift], in twice the precision.
Matrix<DoubleDouble> readPrecisely(const Table& data, Rows rows, const std::vector<double>& shift) {
  Matrix<DoubleDouble> result(shift.size(), rows.count);
  Block block(data, shift, {}, rows.count, Precision::Twice);
  for (block.start(rows); block.hasMore();) {
    block.read();
    const Panel z = block.z();
    for (Index j = 0; j < z.columns; ++j) {
      for (Index r = 0, at = j * z.stride; r < block.source().count; ++r, ++at) {
        result(j, block.source().first + r) = {z.hi[at], z.lo ? z.lo[at] : 0.0};
      }
    }
  }
  return result;
}

}  // namespace

// With A = LDLᵀ, v = L⁻¹x and c = L⁻¹Xᵀy for the centred row: h = w/Σw + vᵀD⁻¹v, e = y − vᵀD⁻¹c.
void scoreOutliers(const Table& data, const std::vector<Index>& rows, const Model& model,
                   Index target, const Whitening& whitening, Covariance kind, Scores& scores,
                   Workers& workers) {
  // Moments in doubles blur 1 − h as much as the arithmetic did. If all rows are here, measure
  // anew.
  const bool measureAnew =
      model.moments().precision == Precision::Double && scores.rows == model.moments().rows;
  const Moments anew = measureAnew ? measure(data, {0, data.x.front().rows()}, Precision::Twice,
                                             missingRuleOf(model.moments()), workers)
                                   : Moments();
  const Moments& moments = measureAnew ? anew : model.moments();
  const Equations equations(moments, model.solution().independent(), model.solution().hasIntercept,
                            0.0);
  const Index rank = equations.size(), count = static_cast<Index>(rows.size());
  const Matrix<DoubleDouble> z = readPrecisely(data, {0, count, rows.data()}, whitening.shift);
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
    // h = xᵀA⁻¹x moves by aᵀ·δA·a with a = A⁻¹x. Less than a hundred times that counts as 0.
    const double doubt =
        roundoffOf(Precision::Twice) +
        square(ldlt.regress<double>(rank + at).cwiseAbs().dot(equations.noise().head(rank)));
    workers.poll();
    if (slack.hi <= 100 * doubt) {
      ++scores.saturatedRows;
      continue;
    }
    const double factor = residual.hi / (kind == Covariance::HC3 ? slack.hi : std::sqrt(slack.hi));
    const Eigen::VectorXd row = z.col(r).cast<double>();
    for (Index k = 0; k < whitening.size(); ++k) {
      scores.outliers.push_back(factor * whitening.fromBlock.col(k).dot(row));
    }
  }
}

}  // namespace fastols
