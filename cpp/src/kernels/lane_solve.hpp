// From the moments in each lane to its fit.
//
// Lanes only show that columns are independent, or that one is constant. Any other fit is declined
// if its sums are in doubles. In twice the precision it goes to the rank rule of the single fit,
// and is then solved here without the columns which that dropped.
#pragma once

#include "kernels/lane_factor.hpp"

namespace fastols {
namespace {

template <class S>
class LaneSolver : LaneFactor<S> {
  using Base = LaneFactor<S>;
  using Base::coef, Base::entry, Base::isKept, Base::mean, Base::problem, Base::shape, Base::slopes,
      Base::squaresOf, Base::sums, Base::variances, Base::verdicts;
  using Number = typename S::Number;

 public:
  using Base::Base;

  Vec hasDeclined = splat(0.0);

  /// Write the results of each lane whose fit is not kIdle. For sums that were taken in doubles,
  /// errorOf(j) is that of column j.
  template <class ErrorOf>
  EIGEN_ALWAYS_INLINE void solve(typename S::Sums moments, const Index* fits, Vec leastRows,
                                 bool inDoubles, ErrorOf errorOf) {
    sums = moments;
    const Vec zero = splat(0.0), rows = sums[kRowsAt];
    const Vec isOutOfRange = overrun(shape.fades() && !inDoubles);
    const Vec isShort = eitherBits(isLess(rows, leastRows), isLess(sums[kWeightAt], least()));
    const Vec isVoid = eitherBits(isShort, isOutOfRange);

    dropConstants();
    Vec isDoubtful = otherBits(isVoid);
    for (bool isJudged = false;; isJudged = true) {
      Base::factor();
      Base::findVariances();
      isDoubtful = bothBits(isDoubtful, otherBits(isIndependent(inDoubles)));
      if (!Number::kIsWide || inDoubles || isJudged || !anyBits(isDoubtful)) break;
      if (!anyBits(askFor(isDoubtful, problem.judge))) break;
    }
    Base::substitute();
    for (Index j = 0; j < terms(); ++j) writeTerm(j, coef[j], isVoid, fits, problem.coef);
    if (inDoubles) isDoubtful = eitherBits(isDoubtful, otherBits(isAccurate(errorOf)));
    if (problem.r2) isDoubtful = eitherBits(isDoubtful, writeStatistics(isVoid, inDoubles, fits));

    Vec worst = zero;
    for (Index j = 0; j <= slopes(); ++j) worst = worst + verdicts[j];
    const auto codeOf = [](FitStatus status) { return splat(static_cast<double>(status)); };
    const Vec lacksRows = isLess(rows, splat(static_cast<double>(terms())));
    Vec status = choose(lacksRows, codeOf(FitStatus::TooFewRows), codeOf(FitStatus::Singular));
    status = choose(isShort, codeOf(FitStatus::TooFewRows), bothBits(isLess(zero, worst), status));
    if (inDoubles) {
      const Vec declines = eitherBits(isOutOfRange, bothBits(isDoubtful, otherBits(isShort)));
      status = choose(declines, codeOf(kDeclined), status);
      hasDeclined = eitherBits(hasDeclined, declines);
    } else {
      status = choose(isOutOfRange, codeOf(FitStatus::OutOfRange), status);
    }
    write(status, fits, 1, reinterpret_cast<std::uint8_t*>(problem.status));
    write(rows, fits, 1, problem.observations);
  }

 private:
  EIGEN_ALWAYS_INLINE Index terms() const { return slopes() + problem.intercept; }
  EIGEN_ALWAYS_INLINE Vec least() const { return splat(least_); }

  /// The lanes whose sums may have overflowed or underflowed. With `forgets`, what has faded to
  /// nothing is no fault, and only recent rows count.
  EIGEN_ALWAYS_INLINE Vec overrun(bool forgets) const {
    const Vec zero = splat(0.0), faint = splat(forgets ? 1e-30 : 0.0);
    const Vec rows = sums[forgets ? fadingAt(shape.size()) + 2 : kRowsAt];
    Vec total = sums[kWeightAt], under = bothBits(isLess(faint, rows), isLess(total, least()));
    for (Index j = 0; j < shape.size(); ++j) {
      const Vec centred = sums[productAt(shape.size(), j, j)], whole = squaresOf(j);
      const Vec doubt = sums[doubtAt(shape.size(), j)];
      const Vec sign = forgets ? doubt : centred + magnitude(mean(j).hi) + doubt;  // of any value
      const Vec spread = forgets ? whole : choose(isLess(zero, centred), centred, whole);
      under = eitherBits(under, bothBits(isLess(faint, sign), isLess(spread, least())));
      total = total + whole;
    }
    return eitherBits(under, otherBits(isLess(total, splat(problem.widestRange))));
  }

  /// A constant column has no slope. Unless it is 0, it cannot be told from the intercept.
  EIGEN_ALWAYS_INLINE void dropConstants() {
    Vec hidesIntercept = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      const Vec isConstant = isLess(entry(j, j).hi, least());
      verdicts.set(j, bothBits(isConstant, splat(kDropped)));
      hidesIntercept =
          eitherBits(hidesIntercept, bothBits(isConstant, isLess(least(), squaresOf(j))));
    }
    verdicts.set(slopes(), bothBits(hidesIntercept, splat(kUndetermined)));
  }

  /// The lanes in which no combination of the kept columns can be as short as the rank rule's
  /// tolerance. The trace of the unit-scaled A⁻¹ bounds its norm.
  EIGEN_ALWAYS_INLINE Vec isIndependent(bool inDoubles) {
    Vec squaredTolerance =
        splat(static_cast<double>(slopes()) * problem.leastResidual * problem.leastResidual);
    trace_ = largestVariance_ = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      const Vec length = entry(j, j).hi, inverse = bothBits(isKept(j), splat(1.0) / length);
      const Vec ofType = splat(problem.epsilon[j]);
      const Vec isInexact = isLess(splat(0.0), sums[doubtAt(shape.size(), j)]);
      const Vec epsilon =
          (inDoubles ? ofType : bothBits(isInexact, ofType)) + splat(32 * kMeanRoundoff);
      squaredTolerance = mulAdd(epsilon * epsilon, squaresOf(j) * inverse, squaredTolerance);
      const Vec variance = bothBits(isKept(j), variances[j] * length);
      trace_ = trace_ + variance;
      largestVariance_ = greater(largestVariance_, variance);
      inverseLengths().set(j, inverse);
    }
    doubt_ = trace_ * squaredTolerance;
    return isLess(doubt_, splat(0.25));
  }

  EIGEN_ALWAYS_INLINE typename S::Sums inverseLengths() const {
    return variances.from(shape.size());
  }

  /// The lanes whose coefficients have the promised digits by the reasoning of ErrorEstimate, with
  /// bounds in place of its iterations. All is squared here, and in unit scale.
  template <class ErrorOf>
  EIGEN_ALWAYS_INLINE Vec isAccurate(ErrorOf errorOf) {
    const Vec zero = splat(0.0), weight = sums[kWeightAt];
    static constexpr double kRoundoff = roundoffOf(Precision::Double);
    const auto noiseOf = [&](Index j) FASTOLS_INLINE {
      return problem.intercept ? errorOf(j) : mulAdd(splat(kRoundoff), squaresOf(j), errorOf(j));
    };
    Vec worstNoise = zero, largest = zero, all = zero, offsets = zero, ofDropped = zero;
    rssError_ = noiseOf(slopes());
    for (Index j = 0; j < slopes(); ++j) {
      const Vec noise = noiseOf(j), squared = coef[j] * coef[j],
                contribution = squared * entry(j, j).hi;
      worstNoise = greater(worstNoise, noise * inverseLengths()[j]);
      ofDropped = ofDropped + choose(isKept(j), zero, noise);  // rounding may have made it constant
      rssError_ = mulAdd(squared, noise, rssError_);
      largest = greater(largest, contribution);
      all = all + contribution;
      offsets = mulAdd(weight * mean(j).hi * inverseLengths()[j], mean(j).hi, offsets);
    }
    const double perAllowed = 2 / (problem.allowedError * problem.allowedError);
    const Vec error = splat(perAllowed) * worstNoise * trace_ * rssError_;
    // Whatever y is, the rank and the standard errors need the inverse to eight digits.
    const Vec isSound =
        bothBits(isEqual(ofDropped, zero), isLess(worstNoise * trace_, splat(1e-9)));
    const Vec hasSlopes = bothBits(isSound, isAtMost(error * largestVariance_, largest));
    if (!problem.intercept) return hasSlopes;
    // The intercept has the error of the slopes, and that of the means.
    const Vec scale = greater(all, weight * coef[slopes()] * coef[slopes()]);
    const Vec ofMeans = splat(perAllowed * kRoundoff) * rssError_;
    return bothBits(hasSlopes, isAtMost(mulAdd(error * trace_, offsets, ofMeans), scale));
  }

  /// Put one of the problem's questions for each of these lanes. Returns those for which it is
  /// true.
  template <class Ask>
  EIGEN_DONT_INLINE Vec askFor(Vec lanes, Ask ask) {
    double answers[kLanes];
    store(answers, bothBits(lanes, splat(1.0)));
    double *const record = Base::column.data, *const found = record + shape.length();
    for (int lane = 0; lane < kLanes; ++lane) {
      if (answers[lane] == 0) continue;
      for (Index at = 0; at < shape.length(); ++at) record[at] = sums.from(at).data[lane];
      for (Index j = 0; j < shape.size(); ++j) found[j] = verdicts.from(j).data[lane];
      answers[lane] = ask(problem.context, record, found);
      for (Index j = 0; j < shape.size(); ++j) verdicts.from(j).data[lane] = found[j];
    }
    return isLess(splat(0.0), load(answers));
  }

  /// The lanes in which a column is a constant other than 0.
  Vec haveConstantColumn() const {
    Vec found = splat(0.0);
    for (Index j = 0; j < slopes(); ++j) {
      const Vec isFlat = isEqual(sums[productAt(shape.size(), j, j)], splat(0.0));
      found = eitherBits(found, bothBits(isFlat, isLess(splat(0.0), squaresOf(j))));
    }
    return found;
  }

  /// Returns the lanes for whose statistics sums in doubles would not be enough.
  Vec writeStatistics(Vec isVoid, bool inDoubles, const Index* fits) {
    const Vec zero = splat(0.0), one = splat(1.0), none = splat(NAN);
    const Number squares = Base::residualSquares(), leverage = Base::leverageOfMeans();
    Vec lacksDigits = isLess(splat(1e-10) * squares.hi, rssError_);
    Number total = sums.number(productAt(shape.size(), slopes(), slopes())).normalised();
    if (!problem.isCentred) {
      // R² is centred if the columns span a constant. They cannot if they leave much of one.
      const Vec left = Number(one).minus(sums.number(kWeightAt), leverage).normalised().hi;
      Vec spans = haveConstantColumn();
      const Vec maySpan =
          bothBits(otherBits(eitherBits(spans, isVoid)),
                   isLess(left, mulAdd(splat(4.0), doubt_, splat(inDoubles ? 1e-6 : 0.0))));
      if (inDoubles) {
        lacksDigits = eitherBits(lacksDigits, maySpan);
      } else {
        spans = eitherBits(spans, askFor(maySpan, problem.spansConstant));
      }
      total = pick(spans, total, entry(slopes(), slopes()).normalised());
    }
    const Vec r2 = lesser((total - squares).hi / total.hi, one);
    write(choose(eitherBits(isVoid, isEqual(total.hi, zero)), none, r2), fits, 1, problem.r2);

    // Faded rows count as (Σd)² / Σd² whole ones, and the shares d are scaled to that sum.
    const Index fading = fadingAt(shape.size());
    const Vec scale = shape.fades() ? sums[fading + 2] / sums[fading + 3] : one;
    Vec freedom =
        (shape.fades() ? scale * sums[fading + 2] : sums[kRowsAt]) - splat(problem.intercept);
    for (Index j = 0; j < slopes(); ++j) freedom = freedom - bothBits(isKept(j), one);
    const Vec hasErrors = problem.ridge > 0 ? zero : isLess(zero, freedom);
    const Vec spread = choose(hasErrors, squareRoot(greater(squares.hi, zero) / freedom), none);
    write(choose(isVoid, none, spread * squareRoot(scale)), fits, 1, problem.sigma);
    variances.set(slopes(), one / sums[kWeightAt] + leverage.hi);
    for (Index j = 0; j < terms(); ++j)
      writeTerm(j, spread * squareRoot(variances[j]), isVoid, fits, problem.standardError);
    return lacksDigits;
  }

  /// The intercept is the last here, and the first in the results. Adding 0 turns −0 into 0.
  EIGEN_ALWAYS_INLINE void writeTerm(Index j, Vec value, Vec isVoid, const Index* fits,
                                     double* out) const {
    const Vec isUnknown = eitherBits(isVoid, isLess(splat(kEstimable), verdicts[j]));
    write(choose(isUnknown, splat(NAN), value + splat(0.0)), fits, terms(),
          out + (j < slopes() ? j + problem.intercept : 0));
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

  const double least_ = 1 / problem.widestRange;
  Vec trace_ = splat(0.0), largestVariance_ = trace_, doubt_ = trace_, rssError_ = trace_;
};

}  // namespace
}  // namespace fastols
