// The kernels for many small fits.
#pragma once

#include "kernels/lane_solve.hpp"

namespace fastols {
namespace {

bool sumPieces(const LaneRows& source, const Index* firsts, const Index* counts, double widestRange,
               double* const* records, double* room) {
  return withShape(source.shape, [&](auto shape) {
    const Fields sums{room}, row = sums.from(shape.length()), deltas = row.from(shape.length());
    Index steps = 0, rows[kLanes];
    for (int i = 0; i < kLanes; ++i) steps = counts[i] > steps ? counts[i] : steps;
    Vec isFlawed = splat(0.0);
    clear(shape, sums);
    for (Index step = 0; step < steps; ++step) {
      for (int i = 0; i < kLanes; ++i) rows[i] = step < counts[i] ? firsts[i] + step : kIdle;
      isFlawed = eitherBits(isFlawed, readRow(shape, source, rows, row));
      pool<Single::Later>(shape, sums, row, sums, deltas);
    }
    storeRecords(sums, shape.length(), records);
    const Overruns overruns(shape, sums, widestRange);
    return anyBits(eitherBits(isFlawed, eitherBits(overruns.over, overruns.under)));
  });
}

void mergeRecords(RecordShape given, const double* const* lists, Index steps,
                  double* const* records, double* room) {
  const Shape<0> shape{given};
  const Fields sums{room}, next = sums.from(shape.length()), deltas = next.from(shape.length());
  loadRecords(lists, shape.length(), sums);
  for (Index step = 1; step < steps; ++step) {
    loadRecords(lists + step * kLanes, shape.length(), next);
    pool<Single::Neither>(shape, sums, next, sums, deltas);
  }
  storeRecords(sums, shape.length(), records);
}

void solveRecords(const LaneProblem& problem, const double* const* records, const Index* fits,
                  double* room) {
  const Shape<0> shape{problem.shape};
  const Fields sums{room};
  loadRecords(records, shape.length(), sums);
  LaneSolver(shape, problem, sums.from(shape.length())).solve(sums, fits, splat(1.0));
}

// A window is the merge of two parts that only grow: the rows that have entered, and, from the end
// of the run backwards, the earlier ones that have yet to leave.
bool slideWindows(const LaneRows& source, const LaneProblem& problem, const LaneWindows& windows,
                  double* room) {
  return withShape(source.shape, [&](auto shape) {
    const Index length = shape.length();
    const Fields entered{room}, row = entered.from(length), deltas = row.from(length);
    const Fields window = windows.leaving ? deltas.from(length) : entered;
    LaneSolver solver(shape, problem, entered.from(4 * length));
    const auto earlier = [&](Index step) { return entered.from((8 + step) * length); };
    const Fields staying = windows.leaving ? earlier(windows.steps - 1) : entered;
    clear(shape, entered);
    windows.staying ? loadRecords(windows.staying, length, staying) : clear(shape, staying);
    for (Index step = windows.steps - 1; windows.leaving && step > 0; --step) {
      readRow(shape, source, windows.leaving + step * kLanes, row);
      pool<Single::Earlier>(shape, row, earlier(step), earlier(step - 1), deltas);
    }
    Vec isFlawed = splat(0.0);
    for (Index step = 0, at = 0; step < windows.steps; ++step, at += kLanes) {
      isFlawed = eitherBits(isFlawed, readRow(shape, source, windows.entering + at, row));
      pool<Single::Later>(shape, entered, row, entered, deltas);
      if (windows.leaving) pool<Single::Neither>(shape, earlier(step), entered, window, deltas);
      isFlawed = eitherBits(isFlawed,
                            solver.solve(window, windows.fits + at, load(windows.leastRows + at)));
    }
    return anyBits(isFlawed);
  });
}

}  // namespace
}  // namespace fastols
