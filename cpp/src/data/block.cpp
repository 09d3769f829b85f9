#include "data/block.hpp"

#include <Eigen/Core>
#include <cmath>

#include "data/prefetch.hpp"

namespace fastols {

Block::Block(const Table& data, const std::vector<double>& shift, const Reading& reading,
             Index mostRows, Precision precision)
    : data_(data),
      shift_(shift),
      reading_(reading),
      packed_(std::min(mostRows, kBlockRows), static_cast<Index>(shift.size()), precision,
              Packed::Start::Unset),
      z_(packed_.panel()),
      strips_(shift.size()),
      zeros_(shift.size()) {
  for (Index j = 0; reading.missing == Missing::Drop && j < z_.columns; ++j) {
    packedStrips_.push_back(stripOf(packed_.hi(j)));
  }
  forEachColumn(data, [&](const Column& column, Index j) {
    if (precision == Precision::Twice ? hasLongValues(column)
                                      : needsExactShift(column, shift[j + 1])) {
      longColumns_.push_back({&column, j + 1, shift[j + 1], {}});
    }
  });
}

Block& Block::start(Rows rows) {
  left_ = rows;
  blocksRead_ = 0;
  toDecode_.clear();
  const auto plan = [&](const Column& column, Index at) {
    strips_[at] = stripInPlace(column, rows);
    if (!strips_[at].data) toDecode_.emplace_back(&column, at);
  };
  if (data_.weights) plan(*data_.weights, 0);
  forEachColumn(data_, [&](const Column& column, Index j) { plan(column, j + 1); });
  // A table of 2¹⁶ doubles, half a megabyte, is in cache already.
  if (rows.count > kBlockRows && data_.x.front().rows() * z_.columns > 1 << 16)
    planPrefetch(strips_, runs_);
  // With few columns the arithmetic is over before the next block has come, so packing fetches too.
  runsWhilePacking_ = z_.columns <= (kernels().hasNarrowVectors ? 12 : 40) ? runs_.size() / 2 : 0;
  return *this;
}

// In doubles the shift is subtracted while packing. In twice the precision the values are packed as
// they are and shifted last, since that takes both planes.
RowCounts Block::read() {
  current_ = left_.from(0, kBlockRows);
  left_ = left_.from(current_.count, left_.count);
  paddedRows_ = wholeLines(current_.count);
  packValues();

  RowCounts counts{current_.count, reading_.missing == Missing::Drop ? dropIncomplete() : 0};
  counts.used -= counts.missing;
  leadingOnes_ = counts.missing > 0 ? 0 : current_.count;
  double* const weights = packed_.hi(0);
  if (isTwice()) packed_.norms()[0] = std::sqrt(valuesOf(z_, 0, current_.count).sum());
  if (data_.weights) {
    const WeightTotals totals = kernels().takeRoots(weights, packed_.lo(0), paddedRows_);
    counts.used = totals.positive;
    counts.logWeight = totals.logSum;
  }
  if (isTwice()) {
    shiftAndWeighExactly();
  } else if (data_.weights) {
    kernels().scaleRows(slice(z_, 1, z_.columns), weights, paddedRows_);
  }
  return counts;
}

/// The weights, or ones, go to the first column.
void Block::packValues() {
  const Rows rows = current_;
  if (!data_.weights && leadingOnes_ < rows.count) std::fill_n(packed_.hi(0), rows.count, 1.0);
  if (blocksRead_++ > 0) {
    for (Strip& strip : strips_) strip.data += kBlockRows * strip.stride;
  }
  for (const auto& [column, at] : toDecode_) place(*column, rows, at);
  kernels().pack(strips_.data(), isTwice() ? zeros_.data() : shift_.data(), rows.count, z_,
                 prefetch(0, runsWhilePacking_));
  for (const auto& [column, at] : toDecode_) strips_[at] = {};
  shiftLongValues(rows);
  for (Index r = rows.count; r < paddedRows_; ++r) clearRow(r);
}

/// Make a packed row zero, once all of the shift is taken off.
void Block::clearRow(Index row) {
  for (Index j = 0; j < z_.columns; ++j) packed_.hi(j)[row] = isTwice() ? shift_[j] : 0.0;
}

void Block::shiftAndWeighExactly() {
  const double* roots = data_.weights ? packed_.hi(0) : nullptr;
  if (!roots) std::fill_n(packed_.lo(0), paddedRows_, 0.0);
  const bool inexact =
      kernels().shiftExactly(slice(packed_.panel(), 1, z_.columns), &shift_[1], roots,
                             packed_.lo(0), paddedRows_, packed_.norms() + 1);
  z_.lo = addLowParts() || inexact || roots ? packed_.lo(0) : nullptr;
}

// Point the strip at the source if the kernel can read it there, or else at a decoded copy.
void Block::place(const Column& column, Rows rows, Index at) {
  double* const out = packed_.hi(at);
  const bool isWeights = at == 0;
  if (column.ticksPerDay > 0 && !isWeights) return;  // shiftLongValues reads it
  if (column.isCategory()) {
    return Category(column, at - 1, reading_).writeIndicators(rows, slice(z_, at, column.levels));
  }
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
    lowParts.resize(exactly && isTwice() ? rows.count : 0);
    if (!exactly) continue;
    decodeShifted(*column, rows, shift, packed_.hi(at), isTwice() ? lowParts.data() : nullptr);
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

}  // namespace fastols
