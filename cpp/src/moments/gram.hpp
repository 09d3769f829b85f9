// The one pass over the data: ZᵀZ, for the Z of block.hpp.
#pragma once

#include <vector>

#include "data/block.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

/// Which products a pass takes, beside those of each column with 1 and with itself.
enum class Products { OfAllPairs, None };

/// ZᵀZ, less the products that Moments has no place for. Columns are numbered as in Z.
class Gram {
 public:
  Gram(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
       Precision precision, Products products, Workers& workers);

  const RowCounts& counts() const { return counts_; }

  DoubleDouble sum(Index j) const { return product(0, j); }  ///< with the first column
  DoubleDouble squares(Index j) const;

  /// The products of column j with the columns from 1 to `count`, which lie before it.
  void copyProducts(Index j, Index count, DoubleDouble* out) const;

 private:
  struct Pass;

  DoubleDouble product(Index i, Index j) const;
  DoubleDouble ofPacked(Index i, Index j) const {
    return {packed_.hi(j)[i], packed_.lo(j) ? packed_.lo(j)[i] : 0.0};
  }
  void placeEntryProducts(Products products);
  RowCounts sumScattered(const Pass& pass, bool withPacked, Workers& workers);
  void sumLaterColumns(const Pass& pass, Workers& workers);

  Layout layout_;
  /// So many packed columns have products with all others. The next row of `packed_` holds the
  /// squares of the later ones.
  Index leading_;
  Packed packed_;
  SumsByColumn scatteredByPacked_;
  std::vector<Index> starts_;  // see Kernels::multiplyEntries
  std::vector<DoubleDouble> scattered_;
  RowCounts counts_;
};

}  // namespace fastols
