#include "fastols/ridge_cv.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.hpp"
#include "solvers/penalty.hpp"
#include "solvers/wide.hpp"

namespace fastols {
namespace {

/// Penalties from too small to shrink the least column to large enough to shrink the greatest.
std::vector<double> defaultRidges(const Moments& moments, const Options& options) {
  const bool intercept = options.fitIntercept;
  const Equations equations(moments, columnsToFit(moments, intercept, true), intercept, 0.0);
  double least = HUGE_VAL, greatest = 0.0;
  for (Index i = 0; i < equations.size(); ++i) {
    const Index j = equations.column(i);
    const double norm = equations.norms()[i] / unitOf(moments, j, options);
    if (norm > 0) least = std::min(least, square(norm));
    greatest = std::max(greatest, square(norm));
  }
  if (greatest == 0) return {1.0};
  constexpr int kCount = 30;
  const double low = std::log(1e-6 * least),
               high = std::log(std::min(100 * greatest, kWidestRange / 10));
  std::vector<double> ridges;
  for (int i = 0; i < kCount; ++i)
    ridges.push_back(std::exp(low + (high - low) * i / (kCount - 1)));
  return ridges;
}

RidgeSelection select(const Validation& validation, const std::vector<double>& ridges,
                      const Options& options) {
  const auto withRidges = [&](const std::vector<double>& penalties) {
    std::vector<Options> candidates(penalties.size(), options);
    for (std::size_t i = 0; i < penalties.size(); ++i) {
      candidates[i].ridge = penalties[i];
      checkOptions(candidates[i]);
    }
    return candidates;
  };
  const std::vector<Options> given = withRidges(ridges);
  const auto candidatesFor = [&](const Moments& all) {
    return given.empty() ? withRidges(defaultRidges(all, options)) : given;
  };
  std::optional<Selection> wide;
  if (validation.data && !needsActiveSet(options))
    wide = crossValidateWide(*validation.data, validation.folds, candidatesFor, options);
  Selection found = wide ? std::move(*wide) : crossValidate(validation, candidatesFor, options);
  RidgeSelection result{{}, std::move(found.mse), Model(found.candidates[found.best])};
  result.model.restore(std::move(found.fit.moments), std::move(found.fit.solution));
  for (const Options& candidate : found.candidates) result.ridges.push_back(candidate.ridge);
  return result;
}

}  // namespace

RidgeSelection selectRidge(const Table& data, Index folds, std::vector<double> ridges,
                           const Options& options) {
  return select({data, Folds(folds, checkedRowsToFit(data))}, ridges, options);
}

RidgeSelection selectRidge(const Table& data, std::vector<Split> splits, std::vector<double> ridges,
                           const Options& options) {
  return select({data, Folds(splits, checkedRowsToFit(data))}, ridges, options);
}

RidgeSelection selectRidge(const std::vector<Moments>& folds, std::vector<double> ridges,
                           const Options& options) {
  return select(Validation(folds), ridges, options);
}

}  // namespace fastols
