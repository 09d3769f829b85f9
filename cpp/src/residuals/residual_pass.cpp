#include "residuals/residual_pass.hpp"

#include <algorithm>

#include "data/block.hpp"
#include "data/joint_rows.hpp"

namespace fastols {

ResidualSums sumResiduals(const Table& data, Rows rows, const Moments& moments,
                          const std::vector<Index>& targets, const Eigen::MatrixXd& lines,
                          Workers& workers) {
  const Reading reading{missingRuleOf(moments)};
  const JointRows joint(data, rows, reading.missing);
  Table chosen{data.x, {}, joint.table().weights};
  const Index height = 1 + moments.features(), count = static_cast<Index>(targets.size());
  std::vector<double> norms{std::sqrt(moments.weight.hi)};
  for (Index j = 0; j < moments.features(); ++j) norms.push_back(moments.lengthAbout(j, 0.0));
  for (Index t : targets) {
    chosen.y.push_back(data.y[t]);
    norms.push_back(moments.lengthAbout(moments.features() + t, 0.0));
  }
  // With no shift, a block in doubles holds the values as they are, unless they are weighted or
  // long.
  const std::vector<double> noShift(height + count);
  bool isRounded = chosen.weights.has_value();
  forEachColumn(chosen, [&](const Column& column, Index) { isRounded |= hasLongValues(column); });

  struct Part {
    Block block;
    Packed sums;  // the products, and below them the squares
  };
  const Packed total(height + 1, count, Precision::Twice);
  const Index length = partLength(rows.count, 0), parts = piecesOf(rows.count, length);
  workers.reduce(
      parts,
      workers.threadsFor(parts, static_cast<double>(rows.count * height) * (1 + 0.5 * count)),
      [&] {
        return Part{Block(chosen, noShift, reading, rows.count,
                          isRounded ? Precision::Twice : Precision::Double),
                    Packed(height + 1, count, Precision::Twice)};
      },
      [&](Part& part, Index i) {
        for (Block& block = part.block.start(rows.from(i * length, length)); block.hasMore();) {
          block.read();
          Panel z = block.z();
          z.norms = norms.data();
          for (Index t = 0; t < count; ++t) {
            part.sums.hi(t)[height] += kernels().multiplyResiduals(
                slice(z, 0, height), slice(z, height + t, 1), &lines(0, t), block.rows(),
                slice(part.sums.panel(), t, 1), t == 0 ? block.prefetch() : Prefetch{});
          }
        }
      },
      [&](Part& part) {
        kernels().drain(part.sums.panel(), total.panel(), kNoDiagonal, height + 1);
      });

  ResidualSums sums{Matrix<DoubleDouble>(height, count), Vector<DoubleDouble>(count)};
  for (Index t = 0; t < count; ++t) {
    for (Index j = 0; j < height; ++j) sums.products(j, t) = {total.hi(t)[j], total.lo(t)[j]};
    sums.squares[t] = {total.hi(t)[height], total.lo(t)[height]};
  }
  return sums;
}

}  // namespace fastols
