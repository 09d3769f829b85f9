// What can be done with a Within alone. One factor's effects are its levels' means, so they merge
// as other moments do.
#pragma once

#include "fastols/within.hpp"
#include "linalg/level_table.hpp"

namespace fastols {

/// Whether a table needs a Within.
bool hasEffectsOrInstruments(const Table& data);

/// The error of effects that have been refined, as a share of their length.
constexpr double kRoundoffOfEffects = roundoffOf(Precision::Double);

inline Spread spreadOf(const Factor& factor, Workers& workers) {
  return {factor.effects, factor.rows, Factor::kFewestRows, workers};
}

/// The moments, without products, of the fitted rows of a Within with at most one factor. It
/// brings the counts of that Within up to date.
Moments described(std::shared_ptr<Within> within, Design design);
Moments described(std::shared_ptr<Within> within, Design design, Workers& workers);

/// The same for any number, given each column's mean and its centred sum of squares.
Moments described(std::shared_ptr<const Within> within, Design design,
                  std::vector<DoubleDouble> means, std::vector<DoubleDouble> squares);

Moments mergedWithin(const Moments& first, const Moments& second);

/// `moved` are its moments with each column at its `position`. `levels` is as in
/// Moments::rearranged.
Within rearrangedWithin(const Within& within, Moments moved, const std::vector<Index>& position,
                        const std::vector<Index>& levels);

void validateWithin(const Moments& moments);

/// Take the products about 0, and call that the mean.
void uncentre(Moments& moments);

}  // namespace fastols
