// The normal equations of a small fit in each lane, and their factor A = LDLᵀ.
#pragma once

#include "kernels/lane_moments.hpp"

namespace fastols {
namespace {

template <class S>
struct LaneFactor {
  using Number = typename S::Number;
  using Sums = typename S::Sums;

  /// It takes the first six of shape.in(room). Narrow sums need the origins of their means.
  LaneFactor(S given, const LaneProblem& posed, double* room, Sums originsOfMeans)
      : shape(given),
        problem(posed),
        origins(originsOfMeans),
        factors(shape.in(room, 0)),
        inversePivots(shape.in(room, 1)),
        coef(shape.in(room, 2)),
        column(shape.in(room, 3)),
        variances(shape.in(room, 4)),
        verdicts(shape.in(room, 5)) {}

  S shape;
  const LaneProblem problem;
  Sums sums = {}, origins;
  Sums factors;  // at pairAt(i, j), L(j, i) or the pivot dⱼ; y is the last column
  Sums inversePivots, coef, column;
  Sums variances;  // diag(A⁻¹)
  Sums verdicts;   // on each slope and then on the intercept

  EIGEN_ALWAYS_INLINE Index slopes() const { return shape.size() - 1; }
  EIGEN_ALWAYS_INLINE Vec isKept(Index j) const { return isLess(verdicts[j], splat(kDropped)); }

  EIGEN_ALWAYS_INLINE Number mean(Index j) const {
    return Number::kIsWide ? sums.number(meanAt(j)) : Number(origins[j] + sums[meanAt(j)]);
  }

  /// Σw·zⱼ², not centred.
  EIGEN_ALWAYS_INLINE Vec squaresOf(Index j) const {
    return mulAdd(sums[kWeightAt] * mean(j).hi, mean(j).hi, sums[productAt(shape.size(), j, j)]);
  }

  /// As in Equations.
  EIGEN_ALWAYS_INLINE Number entry(Index i, Index j) const {
    Number value = sums.number(productAt(shape.size(), i, j));
    if (!problem.intercept) value = value.plus(sums.number(kWeightAt) * mean(i), mean(j));
    return i == j && j < slopes() && problem.ridge > 0 ? value + splat(problem.ridge) : value;
  }

  /// Pass over the columns whose verdict is kDropped.
  EIGEN_ALWAYS_INLINE void factor() const {
    for (Index j = 0; j < shape.size(); ++j) {
      for (Index i = 0; i <= j && (i < slopes() || problem.r2); ++i)
        column.setNumber(i, entry(i, j));
      const Index last = j < slopes() || problem.r2 ? j : j - 1;
      for (Index k = 0; k < j;
           ++k) {  // from left to right, so that the sums do not wait for each other
        const Number done = column.number(k).normalised();
        factors.setNumber(pairAt(k, j), done * inversePivots.number(k));
        for (Index i = k + 1; i <= last; ++i)
          column.setNumber(i, column.number(i).minus(factors.number(pairAt(k, i)), done));
      }
      if (last < j) break;
      const Number pivot = column.number(j).normalised();
      factors.setNumber(pairAt(j, j), pivot);
      if (j < slopes())
        inversePivots.setNumber(j, pick(isKept(j), Number(splat(1.0)) / pivot, Number(splat(0.0))));
    }
  }

  /// A⁻¹ = L⁻ᵀD⁻¹L⁻¹, by the columns of L⁻¹. Doubles are enough for a sum of squares.
  EIGEN_ALWAYS_INLINE void findVariances() const {
    for (Index j = 0; j < slopes(); ++j) {
      Vec variance = inversePivots[j];
      for (Index i = j + 1; i < slopes(); ++i) {
        Vec value = factors[pairAt(j, i)];
        for (Index k = j + 1; k < i; ++k) value = mulTake(factors[pairAt(k, i)], column[k], value);
        column.set(i, value);
        variance = mulAdd(value * inversePivots[i], value, variance);
      }
      variances.set(j, variance);
    }
  }

  /// Find the slopes, and after them the intercept.
  EIGEN_ALWAYS_INLINE void substitute() const {
    Number intercept = mean(slopes());
    for (Index j = slopes(); j-- > 0;) {
      Number value = factors.number(pairAt(j, slopes()));
      for (Index k = slopes() - 1; k > j; --k)
        value = value.minus(factors.number(pairAt(j, k)), coef.number(k));
      coef.setNumber(j, value = value.normalised());
      intercept = intercept.minus(value, mean(j));
    }
    coef.setNumber(slopes(), intercept.normalised());
  }

  /// ‖y − XW‖² = the last pivot − λ‖W‖². That pivot is found only for statistics.
  Number residualSquares() const {
    Number squares = factors.number(pairAt(slopes(), slopes()));
    for (Index j = 0; problem.ridge > 0 && j < slopes(); ++j)
      squares = squares.minus(coef.number(j) * splat(problem.ridge), coef.number(j));
    return squares.normalised();
  }

  /// x̄ᵀA⁻¹x̄
  Number leverageOfMeans() const {
    Number total = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      Number rest = mean(j);
      for (Index k = 0; k < j; ++k)
        rest = rest.minus(factors.number(pairAt(k, j)), column.number(k));
      column.setNumber(j, rest = rest.normalised());
      total = total.plus(rest * inversePivots.number(j), rest);
    }
    return total.normalised();
  }
};

}  // namespace
}  // namespace fastols
