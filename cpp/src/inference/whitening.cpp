#include "inference/whitening.hpp"

#include <algorithm>

#include "linalg/ldlt.hpp"
#include "residuals/from_moments.hpp"
#include "solvers/equations.hpp"

namespace fastols {
namespace {

/// The groups of a model, by the levels that lead its unknowns.
struct Groups {
  std::vector<Index> of;  // as Whitening::groupOf
  Vector<DoubleDouble> weight;
  /// The mean of each later unknown in each group, and that of the target, less the model's origin:
  /// the mean of all rows, or 0 with no intercept.
  Matrix<DoubleDouble> offset;

  Groups(const Equations& equations, Index target) : of(1 + equations.moments.size(), -1) {
    const Moments& moments = equations.moments;
    const Index levels = equations.leadingLevels(), later = equations.size() - levels;
    const Index count = levels > 0 ? levels + equations.intercept : 0;
    weight.setZero(count);
    offset.setZero(count, later + 1);
    if (count == 0) return;
    const Term& term = moments.design.terms()[moments.design.termOf(equations.column(0))];
    if (equations.intercept) std::fill_n(&of[1 + term.first], term.width, 0);
    for (Index i = 0; i < levels; ++i) of[1 + equations.column(i)] = equations.intercept + i;
    for (Index level = term.first; level < term.first + term.width; ++level) {
      const Index g = of[1 + level];
      if (g < 0) continue;
      const DoubleDouble own = moments.weight * moments.mean[level];
      weight[g] += own;
      for (Index k = 0; k <= later; ++k) {
        const Index i = levels + k + (k == later ? target : 0);
        offset(g, k) += moments.product(level, equations.column(i));
        if (!equations.intercept) offset(g, k) += own * equations.mean(i);
      }
    }
    for (Index g = 0; g < count; ++g) offset.row(g) *= DoubleDouble(1.0) / weight[g];
  }
};

}  // namespace

std::vector<double> Whitening::shiftOf(const Model& model) {
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  std::vector<double> shift = moments.meansOfNumbers();
  if (!solution.hasIntercept) {
    std::copy(solution.centre.begin(), solution.centre.end(), shift.begin());
    for (Index t = 0; t < moments.targets; ++t)
      shift[moments.features() + t] = solution.atCentre[t].hi;
  }
  shift.insert(shift.begin(), 0.0);
  return shift;
}

// For the centred columns T = L⁻ᵀD^(−½). With no groups, the intercept has the first dense
// coordinate, which is the constant 1/√Σw.
Whitening::Whitening(const Model& model, Index target, bool spansConstant, Workers& workers) {
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  const Equations equations(moments, moments.design.inEliminationOrder(solution.independent()),
                            solution.hasIntercept, 0.0);
  const bool intercept = equations.intercept;
  const Index rank = equations.size(), levels = equations.leadingLevels(), later = rank - levels;
  Augmented<DoubleDouble> augmented = equations.augmented<DoubleDouble>(workers, later);
  augmented.columns.rightCols(later).setZero();
  augmented.columns.bottomRightCorner(later, later).setIdentity();
  const Ldlt<DoubleDouble> ldlt(std::move(augmented), workers);

  shift = shiftOf(model);
  // The columns are measured from their mean, or from 0. The column of ones makes up the rest.
  const auto unshifted = [&](Index i) {
    return (intercept ? equations.mean(i) : 0.0) - shift[1 + equations.column(i)];
  };

  Groups grouping(equations, target);
  groupOf = std::move(grouping.of);
  groupScale = grouping.weight.cast<double>().cwiseSqrt().cwiseInverse();
  const Index lead = intercept && groups() == 0;
  fromRow.setZero(1 + moments.size(), lead + later + 1);
  toParameters.setZero(intercept + static_cast<Index>(solution.columns.size()), lead + later);
  groupParts.resize(toParameters.rows());
  effects.setZero(size());
  if (spansConstant) constant.setZero(size());
  const double rootWeight = std::sqrt(moments.weight.hi);
  const auto parameterOf = [&](Index column) {
    const std::vector<Index>& all = solution.columns;
    return intercept + (std::lower_bound(all.begin(), all.end(), column) - all.begin());
  };
  std::vector<Index> parameter;
  for (Index i = 0; i < rank; ++i) parameter.push_back(parameterOf(equations.column(i)));

  if (lead) toParameters(0, 0) = fromRow(0, 0) = 1 / rootWeight;
  if (lead) constant[0] = 1.0;
  if (intercept && !lead) groupParts[0].own = groupScale[0];
  for (Index i = 0; i < levels; ++i) {
    groupParts[parameter[i]] = {intercept + i, groupScale[intercept + i],
                                intercept ? -groupScale[0] : 0.0};
  }
  const DoubleDouble meanLeft = spansConstant && !intercept ? equations.mean(rank + target) : 0.0;
  for (Index g = 0; g < groups(); ++g) {
    effects[g] = (grouping.offset(g, later) - meanLeft).hi / groupScale[g];
    if (spansConstant) constant[g] = 1 / (groupScale[g] * rootWeight);
  }

  const double cycles =
      static_cast<double>(later * later) * (2.0 * static_cast<double>(groups()) + 30);
  workers.forEach(later, cycles, [&](Index k) {
    const Index at = lead + k;
    const double scale = std::sqrt(ldlt.inversePivot()[levels + k].hi);
    DoubleDouble atMean, atShiftedMean;
    Vector<DoubleDouble> ofGroups = Vector<DoubleDouble>::Zero(groups());  // −offset · T
    for (Index i = levels; i <= levels + k; ++i) {
      const DoubleDouble entry = ldlt.reduced()(levels + k, moments.targets + i - levels) * scale;
      toParameters(parameter[i], at) = fromRow(1 + equations.column(i), at) = entry.hi;
      atMean += entry * equations.mean(i);
      atShiftedMean += entry * unshifted(i);
      kernels().addMultiple(ofGroups.data(), grouping.offset.col(i - levels).data(), -entry,
                            groups());
    }
    fromRow(0, at) = -atShiftedMean.hi;
    for (Index j = 1; levels > 0 && j <= moments.features(); ++j) {
      if (groupOf[j] >= 0) fromRow(j, at) = ofGroups[groupOf[j]].hi;
    }
    const DoubleDouble ofFirst = intercept && !lead ? ofGroups[0] : 0.0;
    for (Index i = 0; i < levels; ++i)
      toParameters(parameter[i], at) = (ofGroups[intercept + i] - ofFirst).hi;
    DoubleDouble effect = ldlt.reduced()(levels + k, target) * scale;
    if (intercept) {
      toParameters(0, at) = (ofFirst - atMean).hi;
    } else if (spansConstant) {  // Σw·q = Σw · q(x̄)
      for (Index i = 0; i < levels; ++i) atMean += ofGroups[i] * equations.mean(i);
      constant[groups() + at] = atMean.hi * rootWeight;
      effect -= atMean * moments.weight * meanLeft;
    }
    effects[groups() + at] = effect.hi;
  });
  lengths = toParameters.rowwise().squaredNorm();
  for (Index p = 0; p < lengths.size(); ++p) {
    lengths[p] = std::sqrt(lengths[p] + square(groupParts[p].own) + square(groupParts[p].first));
  }
  for (Index column : solution.dependent) lengths[parameterOf(column)] = NAN;

  const Index y = moments.features() + target;
  auto residual = fromRow.col(dense());
  residual[1 + y] = 1.0;
  DoubleDouble meanResidual = unshifted(rank + target);
  for (Index i = 0; i < rank; ++i) {
    const Index column = equations.column(i);
    residual[1 + column] = -solution.coef[target * moments.features() + column];
    meanResidual += unshifted(i) * residual[1 + column];
  }
  residual[0] = intercept ? -meanResidual.hi : -solution.atCentre[target].lo;

  // Residuals carry a few roundings of the terms, and one of y unless y is exact. That of y differs
  // from row to row, so a sum of scores takes only a row's share of it. Errors in W, which lie
  // mostly along the weakest direction, go into the scores in full.
  const double terms = sizeOfContributions(moments, solution, target);
  const double origin = moments.epsilon[y] > 0 ? 0.0 : moments.mean[y].hi;
  const double ofTerms = kPredictionRoundoff * terms,
               ofY = 0x1p-52 * moments.lengthAbout(y, origin);
  const double ofW = std::pow(10.0, -solution.digits) * terms / solution.condition +
                     solution.distance * rootWeight;
  residualNoise = ofTerms + ofY;
  scoreNoise = ofTerms + ofW + ofY / std::sqrt(static_cast<double>(moments.rows));
  meatRoundoff += square(0x1p-50 * solution.condition);  // that of the error of q
}

void Whitening::findGroups(const Layout& layout, const Block& block, std::int32_t* group,
                           double* coordinate) const {
  std::fill_n(group, block.rows(), 0);
  std::fill_n(coordinate, block.rows(), 0.0);
  if (groups() == 0) return;
  forEachEntry(block.entries(), [&](Index r, Index column, double) {
    const Index g = groupOf[layout.scattered[column]];
    if (g < 0) return;
    group[r] = static_cast<std::int32_t>(g);
    coordinate[r] = block.z().hi[r] * groupScale[g];
  });
}

}  // namespace fastols
