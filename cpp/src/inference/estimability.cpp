#include <algorithm>

#include "data/checks.hpp"
#include "data/forms.hpp"
#include "effects/within_rows.hpp"
#include "fastols/inference.hpp"
#include "inference/stage.hpp"
#include "moments/measure.hpp"
#include "solvers/rank.hpp"

namespace fastols {

Estimability::Estimability(const Model& source) : source_(source), model_(modelOfRows(source)) {
  const Model& model = model_;
  const Moments& moments = model.moments();
  const std::vector<Index>& dependent = model.solution().dependent;
  if (dependent.empty() || model.solution().kind == Solution::Kind::Penalised) return;
  std::vector<Index> terms = moments.design.inEliminationOrder(model.solution().independent());
  const auto rank = static_cast<Index>(terms.size());
  terms.insert(terms.end(), dependent.begin(), dependent.end());
  const Equations equations(moments, terms, model.solution().hasIntercept, 0.0);
  Workers workers(model.options());
  const auto isDependent = [rank](const auto&, Index j, double) { return j >= rank; };
  const Ldlt<DoubleDouble> ldlt(equations.augmented<DoubleDouble>(workers), isDependent, workers);

  const Index width = 1 + moments.features();
  shift_ = moments.meansOfNumbers();
  shift_.resize(moments.features());
  shift_.insert(shift_.begin(), 0.0);
  relations_.resize(width * dependent.size());
  const double meanWeight = moments.weight.hi / static_cast<double>(moments.rows);
  for (Index j = rank; j < equations.size(); ++j) {
    const Vector<DoubleDouble> c = combinationOf(j, ldlt, equations);
    dependencies_.push_back(describeDependency(j, c, ldlt, equations));
    double* const relation = &relations_[(j - rank) * width];
    DoubleDouble atShift;
    for (Index i = 0; i <= j; ++i) {
      const DoubleDouble factor = i < j ? c[i] : DoubleDouble(-1.0);
      const Index at = 1 + equations.column(i);
      relation[at] = factor.hi;
      atShift += factor * (shift_[at] - (equations.intercept ? equations.mean(i) : 0.0));
    }
    relation[0] = atShift.hi;
    // No row is further from the relation than all rows together; 4 allows for uneven weights.
    const double length =
        ldlt.residual(j) + kLeastResidual * (moments.sourceLengths.empty()
                                                 ? equations.norms()[j]
                                                 : moments.roundedLength(equations.column(j)));
    slack_.push_back(4 * length / std::sqrt(meanWeight));
    workers.poll();
  }
}

void Estimability::check(const Table& data, bool* out) const {
  Workers workers(model_.options());
  const Table given =
      withAllInstruments({data.x, {}, std::nullopt, 0, data.absorbed}, source_.moments().design);
  const WithinRows within(given, source_.moments(), workers);
  const Table& features = within.table();
  const Rows rows = checkedRows(features);
  std::fill_n(out, rows.count, true);
  const auto width = static_cast<Index>(shift_.size()), count = static_cast<Index>(slack_.size());
  if (count == 0) return;

  // A row may miss a relation by the slack, by the rounding of its values, and by the error of c,
  // which counts the more the further the row is from the fitted ones. That is a form of |z|.
  constexpr double kErrorOfC = 1e-9;
  const auto relations = Eigen::MatrixXd::Map(relations_.data(), width, count);
  Eigen::MatrixXd allowances = relations.cwiseAbs();
  allowances.row(0) = Eigen::RowVectorXd::Map(slack_.data(), count) + kErrorOfC * allowances.row(0);
  forEachColumn(features, [&](const Column& column, Index first) {
    const double ofType = column.type == Type::Float64 ? 0x1p-52 : epsilonOf(column);
    for (Index j = first; j < first + column.width(); ++j) {
      const double epsilon = std::max(ofType, model_.moments().epsilon[j]);
      allowances.row(0) += epsilon * std::abs(shift_[1 + j]) * allowances.row(1 + j);
      allowances.row(1 + j) *= 4 * epsilon + kErrorOfC;
    }
  });
  const Layout layout(features, shift_, Layout::Packs::AllNumbers);
  const Forms toGaps(layout, relations), toAllowed(layout, allowances);
  forEachBlock(
      layout, rows, readingForErrors(model_), 2 * count, workers,
      [&](const Block& block, Panel results) {
        const Panel z = block.z(), gaps = slice(results, 0, count);
        const Panel allowed = slice(results, count, count);
        const Rows some = block.source();
        toGaps.apply(block, gaps);
        for (Index j = 1; j < z.columns; ++j)
          valuesOf(z, j, some.count) = valuesOf(z, j, some.count).abs();
        toAllowed.apply(block, allowed);
        auto keeps = Eigen::Array<bool, Eigen::Dynamic, 1>::Map(out + some.first, some.count);
        for (Index k = 0; k < count; ++k) {
          keeps =
              keeps && !(valuesOf(gaps, k, some.count).abs() > valuesOf(allowed, k, some.count));
        }
      });
}

}  // namespace fastols
