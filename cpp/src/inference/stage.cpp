#include "inference/stage.hpp"

#include <algorithm>
#include <utility>

#include "data/checks.hpp"
#include "effects/stages.hpp"

namespace fastols {
namespace {

Model modelOf(Moments moments, Solution solution, const Options& options) {
  Model model(options);
  model.restore(std::move(moments), std::move(solution));
  return model;
}

/// Residuals carry the error of the effects, and the rounding of y as it was before them.
void addNoiseOfEffects(const Moments& all, const Model& regression, Index target, Index y,
                       Whitening& whitening) {
  const Within& within = *all.within;
  if (within.factors.empty()) return;
  const double error = within.errorOfResiduals(regression.solution(), target);
  const double ofY = within.moments.epsilon[y] > 0 ? 0x1p-52 * all.lengthAbout(y, 0.0) : 0.0;
  whitening.residualNoise += error + ofY;
  whitening.scoreNoise += error + ofY / std::sqrt(static_cast<double>(all.rows));
  whitening.slack = {0.0};
  for (double each : within.error) whitening.slack.push_back(kAbsorbedBelow * each);
}

/// The coordinates take an endogenous column's fitted value Σπᵢzᵢ, and the residual its real one.
void substitute(const FirstStage& first, const Moments& left, bool intercept,
                Whitening& whitening) {
  const auto unshifted = [&](Index j) {
    return (intercept ? left.mean[j] : 0.0) - whitening.shift[1 + j];
  };
  auto coordinates = whitening.fromRow.leftCols(whitening.dense());
  for (Index k = 0; k < static_cast<Index>(first.endogenous.size()); ++k) {
    const Eigen::RowVectorXd own = coordinates.row(1 + first.endogenous[k]);
    coordinates.row(1 + first.endogenous[k]).setZero();
    DoubleDouble offset = unshifted(first.endogenous[k]);
    for (Index i = 0; i < first.coef.rows(); ++i) {
      coordinates.row(1 + first.columns[i]) += first.coef(i, k).hi * own;
      offset -= first.coef(i, k) * unshifted(first.columns[i]);
    }
    coordinates.row(0) += offset.hi * own;
  }
}

/// T is triangular, so a test of late parameters needs only the last coordinates.
void keepOnlyTested(const std::vector<Restriction>& restrictions, Whitening& whitening) {
  Index kept = 0;
  for (const Restriction& restriction : restrictions) {
    const auto row = whitening.toParameters.row(restriction.factors.front().first);
    while (!row.head(whitening.dense() - kept).isZero(0.0)) ++kept;
  }
  whitening.toParameters = whitening.toParameters.rightCols(kept).eval();
  whitening.fromRow = whitening.fromRow.rightCols(kept + 1).eval();
  whitening.effects = whitening.effects.tail(kept).eval();
  whitening.constant.resize(0);
}

/// Every target of its regression is the endogenous column, so that Z keeps its shape. It takes the
/// shifts of the second stage, so that one pass serves both. Of its summary, only the test of the
/// instruments holds.
Stage firstStageOf(Index endogenous, const FirstStage& first, const Model& source,
                   const Model& ofRows, Index target) {
  const Moments& left = ofRows.moments();
  std::vector<Index> columns = first.columns;
  std::sort(columns.begin(), columns.end());
  Options options;
  options.fitIntercept = ofRows.solution().hasIntercept;
  options.singular = Singular::Drop;
  options.missing = source.options().missing;
  options.unseen = source.options().unseen;
  options.threads = source.options().threads;
  options.poll = source.options().poll;
  Stage stage{source, ofRows, Model(options)};
  stage.regression.fit(
      restrictedTo(withTargets(left, std::vector<Index>(left.targets, endogenous)), columns));
  stage.endogenous = endogenous;
  const std::vector<Index>& dependent = stage.regression.solution().dependent;
  for (Index j : first.instruments) {
    const Index at = std::lower_bound(columns.begin(), columns.end(), j) - columns.begin();
    if (!std::binary_search(dependent.begin(), dependent.end(), j))
      stage.instruments.push_back({{{options.fitIntercept + at, 1.0}}});
  }
  stage.adapt = [=, regression = stage.regression,
                 tested = stage.instruments](Whitening& whitening) {
    const Moments& real = ofRows.moments();
    const Index y = 1 + real.features() + target;
    auto residual = whitening.fromRow.col(whitening.dense());
    residual[1 + endogenous] = std::exchange(residual[y], 0.0);
    whitening.shift[1 + endogenous] = whitening.shift[y];
    const std::vector<double> own = std::exchange(whitening.shift, Whitening::shiftOf(ofRows));
    for (Index j = 1; j <= real.features(); ++j)
      whitening.fromRow.row(0) += (whitening.shift[j] - own[j]) * whitening.fromRow.row(j);
    addNoiseOfEffects(source.moments(), regression, target, endogenous, whitening);
    if (!tested.empty()) keepOnlyTested(tested, whitening);
  };
  return stage;
}

}  // namespace

Model modelOfRows(const Model& source) {
  const Moments& all = source.moments();
  if (!all.within) return source;
  Solution solution = source.solution();
  if (!all.within->factors.empty()) {
    solution.centre.assign(solution.centre.size(), 0.0);
    solution.atCentre.assign(solution.atCentre.size(), 0.0);
  }
  return modelOf(restrictedTo(momentsLeft(all), source.solution().columns), std::move(solution),
                 source.options());
}

Stage Stage::of(const Model& source, Index target) {
  const Moments& all = source.moments();
  if (target < 0 || target >= all.targets)
    refuse("There is no target ", target, " in a model of ", all.targets, ".");
  const Model ofRows = modelOfRows(source);
  Stage stage{source, ofRows, ofRows};
  if (!all.within) return stage;
  std::shared_ptr<const FirstStage> first;
  const Solution& solution = ofRows.solution();
  if (all.design.hasInstruments()) {
    Workers workers(source.options());
    first = std::make_shared<FirstStage>(all, ofRows.moments(), solution.independent(),
                                         solution.hasIntercept, workers);
    stage.regression = modelOf(first->second, solution, source.options());
    stage.isSecond = true;
    for (Index column : first->endogenous)
      stage.first.push_back(firstStageOf(column, *first, source, ofRows, target));
  }
  stage.adapt = [=](Whitening& whitening) {
    if (first) substitute(*first, ofRows.moments(), ofRows.solution().hasIntercept, whitening);
    addNoiseOfEffects(source.moments(), ofRows, target, source.moments().features() + target,
                      whitening);
  };
  return stage;
}

}  // namespace fastols
