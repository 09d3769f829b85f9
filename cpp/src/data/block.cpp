#include "data/block.hpp"

#include <Eigen/Core>
#include <cmath>
#include <cstdlib>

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
  if (rows.count > kBlockRows && data_.x.front().rows() * z_.columns > 1 << 16) planPrefetch();
  return *this;
}

RowCounts Block::read() {
  const Kernels& kernel = kernels();
  const Rows rows = current_ = left_.from(0, kBlockRows);
  const bool twice = z_.precision == Precision::Twice;
  left_ = left_.from(rows.count, left_.count);
  paddedRows_ = wholeLines(rows.count);

  double* const weights = packed_.hi(0);
  if (!data_.weights && leadingOnes_ < rows.count) std::fill_n(weights, rows.count, 1.0);
  if (blocksRead_++ > 0) {
    for (Strip& strip : strips_) strip.data += kBlockRows * strip.stride;
  }
  for (const auto& [column, at] : toDecode_) place(*column, rows, at);
  kernel.pack(strips_.data(), twice ? zeros_.data() : shift_.data(), rows.count, z_);
  for (const auto& [column, at] : toDecode_) strips_[at] = {};
  shiftLongValues(rows);
  for (Index j = 0; rows.count < paddedRows_ && j < z_.columns; ++j) {
    std::fill(packed_.hi(j) + rows.count, packed_.hi(j) + paddedRows_, twice ? shift_[j] : 0.0);
  }

  RowCounts counts{rows.count, reading_.missing == Missing::Drop ? dropIncomplete(rows.count) : 0};
  counts.used -= counts.missing;
  leadingOnes_ = counts.missing > 0 ? 0 : rows.count;
  if (twice) packed_.norms()[0] = std::sqrt(Eigen::VectorXd::Map(weights, rows.count).sum());
  if (data_.weights) {
    const WeightTotals totals = kernel.takeRoots(weights, packed_.lo(0), paddedRows_);
    counts.used = totals.positive;
    counts.logWeight = totals.logSum;
  }
  const Panel values = slice(packed_.panel(), 1, z_.columns);
  if (twice) {
    const double* roots = data_.weights ? weights : nullptr;
    if (!roots) std::fill_n(packed_.lo(0), paddedRows_, 0.0);
    const bool inexact = kernel.shiftExactly(values, &shift_[1], roots, packed_.lo(0), paddedRows_,
                                             packed_.norms() + 1);
    z_.lo = addLowParts() || inexact || roots ? packed_.lo(0) : nullptr;
  } else if (data_.weights) {
    kernel.scaleRows(values, weights, paddedRows_);
  }
  return counts;
}

// Point the strip at the source if the kernel can read it there, or else at a decoded copy.
void Block::place(const Column& column, Rows rows, Index at) {
  double* const out = packed_.hi(at);
  if (column.ticksPerDay > 0 && at > 0) return;  // shiftLongValues reads it
  if (column.isCategory()) {
    return Category(column, at - 1, reading_).writeIndicators(rows, slice(z_, at, column.levels));
  }
  strips_[at] = stripInPlace(column, rows);
  if (strips_[at].data) return;
  decode(column, rows, out);
  strips_[at] = stripOf(out);
}

void Block::shiftLongValues(Rows rows) {
  const bool twice = z_.precision == Precision::Twice;
  for (auto& [column, at, shift, lowParts] : longColumns_) {
    // Twice the precision has room for every digit, however small the shift. Its values are not
    // shifted yet, so they show whether any was rounded. NaN hides that.
    const auto packed = Eigen::ArrayXd::Map(packed_.hi(at), rows.count);
    const bool exactly = needsExactShift(*column, shift) || !(packed.abs().sum() < 0x1p53);
    shift_[at] = exactly ? 0.0 : shift;
    lowParts.resize(exactly && twice ? rows.count : 0);
    if (!exactly) continue;
    decodeShifted(*column, rows, shift, packed_.hi(at), twice ? lowParts.data() : nullptr);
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

Index Block::dropIncomplete(Index rows) {
  double probe[kBlockRows] = {};  // NaN where a row is not all finite
  kernels().dot(packedStrips_.data(), zeros_.data(), zeros_.data(), z_.columns, rows, probe);
  Index dropped = 0;
  for (Index r = 0; r < rows; ++r) {
    bool incomplete = false;
    for (Index j = 0; probe[r] != 0.0 && !incomplete && j < z_.columns; ++j) {
      incomplete = std::isnan(packed_.hi(j)[r]);
    }
    for (Index j = 0; incomplete && j < z_.columns; ++j) {
      packed_.hi(j)[r] = z_.precision == Precision::Twice ? shift_[j] : 0.0;  // zero, once shifted
    }
    dropped += incomplete;
  }
  return dropped;
}

void Block::planPrefetch() {
  constexpr Index kLineBytes = kLine * sizeof(double), kRun = Prefetch::kRunLength;
  const auto address = [&](Index j) { return reinterpret_cast<std::intptr_t>(strips_[j].data); };
  runs_.clear();
  for (Index j = 0, end = 0; j < z_.columns; j = end) {
    end = j + 1;
    if (!strips_[j].data) continue;
    // Neighbours in one row of the source share its cache lines.
    const Index stride = strips_[j].stride;
    while (end < z_.columns && strips_[end].stride == stride &&
           std::abs(address(end) - address(end - 1)) <= kLineBytes) {
      ++end;
    }
    const Index start = std::min(address(j), address(end - 1));
    const Index rowBytes = std::abs(address(end - 1) - address(j)) + kLineBytes;
    const auto add = [&](Index offset, Index step) {
      const auto bits = [](Index value) { return static_cast<std::uintptr_t>(value); };
      runs_.push_back({bits(start + offset), bits(step), bits(kBlockRows * stride)});
    };
    if (std::abs(stride) <= rowBytes) {  // every line in the span is needed
      // Prefetches compete with the arithmetic's own loads for the few misses that can be in
      // flight. Where there are tiles enough, each line is asked for twice, which spreads them over
      // more.
      const bool atHalfPace = kernels().hasNarrowVectors && (end - j > 1 || z_.columns > 16);
      const Index step = (atHalfPace ? kLineBytes / 2 : kLineBytes) * (stride < 0 ? -1 : 1);
      const Index count = piecesOf(kBlockRows * std::abs(stride), kRun * std::abs(step));
      for (Index i = 0; i < count; ++i) {  // both halves at once: two streams get more bandwidth
        add((i / 2 + i % 2 * piecesOf(count, 2)) * kRun * step, step);
      }
    } else {
      for (Index r = 0; r < kBlockRows; r += kRun) {
        for (Index byte = 0; byte < rowBytes; byte += kLineBytes) add(r * stride + byte, stride);
      }
    }
  }
}

Index partLength(Index rows, Index width) {
  constexpr Index kShortest = 4 * kBlockRows, kFewest = 8;
  if (width > kWidestPrivate) return kShortest;
  return std::clamp(piecesOf(rows, kFewest * kBlockRows) * kBlockRows, kShortest, kLongestPart);
}

}  // namespace fastols
