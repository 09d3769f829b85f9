// The boundary of the kernels for many small fits, which give each fit a lane of a vector.
//
// A record is the moments of one fit as a flat run of doubles: its rows; then its weight, means and
// centred products, each as a high and a low part; then for each column whether any value was not a
// whole number. If old rows fade, the fields of `fadingAt` follow.
#pragma once

#include <cstdint>

#include "fastols/fit_status.hpp"
#include "fastols/table.hpp"

namespace fastols {

struct RecordShape {
  Index size;  // the columns of [X y]
  bool fades;
};

// These are static, so that each instruction set keeps its own copies.
constexpr Index kRowsAt = 0, kWeightAt = 1;
static constexpr Index meanAt(Index j) { return 3 + 2 * j; }
/// For i ≤ j.
static constexpr Index productAt(Index size, Index i, Index j) {
  return meanAt(size) + j * (j + 1) + 2 * i;
}
static constexpr Index inexactAt(Index size, Index j) { return productAt(size, 0, size) + j; }
/// The factor by which earlier rows fade while these pass, in two parts; then Σd and Σd² over the
/// shares d of their own weights that these rows have kept.
static constexpr Index fadingAt(Index size) { return inexactAt(size, size); }
static constexpr Index lengthOf(RecordShape shape) {
  return fadingAt(shape.size) + (shape.fades ? 4 : 0);
}

/// A few hundred roundings of a mean move its rows by this share of it, at most.
constexpr double kMeanRoundoff = 0x1p-102;

/// The doubles that a kernel needs to work in, for each lane, with windows of so many steps.
static constexpr Index roomFor(RecordShape shape, Index steps = 0) {
  return (8 + steps) * lengthOf(shape);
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
  const Values* columns;
  const double* wholeLimits;  // see wholeLimitOf
  Values weights;             // with no data, ones
  Values fading;              // what each row does to the weights of all before it
};

/// What the rank rule makes of a coefficient.
constexpr double kEstimable = 0, kUndetermined = 1, kDropped = 2;

struct LaneProblem {
  RecordShape shape;
  bool intercept;
  bool isCentred;  // known to have a constant among its columns, or an intercept
  double ridge;
  const double* epsilon;  // of each column that is not whole, as in Moments
  double leastResidual, widestRange;

  /// Called for a fit whose columns are not independent beyond doubt, to write the verdict on each
  /// slope and then on the intercept.
  void (*judge)(const void* context, const double* record, double* verdicts);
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

}  // namespace fastols
