#include "solvers/wide_lasso.hpp"

#include "data/checks.hpp"
#include "moments/measure.hpp"
#include "moments/shift.hpp"
#include "solvers/coefficients.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

template <class Scalar>
std::optional<Fit> fitIn(const WideData& data, const Options& options, Workers& workers) {
  const Equations& equations = data.equations;
  const QuadraticOfColumns<Scalar> quadratic(data, Eigen::ArrayXd::Ones(data.store.rows()), options,
                                             workers);
  auto [coef, solution, isDoubtful] = findKinkedOptimum(quadratic, equations, options, workers);
  if (isDoubtful) return std::nullopt;
  setCoefficients(coef, bestIntercepts(coef, equations), equations, solution);
  allowForRoundedColumns(solution);  // as their copy is
  std::vector<Index> all(equations.size());
  std::iota(all.begin(), all.end(), 0);
  for (Index t = 0; t < equations.targets(); ++t)
    solution.rss.push_back(quadratic.residuals(all, coef.col(t).template cast<Scalar>(), t)
                               .template cast<double>()
                               .squaredNorm());
  solution.rssError.resize(equations.targets());
  return Fit{data.moments, std::move(solution)};
}

}  // namespace

WideData::WideData(const Table& data, const Options& options, Workers& workers)
    : moments(measureColumns(data, checkedRows(data), options.missing, workers)),
      equations(moments, columnsToFit(moments, options.fitIntercept, options.isPenalised()),
                options.fitIntercept, 0.0, Precision::Double),
      store(data, shiftToMeans(data, moments, options.fitIntercept), missingRuleOf(moments),
            workers) {}

Fit WideData::fit(const Options& options, Workers& workers) const {
  std::optional<Fit> found = fitIn<double>(*this, options, workers);
  return found ? std::move(*found) : *fitIn<DoubleDouble>(*this, options, workers);
}

template <class Scalar>
QuadraticOfColumns<Scalar>::QuadraticOfColumns(const WideData& data, const Eigen::ArrayXd& counts,
                                               const Options& options, Workers& workers)
    : data_(data), counts_(counts.cast<Scalar>()), roots_(Vector<Scalar>::Zero(counts.size())) {
  const Equations& equations = data.equations;
  data.store.addMultiple(0, Scalar(1.0), roots_.data());
  chosenRoots_ = roots_.cwiseProduct(counts_);
  this->weight = static_cast<double>(weight_ = chosenRoots_.cwiseProduct(roots_).sum());
  this->roundoff = roundoffOf(kPrecisionOf<Scalar>);
  this->noise = equations.noise() * std::sqrt(this->roundoff / roundoffOf(Precision::Double));
  this->coordinates = coordinatesOf(equations, this->noise, options);
  if ((counts != 1).any()) measureFold(options, workers);
  this->withTargets.resize(equations.size(), equations.targets());
  this->targetNorms.resize(equations.targets());
  for (Index t = 0; t < equations.targets(); ++t) {
    const Vector<Scalar> y = residuals({}, {}, t), chosen = y.cwiseProduct(counts_);
    this->withTargets.col(t) = productsWith(chosen, workers);
    this->targetNorms[t] = std::sqrt(static_cast<double>(y.cwiseProduct(chosen).sum()));
  }
}

/// A fold has its own lengths and units.
template <class Scalar>
void QuadraticOfColumns<Scalar>::measureFold(const Options& options, Workers& workers) {
  const Equations& equations = data_.equations;
  const Eigen::ArrayXd counts = counts_.template cast<double>();
  const Eigen::VectorXd sums =
      data_.store.multiplyAll(chosenRoots_.template cast<double>(), workers);
  for (Index i = 0; i < equations.size(); ++i) {
    const double squares = data_.store.sumOfSquares(inZ(i), counts);
    double centred = squares - sums[inZ(i)] * (sums[inZ(i)] / this->weight);
    if (centred <= 1024 * roundoffOf(Precision::Double) * squares) centred = 0.0;
    Coordinate& own = this->coordinates[i];
    if (own.norm > 0) own.norm = std::sqrt(equations.intercept ? centred : squares);
    own.scale =
        unitOf(equations.moments.design, equations.column(i), centred / this->weight, options);
  }
}

template <class Scalar>
void QuadraticOfColumns<Scalar>::centre(Vector<Scalar>& column) const {
  if (data_.equations.intercept)
    column -= roots_ * (column.cwiseProduct(chosenRoots_).sum() / weight_);
}

/// The column centred and times the counts, so that the others in a product need be neither.
template <class Scalar>
Vector<Scalar> QuadraticOfColumns<Scalar>::chosenOf(Index unknown) const {
  Vector<Scalar> column = Vector<Scalar>::Zero(counts_.size());
  data_.store.addMultiple(inZ(unknown), Scalar(1.0), column.data());
  centre(column);
  return column.cwiseProduct(counts_);
}

template <class Scalar>
Vector<Scalar> QuadraticOfColumns<Scalar>::productsWith(const Vector<Scalar>& v,
                                                        Workers& workers) const {
  const Index size = data_.equations.size();
  if constexpr (kPrecisionOf<Scalar> == Precision::Double) {
    const Eigen::VectorXd all = data_.store.multiplyAll(v, workers);
    return Eigen::VectorXd::NullaryExpr(size, [&](Index i) { return all[inZ(i)]; });
  } else {
    Vector<Scalar> all(size);
    workers.forEach(piecesOf(size, kPanelColumns), 20.0 * static_cast<double>(size * v.size()),
                    [&](Index task) {
                      for (Index i = task * kPanelColumns;
                           i < std::min(size, (task + 1) * kPanelColumns); ++i)
                        all[i] = data_.store.dot(inZ(i), v.data());
                    });
    return all;
  }
}

template <class Scalar>
Matrix<Scalar> QuadraticOfColumns<Scalar>::products(const std::vector<Index>& members, Index first,
                                                    Workers& workers) const {
  const auto count = static_cast<Index>(members.size());
  const Index rows = counts_.size(),
              atOnce = std::clamp<Index>((1 << 17) / rows / kLine, 1, 3) * kLine;
  Matrix<Scalar> block(count, count - first);
  workers.forEach(piecesOf(count - first, atOnce), 0.2 * static_cast<double>(block.size() * rows),
                  [&](Index task) {
                    const Rows some = Rows{first, count - first}.from(task * atOnce, atOnce);
                    std::vector<Index> earlier(some.first + some.count);
                    for (std::size_t i = 0; i < earlier.size(); ++i) earlier[i] = inZ(members[i]);
                    const auto setColumn = [&](Index k, auto productOf) {
                      for (Index i = 0; i <= some[k]; ++i) {
                        block(i, some[k] - first) = productOf(i);
                        if (i >= first) block(some[k], i - first) = block(i, some[k] - first);
                      }
                    };
                    if constexpr (kPrecisionOf<Scalar> == Precision::Double) {
                      const Packed columns(rows, some.count),
                          sums(some.count, static_cast<Index>(earlier.size()));
                      for (Index k = 0; k < some.count; ++k)
                        valuesOf(columns.panel(), k, rows) = chosenOf(members[some[k]]);
                      data_.store.multiply(earlier, columns.panel(), sums.panel());
                      for (Index k = 0; k < some.count; ++k)
                        setColumn(k, [&](Index i) { return sums.hi(i)[k]; });
                    } else {
                      for (Index k = 0; k < some.count; ++k) {
                        const Vector<Scalar> column = chosenOf(members[some[k]]);
                        setColumn(
                            k, [&](Index i) { return data_.store.dot(earlier[i], column.data()); });
                      }
                    }
                  });
  return block;
}

template <class Scalar>
Vector<Scalar> QuadraticOfColumns<Scalar>::residuals(const std::vector<Index>& members,
                                                     const Vector<Scalar>& w, Index target) const {
  Vector<Scalar> left = Vector<Scalar>::Zero(counts_.size());
  data_.store.addMultiple(inZ(data_.equations.size() + target), Scalar(1.0), left.data());
  for (Index k = 0; k < w.size(); ++k) {
    if (static_cast<double>(w[k]) != 0)
      data_.store.addMultiple(inZ(members[k]), -w[k], left.data());
  }
  centre(left);
  return left;
}

template <class Scalar>
Eigen::VectorXd QuadraticOfColumns<Scalar>::gradient(const std::vector<Index>& members,
                                                     const Vector<Scalar>& w, Index target,
                                                     Workers& workers) const {
  return productsWith(residuals(members, w, target).cwiseProduct(counts_), workers)
      .template cast<double>();
}

template class QuadraticOfColumns<double>;
template class QuadraticOfColumns<DoubleDouble>;

}  // namespace fastols
