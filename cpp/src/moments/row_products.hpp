// ZZᵀ for Z = √w · (X − shift): the pass of products.hpp with rows and columns swapped. A row that
// is left out has the root 0, and its products mean nothing.
#pragma once

#include "data/block.hpp"
#include "data/joint_rows.hpp"
#include "fastols/moments.hpp"

namespace fastols {

class RowProducts {
 public:
  /// The moments are those of all rows of the data, and need no products. Of the levels, only those
  /// among `columns` count. If `isCentred`, offsets are shifted away.
  RowProducts(const Table& data, const Moments& moments, const std::vector<Index>& columns,
              bool isCentred, Precision precision, Workers& workers);
  RowProducts(const RowProducts&) = delete;

  const Vector<DoubleDouble>& roots() const { return roots_; }
  const Matrix<DoubleDouble>& targets() const { return targets_; }  ///< √w · (y − shift)

  DoubleDouble operator()(Index i, Index j) const {
    if (i > j) std::swap(i, j);
    const DoubleDouble packed = entryOf(packed_.panel(), i, j);
    return scattered_.empty() ? packed
                              : packed + scattered_[j * (j + 1) / 2 + i] * roots_[i] * roots_[j];
  }

  /// Zᵀa, with a row for each column of X.
  Matrix<DoubleDouble> combineRows(const Matrix<DoubleDouble>& a, Workers& workers) const;

 private:
  struct Pass;
  class Transposed;

  /// The packed ones.
  Index features() const { return layout_.packedWidth() - 1 - targets_.cols(); }
  Block newBlock(Index first, Index count) const;
  void readTargets();
  void multiplyScattered(const std::vector<Index>& columns, Workers& workers);

  Rows rows_;
  Precision precision_;
  Reading reading_;
  JointRows joint_;
  std::vector<double> shift_;
  Layout layout_;
  EntryWindow window_;
  Vector<DoubleDouble> roots_;
  Matrix<DoubleDouble> targets_;
  Packed packed_;
  std::vector<DoubleDouble> scattered_;  // not weighted
};

}  // namespace fastols
