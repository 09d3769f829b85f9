#include "fastols/inference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/checks.hpp"
#include "data/forms.hpp"
#include "fastols/within.hpp"
#include "inference/robust_errors.hpp"
#include "inference/score_pass.hpp"
#include "inference/stage.hpp"
#include "residuals/variance.hpp"
#include "solvers/rank.hpp"

namespace fastols {
namespace {

WhyNoErrors whyNoErrors(const Model& model, Index target, Index dfResidual) {
  const Solution& solution = model.solution();
  if (solution.kind == Solution::Kind::MinimumNorm) return WhyNoErrors::MinimumNorm;
  if (solution.kind == Solution::Kind::StoppedShort) return WhyNoErrors::StoppedShort;
  if (solution.kind != Solution::Kind::LeastSquares) return WhyNoErrors::Penalised;
  if (dfResidual <= 0) return WhyNoErrors::NoDegreesOfFreedom;
  // Only after a merge with moments taken in doubles, whose rows cannot be read again.
  if (model.moments().precision == Precision::Double &&
      solution.rssError[target] > kUsableRssError * solution.rss[target]) {
    return WhyNoErrors::ImpreciseVariance;
  }
  return WhyNoErrors::Given;
}

/// The levels of a category or a constant column, which is all that can be found without products.
std::vector<Index> plainConstant(const Moments& moments) {
  for (const auto& [kind, first, width] : moments.design.terms()) {
    const bool isConstant = moments.product(first, first).hi == 0 && moments.mean[first].hi != 0;
    if (kind != Term::Kind::Category && !(isConstant && width == 1)) continue;
    if (moments.design.structure().unfitted.count(moments.design.termOf(first))) continue;
    std::vector<Index> columns(width);
    std::iota(columns.begin(), columns.end(), first);
    return columns;
  }
  return {};
}

/// The columns that add up to a constant in a model with no intercept; none if no columns do. They
/// are independent as they stand, and dependent once they are centred.
std::vector<Index> columnsOfConstant(const Model& model, Workers& workers) {
  if (!model.moments().hasProducts) return plainConstant(model.moments());
  std::vector<Index> terms =
      model.moments().design.inEliminationOrder(model.solution().independent());
  if (model.solution().kind ==
      Solution::Kind::Penalised) {  // the fit has not looked for dependent columns
    const auto factored = factorPrecisely({model.moments(), terms, false, 0.0}, workers);
    const std::vector<Index>& dependent = factored.ldlt.dependent();
    for (auto j = dependent.rbegin(); j != dependent.rend(); ++j) terms.erase(terms.begin() + *j);
  }
  const Equations centred(model.moments(), terms, true, 0.0);
  const Ldlt<DoubleDouble> ldlt = factorPrecisely(centred, workers).ldlt;
  if (ldlt.dependent().empty()) return {};
  const Index j = ldlt.dependent().front();
  Dependency found = describeDependency(j, combinationOf(j, ldlt, centred), ldlt, centred);
  found.on.insert(std::upper_bound(found.on.begin(), found.on.end(), found.column), found.column);
  return found.on;
}

}  // namespace

Inference::Inference(const Model& model, Index target, Weights weights)
    : Inference(Stage::of(model, target), target, weights) {}

Inference::Inference(const Stage& stage, Index target, Weights weights)
    : source_(stage.source),
      model_(stage.ofRows),
      target_(target),
      weights_(weights),
      estimability_(stage.source),
      instruments_(stage.instruments) {
  const Moments& all = source_.moments();
  const bool absorbs = absorbedFactors(all) > 0;
  if (absorbs && weights == Weights::Counts && all.within->singletons > 0) {
    refuse(
        "The weights cannot count rows, since singletons were left out whatever their weight. "
        "Make a category of the factor, as in C(firm), or repeat the rows.");
  }
  describe(stage);
  Summary& s = summary_;
  s.withinR2 = absorbs ? s.r2 : NAN;
  if (absorbs) {
    const double total = all.product(all.features() + target, all.features() + target).hi;
    s.isCentred = true;
    s.r2 = total > 0 ? 1 - s.rss / total : NAN;
    s.adjustedR2 = 1 - square(s.sigma) / total * static_cast<double>(s.observations - 1);
  }
  if (stage.isSecond) s.logLikelihood = s.aic = s.bic = NAN;
  for (const Stage& first : stage.first) {
    const Inference& its = firstStages_.emplace_back(Inference(first, target, weights));
    s.firstStageF.emplace_back(first.endogenous, its.testOfInstruments(its.summary()));
  }
}

double Inference::testOfInstruments(const Summary& summary) const {
  if (summary.whyNoErrors != WhyNoErrors::Given || instruments_.empty()) return NAN;
  return summary.isPerfect ? HUGE_VAL : summary.estimates.test(instruments_).f;
}

void Inference::checkIsLeastSquares(const char* what) const {
  if (!source_.moments().within) return;
  if (source_.moments().design.hasInstruments())
    refuse(what, " the leverage of each row, which two-stage least squares does not define.");
  refuse(what,
         " the leverage of each row, and that of absorbed effects is not known. For that, make a "
         "category of each factor, as in C(firm).");
}

void Inference::describe(const Stage& stage) {
  const Model& model = stage.regression;
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  const Index target = target_,
              absorbed = source_.moments().within ? source_.moments().within->parameters() : 0;
  const bool intercept = model.solution().hasIntercept;
  Workers workers(model.options());
  const std::vector<Index> constant =
      intercept || absorbed > 0 ? std::vector<Index>() : columnsOfConstant(model, workers);
  Summary& s = summary_;
  s.isCentred = intercept || !constant.empty();
  const Equations equations(moments, solution.columns, s.isCentred, 0.0);
  const bool counts = weights_ == Weights::Counts;
  if (counts) checkIsCount(moments.weight.hi);
  if (counts && moments.weight.hi > 0x1p53)
    refuse("Weights that count rows must sum to at most 2⁵³.");
  const double n = counts ? std::round(moments.weight.hi) : static_cast<double>(moments.rows);
  s.observations = static_cast<Index>(n);
  const double rss = solution.rss[target],
               tss = square(equations.norms()[equations.size() + target]);

  if (intercept) s.coef.push_back(solution.intercept[target]);
  for (Index column : solution.columns)
    s.coef.push_back(solution.coef[target * moments.features() + column]);
  s.standardError.assign(s.coef.size(), NAN);
  s.t = s.vif = s.standardError;
  s.dfModel = solution.rank() - !constant.empty();
  s.dfTest = s.dfResidual = std::max<Index>(0, s.observations - s.dfModel - s.isCentred - absorbed);
  s.whyNoErrors = whyNoErrors(model, target, s.dfResidual);
  s.rss = rss;
  s.r2 = tss > 0 ? 1 - rss / tss : NAN;
  s.sigma = s.adjustedR2 = s.f = s.logLikelihood = s.aic = s.bic = NAN;
  if (s.whyNoErrors != WhyNoErrors::Given) return;

  const auto whitening = std::make_shared<Whitening>(model, target, s.isCentred, workers);
  stage.adapt(*whitening);
  whitening_ = whitening;
  const double variance = rss / static_cast<double>(s.dfResidual);
  const double explained = whitening_->effects.squaredNorm();
  const auto parameters = static_cast<double>(whitening_->size() + absorbed);
  s.sigma = std::sqrt(variance);
  if (s.r2 < 0.5 && !stage.isSecond)
    s.r2 = explained / tss;  // the same number, without the cancellation
  s.adjustedR2 = 1 - variance / (tss / (n - s.isCentred));
  if (s.dfModel > 0) s.f = explained / static_cast<double>(s.dfModel) / variance;
  constexpr double kTwoPi = 6.283185307179586;
  s.logLikelihood =
      0.5 * ((counts ? 0.0 : moments.logWeight) - n * (std::log(kTwoPi * rss / n) + 1));
  s.aic = 2 * parameters - 2 * s.logLikelihood;
  s.bic = std::log(n) * parameters - 2 * s.logLikelihood;

  const Eigen::VectorXd& lengths = whitening_->lengths;
  setStandardErrors(s, s.sigma * lengths);
  for (Index i = 0; i < equations.size(); ++i) {
    if (std::binary_search(constant.begin(), constant.end(), equations.column(i))) continue;
    s.vif[intercept + i] = square(lengths[intercept + i] * equations.norms()[i]);
  }

  const double noise = whitening_->residualNoise;
  s.isPerfect = std::sqrt(rss) <= noise;
  s.estimates = estimatesOf(s, whitening_, std::nullopt, variance, model, target);
  if (!s.isPerfect) return;
  s.logLikelihood = s.aic = s.bic = NAN;
  if (std::sqrt(explained) <= noise) s.f = NAN;
  for (Index i = 0; i < lengths.size(); ++i) {
    if (std::abs(s.coef[i]) <= noise * lengths[i]) s.t[i] = NAN;
  }
}

void Inference::predictionErrors(const Table& data, bool newObservation, double* out) const {
  checkIsLeastSquares("An interval needs");
  if (!whitening_) refuseWithoutErrors();
  checkSameColumns(data, model_.moments());
  const Table features{data.x, {}, std::nullopt};
  const Rows rows = checkedRows(features);
  const Whitening& whitening = *whitening_;
  const Layout layout = whitening.layoutOf(features);
  const Forms toDense(layout, whitening.fromRow.leftCols(whitening.dense()));
  Workers workers(model_.options());
  forEachBlock(layout, rows, readingForErrors(model_), toDense.size() + 1, workers,
               [&](const Block& block, Panel q) {
                 const Rows some = block.source();
                 std::int32_t groups[kBlockRows];
                 toDense.apply(block, q);
                 whitening.findGroups(layout, block, groups, slice(q, toDense.size(), 1).hi);
                 auto errors = Eigen::ArrayXd::Map(out + some.first, some.count);
                 errors = double(newObservation) * valuesOf(block.z(), 0, some.count);  // 1, or NaN
                 for (Index k = 0; k < q.columns; ++k)
                   errors += valuesOf(q, k, some.count).square();
                 errors = summary_.sigma * errors.sqrt();
               });
  if (estimability_.dependencies().empty()) return;
  Eigen::Array<bool, Eigen::Dynamic, 1> isEstimable(rows.count);
  estimability_.check(features, isEstimable.data());
  auto errors = Eigen::ArrayXd::Map(out, rows.count);
  errors = isEstimable.select(errors, NAN);
}

}  // namespace fastols
