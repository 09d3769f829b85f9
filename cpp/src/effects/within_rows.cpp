#include "effects/within_rows.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "effects/kept_rows.hpp"
#include "residuals/from_moments.hpp"

namespace fastols {
namespace {

/// A level's effect in the model is that on y, less those on X times the slopes.
class Effects {
 public:
  Effects(const Factor& factor, const Solution& solution, Index target)
      : factor_(factor),
        solution_(solution),
        target_(target),
        features_(static_cast<Index>(solution.centre.size())) {}

  Index levels() const { return factor_.effects.levels(); }

  /// NaN for a level that was not fitted.
  double operator[](Index level) const {
    if (level >= levels() || !factor_.isFitted(level)) return NAN;
    const double* const effects = factor_.effects[level] + 1;
    double effect = effects[features_ + target_];
    for (Index j : solution_.columns)
      effect -= solution_.coef[target_ * features_ + j] * effects[j];
    return effect;
  }

  std::vector<double> all() const {
    std::vector<double> effects(levels());
    for (Index level = 0; level < levels(); ++level) effects[level] = (*this)[level];
    return effects;
  }

  /// Over the fitted rows.
  double mean() const {
    DoubleDouble sum, weight;
    for (Index level = 0; level < levels(); ++level) {
      if (!factor_.isFitted(level)) continue;
      sum += factor_.effects[level][0] * (*this)[level];
      weight += factor_.effects[level][0];
    }
    return (sum / weight).hi;
  }

  double ofUnseen(Unseen rule, Index code) const {
    if (rule == Unseen::Mean) return mean();
    if (rule == Unseen::NotANumber) return NAN;
    if (rule == Unseen::Baseline)
      refuse("Absorbed factors have no baseline. Give unseen levels the mean effect instead.");
    refuse("An absorbed column has the code ", code,
           ", which no fitted row had. Set Options::unseen = ",
           "Unseen::Mean to give it the mean effect of the others.");
  }

 private:
  const Factor& factor_;
  const Solution& solution_;
  Index target_, features_;
};

}  // namespace

Table withAllInstruments(Table data, const Design& design) {
  static constexpr double kZero = 0.0;
  for (std::size_t term = data.x.size();
       design.hasInstruments() && term > 0 && term < design.terms().size(); ++term) {
    if (design.roleOf(design.terms()[term].first) != Role::Instrument) break;
    data.x.emplace_back(Type::Float64, &kZero, data.x.front().rows(), 0).role = Role::Instrument;
  }
  return data;
}

WithinRows::WithinRows(const Table& data, const Moments& fitted, Workers& workers) : data_(data) {
  checkSameColumns(data, fitted);
  if (!fitted.within) return;
  checkedRows(data);
  dense_.emplace(data);
  const Within& within = *fitted.within;
  if (within.factors.empty()) return;
  if (!data.y.empty() && widthOf(data.y) != fitted.targets) return;  // which the pass refuses
  shifts_ = {within.shift, codesOfFactors(data, true, workers)};
  dense_->table.rowShifts = &shifts_;
  if (fitted.missingRows > 0 || data.weights) leaveOutUnusable(dense_->table, shifts_, workers);
  leaveOutUnfitted(shifts_, within.factors);
  for (const Factor& factor : within.factors) shifts_.effects.push_back(&factor.effects);
}

void addEffects(const Table& data, const Solution& solution, const Reading& reading,
                Workers& workers, double* out) {
  const Index targets = reading.fitted->targets;
  const std::vector<Codes> allCodes = codesOfFactors(data, true, workers);
  for (std::size_t f = 0; f < allCodes.size(); ++f) {
    const Codes& codes = allCodes[f];
    if (codes.hasMissing() && reading.missing == Missing::Raise)
      checkValues(data, {0, codes.rows()}, Missing::Raise);
    for (Index t = 0; t < targets; ++t) {
      const Effects effects(reading.fitted->within->factors[f], solution, t);
      const std::vector<double> known =
          codes.rows() > effects.levels() ? effects.all() : std::vector<double>();
      std::optional<double> unseen;
      for (Index r = 0; r < codes.rows(); ++r) {
        const Index code = codes[r];
        double effect = code < 0                                  ? NAN
                        : code < static_cast<Index>(known.size()) ? known[code]
                                                                  : effects[code];
        if (std::isnan(effect) && code >= 0)
          effect = *(unseen ? unseen : unseen = effects.ofUnseen(reading.unseen, code));
        out[r * targets + t] += effect;
      }
      workers.poll();
    }
  }
}

std::vector<double> fixedEffects(const Model& model, Index factor, Index target) {
  const Moments& moments = model.moments();
  const Index count = absorbedFactors(moments);
  if (factor < 0 || factor >= count || target < 0 || target >= moments.targets)
    refuse("The model has ", count, " absorbed factor(s) and ", moments.targets,
           " target(s), numbered from 0.");
  const auto effectsOf = [&](Index f) {
    return Effects(moments.within->factors[f], model.solution(), target);
  };
  DoubleDouble offset = factor > 0 ? -effectsOf(factor).mean() : 0.0;
  if (factor == 0) {
    offset = predictionAt(std::vector<double>(moments.features()).data(), model.solution(), target);
    for (Index f = 1; f < count; ++f) offset += effectsOf(f).mean();
  }
  std::vector<double> effects = effectsOf(factor).all();
  for (double& effect : effects) effect = (offset + effect).hi;
  return effects;
}

}  // namespace fastols
