// The boundary of the code that is compiled once per instruction set: pointers and sizes only.
//
// Most kernels work on packed columns of doubles: 64-byte aligned, and zero-padded to a whole
// number of cache lines. Vectors run down the rows, so no width is a special case.
#pragma once

#include <cstdint>

#include "fastols/precision.hpp"
#include "fastols/table.hpp"
#include "kernels/records.hpp"

namespace fastols {

constexpr Index kLine = 8;          // doubles in a cache line
constexpr Index kBlockRows = 256;   // three packed columns and a stream of others fit in L1
constexpr Index kMostUnpacked = 6;  // with more, too many of their sums spill from the registers

/// Call `visit` with a value of the C++ type behind `type`. Kernels read no Float16 or Bit.
template <class Visit>
auto withValueType(Type type, Visit visit) {
  // clang-format off
  switch (type) {
    case Type::Float32: return visit(float{});
    case Type::Int8: return visit(std::int8_t{});
    case Type::Int16: return visit(std::int16_t{});
    case Type::Int32: return visit(std::int32_t{});
    case Type::Int64: return visit(std::int64_t{});
    case Type::UInt8: return visit(std::uint8_t{});
    case Type::UInt16: return visit(std::uint16_t{});
    case Type::UInt32: return visit(std::uint32_t{});
    case Type::UInt64: return visit(std::uint64_t{});
    default: return visit(double{});
  }
  // clang-format on
}

/// A stretch of one source column. With no data, its packed column is left as it is.
struct Strip {
  const char* data;
  Index stride;
  Index size;  // of one value, in bytes
  Type type;
};

/// Packed columns, `stride` doubles apart. In twice the precision each value is hi + lo.
struct Panel {
  double* hi;
  double* lo;           // null if all zero
  const double* norms;  // of the columns; only in twice the precision
  Index stride;
  Index columns;
  Precision precision = Precision::Double;
};

/// Sparse rows. Row r has the entries from starts[r] up to starts[r + 1], in the order of their
/// columns.
struct EntryRows {
  const Index* starts;
  const std::int32_t* columns;
  const double* values;
  Index rows;
};

constexpr Index kCodesAhead = 32;

/// A LevelTable, and which of its levels each row of a block has, and kCodesAhead more rows.
struct RowsByLevel {
  double* table;
  Index stride;
  const std::int32_t* codes;
};

/// Rows in the order of their groups, each with its level in `others` more factors.
struct GroupedRows {
  Index groups;
  const Index* starts;
  const double* inverseWeights;  // of the groups
  const std::int32_t* levels;
  Index others;
  const double* weights;  // null for ones
};

/// Source memory that the next block needs, fetched from inside the work on this one.
struct Prefetch {
  struct Run {  // kRunLength addresses, which move by `leap` from one block to the next
    std::uintptr_t first, step, leap;
  };
  static constexpr Index kRunLength = 32;
  const Run* next = nullptr;
  const Run* end = nullptr;
  std::uintptr_t blocksAhead = 0;
};

/// A column's factor and its sum, side by side: an entry that has fetched one finds the other in
/// cache.
struct FactorAndSum {
  double factor, sum;
};

constexpr std::int64_t kNoLabel = INT64_MIN;  // a missing one

struct LabelBounds {
  std::int64_t least, greatest;  // of those that are not missing
};

struct CodeBounds {
  std::int32_t least, greatest;  // the least of those that are not negative
  bool anyNegative;
};

struct WeightTotals {
  Index positive;
  double logSum;
};

struct Kernels {
  const char* name;
  Index lanes;  ///< the doubles in a vector

  /// Whether a vector is shorter than a cache line. Arithmetic then outlasts reading from far fewer
  /// columns on.
  bool hasNarrowVectors() const { return lanes < kLine; }

  /// out(r, j) = strips[j][r] − shift[j]
  void (*pack)(const Strip* strips, const double* shift, Index rows, Panel out, Prefetch prefetch);

  /// out(r) += Σⱼ coef[j] · (strips[j][r] − shift[j]), straight from the source.
  void (*dot)(const Strip* strips, const double* shift, const double* coef, Index count, Index rows,
              double* out);

  /// c += ZᵀZ for Z = [1, strips − shift], straight from 2 to kMostUnpacked strips of Float64.
  /// With so few products, packing would cost more than they do.
  void (*multiplyUnpacked)(const Strip* strips, const double* shift, Index rows, Panel c);

  /// Replace weights by their square roots, whose rounding errors go to `lo` if it is not null.
  WeightTotals (*takeRoots)(double* weights, double* lo, Index rows);

  /// out(r, j) = z(r, j) · factor[r], perhaps in place
  void (*scaleRows)(Panel z, const double* factor, Index rows, Panel out);

  /// z ← (z.hi − shift) · root in twice the precision, with its norms. Roots may be null.
  /// Returns whether any of z.lo is non-zero.
  bool (*shiftExactly)(Panel z, const double* shift, const double* rootHi, const double* rootLo,
                       Index rows, double* norms);

  /// c(i, j) += aᵢ · bⱼ for i ≤ j + diagonal, and perhaps a little beyond; in the precision
  /// of a. The columns of c are padded by at least kLine − 1.
  void (*multiply)(Panel a, Panel b, Index rows, Index diagonal, Panel c, Prefetch prefetch);

  /// With r = y − Σⱼ coef[j] · xⱼ, in twice the precision: add each xⱼ · r to the
  /// one column of `sums`, leave r in `out`, and return r · r. The norms of x and y may be any
  /// upper bounds.
  double (*multiplyResiduals)(Panel x, Panel y, const double* coef, Index rows, Panel sums,
                              Panel out, Prefetch prefetch);

  /// Move entries (i, j) of `part` with i ≤ j + diagonal and i < height into `total`, in twice the
  /// precision, leaving zeros.
  void (*drain)(Panel part, Panel total, Index diagonal, Index height);

  /// outₖ = Σⱼ coef[j + k · z.columns] · zⱼ, where coef is 0 for j ≥ depth[k]. Depths ascend.
  void (*combine)(Panel z, const double* coef, const Index* depth, Index rows, Panel out);

  // In these an entry counts times its row's root, and not at all unless that is positive. A panel
  // of roots with no data stands for ones. The sums are in twice the precision.

  /// sums(c, j) += entry(r, c) · z(r, j). For each c and each vector of columns j, `sums` has the
  /// high parts and then the low parts; if z has one column, that vector is one double long.
  void (*sumByColumn)(EntryRows entries, Panel roots, Panel z, double* sums);

  /// Add the product of each two entries of a row, in the columns b < c, to sums[starts[c] + b],
  /// and each square to sums[starts[c + 1] − 1]. With no `starts`, add only the squares, to
  /// sums[c].
  void (*multiplyEntries)(EntryRows entries, Panel roots, const Index* starts, DoubleDouble* sums);

  /// out(r) = y(r) − Σ entry(r, c) · coef[c]
  void (*subtractEntries)(EntryRows entries, Panel roots, const double* coef, Panel y, Panel out);

  /// In doubles: fitted(r) += Σ entry(r, c) · factor of c, and then sum of c += entry(r, c) ·
  /// fitted(r).
  void (*fitAndSumEntries)(EntryRows entries, const double* roots, double* fitted,
                           FactorAndSum* slots);

  LabelBounds (*boundLabels)(const std::int64_t* labels, Index count);

  /// out[r] = labels[r] − least, or −1 if it is missing
  void (*placeLabels)(const std::int64_t* labels, Index count, std::int64_t least,
                      std::int32_t* out);

  CodeBounds (*boundCodes)(const std::int32_t* codes, Index count);

  /// out[r] = codes[r], brought into [first, last], less first
  void (*clampCodes)(const std::int32_t* codes, Index count, std::int32_t first, std::int32_t last,
                     std::int32_t* out);

  /// sums(level of r, j) += z(r, j), for each of `count` factors.
  void (*addToLevels)(Panel z, Index rows, const RowsByLevel* sums, Index count, Prefetch prefetch);

  /// z(r, j) −= Σ effects(level of r, j) over `count` factors, for j ≥ from.
  void (*subtractLevels)(const RowsByLevel* effects, Index count, Index rows, Index from, Panel z,
                         Prefetch prefetch);

  /// With t the sum of `in` over a row's levels, and m its mean over the group: add w · (t − m) to
  /// `out` at each of those levels. With no `in`, t is 0 and m is the group's row of `ofGroups`.
  /// With no `out`, subtract m from that row.
  void (*sweepGroups)(GroupedRows rows, const double* in, double* ofGroups, double* out,
                      Index stride);

  // These take one fit for each of `lanes`, and roomFor() doubles for each. Those that read rows
  // return whether any may be infinite or of negative weight.

  /// records[i] = the moments of counts[i] rows from firsts[i] on, unless it is null.
  bool (*sumPieces)(const LaneRows& source, const Index* firsts, const Index* counts,
                    double* const* records, double* room);

  /// records[i] = the merge of column i of `lists`, which is steps × lanes, unless it is null.
  void (*mergeRecords)(RecordShape shape, const double* const* lists, Index steps,
                       double* const* records, double* room);

  /// `precision` is that in which their rows were summed.
  void (*solveRecords)(const LaneProblem& problem, Precision precision,
                       const double* const* records, const Index* fits, double* room);

  LaneReport (*slideWindows)(const LaneRows& source, const LaneProblem& problem,
                             const LaneWindows& windows, double* room);

  /// Add each of the first `rows` to the sums of its code.
  bool (*addToGroups)(const LaneRows& source, const std::int32_t* codes, Index rows,
                      GroupSums& sums, double* room);

  /// Merge slots[i] into records[i].
  void (*mergeSlots)(SlotShape shape, const double* const* slots, double* const* records,
                     double* room);

  /// y += factor · x
  void (*addMultiple)(DoubleDouble* y, const DoubleDouble* x, const DoubleDouble& factor,
                      Index count);

  /// sum += x · y
  void (*addDot)(DoubleDouble& sum, const DoubleDouble* x, const DoubleDouble* y, Index count);
};

/// The best set that this CPU runs and FASTOLS_ISA allows.
const Kernels& kernels();

}  // namespace fastols
