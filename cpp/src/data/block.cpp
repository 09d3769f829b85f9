#include "data/block.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numeric>

#include "data/prefetch.hpp"
#include "data/row_shifts.hpp"

namespace fastols {

Block::Block(const Layout& layout, const Reading& reading, Index mostRows, Precision precision,
             Subset subset)
    : layout_(layout),
      subset_(subset),
      isWeighted_(layout.data.weights),
      shift_(subset.size()),
      reading_(reading),
      packed_(std::min(mostRows, kBlockRows), subset.size(), precision, Packed::Start::Unset),
      z_(packed_.panel()),
      strips_(subset.size()),
      zeros_(subset.size()) {
  for (Index j = 0; reading.missing == Missing::Drop && j < z_.columns; ++j) {
    packedStrips_.push_back(stripOf(packed_.hi(j)));
  }
  for (Index at = 1; at < z_.columns; ++at) {
    const auto [column, inZ] = layout.packed[subset[at]];
    const double shift = shift_[at] =
        (layout.data.rowShifts ? layout.data.rowShifts->shift : layout.shift)[inZ];
    if (column && (shiftsLast() ? hasLongValues(*column) : needsExactShift(*column, shift))) {
      longColumns_.push_back({column, at, shift, {}});
    }
  }
}

Block& Block::start(Rows rows) {
  left_ = rows;
  blocksRead_ = 0;
  toDecode_.clear();
  for (Index at = 0; at < z_.columns; ++at) {
    const Column* column = layout_.packed[subset_[at]].column;
    if (column) strips_[at] = stripInPlace(*column, rows);
    if (column && !strips_[at].data) toDecode_.emplace_back(column, at);
  }
  // A table of 2¹⁶ doubles, half a megabyte, is in cache already.
  if (rows.count > kBlockRows && layout_.data.x.front().rows() * z_.columns > 1 << 16)
    planPrefetch(strips_, runs_);
  // With few columns the arithmetic is over before the next block has come, so packing fetches too.
  runsWhilePacking_ = z_.columns <= (kernels().hasNarrowVectors() ? 12 : 40) ? runs_.size() / 2 : 0;
  return *this;
}

RowCounts Block::read() {
  current_ = left_.from(0, kBlockRows);
  if (!layout_.stored.empty()) moveWindow();
  left_ = left_.from(current_.count, left_.count);
  paddedRows_ = wholeLines(current_.count);
  packValues();

  RowCounts counts{current_.count - (layout_.data.rowShifts ? shiftRows() : 0)};
  counts.missing = reading_.missing == Missing::Drop ? dropIncomplete() : 0;
  counts.used -= counts.missing;
  leadingOnes_ = counts.used < current_.count || !window().flaws().empty() ? 0 : current_.count;
  double* const weights = packed_.hi(0);
  if (isTwice()) packed_.norms()[0] = std::sqrt(valuesOf(z_, 0, current_.count).sum());
  if (isWeighted_) {
    const WeightTotals totals = kernels().takeRoots(weights, packed_.lo(0), paddedRows_);
    counts.used = totals.positive;
    counts.logWeight = totals.logSum;
  }
  if (isTwice()) {
    shiftAndWeighExactly();
  } else if (isWeighted_) {
    const Panel values = slice(z_, 1, z_.columns);
    kernels().scaleRows(values, weights, paddedRows_, values);
  }
  return counts;
}

/// The weights, or ones, go to the first column.
void Block::packValues() {
  const Rows rows = current_;
  if (!isWeighted_ && leadingOnes_ < rows.count) std::fill_n(packed_.hi(0), rows.count, 1.0);
  if (blocksRead_++ > 0) {
    for (Strip& strip : strips_) strip.data += kBlockRows * strip.stride;
  }
  for (const auto& [column, at] : toDecode_) place(*column, rows, at);
  const bool hasEffects = layout_.data.rowShifts && !layout_.data.rowShifts->effects.empty();
  kernels().pack(strips_.data(), shiftsLast() ? zeros_.data() : shift_.data(), rows.count, z_,
                 hasEffects ? Prefetch{} : prefetch(0, runsWhilePacking_));
  for (const auto& [column, at] : toDecode_) strips_[at] = {};
  shiftLongValues(rows);
  if (layout_.packsSparse()) spreadPackedEntries();
  if (!window().flaws().empty()) markFlaws();
  for (Index r = rows.count; r < paddedRows_; ++r) clearRow(r);
}

/// Returns how many rows were left out.
Index Block::shiftRows() {
  const RowShifts& shifts = *layout_.data.rowShifts;
  shifts.subtract(current_, 0, slice(z_, 0, subset_.leading), prefetch(0, runsWhilePacking_));
  shifts.subtract(current_, subset_.first, slice(z_, subset_.leading, subset_.count), {});
  for (Index r = current_.count; r < paddedRows_; ++r) clearRow(r);
  if (shifts.isLeftOut.empty()) return 0;
  const std::uint8_t* const isLeftOut = &shifts.isLeftOut[current_.first];
  const Index count = std::accumulate(isLeftOut, isLeftOut + current_.count, 0);
  for (Index r = 0; count > 0 && r < current_.count; ++r) {
    if (isLeftOut[r]) clearRow(r);
  }
  return count;
}

void Block::moveWindow() {
  const Rows held = window().rows();
  if (held.list == current_.list && held.first <= current_.first &&
      current_.first + current_.count <= held.first + held.count) {
    return;
  }
  constexpr double kEntriesInCache = 4096;
  const auto inCache = static_cast<Index>(kEntriesInCache / (1 + layout_.entriesPerRow));
  const Index blocks = 1 + std::max(inCache, layout_.rowsWorthSearching) / kBlockRows;
  own_.load(layout_, left_.from(0, blocks * kBlockRows), reading_);
}

void Block::spreadPackedEntries() {
  const double* const shift = isTwice() ? zeros_.data() : shift_.data();
  for (Index at = 1; at < z_.columns; ++at) {
    if (!layout_.packed[subset_[at]].column)
      std::fill_n(packed_.hi(at), current_.count, 0 - shift[at]);
  }
  const EntryRows entries =
      slice(window().packed(), current_.first - window().rows().first, current_.count);
  for (Index r = 0; r < entries.rows; ++r) {
    const std::int32_t* const end = entries.columns + entries.starts[r + 1];
    const auto spread = [&](Index first, Index count, Index firstAt) {
      const auto* place = std::lower_bound(entries.columns + entries.starts[r], end, first);
      for (; place < end && *place < first + count; ++place) {
        const Index at = firstAt + (*place - first);
        packed_.hi(at)[r] = entries.values[place - entries.columns] - shift[at];
      }
    };
    spread(0, subset_.leading, 0);
    spread(subset_.first, subset_.count, subset_.leading);
  }
}

/// An entry that is not finite shows in its row's weight, and so has the fate of any other value.
void Block::markFlaws() {
  const double* flaws = &window().flaws()[current_.first - window().rows().first];
  valuesOf(z_, 0, current_.count) += Eigen::ArrayXd::Map(flaws, current_.count);
}

Panel Block::roots() const {
  Panel first = slice(z_, 0, 1);
  if (!isWeighted_) first.lo = nullptr;
  return first;
}

/// Make a packed row zero, once all of the shift is taken off.
void Block::clearRow(Index row) {
  for (Index j = 0; j < z_.columns; ++j) packed_.hi(j)[row] = shiftsLast() ? shift_[j] : 0.0;
}

void Block::shiftAndWeighExactly() {
  const double* roots = isWeighted_ ? packed_.hi(0) : nullptr;
  if (!roots) std::fill_n(packed_.lo(0), paddedRows_, 0.0);
  const bool inexact = kernels().shiftExactly(slice(packed_.panel(), 1, z_.columns),
                                              shiftsLast() ? &shift_[1] : zeros_.data(), roots,
                                              packed_.lo(0), paddedRows_, packed_.norms() + 1);
  z_.lo = addLowParts() || inexact || roots ? packed_.lo(0) : nullptr;
}

// Point the strip at the source if the kernel can read it there, or else at a decoded copy.
void Block::place(const Column& column, Rows rows, Index at) {
  double* const out = packed_.hi(at);
  const bool isWeights = at == 0;
  if (column.ticksPerDay > 0 && !isWeights) return;  // shiftLongValues reads it
  strips_[at] = stripInPlace(column, rows);
  if (strips_[at].data) return;
  decode(column, rows, out);
  strips_[at] = stripOf(out);
}

void Block::shiftLongValues(Rows rows) {
  for (auto& [column, at, shift, lowParts] : longColumns_) {
    // Twice the precision has room for every digit, however small the shift. Its values are not
    // shifted yet, so they show whether any was rounded. NaN hides that.
    const auto packed = Eigen::ArrayXd::Map(packed_.hi(at), rows.count);
    const bool exactly = needsExactShift(*column, shift) || !(packed.abs().sum() < 0x1p53);
    shift_[at] = exactly ? 0.0 : shift;
    lowParts.resize(exactly && shiftsLast() ? rows.count : 0);
    if (!exactly) continue;
    decodeShifted(*column, rows, shift, packed_.hi(at), shiftsLast() ? lowParts.data() : nullptr);
  }
}

/// Returns whether there were any.
bool Block::addLowParts() {
  bool added = false;
  for (const LongColumn& entry : longColumns_) {
    const auto count = static_cast<Index>(entry.lowParts.size());
    const auto low = Eigen::ArrayXd::Map(entry.lowParts.data(), count);
    if (low.abs().sum() == 0) continue;
    Eigen::ArrayXd::Map(packed_.lo(entry.at), count) +=
        low * Eigen::ArrayXd::Map(packed_.hi(0), count);
    added = true;
  }
  return added;
}

Index Block::dropIncomplete() {
  const Index rows = current_.count;
  double probe[kBlockRows] = {};  // NaN where a row is not all finite
  kernels().dot(packedStrips_.data(), zeros_.data(), zeros_.data(), z_.columns, rows, probe);
  Index dropped = 0;
  for (Index r = 0; r < rows; ++r) {
    bool incomplete = false;
    for (Index j = 0; probe[r] != 0.0 && !incomplete && j < z_.columns; ++j) {
      incomplete = std::isnan(packed_.hi(j)[r]);
    }
    if (incomplete) clearRow(r);
    dropped += incomplete;
  }
  return dropped;
}

Index partLength(Index rows, Index width) {
  constexpr Index kShortest = 4 * kBlockRows, kFewest = 8;
  if (width > kWidestPerThread) return kShortest;
  return std::clamp(piecesOf(rows, kFewest * kBlockRows) * kBlockRows, kShortest, kLongestPart);
}

Index partLength(Index rows, const Layout& layout, double sums, double sumsPerRow) {
  const Index usual = partLength(rows, layout.packedWidth());
  if (layout.stored.empty()) return usual;
  // A part adds to each sum 16 times on average, unless that would keep Ctrl-C waiting.
  const double additions = std::max(sums, std::min(16 * sums, 1e8));
  const double wanted =
      std::max(additions / sumsPerRow, static_cast<double>(layout.rowsWorthSearching));
  if (wanted <= static_cast<double>(usual)) return usual;
  // An even number of them keeps two threads busy.
  const Index parts = 2 * static_cast<Index>(std::ceil(static_cast<double>(rows) / (2 * wanted)));
  return std::max(usual, piecesOf(rows, std::max<Index>(parts, 1) * kBlockRows) * kBlockRows);
}

}  // namespace fastols
