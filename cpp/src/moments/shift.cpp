#include "moments/shift.hpp"

#include <algorithm>
#include <cmath>

#include "data/sparse.hpp"

namespace fastols {
namespace {

constexpr Index kSample = 9;  // its median is usually within half a standard deviation

/// By counting ranks: no branch to mispredict, which matters for small fits.
double lowerMedian(const double* first, const double* end) {
  double median = -HUGE_VAL;
  for (const double* candidate = first; candidate < end; ++candidate) {
    Index below = 0;
    for (const double* other = first; other < end; ++other) below += *other < *candidate;
    median = std::max(median, 2 * below < end - first ? *candidate : -HUGE_VAL);
  }
  return median;
}

/// The median is 0 unless half of the rows have an entry. Only then can the offset cost digits.
void shiftSparse(const Table& data, Rows sample, std::vector<double>& shift) {
  std::vector<std::pair<Index, double>> entries;
  forEachStored(data, sample, [&](const Column&, Index, Index j, double value) {
    if (std::isfinite(value)) entries.emplace_back(j, value);
  });
  std::sort(entries.begin(), entries.end());
  for (auto entry = entries.begin(); entry < entries.end();) {
    const Index j = entry->first;
    double values[kSample] = {}, *end = values;
    for (; entry < entries.end() && entry->first == j; ++entry) *end++ = entry->second;
    if (2 * (end - values) > sample.count)
      shift[j + 1] = lowerMedian(values, values + sample.count);
  }
}

}  // namespace

std::vector<double> chooseShift(const Table& data, Rows rows, Precision precision) {
  const Index count = std::min(kSample, rows.count);
  Index picks[kSample];
  for (Index i = 0; i < count; ++i) picks[i] = rows[(2 * i + 1) * rows.count / (2 * count)];
  const Rows sample{0, count, picks};
  double weights[kSample], values[kSample];
  std::fill_n(weights, kSample, 1.0);
  if (data.weights) decode(*data.weights, sample, weights);

  std::vector<double> shift(widthOfZ(data));
  if (hasSparse(data)) shiftSparse(data, sample, shift);
  forEachDense(data, [&](const Column& column, Index j) {
    decode(column, sample, values);
    double* end = values;
    for (Index i = 0; i < count; ++i) {
      if (weights[i] > 0 && std::isfinite(values[i])) *end++ = values[i];
    }
    if (end == values) return;
    const double median = lowerMedian(values, end);
    // A subtraction that rounds adds half to the precise pass's work. That happens only to values
    // far from the median, and a column about as wide as it is far from zero needs no shift.
    const auto isFar = [&](double value) {
      return std::abs(value - median) > std::abs(median) / 2;
    };
    if (precision == Precision::Double || std::none_of(values, end, isFar)) shift[j + 1] = median;
  });
  return shift;
}

std::vector<double> shiftToMeans(const Table& data, const Moments& moments, bool isCentred) {
  std::vector<double> shift(widthOfZ(data));
  if (!isCentred) return shift;
  forEachColumn(data, [&](const Column& column, Index first) {
    for (Index j = first; !column.isCategory() && j < first + column.width(); ++j) {
      const double mean = moments.mean[j].hi;
      const bool hasOffset = moments.weight.hi * mean * mean > moments.product(j, j).hi;
      if (column.isDense() || hasOffset) shift[j + 1] = mean;
    }
  });
  return shift;
}

bool improveShift(const Moments& moments, std::vector<double>& shift) {
  constexpr double kMostInflation = 32;  // of a sum of squares, and so of its error
  bool moved = false;
  for (Index j = 0; j < moments.size(); ++j) {
    const double allowed =
        kMostInflation * roundoffOf(moments.precision) * moments.product(j, j).hi;
    if (moments.error[j] <= allowed || !moments.isNumber(j)) continue;
    moved |= shift[j + 1] != moments.mean[j].hi;
    shift[j + 1] = moments.mean[j].hi;
  }
  return moved;
}

}  // namespace fastols
