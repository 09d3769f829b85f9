// The normal equations of a small fit in each lane, by A = LDLᵀ in twice the precision.
//
// Lanes only show that columns are independent, or that one is constant. Any other fit goes to the
// rank rule of the single fit, and is then solved here without the columns that it dropped.
#pragma once

#include "kernels/lane_moments.hpp"

namespace fastols {
namespace {

template <class S>
class LaneSolver {
 public:
  /// It takes four records' worth of room.
  LaneSolver(S shape, const LaneProblem& problem, Fields room)
      : shape_(shape), problem_(problem), room_(room) {}

  /// Write the results of each lane whose fit is not kIdle. Returns those that are out of range.
  EIGEN_ALWAYS_INLINE Vec solve(Fields sums, const Index* fits, Vec leastRows) {
    const Vec zero = splat(0.0), rows = sums[kRowsAt];
    const Overruns overruns(shape_, sums, problem_.widestRange);
    // What has faded to nothing is forgotten, and no fault.
    const Vec isOutOfRange = eitherBits(overruns.over, shape_.fades() ? zero : overruns.under);
    const Vec isShort = eitherBits(isLess(rows, leastRows), isLess(sums[kWeightAt], least()));
    const Vec isVoid = eitherBits(isShort, isOutOfRange);

    dropConstants(sums);
    Vec isDoubtful = otherBits(isVoid);
    for (bool isJudged = false;; isJudged = true) {
      factor(sums);
      isDoubtful = bothBits(isDoubtful, otherBits(isIndependent(sums)));
      if (isJudged || !anyBits(isDoubtful)) break;
      judge(sums, isDoubtful);
    }
    substitute();

    Vec worst = verdicts()[slopes()];
    for (Index j = 0; j < slopes(); ++j) worst = greater(worst, verdicts()[j]);
    const auto codeOf = [](FitStatus status) { return splat(static_cast<double>(status)); };
    const Vec lacksRows = isLess(rows, splat(static_cast<double>(terms())));
    Vec status = choose(lacksRows, codeOf(FitStatus::TooFewRows), codeOf(FitStatus::Singular));
    status = choose(isShort, codeOf(FitStatus::TooFewRows), bothBits(isLess(zero, worst), status));
    status = choose(isOutOfRange, codeOf(FitStatus::OutOfRange), status);
    write(status, fits, 1, reinterpret_cast<std::uint8_t*>(problem_.status));
    write(rows, fits, 1, problem_.observations);

    Wide intercept = sums.wide(meanAt(slopes()));
    for (Index j = 0; j < slopes(); ++j) {
      intercept = intercept.minus(coef().wide(2 * j) * sums.wide(meanAt(j)));
      writeTerm(j, coef()[2 * j], isVoid, fits, problem_.coef);
    }
    if (problem_.intercept)
      writeTerm(slopes(), intercept.hi + intercept.lo, isVoid, fits, problem_.coef);
    if (problem_.r2) writeStatistics(sums, isVoid, fits);
    return eitherBits(overruns.over, overruns.under);
  }

 private:
  EIGEN_ALWAYS_INLINE Index slopes() const { return shape_.size() - 1; }
  EIGEN_ALWAYS_INLINE Index terms() const { return slopes() + problem_.intercept; }
  EIGEN_ALWAYS_INLINE Vec least() const { return splat(1 / problem_.widestRange); }

  // Column j of the factor is row j of L, and then the pivot dⱼ. That of y ends the matrix.
  static EIGEN_ALWAYS_INLINE Index factorAt(Index i, Index j) { return j * (j + 1) + 2 * i; }
  EIGEN_ALWAYS_INLINE Fields factors() const { return room_; }
  EIGEN_ALWAYS_INLINE Fields inversePivots() const { return room_.from(shape_.length()); }
  EIGEN_ALWAYS_INLINE Fields coef() const { return inversePivots().from(2 * shape_.size()); }
  EIGEN_ALWAYS_INLINE Fields column() const { return coef().from(2 * shape_.size()); }
  EIGEN_ALWAYS_INLINE Fields variances() const { return column().from(2 * shape_.size()); }
  EIGEN_ALWAYS_INLINE Fields verdicts() const { return variances().from(shape_.size()); }

  EIGEN_ALWAYS_INLINE Wide entry(Fields sums, Index i, Index j) const {
    Wide value = sums.wide(productAt(shape_.size(), i, j));
    if (!problem_.intercept)
      value = value.plus(sums.wide(kWeightAt) * sums.wide(meanAt(i)) * sums.wide(meanAt(j)));
    return i == j && j < slopes() && problem_.ridge > 0 ? value + splat(problem_.ridge) : value;
  }

  /// A constant column has no slope. Unless it is 0, it cannot be told from the intercept.
  EIGEN_ALWAYS_INLINE void dropConstants(Fields sums) {
    Vec hidesIntercept = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      const Vec isConstant = isLess(entry(sums, j, j).hi, least());
      verdicts().set(j, bothBits(isConstant, splat(kDropped)));
      const Vec isThere = isLess(least(), squaresOf(shape_, sums, j));
      hidesIntercept = eitherBits(hidesIntercept, bothBits(isConstant, isThere));
    }
    verdicts().set(slopes(), bothBits(hidesIntercept, splat(kUndetermined)));
  }

  EIGEN_ALWAYS_INLINE Vec isKept(Index j) const { return isLess(verdicts()[j], splat(kDropped)); }

  EIGEN_ALWAYS_INLINE void factor(Fields sums) {
    for (Index j = 0; j < shape_.size(); ++j) {
      for (Index i = 0; i <= j && (i < slopes() || problem_.r2); ++i) {
        Wide rest = entry(sums, i, j);
        for (Index k = 0; k < i; ++k)
          rest = rest.minus(factors().wide(factorAt(k, i)) * column().wide(2 * k));
        rest = rest.normalised();
        column().set(2 * i, rest);
        factors().set(factorAt(i, j), i < j ? rest * inversePivots().wide(2 * i) : rest);
      }
      if (j == slopes()) break;
      const Wide inverse = Wide(splat(1.0)) / column().wide(2 * j);
      inversePivots().set(2 * j, choose(isKept(j), inverse, splat(0.0)));
    }
  }

  /// The lanes in which no combination of the kept columns can be as short as the rank rule's
  /// tolerance. The trace of the unit-scaled A⁻¹ bounds its norm. Leaves diag(A⁻¹) in variances().
  EIGEN_ALWAYS_INLINE Vec isIndependent(Fields sums) {
    // A⁻¹ = L⁻ᵀD⁻¹L⁻¹, by the columns of L⁻¹. Doubles are enough for a sum of squares.
    Vec trace = splat(0.0), squaredTolerance = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      Vec variance = inversePivots()[2 * j];
      for (Index i = j + 1; i < slopes(); ++i) {
        Vec value = factors()[factorAt(j, i)];
        for (Index k = j + 1; k < i; ++k) value = value - factors()[factorAt(k, i)] * column()[k];
        column().set(i, value);
        variance = mulAdd(value * inversePivots()[2 * i], value, variance);
      }
      variances().set(j, variance);
      const Vec length = entry(sums, j, j).hi;
      const Vec epsilon = mulAdd(sums[inexactAt(shape_.size(), j)], splat(problem_.epsilon[j]),
                                 splat(32 * kMeanRoundoff));
      const Vec tolerance = epsilon * epsilon * (squaresOf(shape_, sums, j) / length) +
                            splat(problem_.leastResidual * problem_.leastResidual);
      trace = trace + bothBits(isKept(j), variance * length);
      squaredTolerance = squaredTolerance + bothBits(isKept(j), tolerance);
    }
    doubt_ = trace * squaredTolerance;
    return isLess(doubt_, splat(0.25));
  }

  EIGEN_DONT_INLINE void judge(Fields sums, Vec isDoubtful) {
    double wanted[kLanes];
    store(wanted, bothBits(isDoubtful, splat(1.0)));
    double* const record = room_.from(3 * shape_.length()).data;
    double* const found = factors().data;  // which are made again
    for (int lane = 0; lane < kLanes; ++lane) {
      if (wanted[lane] == 0) continue;
      for (Index at = 0; at < shape_.length(); ++at) record[at] = sums.from(at).data[lane];
      problem_.judge(problem_.context, record, found);
      for (Index j = 0; j < shape_.size(); ++j) verdicts().from(j).data[lane] = found[j];
    }
  }

  EIGEN_ALWAYS_INLINE void substitute() {
    for (Index j = slopes(); j-- > 0;) {
      Wide value = factors().wide(factorAt(j, slopes()));
      for (Index k = j + 1; k < slopes(); ++k)
        value = value.minus(factors().wide(factorAt(j, k)) * coef().wide(2 * k));
      coef().set(2 * j, Wide(value.normalised()));
    }
  }

  /// x̄ᵀA⁻¹x̄
  Wide leverageOfMeans(Fields sums) {
    Wide total = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      Wide rest = sums.wide(meanAt(j));
      for (Index k = 0; k < j; ++k)
        rest = rest.minus(factors().wide(factorAt(k, j)) * column().wide(2 * k));
      rest = rest.normalised();
      column().set(2 * j, rest);
      total = total + rest * inversePivots().wide(2 * j) * rest;
    }
    return total;
  }

  /// Σw(y − ŷ)² of the model with no slopes. That has the mean if the columns span a constant: if
  /// they leave of it no more than the rank rule could allow.
  Wide totalSquares(Fields sums, Wide leverage) const {
    const Wide centred = sums.wide(productAt(shape_.size(), slopes(), slopes()));
    if (problem_.isCentred) return centred;
    const Vec left = (Wide(splat(1.0)) - sums.wide(kWeightAt) * leverage).hi;
    Vec hasConstant = isLess(left, doubt_);
    for (Index j = 0; j < slopes(); ++j) {
      const Vec isFlat = isEqual(sums[productAt(shape_.size(), j, j)], splat(0.0));
      hasConstant =
          eitherBits(hasConstant, bothBits(isFlat, isLess(splat(0.0), squaresOf(shape_, sums, j))));
    }
    return choose(hasConstant, centred, entry(sums, slopes(), slopes()));
  }

  void writeStatistics(Fields sums, Vec isVoid, const Index* fits) {
    const Vec zero = splat(0.0), one = splat(1.0), none = splat(NAN);
    Wide squares = factors().wide(factorAt(slopes(), slopes()));
    Vec rank = splat(problem_.intercept);
    for (Index j = 0; j < slopes(); ++j) {
      if (problem_.ridge > 0)
        squares = squares - coef().wide(2 * j) * splat(problem_.ridge) * coef().wide(2 * j);
      rank = rank + bothBits(isKept(j), one);
    }
    const Wide leverage = leverageOfMeans(sums), total = totalSquares(sums, leverage);
    const Vec r2 = lesser((total - squares).hi / (total.hi + total.lo), one);
    write(choose(eitherBits(isVoid, isEqual(total.hi, zero)), none, r2), fits, 1, problem_.r2);

    // Faded rows count as (Σd)² / Σd² whole ones, and the shares d are scaled to that sum.
    const Index fading = fadingAt(shape_.size());
    const Vec scale = shape_.fades() ? sums[fading + 2] / sums[fading + 3] : one;
    const Vec freedom = (shape_.fades() ? scale * sums[fading + 2] : sums[kRowsAt]) - rank;
    const Vec hasErrors = bothBits(isLess(zero, freedom), isEqual(splat(problem_.ridge), zero));
    const Vec spread = choose(hasErrors, squareRoot(greater(squares.hi, zero) / freedom), none);
    write(choose(isVoid, none, spread * squareRoot(scale)), fits, 1, problem_.sigma);
    variances().set(slopes(), one / sums[kWeightAt] + leverage.hi);
    for (Index j = 0; j < terms(); ++j)
      writeTerm(j, spread * squareRoot(variances()[j]), isVoid, fits, problem_.standardError);
  }

  /// The intercept is the last here, and the first in the results. Adding 0 turns −0 into 0.
  EIGEN_ALWAYS_INLINE void writeTerm(Index j, Vec value, Vec isVoid, const Index* fits,
                                     double* out) const {
    const Vec isUnknown = eitherBits(isVoid, isLess(splat(kEstimable), verdicts()[j]));
    write(choose(isUnknown, splat(NAN), value + splat(0.0)), fits, terms(),
          out + (j < slopes() ? j + problem_.intercept : 0));
  }

  template <class T>
  static EIGEN_ALWAYS_INLINE void write(Vec value, const Index* fits, Index stride, T* out) {
    double lanes[kLanes];
    store(lanes, value);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (fits[i] != kIdle) out[fits[i] * stride] = static_cast<T>(lanes[i]);
    }
  }

  S shape_;
  const LaneProblem problem_;
  Fields room_;
  Vec doubt_;
};

}  // namespace
}  // namespace fastols
