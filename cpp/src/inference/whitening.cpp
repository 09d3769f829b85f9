#include "inference/whitening.hpp"

#include <algorithm>

#include "linalg/ldlt.hpp"
#include "residuals/from_moments.hpp"
#include "solvers/equations.hpp"

namespace fastols {

// For the centred columns T = L⁻ᵀD^(−½), and the intercept's coordinate is the constant 1/√Σw.
Whitening::Whitening(const Model& model, Index target, bool spansConstant, Workers& workers) {
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  const std::vector<Index> kept = solution.independent();
  const Equations equations(moments, kept, model.solution().hasIntercept, 0.0);
  const Index rank = equations.size(), lead = equations.intercept;
  Augmented<DoubleDouble> augmented = equations.augmented<DoubleDouble>(workers, rank);
  augmented.columns.rightCols(rank).setIdentity();
  const Ldlt<DoubleDouble> ldlt(std::move(augmented), workers);

  shift = moments.meansOfNumbers();
  if (!lead) {
    std::copy(solution.centre.begin(), solution.centre.end(), shift.begin());
    for (Index t = 0; t < moments.targets; ++t)
      shift[moments.features() + t] = solution.atCentre[t].hi;
  }
  shift.insert(shift.begin(), 0.0);
  // The columns are measured from their mean, or from 0. The column of ones makes up the rest.
  const auto unshifted = [&](Index i) {
    return (lead ? equations.mean(i) : 0.0) - shift[1 + equations.column(i)];
  };

  fromBlock.setZero(1 + moments.size(), lead + rank + 1);
  toParameters.setConstant(lead + static_cast<Index>(solution.columns.size()), lead + rank, NAN);
  effects.setZero(lead + rank);
  if (spansConstant) constant = Eigen::VectorXd::Unit(lead + rank, 0);
  const double rootWeight = std::sqrt(moments.weight.hi);
  std::vector<Index> parameter;  // of each kept column
  for (Index column : kept) {
    const auto term = std::lower_bound(solution.columns.begin(), solution.columns.end(), column);
    parameter.push_back(lead + (term - solution.columns.begin()));
    toParameters.row(parameter.back()).setZero();
  }
  if (lead) {
    toParameters(0, 0) = fromBlock(0, 0) = 1 / rootWeight;
    depth.push_back(1);
  }
  for (Index k = 0; k < rank; ++k) {
    const double scale = std::sqrt(ldlt.inversePivot()[k].hi);
    DoubleDouble atMean, atShiftedMean;
    for (Index i = 0; i <= k; ++i) {
      const DoubleDouble entry = ldlt.reduced()(k, moments.targets + i) * scale;
      toParameters(parameter[i], lead + k) = fromBlock(1 + kept[i], lead + k) = entry.hi;
      atMean += entry * equations.mean(i);
      atShiftedMean += entry * unshifted(i);
    }
    fromBlock(0, lead + k) = -atShiftedMean.hi;
    DoubleDouble effect = ldlt.reduced()(k, target) * scale;
    if (lead) {
      toParameters(0, lead + k) = -atMean.hi;
    } else if (spansConstant) {  // Σw·q = Σw · q(x̄)
      constant[k] = atMean.hi * rootWeight;
      effect -= atMean * moments.weight * equations.mean(rank + target);
    }
    effects[lead + k] = effect.hi;
    depth.push_back(2 + kept[k]);
    workers.poll();
  }

  const Index y = moments.features() + target;
  auto residual = fromBlock.col(lead + rank);
  residual[1 + y] = 1.0;
  DoubleDouble meanResidual = unshifted(rank + target);
  for (Index i = 0; i < rank; ++i) {
    residual[1 + kept[i]] = -solution.coef[target * moments.features() + kept[i]];
    meanResidual += unshifted(i) * residual[1 + kept[i]];
  }
  residual[0] = lead ? -meanResidual.hi : -solution.atCentre[target].lo;
  depth.push_back(fromBlock.rows());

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
  // A digit beyond the error of the sums, and the square of the error of q.
  meatRoundoff = 16 * roundoffOf(Precision::Double) + square(0x1p-50 * solution.condition);
}

}  // namespace fastols
