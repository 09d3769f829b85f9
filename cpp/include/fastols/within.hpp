// Absorbed effects. By the theorem of Frisch, Waugh and Lovell, the slopes of y on X and the
// indicators of some factors are those of ỹ on X̃: what is left of each column after its own
// regression on those indicators. That is called the column within the factors.
//
//   table.absorbed = {firms, years};        // columns of codes, with Column::levels set
//   table.x[2].role = Role::Endogenous;     // and Role::Instrument, for two-stage least squares
//   model.fit(table);
#pragma once

#include <vector>

#include "fastols/level_table.hpp"
#include "fastols/model.hpp"

namespace fastols {

struct Factor {
  /// A level with one row is a singleton, which is fitted exactly and so left out.
  static constexpr Index kFewestRows = 2;

  std::vector<Index> rows;  ///< of each level
  /// For each level its weight, and then its effect on each column of [X y], less Within::shift.
  LevelTable effects;
  /// What rounding took from those, which a merge needs. No levels if that is not known.
  LevelTable remainders;

  bool isFitted(Index level) const { return rows[level] >= kFewestRows; }
  Index fittedLevels() const;
};

/// What Moments has in place of its products, for absorbed factors or instruments.
struct Within {
  /// Of [X̃ ỹ], in which every column is a number. With no factors they are those of [X y].
  Moments moments;
  std::vector<Factor> factors;
  std::vector<double> shift;  ///< for each column of [1 X y]; empty with no factors
  std::vector<double> error;  ///< for each column of [X y], the length by which the effects are off
  Index singletons = 0;

  /// The parameters that the effects count for: 1 + Σ(levels − 1), or 0 with no factors. If the
  /// factors are disconnected or nested in each other, that is more than they have.
  Index parameters() const;

  /// The length by which the effects put the residuals of a target off.
  double errorOfResiduals(const Solution& solution, Index target) const;
};

inline Index absorbedFactors(const Moments& moments) {
  return moments.within ? static_cast<Index>(moments.within->factors.size()) : 0;
}

/// The effect of each level of an absorbed factor on a target, and NaN if it has no fitted row. The
/// first factor carries the constant, and each other has the mean 0 over the fitted rows.
std::vector<double> fixedEffects(const Model& model, Index factor, Index target = 0);

}  // namespace fastols
