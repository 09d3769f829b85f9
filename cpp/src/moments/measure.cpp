#include "moments/measure.hpp"

#include <algorithm>
#include <cmath>

#include "data/checks.hpp"
#include "data/sparse.hpp"
#include "linalg/double_double.hpp"
#include "moments/magnitudes.hpp"
#include "moments/shift.hpp"

namespace fastols {
namespace {

/// The moments of no rows, in the shape of the table.
Moments emptyMoments(const Table& data, Products products) {
  Moments moments;
  moments.hasProducts = products == Products::OfAllPairs;
  moments.targets = widthOf(data.y);
  const Index size = widthOf(data.x) + moments.targets;
  moments.design = Design(data.x);
  moments.epsilon.reserve(size);
  forEachColumn(data, [&](const Column& column, Index) {
    moments.epsilon.insert(moments.epsilon.end(), column.width(), epsilonOf(column));
  });
  moments.mean.resize(size);
  moments.error.resize(size);
  moments.products.reserve(moments.startOf(size));
  adviseHugePages(moments.products.data(), moments.products.capacity() * sizeof(DoubleDouble));
  moments.products.resize(moments.startOf(size));
  return moments;
}

/// With s = Σwz and W = Σw: the mean is shift + s/W, and the centred product Σwzᵢzⱼ − sᵢsⱼ/W.
void centre(const Gram& gram, const std::vector<double>& shift, Moments& moments,
            Workers& workers) {
  moments.rows = gram.counts().used;
  moments.missingRows = gram.counts().missing;
  if (moments.rows == 0) return;
  moments.logWeight = gram.counts().logWeight;
  moments.weight = gram.sum(0);
  const Index size = moments.size();
  std::vector<DoubleDouble> sums(size);
  for (Index j = 0; j < size; ++j) sums[j] = gram.sum(j + 1);
  const auto centreColumn = [&](Index j) {
    const DoubleDouble offset = sums[j] / moments.weight;
    moments.mean[j] = offset + shift[j + 1];
    moments.error[j] = roundoffOf(moments.precision) * gram.squares(j + 1).hi;
    DoubleDouble* column = &moments.products[moments.startOf(j)];
    const Index last = moments.heightOf(j) - 1;
    gram.copyProducts(j + 1, last, column);
    kernels().addMultiple(column, sums.data(), -offset, last);
    column[last] = gram.squares(j + 1) - sums[j] * offset;
    if (column[last].hi < 0) column[last] = 0.0;
  };
  constexpr Index kStripe = 32;
  const double cycles =
      6.0 * static_cast<double>(moments.products.size()) + 100.0 * static_cast<double>(size);
  workers.forEach(piecesOf(size, kStripe), cycles, [&](Index stripe) {
    for (Index j = stripe * kStripe; j < std::min(size, (stripe + 1) * kStripe); ++j)
      centreColumn(j);
  });
}

}  // namespace

// Whole numbers were not rounded, whatever their type. Finding them takes another read, which is
// spent only on columns whose rounding is so large beside their spread that it could decide the
// rank: near kLeastResidual in twice the precision. In doubles, a rank that is anywhere near doubt
// is measured again anyway.
void findExactColumns(const Table& data, Rows rows, Precision precision, Moments& moments) {
  const double harmless = precision == Precision::Twice ? kLeastResidual / 5 : 1e-4;
  const auto matters = [&](Index j) {
    const double rounding = moments.epsilon[j] * moments.roundedLength(j);
    return rounding > harmless * std::sqrt(moments.product(j, j).hi);
  };
  bool anySparse = false;
  forEachColumn(data, [&](const Column& column, Index first) {
    for (Index j = first; !column.isCategory() && j < first + column.width(); ++j) {
      if (!matters(j) || (column.isDense() && !isWhole(column, rows))) continue;
      moments.epsilon[j] = 0.0;  // for a sparse column, until an entry shows otherwise
      anySparse |= !column.isDense();
    }
  });
  if (!anySparse) return;
  forEachStored(data, rows, [&](const Column& column, Index, Index j, double value) {
    if (moments.epsilon[j] > 0 || std::isnan(value)) return;
    const bool isExact = std::abs(value) < wholeLimitOf(column) && std::trunc(value) == value;
    if (!isExact) moments.epsilon[j] = epsilonOf(column);
  });
}

Moments measure(const Table& data, Rows rows, Precision precision, Missing missing,
                Workers& workers, Products products) {
  if (products == Products::OfAllPairs) checkProducts(widthOfZ(data) - 1, productsOf(data));
  std::vector<double> shift =
      data.rowShifts ? std::vector<double>(widthOfZ(data)) : chooseShift(data, rows, precision);
  const auto pass = [&] {
    const Gram gram(data, rows, shift, missing, precision, products, workers);
    checkMagnitudes(gram, shift, data, rows, missing);
    Moments moments = emptyMoments(data, products);
    moments.precision = precision;
    centre(gram, shift, moments, workers);
    return moments;
  };
  Moments moments = pass();
  if (data.rowShifts) return moments;  // whoever found those knows the rest
  // In doubles a poor shift shows in the error estimate, and the ladder answers it. Nothing
  // follows the other kinds of pass.
  const bool isFinal = precision == Precision::Twice || products == Products::None;
  // Each pass brings a shift 16 digits nearer, and no value is beyond 1e125.
  for (int tries = 0; isFinal && tries < 8 && improveShift(moments, shift); ++tries)
    moments = pass();
  findExactColumns(data, rows, precision, moments);
  return moments;
}

Moments measureColumns(const Table& data, Rows rows, Missing missing, Workers& workers) {
  Moments moments = measure(data, rows, Precision::Double, missing, workers, Products::None);
  checkNotEmpty(moments);
  return moments;
}

}  // namespace fastols
