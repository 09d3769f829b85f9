// Packs up to kBlockRows rows of a table as Z = √w · [1, X − shift, y − shift], with categories
// expanded. After this step nothing knows of layout, type, weights or missing values.
#pragma once

#include <vector>

#include "columns.hpp"
#include "fastols/options.hpp"
#include "packed.hpp"

namespace fastols {

struct RowCounts {
  Index used = 0;
  Index missing = 0;
  double logWeight = 0.0;

  void operator+=(const RowCounts& more) {
    used += more.used;
    missing += more.missing;
    logWeight += more.logWeight;
  }
};

class Block {
 public:
  /// `shift` has an entry for each column of Z, and must be 0 for the first and for indicators.
  Block(const Table& data, const std::vector<double>& shift, Missing missing, Index mostRows,
        bool precise = false);

  /// Pack the first kBlockRows of `rows`, and plan to prefetch the next.
  RowCounts read(Rows rows);

  const Panel& z() const { return z_; }
  Index rows() const { return paddedRows_; }  ///< the padding, and rows left out, are zero
  Prefetch prefetch() const { return {runs_.data(), runs_.data() + runs_.size()}; }

 private:
  void place(const Column& column, Rows rows, Index at);
  Index dropIncomplete(Index rows);
  void planPrefetch(Index rowsAhead);

  const Table& data_;
  const std::vector<double>& shift_;
  Missing missing_;
  Packed packed_;
  Panel z_;
  std::vector<Strip> strips_, packedStrips_;
  std::vector<double> zeros_;
  std::vector<Prefetch::Run> runs_;
  Index paddedRows_ = 0;
  Index leadingOnes_ = 0;  // rows of the first column that still hold 1
};

/// Rows are summed in parts of this length: in doubles within one, in double-double across them.
Index partLength(Index rows);

}  // namespace fastols
