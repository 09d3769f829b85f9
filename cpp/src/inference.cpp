#include "fastols/inference.hpp"

#include <algorithm>
#include <cmath>

#include "block.hpp"
#include "checks.hpp"
#include "equations.hpp"
#include "measure.hpp"
#include "whitening.hpp"

namespace fastols {
namespace {

Obstacle obstacleTo(const Model& model, Index target, Index dfResidual) {
  const Solution& solution = model.solution();
  const auto isShared = [&](Index column) {
    return solution.coef[target * model.moments().features() + column] != 0.0;
  };
  if (model.options().ridge > 0) return Obstacle::Ridge;
  if (!solution.converged) return Obstacle::NotConverged;
  if (std::any_of(solution.dependent.begin(), solution.dependent.end(), isShared) ||
      (model.options().singular == Singular::MinNorm && !solution.dependent.empty())) {
    return Obstacle::MinimumNorm;
  }
  if (dfResidual <= 0) return Obstacle::NoDegreesOfFreedom;
  // Only after a merge with moments taken in doubles, whose rows cannot be read again.
  if (model.moments().roundoff > kRoundoffTwice &&
      solution.rssError[target] > 1e-4 * solution.rss[target]) {
    return Obstacle::ImpreciseVariance;
  }
  return Obstacle::None;
}

}  // namespace

void setStandardErrors(Summary& summary, const Eigen::VectorXd& errors) {
  for (Index i = 0; i < errors.size(); ++i) {
    summary.standardError[i] = errors[i];
    summary.t[i] = summary.coef[i] / summary.standardError[i];
  }
}

Inference::Inference(const Model& model, Index target) : model_(model), target_(target) {
  const Moments& moments = model.moments();
  const Solution& solution = model.solution();
  if (target < 0 || target >= moments.targets) {
    refuse("There is no target ", target, " in a model of ", moments.targets, ".");
  }
  const bool intercept = model.options().fitIntercept;
  const Equations equations(moments, solution.terms, intercept, 0.0);
  const auto n = static_cast<double>(moments.rows);
  const double rss = solution.rss[target],
               tss = square(equations.norms()[equations.size() + target]);

  Summary& s = summary_;
  if (intercept) s.coef.push_back(solution.intercept[target]);
  for (Index term : solution.terms)
    s.coef.push_back(solution.coef[target * moments.features() + term]);
  s.standardError.assign(s.coef.size(), NAN);
  s.t = s.vif = s.standardError;
  s.dfModel = solution.rank();
  s.dfTest = s.dfResidual = std::max<Index>(0, moments.rows - s.dfModel - intercept);
  s.obstacle = obstacleTo(model, target, s.dfResidual);
  s.r2 = tss > 0 ? 1 - rss / tss : NAN;
  s.sigma = s.adjustedR2 = s.f = s.logLikelihood = s.aic = s.bic = NAN;
  if (s.obstacle != Obstacle::None) return;

  Workers workers(model.options());
  whitening_ = std::make_shared<Whitening>(model, target, workers);
  const double variance = rss / static_cast<double>(s.dfResidual);
  const double explained = whitening_->effects.squaredNorm();
  const auto parameters = static_cast<double>(whitening_->size());
  s.sigma = std::sqrt(variance);
  if (s.r2 < 0.5) s.r2 = explained / tss;  // the same number, without the cancellation
  s.adjustedR2 = 1 - variance / (tss / (n - intercept));
  s.f = explained / static_cast<double>(s.dfModel) / variance;
  constexpr double kTwoPi = 6.283185307179586;
  s.logLikelihood = 0.5 * (moments.logWeight - n * (std::log(kTwoPi * rss / n) + 1));
  s.aic = 2 * parameters - 2 * s.logLikelihood;
  s.bic = std::log(n) * parameters - 2 * s.logLikelihood;

  const Eigen::VectorXd lengths = whitening_->toParameters.rowwise().norm();
  setStandardErrors(s, s.sigma * lengths);
  for (Index i = 0; i < equations.size(); ++i) {
    s.vif[intercept + i] = square(lengths[intercept + i] * equations.norms()[i]);
  }
}

void Inference::predictionErrors(const Table& data, bool newObservation, double* out,
                                 const Options& reading) const {
  if (!whitening_) refuse("Standard errors do not hold for this fit; see Summary::obstacle.");
  checkSameColumns(data, model_.moments());
  const Table features{data.x, {}, std::nullopt};
  const Rows rows = checkedRows(features);
  const Index width = 1 + model_.moments().features(), size = whitening_->size();
  const std::vector<double> shift(whitening_->shift.begin(), whitening_->shift.begin() + width);
  const Eigen::MatrixXd fromBlock = whitening_->fromBlock.topLeftCorner(width, size);
  Workers workers(reading);
  const Index length = partLength(rows.count), parts = piecesOf(rows.count, length);
  workers.forEach(parts, static_cast<double>(rows.count * width) * (width / 16.0 + 2),
                  [&](Index i) {
                    const Rows part = rows.from(i * length, length);
                    Block block(features, shift, Missing::Raise, part.count);
                    const Packed q(std::min(part.count, kBlockRows), size);
                    for (block.start(part); block.hasMore();) {
                      block.read();
                      const Rows some = block.source();
                      kernels().combine(block.z(), fromBlock.data(), whitening_->depth.data(),
                                        block.rows(), q.panel());
                      auto errors = Eigen::ArrayXd::Map(out + some.first, some.count);
                      errors.fill(newObservation);
                      for (Index k = 0; k < size; ++k)
                        errors += Eigen::ArrayXd::Map(q.hi(k), some.count).square();
                      errors = summary_.sigma * errors.sqrt();
                    }
                  });
}

}  // namespace fastols
