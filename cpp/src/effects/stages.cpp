#include "effects/stages.hpp"

#include <algorithm>

#include "solvers/rank.hpp"

namespace fastols {

namespace {

/// The cells of interactions in which a category is at its baseline. If the effects make the cells
/// dependent, as in an event study, it is such a one that should go.
std::set<Index> baselineCells(const Moments& all) {
  const Design& design = all.design;
  std::set<Index> cells;
  for (const auto& [term, factors] : design.structure().factors) {
    const std::vector<Index> categories = design.categoriesOf(term);
    for (std::size_t k = 0; k < categories.size(); ++k) {
      const Index baseline = design.baselineOf(categories[k], all.hasRows());
      for (Index cell = 0; cell < design.terms()[term].width; ++cell) {
        if (design.levelsAt(term, cell)[k] == baseline)
          cells.insert(design.terms()[term].first + cell);
      }
    }
  }
  return cells;
}

}  // namespace

Moments momentsLeft(const Moments& all) {
  const Within& within = *all.within;
  Moments left = within.moments;
  if (within.factors.empty()) return left;
  left.logWeight = all.logWeight;
  left.design = Design(std::vector<Index>(left.features()), {{}, {}, {}, baselineCells(all)});
  for (Index j = 0; j < left.size(); ++j) {
    left.sourceLengths.push_back(all.lengthAbout(j, 0.0));
    left.error[j] += square(within.error[j]);
    if (left.lengthAbout(j, 0.0) > kAbsorbedBelow * within.error[j]) continue;
    left.error[j] = 0.0;
    for (Index i = 0; i < left.size(); ++i) {
      if (i == j || std::min(i, j) < left.features()) left.products[left.slot(i, j)] = 0.0;
    }
  }
  return left;
}

Moments restrictedTo(Moments moments, const std::vector<Index>& columns) {
  Structure structure{{}, {}, {}, moments.design.structure().late};
  for (Index j = 0; j < moments.features(); ++j) {
    if (!std::binary_search(columns.begin(), columns.end(), j)) structure.unfitted.insert(j);
  }
  moments.design = Design(std::vector<Index>(moments.features()), std::move(structure));
  return moments;
}

Moments withTargets(const Moments& moments, const std::vector<Index>& columns) {
  const Index features = moments.features();
  Moments other = moments;
  other.targets = static_cast<Index>(columns.size());
  const auto replace = [&](auto& values) {
    if (values.empty()) return;
    for (Index column : columns) values.push_back(values[column]);
    values.erase(values.begin() + features, values.begin() + moments.size());
  };
  replace(other.mean);
  replace(other.error);
  replace(other.epsilon);
  replace(other.sourceLengths);
  other.products.resize(moments.startOf(features));
  for (Index column : columns) {
    for (Index i = 0; i <= features; ++i)
      other.products.push_back(moments.product(i < features ? i : column, column));
  }
  return other;
}

FirstStage::FirstStage(const Moments& all, const Moments& left,
                       const std::vector<Index>& regressors, bool intercept, Workers& workers) {
  std::vector<Index> unknowns;
  for (Index j : regressors)
    (all.design.roleOf(j) == Role::Endogenous ? endogenous : unknowns).push_back(j);
  for (Index j : all.design.columnsToFit(all.hasRows(), intercept || !all.within->factors.empty(),
                                         false, Role::Endogenous)) {
    if (all.design.roleOf(j) == Role::Instrument) unknowns.push_back(j);
  }
  std::vector<Index> targets = endogenous;
  for (Index j = left.features(); j < left.size(); ++j) targets.push_back(j);
  const Moments moments = withTargets(left, targets);
  const Equations equations(moments, unknowns, intercept, 0.0);
  const Ldlt<DoubleDouble> ldlt = factorPrecisely(equations, workers).ldlt;
  needsTwice = !ldlt.dependent().empty();
  std::vector<Index> kept;
  for (Index i = 0; i < equations.size(); ++i) {
    if (ldlt.isDependent(i)) continue;
    kept.push_back(i);
    columns.push_back(unknowns[i]);
    if (all.design.roleOf(unknowns[i]) == Role::Instrument) instruments.push_back(unknowns[i]);
  }
  coef.resize(static_cast<Index>(kept.size()), moments.targets);
  for (Index t = 0; t < moments.targets; ++t)
    coef.col(t) = ldlt.regress(equations.size() + t)(kept);
  second = restrictedTo(left, regressors);
  replaceEndogenous(left, intercept);
  for (Index j : endogenous)
    needsTwice |= second.error[j] > 1e-9 * (left.product(j, j) - second.product(j, j)).hi;
}

// The fitted values are Σπᵢzᵢ, so each of their products is that sum of products. The errors of the
// instruments' products reach them through π, and with more instruments than are needed through
// the target's π too.
void FirstStage::replaceEndogenous(const Moments& left, bool intercept) {
  const auto count = static_cast<Index>(endogenous.size());
  for (Index k = 0; k < coef.cols(); ++k) {
    const Index own = k < count ? endogenous[k] : left.features() + k - count;
    const auto combined = [&](auto ofColumn) {
      DoubleDouble sum;
      for (Index i = 0; i < coef.rows(); ++i) sum += coef(i, k) * ofColumn(columns[i]);
      return sum;
    };
    double spread = 0.0;
    for (Index i = 0; i < coef.rows(); ++i)
      spread += square(coef(i, k).hi) * left.error[columns[i]];
    second.error[own] = square(std::sqrt(left.error[own]) + std::sqrt(spread));
    if (k >= count) continue;
    if (!intercept) second.mean[own] = combined([&](Index i) { return left.mean[i]; });
    for (Index j = 0; j < left.size(); ++j) {
      if (j != own)
        second.products[second.slot(j, own)] =
            combined([&](Index i) { return second.product(i, j); });
    }
    const DoubleDouble squares = combined([&](Index i) { return second.product(i, own); });
    second.products[second.slot(own, own)] = squares.hi > 0 ? squares : 0.0;
  }
}

}  // namespace fastols
