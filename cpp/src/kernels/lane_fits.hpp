// The kernels for many small fits.
#pragma once

#include "kernels/lane_solve.hpp"

namespace fastols {
namespace {

bool sumPieces(const LaneRows& source, const Index* firsts, const Index* counts,
               double* const* records, double* room) {
  return withShape(source.shape, source.precision, [&](auto shape) {
    RowReader reader(shape, source, room);
    const auto deltas = shape.in(room, 2), sums = shape.in(room, 3);
    Index steps = 0, rows[kLanes];
    for (int i = 0; i < kLanes; ++i) steps = counts[i] > steps ? counts[i] : steps;
    clear(shape, sums);
    for (Index step = 0; step < steps; ++step) {
      for (int i = 0; i < kLanes; ++i) rows[i] = step < counts[i] ? firsts[i] + step : kIdle;
      reader.read(rows);
      pool<Single::Later>(shape, sums, reader.row, sums, deltas);
    }
    reader.finish(sums, records);
    return anyBits(reader.isFlawed);
  });
}

void mergeRecords(RecordShape given, const double* const* lists, Index steps,
                  double* const* records, double* room) {
  const Shape<Wide> shape{given};
  const auto sums = shape.in(room, 0), next = shape.in(room, 1);
  loadRecords(lists, shape.length(), sums.data);
  for (Index step = 1; step < steps; ++step) {
    loadRecords(lists + step * kLanes, shape.length(), next.data);
    pool<Single::Neither>(shape, sums, next, sums, shape.in(room, 2));
  }
  storeRecords(sums.data, shape.length(), records);
}

void solveRecords(const LaneProblem& problem, Precision precision, const double* const* records,
                  const Index* fits, double* room) {
  const Shape<Wide> shape{problem.shape};
  const auto sums = shape.in(room, 0);
  loadRecords(records, shape.length(), sums.data);
  LaneSolver<Shape<Wide>>(shape, problem, shape.in(room, 1).data, {})
      .solve(sums, fits, splat(1.0), precision == Precision::Double,
             [&](Index j) { return sums[doubtAt(shape.size(), j)]; });
}

// A window is the merge of two parts that only grow: the rows that have entered, and, from the end
// of the run backwards, the earlier ones that have yet to leave.
LaneReport slideWindows(const LaneRows& source, const LaneProblem& problem,
                        const LaneWindows& given, double* room) {
  return withShape(source.shape, source.precision, [&](auto shape) {
    const LaneWindows windows = given;
    RowReader reader(shape, source, room);
    LaneSolver<decltype(shape)> solver(shape, problem, shape.in(room, 2).data, reader.origins);
    const auto deltas = shape.in(room, 8), merged = shape.in(room, 9), entered = shape.in(room, 10);
    const auto earlier = [&](Index step) FASTOLS_INLINE { return shape.in(room, 11 + step); };
    const auto staying = windows.leaving ? earlier(windows.steps - 1) : entered;
    const auto window = windows.leaving ? merged : entered;
    clear(shape, entered);
    windows.staying ? reader.start(windows.staying, staying) : clear(shape, staying);
    for (Index step = windows.steps - 1; windows.leaving && step > 0; --step) {
      reader.read(windows.leaving + step * kLanes, -1);
      pool<Single::Earlier>(shape, reader.row, earlier(step), earlier(step - 1), deltas);
    }
    for (Index step = 0, at = 0; step < windows.steps; ++step, at += kLanes) {
      reader.read(windows.entering + at);
      pool<Single::Later>(shape, entered, reader.row, entered, deltas);
      const Vec fits = load(reinterpret_cast<const double*>(windows.fits + at));
      if (!anyBits(isEqual(fits, fits))) continue;  // as in RowReader, kIdle is a NaN
      if (windows.leaving) pool<Single::Neither>(shape, earlier(step), entered, window, deltas);
      solver.solve(window, windows.fits + at, load(windows.leastRows + at),
                   !decltype(shape)::Number::kIsWide,
                   [&](Index j) FASTOLS_INLINE { return reader.errorOf(window, j); });
    }
    return LaneReport{anyBits(reader.isFlawed), anyBits(solver.hasDeclined)};
  });
}

}  // namespace
}  // namespace fastols
