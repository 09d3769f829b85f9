#include "solvers/wide_lasso.hpp"

#include "data/checks.hpp"
#include "moments/measure.hpp"
#include "moments/shift.hpp"
#include "solvers/coefficients.hpp"

namespace fastols {

WideData::WideData(const Table& data, const Options& options, Workers& workers)
    : moments(measureColumns(data, checkedRows(data), options.missing, workers)),
      equations(moments, columnsToFit(moments, options.fitIntercept, options.isPenalised()),
                options.fitIntercept, 0.0, Precision::Double),
      store(
          data,
          options.fitIntercept ? shiftToMeans(data, moments) : std::vector<double>(widthOfZ(data)),
          missingRuleOf(moments), workers) {}

Fit WideData::fit(const Options& options, Workers& workers) const {
  const QuadraticOfColumns quadratic(*this, Eigen::ArrayXd::Ones(store.rows()), options, workers);
  auto [coef, solution, isDoubtful] = findKinkedOptimum(quadratic, equations, options, workers);
  setCoefficients(coef, bestIntercepts(coef, equations), equations, solution);
  std::vector<Index> all(equations.size());
  std::iota(all.begin(), all.end(), 0);
  for (Index t = 0; t < moments.targets; ++t)
    solution.rss.push_back(quadratic.residuals(all, coef.col(t).cast<double>(), t).square().sum());
  solution.rssError.resize(moments.targets);
  return {moments, std::move(solution)};
}

QuadraticOfColumns::QuadraticOfColumns(const WideData& data, Eigen::ArrayXd counts,
                                       const Options& options, Workers& workers)
    : data_(data), counts_(std::move(counts)), roots_(Eigen::ArrayXd::Zero(counts_.size())) {
  const Equations& equations = data.equations;
  data.store.addMultiple(0, 1.0, roots_.data());
  weight = (counts_ * roots_.square()).sum();
  roundoff = roundoffOf(Precision::Double);
  coordinates = coordinatesOf(equations, options);
  targetNorms.resize(equations.targets());
  // Those are of all rows. A fold has its own lengths and units.
  const bool isFold = (counts_ != 1).any();
  const Eigen::VectorXd means =
      isFold ? data.store.multiplyAll(counts_ * roots_ / weight, workers) : Eigen::VectorXd();
  for (Index i = 0; isFold && i < equations.size(); ++i) {
    const double squares = data.store.sumOfSquares(inZ(i), counts_);
    const double centred = squares - weight * square(means[inZ(i)]),
                 left = equations.intercept ? centred : squares;
    Coordinate& own = coordinates[i];
    own.norm = own.norm > 0 && left > 1024 * roundoff * squares ? std::sqrt(left) : 0.0;
    own.scale = unitOf(equations.moments.design, equations.column(i),
                       centred > 1024 * roundoff * squares ? centred / weight : 0.0, options);
  }
  withTargets.resize(equations.size(), equations.targets());
  for (Index t = 0; t < equations.targets(); ++t) {
    withTargets.col(t) = QuadraticOfColumns::gradient({}, {}, t, workers);
    targetNorms[t] = std::sqrt((counts_ * residuals({}, {}, t).square()).sum());
  }
}

// The new columns are centred, so the others need not be.
Eigen::MatrixXd QuadraticOfColumns::products(const std::vector<Index>& members, Index first,
                                             Workers& workers) const {
  const auto count = static_cast<Index>(members.size());
  const Index rows = counts_.size(),
              atOnce = std::clamp<Index>((1 << 17) / rows / kLine, 1, 3) * kLine;
  Eigen::MatrixXd block(count, count - first);
  workers.forEach(piecesOf(count - first, atOnce), 0.2 * static_cast<double>(block.size() * rows),
                  [&](Index task) {
                    const Rows some = Rows{first, count - first}.from(task * atOnce, atOnce);
                    const Index end = some.first + some.count;
                    const Packed columns(rows, some.count), sums(some.count, end);
                    for (Index k = 0; k < some.count; ++k) {
                      data_.store.addMultiple(inZ(members[some[k]]), 1.0, columns.hi(k));
                      auto column = valuesOf(columns.panel(), k, rows);
                      centre(column);
                      column *= counts_;
                    }
                    std::vector<Index> earlier(end);
                    for (Index i = 0; i < end; ++i) earlier[i] = inZ(members[i]);
                    data_.store.multiply(earlier, columns.panel(), sums.panel());
                    for (Index i = 0; i < end; ++i) {
                      for (Index k = std::max<Index>(0, i - some.first); k < some.count; ++k) {
                        block(i, some[k] - first) = sums.hi(i)[k];
                        if (i >= first) block(some[k], i - first) = sums.hi(i)[k];
                      }
                    }
                  });
  return block;
}

Eigen::ArrayXd QuadraticOfColumns::residuals(const std::vector<Index>& members,
                                             const Eigen::VectorXd& w, Index target) const {
  Eigen::ArrayXd left = Eigen::ArrayXd::Zero(counts_.size());
  data_.store.addMultiple(inZ(data_.equations.size() + target), 1.0, left.data());
  for (Index k = 0; k < w.size(); ++k) {
    if (w[k] != 0) data_.store.addMultiple(inZ(members[k]), -w[k], left.data());
  }
  centre(left);
  return left;
}

void QuadraticOfColumns::centre(Eigen::Ref<Eigen::ArrayXd> column) const {
  if (data_.equations.intercept) column -= roots_ * ((column * roots_ * counts_).sum() / weight);
}

Eigen::VectorXd QuadraticOfColumns::gradient(const std::vector<Index>& members,
                                             const Eigen::VectorXd& w, Index target,
                                             Workers& workers) const {
  const Eigen::VectorXd all =
      data_.store.multiplyAll(residuals(members, w, target) * counts_, workers);
  return Eigen::VectorXd::NullaryExpr(data_.equations.size(), [&](Index i) { return all[inZ(i)]; });
}

}  // namespace fastols
