#include "whitening.hpp"

#include <algorithm>
#include <iterator>

#include "equations.hpp"
#include "ldlt.hpp"

namespace fastols {

// For the centred columns T = L⁻ᵀD^(−½), and the intercept's coordinate is the constant 1/√Σw.
Whitening::Whitening(const Model& model, Index target, Workers& workers) {
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  std::vector<Index> kept;
  std::set_difference(solution.terms.begin(), solution.terms.end(), solution.dependent.begin(),
                      solution.dependent.end(), std::back_inserter(kept));
  const Equations equations(moments, kept, model.options().fitIntercept, 0.0);
  const Index rank = equations.size(), lead = equations.intercept;
  Matrix<DoubleDouble> augmented = equations.augmented<DoubleDouble>(workers, rank);
  augmented.rightCols(rank).setIdentity();
  const auto never = [](const auto&, Index, double) { return false; };
  const Ldlt<DoubleDouble> ldlt(std::move(augmented), never, workers);

  shift.assign(1, 0.0);
  for (Index levels : moments.levels) {
    const double mean = levels == 0 && lead ? moments.mean[shift.size() - 1].hi : 0.0;
    shift.insert(shift.end(), std::max<Index>(levels, 1), mean);
  }
  for (Index y = moments.features(); y < moments.size(); ++y) {
    shift.push_back(lead ? moments.mean[y].hi : 0.0);
  }
  // What is left of a column's mean after the shift, which the column of ones takes off.
  const auto unshifted = [&](Index i) {
    return equations.mean(i) - shift[1 + equations.column(i)];
  };

  fromBlock.setZero(1 + moments.size(), lead + rank + 1);
  toParameters.setConstant(lead + static_cast<Index>(solution.terms.size()), lead + rank, NAN);
  effects.resize(rank);
  std::vector<Index> parameter;  // of each kept column
  for (Index column : kept) {
    const auto term = std::lower_bound(solution.terms.begin(), solution.terms.end(), column);
    parameter.push_back(lead + (term - solution.terms.begin()));
    toParameters.row(parameter.back()).setZero();
  }
  if (lead) {
    toParameters(0, 0) = fromBlock(0, 0) = 1 / std::sqrt(moments.weight.hi);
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
    if (lead) {
      toParameters(0, lead + k) = -atMean.hi;
      fromBlock(0, lead + k) = -atShiftedMean.hi;
    }
    effects[k] = ldlt.reduced()(k, target).hi * scale;
    depth.push_back(2 + kept[k]);
  }

  auto residual = fromBlock.col(lead + rank);
  residual[1 + moments.features() + target] = 1.0;
  DoubleDouble meanResidual = unshifted(rank + target);
  for (Index i = 0; i < rank; ++i) {
    residual[1 + kept[i]] = -solution.coef[target * moments.features() + kept[i]];
    meanResidual += unshifted(i) * residual[1 + kept[i]];
  }
  if (lead) residual[0] = -meanResidual.hi;
  depth.push_back(fromBlock.rows());
}

}  // namespace fastols
