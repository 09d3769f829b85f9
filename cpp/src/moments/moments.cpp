// What can be done with Moments alone.
#include "fastols/moments.hpp"

#include <algorithm>
#include <cmath>

#include "data/checks.hpp"
#include "kernels/pooling.hpp"
#include "linalg/double_double.hpp"
#include "moments/within.hpp"

namespace fastols {

// No row has both, so only the centring is left.
DoubleDouble Moments::productOfLevels(Index i, Index j) const {
  return -(weight * mean[i] * mean[j]);
}

double Moments::lengthAbout(Index j, double origin) const {
  return std::sqrt(product(j, j).hi + weight.hi * square((mean[j] - origin).hi));
}

std::vector<double> Moments::meansOfNumbers() const {
  std::vector<double> means(mean.size());
  for (Index j = 0; j < size(); ++j) {
    if (isNumber(j)) means[j] = mean[j].hi;
  }
  return means;
}

void Moments::merge(const Moments& other) {
  checkHasProducts(*this);
  checkHasProducts(other);
  if (within || other.within) return void(*this = mergedWithin(*this, other));
  const Index allMissing = missingRows + other.missingRows;
  if (rows == 0 || other.rows == 0) {
    if (rows == 0) *this = other;
    missingRows = allMissing;
    return;
  }
  checkMergeable(*this, other);
  missingRows = allMissing;
  if (other.precision == Precision::Double) precision = Precision::Double;
  const Pooling<DoubleDouble> both{weight, other.weight};
  std::vector<DoubleDouble> delta(mean.size());
  for (Index j = 0; j < size(); ++j) {
    const auto means = both.of(mean[j], other.mean[j]);
    delta[j] = means.delta;
    const DoubleDouble weighted = both.reduced * delta[j];
    const Index first = startOf(j), last = heightOf(j) - 1;
    for (Index at = first; at <= first + last; ++at) products[at] += other.products[at];
    kernels().addMultiple(&products[first], delta.data(), weighted, last);
    products[first + last] += weighted * delta[j];
    // This sum is rounded, and so are the means, to a few units of 2⁻¹⁰⁶. The error that they have
    // from their passes does not count here: it moves all rows of a pass alike, which
    // Equations::displacement allows for.
    error[j] += other.error[j] +
                std::abs(weighted.hi) * (roundoffOf(Precision::Twice) * std::abs(delta[j].hi) +
                                         0x1p-104 * std::abs(mean[j].hi));
    mean[j] = means.pooled;
    epsilon[j] = std::max(epsilon[j], other.epsilon[j]);
  }
  rows += other.rows;
  weight = both.weight;
  logWeight += other.logWeight;
}

Moments Moments::rearranged(Design wider, const std::vector<Placement>& placements,
                            const std::vector<Index>& targetOrder,
                            const std::vector<Index>& levels) const {
  checkHasProducts(*this);
  std::vector<Index> position = design.positionsIn(wider, placements);
  for (Index target : targetOrder) {
    if (0 <= target && target < targets) position.push_back(wider.width() + target);
  }
  if (position.size() != mean.size() || !areDistinct(position))
    refuse("Each of the ", targets, " targets needs a position.");
  if (!within) return movedTo(std::move(wider), position);
  Moments moved = within->moments.movedTo(Design(std::vector<Index>(wider.width())), position);
  return described(
      std::make_shared<Within>(rearrangedWithin(*within, std::move(moved), position, levels)),
      std::move(wider));
}

Moments Moments::movedTo(Design wider, const std::vector<Index>& position) const {
  const Index width = wider.width() + targets;
  checkProducts(width, productsOf(wider, targets));
  Moments wide = *this;
  wide.design = std::move(wider);
  wide.mean.assign(width, 0.0);
  wide.error.assign(width, 0.0);
  wide.epsilon.assign(width, 0.0);
  wide.products.assign(wide.startOf(width), 0.0);
  for (Index j = 0; j < size(); ++j) {
    wide.mean[position[j]] = mean[j];
    wide.error[position[j]] = error[j];
    wide.epsilon[position[j]] = epsilon[j];
    for (Index k = 0, last = heightOf(j) - 1; k <= last; ++k) {
      wide.products[wide.slot(position[k < last ? k : j], position[j])] = products[startOf(j) + k];
    }
  }
  return wide;
}

void Moments::validate() const {
  const auto isFinite = [](DoubleDouble value) { return std::isfinite(value.hi + value.lo); };
  const bool sound = design.width() > 0 && targets > 0 && features() == design.width() &&
                     static_cast<Index>(products.size()) == startOf(size()) &&
                     error.size() == mean.size() && epsilon.size() == mean.size() && rows >= 0 &&
                     (rows == 0 || weight.hi > 0) &&
                     std::all_of(mean.begin(), mean.end(), isFinite) &&
                     std::all_of(products.begin(), products.end(), isFinite);
  if (!sound) refuse("The parts of these moments do not fit together.");
  if (within) validateWithin(*this);
}

}  // namespace fastols
