#include "many/series.hpp"

#include <cmath>

#include "data/checks.hpp"
#include "linalg/double_double.hpp"
#include "many/arrays.hpp"
#include "many/checks.hpp"

namespace fastols {
namespace {

bool isOfTime(const std::optional<Length>& length) {
  return length && length->unit == Length::Unit::Time;
}

void checkWindow(const Window& window, Rows rows) {
  for (const auto& length : {window.length, window.halflife}) {
    if (length && !(length->value > 0 && std::isfinite(length->value)))
      refuse("A window and a halflife must be positive and finite, not ", length->value, ".");
    if (isOfTime(length) && !window.time) refuse("A span of time needs Window::time.");
  }
  if (window.length && !isOfTime(window.length) && std::fmod(window.length->value, 1) != 0)
    refuse("A window has a whole number of rows, not ", window.length->value, ".");
  if (window.leastRows.value_or(1) < 1) refuse("The least number of rows must be 1 or more.");
  if (window.time && !window.time->isDense()) refuse("The time must be dates or numbers.");
  if (window.time && window.time->rows() != rows.count)
    refuse("X has ", rows.count, " rows, but time has ", window.time->rows(), ".");
}

/// Write 2^−halflives in two parts. It is applied once for each row, so a factor near 1 needs all
/// the digits of its distance from 1.
void writeFactor(double halflives, double* out) {
  constexpr double kLog2 = 0.6931471805599453;
  const DoubleDouble factor =
      halflives < 1 ? normalised(1.0, std::expm1(-kLog2 * halflives)) : std::exp2(-halflives);
  out[0] = factor.hi;
  out[1] = factor.lo;
}

}  // namespace

Series::Series(const Window& window, Rows rows, Index firstRow, Workers& workers)
    : inAny_(rows), rowsInWindow_(rows.count) {
  checkWindow(window, rows);
  if (window.length && !isOfTime(window.length))
    rowsInWindow_ = static_cast<Index>(std::min<double>(window.length->value, rows.count));
  if (window.series) {
    const Codes codes(checkedGroups(*window.series, rows), workers);
    grouping_.sort(codes.data(), rows.count, {0, codes.end()});
    origins_ = grouping_.origins();
    inNone_ = {0, grouping_.of(0).first};
    inAny_ = rowsInGroups(codes, listInAny_);
    for (Index code = 0, end = codes.end(); code < end; ++code)
      series_.push_back(grouping_.of(code));
  } else {
    series_ = {rows};
  }
  if (window.halflife) {
    const bool varies = isOfTime(window.halflife);
    makeRoom(factors_, varies ? 2 * rows.count : 2);
    std::fill_n(factors_.begin(), 2 * inNone_.count * varies, 0.0);
    writeFactor(1 / window.halflife->value, factors_.data());
    fading_ = {factors_.data(), factors_.data() + 1, varies ? 2 : 0};
  }
  if (window.time) readTime(window, rows, firstRow, workers);
}

void Series::readTime(const Window& window, Rows rows, Index firstRow, Workers& workers) {
  Column ticks = *window.time;
  ticks.ticksPerDay = std::min<Index>(ticks.ticksPerDay, 1);
  OrderedColumns ordered({&ticks});
  ordered.load(rows, places(), workers);
  const Values time = ordered.values()[0];
  // The time from a to b, less a span, with the right sign even where that is a single tick.
  const auto elapsed = [&time](Index a, Index b, double span = 0.0) {
    const double high = (time.hi[b * time.stride] - time.hi[a * time.stride]) - span;
    return time.lo ? high + (time.lo[b * time.stride] - time.lo[a * time.stride]) : high;
  };
  const bool spans = isOfTime(window.length), fades = isOfTime(window.halflife);
  if (spans) makeRoom(starts_, rows.count);
  for (const Rows series : series_) {
    double lastStep = NAN;
    for (Index row = series.first, start = row; row < series.first + series.count; ++row) {
      const double step = elapsed(std::max(row - 1, series.first), row);
      if (!std::isfinite(step)) {
        refuse("The time is missing or infinite in row ", firstRow + originOf(row),
               ". Correct or remove that row.");
      }
      if (step < 0) {
        refuse("The time goes back from row ", firstRow + originOf(row - 1), " to row ",
               firstRow + originOf(row), ". Sort the rows by time",
               window.series ? "." : ", and if they are of several series, say which with `by`.");
      }
      while (spans && elapsed(start, row, window.length->value) >= 0) ++start;
      if (spans) starts_[row] = start;
      if (!fades) continue;
      double* const factor = &factors_[2 * row];
      step == lastStep ? void(std::copy_n(factor - 2, 2, factor))
                       : writeFactor(step / window.halflife->value, factor);
      lastStep = step;
    }
    workers.poll();
  }
}

}  // namespace fastols
