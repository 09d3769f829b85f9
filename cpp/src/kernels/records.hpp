// The boundary of the kernels for many small fits, which give each fit a lane of a vector.
//
// A record is the moments of one fit as a flat run of doubles: its rows, weight, means and centred
// products; a doubt for each column; the fields of `fadingAt`, if old rows fade; and last the low
// parts of all before the doubts. Where the rows were summed in doubles, a doubt is the column's
// Moments::error. In twice the precision it is positive if a value was not a whole number.
#pragma once

#include <cstdint>

#include "fastols/fit_status.hpp"
#include "fastols/precision.hpp"
#include "fastols/table.hpp"

namespace fastols {

struct RecordShape {
  Index size;  // the columns of [X y]
  bool fades;
};

// These are static, so that each instruction set keeps its own copies.
constexpr Index kRowsAt = 0, kWeightAt = 1;
static constexpr Index meanAt(Index j) { return 2 + j; }
static constexpr Index pairAt(Index i, Index j) { return j * (j + 1) / 2 + i; }  // for i ≤ j
static constexpr Index productAt(Index size, Index i, Index j) {
  return meanAt(size) + pairAt(i, j);
}
static constexpr Index doubtAt(Index size, Index j) { return productAt(size, 0, size) + j; }
/// The factor by which earlier rows fade while these pass, in two parts; then Σd and Σd² over the
/// shares d of their own weights that these rows have kept.
static constexpr Index fadingAt(Index size) { return doubtAt(size, size); }
static constexpr Index lowPartsAt(RecordShape shape) {
  return fadingAt(shape.size) + (shape.fades ? 4 : 0);
}
static constexpr Index lengthOf(RecordShape shape) {
  return lowPartsAt(shape) + doubtAt(shape.size, 0);
}

/// In twice the precision, a few hundred roundings of a mean move its rows by this share of it.
constexpr double kMeanRoundoff = 0x1p-102;

/// The doubles that a kernel needs to work in, for each lane, with windows of so many steps.
static constexpr Index roomFor(RecordShape shape, Index steps = 0) {
  return (12 + steps) * lengthOf(shape);
}

/// Row r of a column is hi[r · stride] + lo[r · stride].
struct Values {
  const double* hi;
  const double* lo;  // null if all zero
  Index stride;
};

/// A row with NaN is left out.
struct LaneRows {
  RecordShape shape;
  Precision precision;  // in which they are summed
  const Values* columns;
  const double* wholeLimits;  // see wholeLimitOf
  Values weights;             // with no data, ones
  Values fading;              // what each row does to the weights of all before it
};

/// What the rank rule makes of a coefficient.
constexpr double kEstimable = 0, kUndetermined = 1, kDropped = 2;

/// The status of a fit for which sums in doubles were not enough.
constexpr auto kDeclined = static_cast<FitStatus>(255);

struct LaneProblem {
  RecordShape shape;
  bool intercept;
  bool isCentred;  // known to have a constant among its columns, or an intercept
  double ridge;
  const double* epsilon;  // of each column's type, as in Moments
  double leastResidual, widestRange;
  double allowedError;  // of the coefficients, as a share of the largest contribution

  /// For the rank rule, about one fit. There is a verdict on each slope and then on the intercept.
  using Question = bool (*)(const void* context, const double* record, double* verdicts);
  Question judge;          // writes the verdicts, and says whether that changed them
  Question spansConstant;  // whether the columns that are not dropped do
  const void* context;

  // As in Fits. The last three may be null.
  double* coef;
  Index* observations;
  FitStatus* status;
  double *standardError, *sigma, *r2;
};

constexpr Index kIdle = -1;

/// Each lane takes a run of consecutive windows. At each step a row may enter and one may leave,
/// and a fit may be wanted. All lists are steps × lanes, with kIdle for none. No row that enters in
/// a run leaves in it.
struct LaneWindows {
  Index steps;
  const double* const* staying;  // the record of the earlier rows that never leave; null for none
  const Index *entering, *leaving;  // the second is null if no row leaves
  const Index* fits;
  const double* leastRows;  // that each fit must have
};

struct LaneReport {
  bool isSuspect;  // a value may be infinite, or a negative weight
  bool hasDeclined;
};

/// A slot sums the rows of one group in doubles. It has their number; an origin for each column,
/// which is NaN until a row has been met; Σw·zⱼ and Σw·zᵢzⱼ for z = [X y] − origin; and Σw, if
/// there are weights.
struct SlotShape {
  Index size;  // the columns of [X y]
  bool isWeighted;
};

static constexpr Index originAt(Index j) { return 1 + j; }
static constexpr Index sumAt(Index size, Index j) { return originAt(size) + j; }
static constexpr Index squaresAt(Index size, Index i, Index j) {
  return sumAt(size, size) + pairAt(i, j);
}
static constexpr Index weightAt(SlotShape shape) {
  return shape.isWeighted ? squaresAt(shape.size, 0, shape.size) : kRowsAt;
}
static constexpr Index lengthOfSlot(SlotShape shape) {
  return (squaresAt(shape.size, 0, shape.size) + shape.isWeighted + 7) / 8 * 8;
}

/// The slots of a range of groups, after one for the rows that are in none.
struct GroupSums {
  SlotShape shape;
  Index firstCode;
  double* slots;
  double* carried;  // laid out alike; it takes over the sums of a slot that has had many rows
  bool hasCarried = false;
};

}  // namespace fastols
