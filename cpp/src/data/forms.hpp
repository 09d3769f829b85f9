// Linear forms of a block's rows: out = Z · coef.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "data/block.hpp"

namespace fastols {

class Forms {
 public:
  /// `coef` has a row for each column of Z. A form costs less if its last rows are 0, and so are
  /// those of the forms before it.
  Forms(const std::vector<Index>& packed, const std::vector<Index>& scattered,
        const Eigen::Ref<const Eigen::MatrixXd>& coef);
  Forms(const Layout& layout, const Eigen::Ref<const Eigen::MatrixXd>& coef)
      : Forms(layout.packedColumns(), layout.scattered, coef) {}

  Index size() const { return ofPacked_.cols(); }

  void apply(const Block& block, Panel out) const {
    apply(block.z(), block.entries(), block.z().hi, block.rows(), out);
  }

  /// The entries count times their rows' factors, or once if there are none.
  void apply(Panel z, const EntryRows& entries, const double* factors, Index rows, Panel out) const;

 private:
  Eigen::MatrixXd ofPacked_;
  Eigen::MatrixXd ofScattered_;  // transposed
  std::vector<Index> depth_;
};

}  // namespace fastols
