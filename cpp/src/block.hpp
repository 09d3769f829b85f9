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

  /// Choose the rows that the next calls of read() go through.
  Block& start(Rows rows);
  bool hasMore() const { return left_.count > 0; }

  /// Pack the next kBlockRows of them.
  RowCounts read();

  const Panel& z() const { return z_; }
  Index rows() const { return paddedRows_; }  ///< the padding, and rows left out, are zero
  Rows source() const { return current_; }    ///< the table's rows that z holds
  Prefetch prefetch() const {
    return {runs_.data(), runs_.data() + (hasMore() ? runs_.size() : 0), blocksRead_};
  }

 private:
  void place(const Column& column, Rows rows, Index at);
  void shiftLongValues(Rows rows);
  bool addLowParts();
  Index dropIncomplete(Index rows);
  void planPrefetch();

  /// A column whose values a double may not hold, and which is then shifted before it is rounded.
  struct LongColumn {
    const Column* column;
    Index at;
    double shift;
    std::vector<double> lowParts;  // of the current rows, in twice the precision
  };

  const Table& data_;
  std::vector<double> shift_;  // what is left for the kernels to subtract
  std::vector<LongColumn> longColumns_;
  Missing missing_;
  Packed packed_;
  Panel z_;
  std::vector<Strip> strips_, packedStrips_;
  std::vector<double> zeros_;
  std::vector<Prefetch::Run> runs_;
  std::vector<std::pair<const Column*, Index>> unsteady_;  // not in place for all the rows
  Rows current_, left_;
  std::uintptr_t blocksRead_ = 0;
  Index paddedRows_ = 0;
  Index leadingOnes_ = 0;  // rows of the first column that still hold 1
};

// Rows are summed in parts: in doubles within one, in double-double across them.
constexpr Index kLongestPart = 32 * kBlockRows;

/// Long enough to outweigh its merge, and short enough to leave several for each thread.
Index partLength(Index rows);

}  // namespace fastols
