#include "residuals/curvature.hpp"

#include "data/sparse.hpp"
#include "moments/shift.hpp"

namespace fastols {

double cyclesOfCurvature(const Table& data) {
  const Index rows = data.x.front().rows();
  Index cycles = 10 * (rows + widthOf(data.x));
  for (const Column& column : data.x) {
    cycles += column.isDense() ? 2 * rows : 5 * entriesOf(column);
  }
  return static_cast<double>(cycles);
}

// The first target is packed too, for its missing values.
Curvature::Part::Part(const Layout& layout, const Reading& reading, Rows own, Index packed)
    : rows(own),
      block(layout, reading, own.count, Precision::Double, {packed + 1}),
      fitted(kBlockRows, 1),
      sums(packed, 1) {
  block.use(window);
}

Curvature::Curvature(const Table& data, const Moments& moments, bool isCentred, Workers& workers)
    : workers_(workers),
      reading_{missingRuleOf(moments)},
      joint_(data, {0, data.x.front().rows()}, reading_.missing),
      shift_(shiftToMeans(data, moments, isCentred)),
      layout_(joint_.table(), shift_),
      offsets_(Eigen::VectorXd::Zero(moments.features())),
      ofPacked_(layout_.packedWidth() - moments.targets),
      cycles_(cyclesOfCurvature(data)) {
  for (Index j = 0; isCentred && j < moments.features(); ++j)
    offsets_[j] = (moments.mean[j] - shift_[1 + j]).hi;
  // Each part has a sum for every column, which its rows must outweigh.
  const Rows rows{0, data.x.front().rows()};
  const auto pairs =
      static_cast<Index>(cycles_ / (200.0 * static_cast<double>(moments.features())));
  const Index length =
      piecesOf(rows.count, 2 * std::clamp<Index>(pairs, 1, 16) * kBlockRows) * kBlockRows;
  for (Index first = 0; first < rows.count; first += length) {
    parts_.emplace_back(layout_, reading_, rows.from(first, length), ofPacked_.size());
  }
  if (layout_.stored.empty()) return;
  workers.forEach(static_cast<Index>(parts_.size()), cycles_,
                  [&](Index i) { parts_[i].window.load(layout_, parts_[i].rows, reading_); });
}

void Curvature::multiply(Part& part, const Eigen::VectorXd& v) const {
  const Index packed = ofPacked_.size();
  part.slots.resize(layout_.scatteredWidth());
  for (Index c = 0; c < layout_.scatteredWidth(); ++c)
    part.slots[c] = {v[layout_.scattered[c] - 1], 0.0};
  valuesOf(part.sums.panel(), 0, packed) = 0.0;
  for (Block& block = part.block.start(part.rows); block.hasMore();) {
    block.read();
    const Panel z = slice(block.z(), 0, packed);
    kernels().combine(z, ofPacked_.data(), &packed, block.rows(), part.fitted.panel());
    kernels().fitAndSumEntries(block.entries(), z.hi, part.fitted.hi(0), part.slots.data());
    addProducts(z, part.fitted.panel(), block.rows(), kNoDiagonal, part.sums.panel(),
                block.prefetch());
  }
}

void Curvature::multiply(const Eigen::VectorXd& v, Eigen::VectorXd& image) {
  const auto columnOf = [&](Index p) { return layout_.packed[p].inZ - 1; };
  ofPacked_[0] = -offsets_.dot(v);
  for (Index p = 1; p < ofPacked_.size(); ++p) ofPacked_[p] = v[columnOf(p)];
  workers_.forEach(static_cast<Index>(parts_.size()), cycles_,
                   [&](Index i) { multiply(parts_[i], v); });
  double total = 0.0;
  for (const Part& part : parts_) total += part.sums.hi(0)[0];
  image = -total * offsets_;
  for (const Part& part : parts_) {
    for (Index p = 1; p < ofPacked_.size(); ++p) image[columnOf(p)] += part.sums.hi(0)[p];
    for (Index c = 0; c < layout_.scatteredWidth(); ++c)
      image[layout_.scattered[c] - 1] += part.slots[c].sum;
  }
  workers_.poll();
}

}  // namespace fastols
