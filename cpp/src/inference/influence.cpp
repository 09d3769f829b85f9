// With h = ‖q‖² and e = √w·(y − ŷ), leaving a row out takes e²/(1 − h) from the residual sum of
// squares, and moves the fitted values by a squared length of h·e²/(1 − h)².
#include "data/forms.hpp"
#include "fastols/inference.hpp"
#include "inference/leverage.hpp"
#include "inference/robust_errors.hpp"
#include "inference/score_pass.hpp"
#include "residuals/predict.hpp"

namespace fastols {

Influence::Influence(Inference inference)
    : inference_(std::move(inference)),
      fingerprint_(std::make_shared<Fingerprint>(inference_.model_.moments())) {
  inference_.checkIsLeastSquares("Influence needs");
  if (!inference_.whitening_) refuseWithoutErrors();
  if (inference_.weights_ == Weights::Counts)
    refuse("Influence is that of whole rows, so it takes Weights::Precisions.");
}

Influence::Rows Influence::add(const Table& data) {
  const Model& model = inference_.model_;
  const Whitening& whitening = *inference_.whitening_;
  const Summary& summary = inference_.summary_;
  checkSameColumns(data, model.moments());
  const fastols::Rows rows = checkedFittedRows(data, model.moments());
  const Index targets = model.moments().targets, dense = whitening.dense();
  const std::vector<double> none(rows.count, NAN);
  Rows out{std::vector<double>(rows.count * targets), none, none, none, none};
  Workers workers(model.options());
  predict({data.x, {}, std::nullopt, data.firstRow}, rows, model.solution(),
          {Missing::Drop, &model.moments(), Unseen::NotANumber}, workers, out.fitted.data());
  for (Index r = 0; r < rows.count; ++r)
    out.fitted[r] = out.fitted[r * targets + inference_.target_];
  out.fitted.resize(rows.count);

  const Layout layout = whitening.layoutOf(data);
  const Forms forms(layout, whitening.fromRow);
  const auto df = static_cast<double>(summary.dfResidual),
             parameters = static_cast<double>(whitening.size());
  const auto add = [&](const Packed& q, const Block& block) {
    std::int32_t groups[kBlockRows];
    forms.apply(block, q.panel());
    whitening.findGroups(layout, block, groups, q.hi(dense + 1));
    BlockValues leverages = valuesOf(q.panel(), dense + 1, block.rows()).square();
    for (Index k = 0; k < dense; ++k) leverages += valuesOf(q.panel(), k, block.rows()).square();
    for (Index r = 0; r < block.source().count; ++r) {
      const double root = block.z().hi[r], e = q.hi(dense)[r], h = leverages[r];
      const Index row = block.source()[r];
      if (!(root > 0)) continue;
      out.residual[row] = e / root;
      out.leverage[row] = std::min(h, 1.0);
      if (1 - h < kLeastSlack || summary.isPerfect) continue;
      const double taken = e * e / (1 - h), left = summary.rss - taken;
      out.cooksDistance[row] = taken * h / ((1 - h) * parameters * square(summary.sigma));
      // The sum of squares is right to 1e-10 of itself, so less than that is a perfect fit.
      const double variance = left > 1e-9 * summary.rss ? left / (df - 1) : 0.0;
      if (df > 1) out.studentized[row] = e / std::sqrt(variance * (1 - h));
    }
  };
  const ScorePass pass{model,  inference_.target_, Weights::Precisions, whitening, layout, rows,
                       workers};
  auto total = std::make_shared<Fingerprint>(
      pass.run([&] { return Packed(kBlockRows, dense + 2); }, add, [](const Packed&) {}));
  *total += *fingerprint_;
  fingerprint_ = std::move(total);
  return out;
}

void Influence::check() const {
  fingerprint_->check(inference_.model_.moments(), *inference_.whitening_, inference_.target_);
}

}  // namespace fastols
