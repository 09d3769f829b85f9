#include "residuals/residual_pass.hpp"

#include <algorithm>

#include "data/block.hpp"
#include "data/joint_rows.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

ResidualSums::Centred ResidualSums::centred(Index target, const Moments& moments,
                                            bool intercept) const {
  const DoubleDouble total = intercept ? products(0, target) : 0.0, mean = total / moments.weight;
  Centred result{mean, squares[target] - total * mean,
                 products.col(target).tail(moments.features())};
  kernels().addMultiple(result.products.data(), moments.mean.data(), -total, moments.features());
  return result;
}

ResidualSums sumResiduals(const Table& data, Rows rows, const Moments& moments,
                          const std::vector<Index>& targets, const Eigen::MatrixXd& lines,
                          Workers& workers) {
  const Reading reading{missingRuleOf(moments)};
  const JointRows joint(data, rows, reading.missing);
  Table chosen{data.x, {}, joint.table().weights};
  for (Index t : targets) chosen.y.push_back(data.y[t]);
  // With no shift, a block in doubles holds the values as they are, unless they are weighted or
  // long.
  const std::vector<double> noShift(widthOfZ(chosen));
  const Layout layout(chosen, noShift);
  bool isRounded = chosen.weights.has_value();
  forEachColumn(chosen, [&](const Column& column, Index) { isRounded |= hasLongValues(column); });

  const Index count = static_cast<Index>(targets.size()), height = layout.packedWidth() - count;
  const Index scattered = layout.scatteredWidth();
  const auto lengthOf = [&](Index inZ) {
    return inZ == 0 ? std::sqrt(moments.weight.hi) : moments.lengthAbout(inZ - 1, 0.0);
  };
  Eigen::MatrixXd ofPacked(height, count);
  const Eigen::MatrixXd ofScattered = lines(layout.scattered, Eigen::placeholders::all);
  std::vector<double> norms;
  for (Index p = 0; p < height; ++p) {
    ofPacked.row(p) = lines.row(layout.packed[p].inZ);
    norms.push_back(lengthOf(layout.packed[p].inZ));
  }
  for (Index t = 0; t < count; ++t) {  // of y, less what the entries predict
    norms.push_back(lengthOf(1 + moments.features() + targets[t]));
    for (Index c = 0; c < scattered; ++c)
      norms.back() += std::abs(ofScattered(c, t)) * lengthOf(layout.scattered[c]);
  }

  struct Part {
    Block block;
    Packed residuals;
    Packed sums;  // the products, and below them the squares
    std::vector<SumsByColumn> byColumn;
  };
  const Packed total(height + 1, count, Precision::Twice);
  const std::vector<SumsByColumn> noSums(scattered > 0 ? count : 0, {scattered, 1});
  std::vector<SumsByColumn> byColumn = noSums;
  const Index length =
      scattered > 0
          ? partLength(rows.count, layout, static_cast<double>(scattered), 1 + layout.entriesPerRow)
          : partLength(rows.count, 0);
  const Index parts = piecesOf(rows.count, length);
  const double cycles =
      static_cast<double>(rows.count) * (height + 20 * layout.entriesPerRow) * (1 + 0.5 * count);
  workers.reduce(
      parts, workers.threadsFor(parts, cycles),
      [&] {
        return Part{
            Block(layout, reading, rows.count, isRounded ? Precision::Twice : Precision::Double),
            Packed(kBlockRows, 1, Precision::Twice, Packed::Start::Unset),
            Packed(height + 1, count, Precision::Twice), noSums};
      },
      [&](Part& part, Index i) {
        const Panel r = part.residuals.panel();
        for (Block& block = part.block.start(rows.from(i * length, length)); block.hasMore();) {
          block.read();
          Panel z = block.z();
          z.norms = norms.data();
          for (Index t = 0; t < count; ++t) {
            Panel y = slice(z, height + t, 1);
            if (scattered > 0) {
              std::fill(r.hi + block.source().count, r.hi + block.rows(), 0.0);
              std::fill(r.lo + block.source().count, r.lo + block.rows(), 0.0);
              kernels().subtractEntries(block.entries(), block.roots(), &ofScattered(0, t), y, r);
              y.hi = r.hi;
              y.lo = r.lo;
            }
            part.sums.hi(t)[height] += kernels().multiplyResiduals(
                slice(z, 0, height), y, &ofPacked(0, t), block.rows(),
                slice(part.sums.panel(), t, 1), r, t == 0 ? block.prefetch() : Prefetch{});
            if (scattered > 0) part.byColumn[t].add(block.entries(), block.roots(), r);
          }
        }
      },
      [&](Part& part) {
        kernels().drain(part.sums.panel(), total.panel(), kNoDiagonal, height + 1);
        for (std::size_t t = 0; t < byColumn.size(); ++t) part.byColumn[t].moveInto(byColumn[t]);
      });

  ResidualSums sums{Matrix<DoubleDouble>(lines.rows(), count), Vector<DoubleDouble>(count)};
  for (Index t = 0; t < count; ++t) {
    for (Index j = 0; j < lines.rows(); ++j) {
      const Index p = layout.placeOf(j);
      sums.products(j, t) =
          p < 0 ? byColumn[t](~p, 0) : DoubleDouble(total.hi(t)[p], total.lo(t)[p]);
    }
    sums.squares[t] = {total.hi(t)[height], total.lo(t)[height]};
  }
  return sums;
}

}  // namespace fastols
