#include "moments/measure.hpp"

#include <algorithm>
#include <cmath>

#include "data/checks.hpp"
#include "linalg/double_double.hpp"

namespace fastols {
namespace {

/// A value near the middle of each column, to subtract before multiplying: the median of a few rows
/// spread over the table, which neither sorting nor an odd row can drag far. As one of the data, it
/// leaves integers whole and makes a constant column exactly zero.
std::vector<double> chooseShift(const Table& data, Rows rows, Precision precision) {
  constexpr Index kSample = 9;
  const Index count = std::min(kSample, rows.count);
  Index picks[kSample];
  for (Index i = 0; i < count; ++i) picks[i] = rows[(2 * i + 1) * rows.count / (2 * count)];
  const Rows sample{0, count, picks};
  double weights[kSample], values[kSample];
  std::fill_n(weights, kSample, 1.0);
  if (data.weights) decode(*data.weights, sample, weights);

  const auto middleOf = [&](const Column& column) {
    decode(column, sample, values);
    double* end = values;
    for (Index i = 0; i < count; ++i) {
      if (weights[i] > 0 && std::isfinite(values[i])) *end++ = values[i];
    }
    if (end == values) return 0.0;
    // Ranks by counting: no branch to mispredict, which matters for small fits.
    double median = -HUGE_VAL;
    for (const double* candidate = values; candidate < end; ++candidate) {
      Index below = 0;
      for (const double* other = values; other < end; ++other) below += *other < *candidate;
      median = std::max(median, 2 * below < end - values ? *candidate : -HUGE_VAL);
    }
    if (precision == Precision::Double) return median;
    // A subtraction that rounds adds half to the precise pass's work. That happens only to values
    // far from the median, and a column about as wide as it is far from zero needs no shift.
    const auto isFar = [&](double value) {
      return std::abs(value - median) > std::abs(median) / 2;
    };
    return std::any_of(values, end, isFar) ? 0.0 : median;
  };
  std::vector<double> shift(1 + widthOf(data.x) + widthOf(data.y));
  forEachNumber(data, [&](const Column& column, Index j) { shift[j + 1] = middleOf(column); });
  return shift;
}

/// The moments of no rows, in the shape of the table.
Moments emptyMoments(const Table& data) {
  Moments moments;
  moments.targets = widthOf(data.y);
  const Index size = widthOf(data.x) + moments.targets;
  moments.design = Design(data.x);
  moments.epsilon.reserve(size);
  forEachColumn(data, [&](const Column& column, Index) {
    moments.epsilon.insert(moments.epsilon.end(), column.width(), epsilonOf(column));
  });
  moments.mean.resize(size);
  moments.error.resize(size);
  moments.products.reserve(Moments::slot(0, size));
  adviseHugePages(moments.products.data(), moments.products.capacity() * sizeof(DoubleDouble));
  moments.products.resize(Moments::slot(0, size));
  return moments;
}

/// Refuse any of these columns, whose sums of squares are zero, that only underflowed.
void checkTrulyConstant(const std::vector<std::pair<const Column*, Index>>& columns,
                        const std::vector<double>& shift, const Table& data, Rows rows) {
  Eigen::Array<double, Eigen::Dynamic, 1, 0, kBlockRows> z;
  for (Index first = 0; !columns.empty() && first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    z.resize(some.count);
    for (const auto& [column, j] : columns) {
      decode(*column, some, z.data());
      z = (z - shift[j]).abs();
      if (z.sum() != 0 && (z > 0 && z < 1e-60).any()) refuseMagnitude(data, j - 1, false);
    }
  }
}

/// NaN and infinity show in the sums of squares. So do magnitudes that leave the solver, which
/// divides by pivots as small as 1e-30 of these sums, too little room.
void checkSums(const Gram& gram, const std::vector<double>& shift, const Table& data, Rows rows,
               Missing missing) {
  const double weight = gram(0, 0).hi;
  std::vector<std::pair<const Column*, Index>> seemingZeros;
  const auto check = [&](const Column* column, Index j, Index index) {
    const double shifted = gram(j, j).hi, offset = weight * shift[j] * shift[j];
    const bool tooLarge = !(shifted + offset <= 1e250);
    if (tooLarge ||
        (shifted > 0 ? shifted < 1e-250 : shift[j] != 0 && weight > 0 && offset < 1e-250)) {
      checkValues(data, rows, missing);
      refuseMagnitude(data, index, tooLarge);
    }
    if (column && shifted == 0 && weight > 0 && std::abs(shift[j]) < 1e-40)
      seemingZeros.emplace_back(column, j);
  };
  check(nullptr, 0, static_cast<Index>(shift.size()) - 1);  // the weights
  forEachColumn(data, [&](const Column& column, Index j) {
    check(column.isCategory() ? nullptr : &column, j + 1, j);  // a missing code shows in level 0
  });
  checkTrulyConstant(seemingZeros, shift, data, rows);
}

/// With s = Σwz and W = Σw: the mean is shift + s/W, and the centred product Σwzᵢzⱼ − sᵢsⱼ/W.
void centre(const Gram& gram, const std::vector<double>& shift, Moments& moments,
            Workers& workers) {
  moments.rows = gram.counts.used;
  moments.missingRows = gram.counts.missing;
  if (moments.rows == 0) return;
  moments.logWeight = gram.counts.logWeight;
  moments.weight = gram(0, 0);
  const Index size = moments.size();
  std::vector<DoubleDouble> sums(size);
  for (Index j = 0; j < size; ++j) sums[j] = gram(0, j + 1);
  workers.forEach(size, 15.0 * static_cast<double>(size * size), [&](Index j) {
    const DoubleDouble offset = sums[j] / moments.weight;
    moments.mean[j] = offset + shift[j + 1];
    moments.error[j] = roundoffOf(moments.precision) * gram(j + 1, j + 1).hi;
    DoubleDouble* column = &moments.products[Moments::slot(0, j)];
    for (Index i = 0; i <= j; ++i) column[i] = gram(i + 1, j + 1) - sums[i] * offset;
    if (column[j].hi < 0) column[j] = 0.0;
  });
}

/// Move each shift that turned out far from its column's mean, as weights can make it, onto that
/// mean. Returns whether any moved.
bool improveShift(const Moments& moments, const Table& data, std::vector<double>& shift) {
  constexpr double kMostInflation = 32;  // of a sum of squares, and so of its error
  bool moved = false;
  forEachNumber(data, [&](const Column&, Index j) {
    const double allowed =
        kMostInflation * roundoffOf(moments.precision) * moments.product(j, j).hi;
    if (moments.error[j] <= allowed) return;
    moved |= shift[j + 1] != moments.mean[j].hi;
    shift[j + 1] = moments.mean[j].hi;
  });
  return moved;
}

/// Whole numbers were not rounded, whatever their type. Finding them takes another read, which is
/// spent only on columns whose rounding is so large beside their spread that it could decide the
/// rank: near the tolerance of rank.hpp in twice the precision, and near 1 in doubles.
void findExactColumns(const Table& data, Rows rows, Precision precision, Moments& moments) {
  const double harmless = precision == Precision::Twice ? 2e-13 : 1e-4;
  forEachColumn(data, [&](const Column& column, Index j) {
    const double rounding = moments.epsilon[j] * moments.lengthAbout(j, 0.0);
    if (rounding > harmless * std::sqrt(moments.product(j, j).hi) && isWhole(column, rows)) {
      moments.epsilon[j] = 0.0;
    }
  });
}

}  // namespace

Moments measure(const Table& data, Rows rows, Precision precision, Missing missing,
                Workers& workers) {
  std::vector<double> shift = chooseShift(data, rows, precision);
  const auto pass = [&] {
    const Gram gram = gramOf(data, rows, shift, missing, precision, workers);
    checkSums(gram, shift, data, rows, missing);
    Moments moments = emptyMoments(data);
    moments.precision = precision;
    centre(gram, shift, moments, workers);
    return moments;
  };
  Moments moments = pass();
  if (precision == Precision::Twice && improveShift(moments, data, shift)) moments = pass();
  findExactColumns(data, rows, precision, moments);
  return moments;
}

Moments momentsOf(const Table& data, const Options& options) {
  checkOptions(options);
  Workers workers(options);
  return measure(data, checkedRowsToFit(data), Precision::Twice, options.missing, workers);
}

}  // namespace fastols
