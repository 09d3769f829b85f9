// What a pass does with the codes of a category: check them, and look up effects.
#pragma once

#include "data/columns.hpp"
#include "fastols/moments.hpp"

namespace fastols {

/// What a pass does with values that it cannot use as they are.
struct Reading {
  Missing missing = Missing::Raise;
  const Moments* fitted = nullptr;  ///< null in a fit; after it, they say which levels had rows
  Unseen unseen = Unseen::Raise;
};

/// The rule by which the fitted rows are read again.
inline Missing missingRuleOf(const Moments& fitted) {
  return fitted.missingRows > 0 ? Missing::Drop : Missing::Raise;
}

/// A column of codes, whose levels are the columns of X from `first` on.
class Category {
 public:
  Category(const Column& column, Index first, const Reading& reading)
      : column_(column), first_(first), reading_(reading) {}

  /// The rows' codes after Reading::unseen: NaN if there is none, and one past the last level for
  /// the mean of the levels.
  void decode(Rows rows, double* codes) const;

  /// out[r] += coef[first + codes[r]], for codes from decode().
  void addEffects(const double* codes, Index rows, const double* coef, double* out) const;

 private:
  double share(Index level) const { return reading_.fitted->mean[first_ + level].hi; }
  double codeOfUnseen(double code) const;

  const Column& column_;
  Index first_;
  const Reading& reading_;
};

}  // namespace fastols
