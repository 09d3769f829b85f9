// Reading the fitted rows again, for their scores or their influence.
#pragma once

#include "data/checks.hpp"
#include "inference/fingerprint.hpp"

namespace fastols {

/// Throw unless a weight, or a sum of weights, is a whole number to rounding.
inline void checkIsCount(double weight) {
  if (!(std::abs(weight - std::round(weight)) > 1e-14 * weight)) return;
  refuse(
      "Weights that count rows must be whole numbers. Round them, or take them as precision "
      "weights.");
}

/// The checks that every such pass begins with.
inline Rows checkedFittedRows(const Table& data, const Moments& moments) {
  const Rows rows = checkedRowsToFit(data);
  if (widthOf(data.y) != moments.targets) refuseOtherData("y has another shape");
  return rows;
}

/// One read of a batch of the fitted rows.
struct ScorePass {
  const Model& model;
  Index target;
  Weights weights;
  const Whitening& whitening;
  const Layout& layout;
  Rows rows;
  Workers& workers;

  /// Call add(state, block) for each block, and commit(state) for each part, in order. States come
  /// from make(). A `length` of 0 leaves that of the parts open.
  template <class Make, class Add, class Commit>
  Fingerprint run(Make make, Add add, Commit commit, Index length = 0) const {
    struct Part {
      Block block;
      Fingerprinter fingerprinter;
      decltype(make()) state;
    };
    const Moments& moments = model.moments();
    // In the fitted data, a level that the fit did not see is in a row that it left out.
    const Reading reading{missingRuleOf(moments), &moments, Unseen::Baseline};
    const auto dense = static_cast<double>(whitening.dense() + 4);
    if (length == 0)
      length = partLength(rows.count, layout, static_cast<double>(layout.scatteredWidth()) * dense,
                          4 * dense);
    const Index parts = piecesOf(rows.count, length);
    const double cycles = static_cast<double>(rows.count) * dense * (dense / 8 + 3);
    Fingerprint fingerprint(moments);
    workers.reduce(
        parts, workers.threadsFor(parts, cycles),
        [&] {
          return Part{Block(layout, reading, rows.count),
                      {layout, 1 + moments.features() + target},
                      make()};
        },
        [&](Part& part, Index i) {
          for (Block& block = part.block.start(rows.from(i * length, length)); block.hasMore();) {
            part.fingerprinter.add(block, block.read().used);
            if (weights == Weights::Counts) {
              for (Index r = 0; r < block.rows(); ++r) checkIsCount(square(block.z().hi[r]));
            }
            add(part.state, block);
          }
        },
        [&](Part& part) {
          part.fingerprinter.moveInto(fingerprint);
          commit(part.state);
        });
    if (!fingerprint.sums.allFinite()) checkValues(layout.data, rows, reading.missing);
    return fingerprint;
  }
};

}  // namespace fastols
