// Up to kBlockRows rows of a table as Z = √w · [1, X − shift, y − shift]: the packed columns of a
// Layout, and the entries of its scattered ones. After this step nothing knows of strides, types,
// weights or missing values.
#pragma once

#include <vector>

#include "data/entries.hpp"
#include "fastols/options.hpp"
#include "linalg/packed.hpp"
#include "system/threads.hpp"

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

/// Some of the packed columns: the leading ones, and then a run of later ones.
struct Subset {
  Index leading, first = 0, count = 0;

  Index size() const { return leading + count; }
  Index operator[](Index i) const { return i < leading ? i : first + (i - leading); }
};

class Block {
 public:
  Block(const Layout& layout, const Reading& reading, Index mostRows, Precision precision,
        Subset subset);
  Block(const Layout& layout, const Reading& reading, Index mostRows,
        Precision precision = Precision::Double)
      : Block(layout, reading, mostRows, precision, {layout.packedWidth()}) {}

  /// Take the entries from a window that has all the rows, for rows that are read many times.
  void use(const EntryWindow& window) { shared_ = &window; }

  /// Choose the rows that the next calls of read() go through.
  Block& start(Rows rows);
  bool hasMore() const { return left_.count > 0; }

  /// Pack the next kBlockRows of them.
  RowCounts read();

  const Panel& z() const { return z_; }
  Index rows() const { return paddedRows_; }  ///< the padding, and rows left out, are zero
  Rows source() const { return current_; }    ///< the table's rows that z holds

  /// Those of source(). They are not weighted, and may be NaN where the root is not positive.
  EntryRows entries() const {
    if (layout_.stored.empty()) return {};
    return slice(window().scattered(), current_.first - window().rows().first, current_.count);
  }
  Panel roots() const;  ///< √w, or 0 for a row that is left out: the first column of z

  /// What is left to fetch of the next block, for the arithmetic on this one.
  Prefetch prefetch() const { return prefetch(runsWhilePacking_, runs_.size()); }

 private:
  Prefetch prefetch(std::size_t first, std::size_t end) const {
    return hasMore() ? Prefetch{runs_.data() + first, runs_.data() + end, blocksRead_} : Prefetch{};
  }
  const EntryWindow& window() const { return shared_ ? *shared_ : own_; }
  bool isTwice() const { return z_.precision == Precision::Twice; }
  /// In twice the precision the values are packed as they are and shifted last, since that takes
  /// both planes. Otherwise, and before effects, the shift is subtracted while packing.
  bool shiftsLast() const { return isTwice() && !layout_.data.rowShifts; }
  void packValues();
  Index shiftRows();
  void clearRow(Index row);
  void shiftAndWeighExactly();
  void place(const Column& column, Rows rows, Index at);
  void moveWindow();
  void spreadPackedEntries();
  void markFlaws();
  void shiftLongValues(Rows rows);
  bool addLowParts();
  Index dropIncomplete();

  /// A column whose values a double may not hold, and which is then shifted before it is rounded.
  struct LongColumn {
    const Column* column;
    Index at;
    double shift;
    std::vector<double> lowParts;  // of the current rows, in twice the precision
  };

  const Layout& layout_;
  Subset subset_;
  bool isWeighted_;
  EntryWindow own_;
  const EntryWindow* shared_ = nullptr;
  std::vector<double> shift_;  // what is left for the kernels to subtract
  std::vector<LongColumn> longColumns_;
  Reading reading_;
  Packed packed_;
  Panel z_;
  std::vector<Strip> strips_, packedStrips_;
  std::vector<double> zeros_;
  std::vector<Prefetch::Run> runs_;
  std::size_t runsWhilePacking_ = 0;
  // The columns that the kernels cannot read in place for all of the rows.
  std::vector<std::pair<const Column*, Index>> toDecode_;
  Rows current_, left_;
  std::uintptr_t blocksRead_ = 0;
  Index paddedRows_ = 0;
  Index leadingOnes_ = 0;  // rows of the first column that still hold 1
};

// Rows are summed in parts: in doubles within one, in double-double across them.
constexpr Index kLongestPart = 32 * kBlockRows;

// Up to this width each thread takes rows and keeps a matrix of its own. Beyond it that matrix
// would not stay in cache, so threads take tiles of a shared one where they can.
constexpr Index kWidestPerThread = 640;

/// Long enough to outweigh its merge, and short enough to leave several for each thread and not to
/// keep Ctrl-C waiting.
Index partLength(Index rows, Index width);

/// The same if each part has so many sums to clear and to merge, and each row adds to so many.
Index partLength(Index rows, const Layout& layout, double sums, double sumsPerRow);

/// Call visit(block, results) for each block of the rows, in parallel. `results` is room for that
/// many linear forms of each row.
template <class Visit>
void forEachBlock(const Layout& layout, Rows rows, const Reading& reading, Index forms,
                  Workers& workers, Visit visit) {
  const Index length = partLength(rows.count, layout, 0, 1);
  const double cycles =
      static_cast<double>(rows.count) *
      (layout.packedWidth() * (forms / 16.0 + 2) + layout.entriesPerRow * (forms + 8));
  workers.forEach(piecesOf(rows.count, length), cycles, [&](Index i) {
    const Rows part = rows.from(i * length, length);
    Block block(layout, reading, part.count);
    const Packed results(std::min(part.count, kBlockRows), forms);
    for (block.start(part); block.hasMore();) {
      block.read();
      visit(block, results.panel());
    }
  });
}

}  // namespace fastols
