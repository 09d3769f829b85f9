// ZᵀZ for packed columns, on all threads.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "data/block.hpp"

namespace fastols {

/// The shape of a pass. A type that is derived from it also has newBlock(), which gives anything
/// that reads as a Block does.
struct PassShape {
  Rows rows;
  Index width;
  Precision precision;

  /// Packing a cell takes about 1.2 cycles. It is then multiplied with half of the others, at eight
  /// products a cycle.
  double cycles(Index someRows) const {
    return static_cast<double>(someRows * width) * (width / 16.0 + 1.2) *
           (precision == Precision::Twice ? 3 : 1);
  }

  /// Whether sumByTiles has nothing to add up across parts. Its total then needs no low parts.
  bool isOnePart() const {
    return width > kWidestPerThread && rows.count <= kLongestPart && precision == Precision::Double;
  }

  /// A derived type may add the products of some rows in a quicker way, and say so.
  bool addUnpacked(Rows, Panel) const { return false; }
};

/// Room for the products of the pass, and for further columns beside them.
inline Packed newTotal(const PassShape& pass, Index columns) {
  // The two planes of the total, one of a part, and a triangle of double-doubles that is made of
  // it.
  requireMemory(32.0 * static_cast<double>(pass.width * columns));
  const bool needsLowParts = columns > pass.width || !pass.isOnePart();
  return {pass.width, columns, needsLowParts ? Precision::Twice : Precision::Double};
}

/// Each thread takes parts of the rows, and sums a whole matrix of its own.
template <class Pass>
RowCounts sumByRows(const Pass& pass, const Packed& total, Workers& workers) {
  struct Part {
    decltype(pass.newBlock()) block;
    Packed sums;
    RowCounts counts;
  };
  const Index length = partLength(pass.rows.count, pass.width),
              parts = piecesOf(pass.rows.count, length);
  RowCounts counts;
  workers.reduce(
      parts, workers.threadsFor(parts, pass.cycles(pass.rows.count)),
      [&] { return Part{pass.newBlock(), Packed(pass.width, pass.width, pass.precision), {}}; },
      [&](Part& part, Index i) {
        const Rows rows = pass.rows.from(i * length, length);
        part.counts = {rows.count};
        if (pass.addUnpacked(rows, part.sums.panel())) return;
        part.counts = {};
        for (auto& block = part.block.start(rows); block.hasMore();) {
          part.counts += block.read();
          addProducts(block.z(), block.z(), block.rows(), 0, part.sums.panel(), block.prefetch());
        }
      },
      [&](Part& part) {
        kernels().drain(part.sums.panel(), total.panel(), 0, pass.width);
        counts += part.counts;
      });
  return counts;
}

/// The threads pack a round of blocks together, and then share out the tiles of one matrix.
template <class Pass>
RowCounts sumByTiles(const Pass& pass, const Packed& total, Workers& workers) {
  constexpr Index kHeight = kPanelColumns, kWidth = 2 * kPanelColumns;
  std::vector<std::pair<Index, Index>> tiles;
  for (Index j = 0; j < pass.width; j += kWidth) {
    for (Index i = 0; i < std::min(j + kWidth, pass.width); i += kHeight) tiles.emplace_back(i, j);
  }
  // Roughly its entries on or above the diagonal.
  const auto area = [&](const std::pair<Index, Index>& tile) {
    const auto [i, j] = tile;
    const Index right = std::min(j + kWidth, pass.width);
    return std::min(kHeight, right - i) * (right - std::max(j, i + kHeight / 2));
  };
  std::stable_sort(tiles.begin(), tiles.end(),  // so that the threads finish together
                   [&](const auto& a, const auto& b) { return area(a) > area(b); });

  // A round packs enough blocks to be worth starting threads for, and few enough to stay in L3:
  // 6,144 packed columns are 12 MB.
  const Index perRound =
      std::min(piecesOf(pass.rows.count, kBlockRows), std::clamp<Index>(6144 / pass.width, 2, 8));
  std::vector<decltype(pass.newBlock())> blocks;
  for (Index b = 0; b < perRound; ++b) blocks.push_back(pass.newBlock());
  std::vector<RowCounts> counts(perRound);
  const bool isDirect = pass.isOnePart();
  const Packed partSums(isDirect ? 0 : pass.width, pass.width, pass.precision);
  const Packed& sums = isDirect ? total : partSums;
  for (Index part = 0; part < pass.rows.count; part += kLongestPart) {
    const Rows ofPart = pass.rows.from(part, kLongestPart);
    for (Index first = 0; first < ofPart.count; first += perRound * kBlockRows) {
      const Rows rows = ofPart.from(first, perRound * kBlockRows);
      const Index filled = piecesOf(rows.count, kBlockRows);
      workers.forEach(filled, 2.0 * static_cast<double>(rows.count * pass.width), [&](Index b) {
        counts[b] += blocks[b].start(rows.from(b * kBlockRows, kBlockRows)).read();
      });
      workers.forEach(static_cast<Index>(tiles.size()), pass.cycles(rows.count), [&](Index t) {
        const auto [i, j] = tiles[t];
        for (Index b = 0; b < filled; ++b) {
          addProducts(slice(blocks[b].z(), i, kHeight), slice(blocks[b].z(), j, kWidth),
                      blocks[b].rows(), j - i, slice(sums.panel(), j, kWidth, i));
        }
      });
    }
    if (isDirect) break;
    // Draining costs about as much as 16 rows do.
    workers.forEach(piecesOf(pass.width, kWidth), pass.cycles(16), [&](Index stripe) {
      const Index j = stripe * kWidth;
      kernels().drain(slice(sums.panel(), j, kWidth), slice(total.panel(), j, kWidth), j,
                      pass.width);
    });
  }
  RowCounts all;
  for (const RowCounts& more : counts) all += more;
  return all;
}

/// Add the upper triangle to a newTotal.
template <class Pass>
RowCounts sumProducts(const Pass& pass, const Packed& total, Workers& workers) {
  return pass.width <= kWidestPerThread ? sumByRows(pass, total, workers)
                                        : sumByTiles(pass, total, workers);
}

}  // namespace fastols
