#include "moments/gram.hpp"

#include <algorithm>
#include <utility>

namespace fastols {
namespace {

struct Pass {
  const Table& data;
  Rows rows;
  const std::vector<double>& shift;
  Missing missing;
  Precision precision;
  Index width;

  Block newBlock() const { return {data, shift, {missing}, rows.count, precision}; }

  /// Packing a cell takes about 1.2 cycles. It is then multiplied with half of the others, at eight
  /// products a cycle.
  double cycles(Index someRows) const {
    return static_cast<double>(someRows * width) * (width / 16.0 + 1.2) *
           (precision == Precision::Twice ? 3 : 1);
  }
};

/// Add the products of a few plain float64 columns without packing them, if that is what they are.
bool addUnpacked(const Pass& pass, Rows rows, Panel sums) {
  if (pass.width > 1 + kMostUnpacked || pass.precision == Precision::Twice || pass.data.weights ||
      pass.missing == Missing::Drop) {
    return false;
  }
  Strip strips[kMostUnpacked];
  bool plain = true;
  forEachColumn(pass.data, [&](const Column& column, Index j) {
    strips[j] = stripInPlace(column, rows);
    plain &= strips[j].data && column.type == Type::Float64;
  });
  if (!plain) return false;
  kernels().multiplyUnpacked(strips, &pass.shift[1], rows.count, sums);
  return true;
}

/// Each thread takes parts of the rows, and sums a whole matrix of its own.
void sumByRows(const Pass& pass, Gram& total, Workers& workers) {
  struct Part {
    Block block;
    Packed sums;
    RowCounts counts;
  };
  const Index length = partLength(pass.rows.count, pass.width),
              parts = piecesOf(pass.rows.count, length);
  workers.reduce(
      parts, workers.threadsFor(parts, pass.cycles(pass.rows.count)),
      [&] { return Part{pass.newBlock(), Packed(pass.width, pass.width, pass.precision), {}}; },
      [&](Part& part, Index i) {
        const Rows rows = pass.rows.from(i * length, length);
        part.counts = {rows.count};
        if (addUnpacked(pass, rows, part.sums.panel())) return;
        part.counts = {};
        for (Block& block = part.block.start(rows); block.hasMore();) {
          part.counts += block.read();
          addProducts(block.z(), block.z(), block.rows(), 0, part.sums.panel(), block.prefetch());
        }
      },
      [&](Part& part) {
        kernels().drain(part.sums.panel(), total.sums.panel(), 0);
        total.counts += part.counts;
      });
}

/// The threads pack a round of blocks together, and then share out the tiles of one matrix.
void sumByTiles(const Pass& pass, Gram& total, Workers& workers) {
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
  std::vector<Block> blocks;
  for (Index b = 0; b < perRound; ++b) blocks.push_back(pass.newBlock());
  std::vector<RowCounts> counts(perRound);
  const Packed sums(pass.width, pass.width, pass.precision);
  for (Index part = 0; part < pass.rows.count; part += kLongestPart) {
    const Rows all = pass.rows.from(part, kLongestPart);
    for (Index first = 0; first < all.count; first += perRound * kBlockRows) {
      const Rows rows = all.from(first, perRound * kBlockRows);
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
    // Draining costs about as much as 16 rows do.
    workers.forEach(piecesOf(pass.width, kWidth), pass.cycles(16), [&](Index stripe) {
      const Index j = stripe * kWidth;
      kernels().drain(slice(sums.panel(), j, kWidth), slice(total.sums.panel(), j, kWidth), j);
    });
  }
  for (const RowCounts& more : counts) total.counts += more;
}

}  // namespace

Gram gramOf(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
            Precision precision, Workers& workers) {
  const auto width = static_cast<Index>(shift.size());
  const Pass pass{data, rows, shift, missing, precision, width};
  // The two planes of the total, one of a part, and the moments' triangle of double-doubles.
  requireMemory(32.0 * static_cast<double>(width * width));
  Gram total{Packed(width, width, Precision::Twice), {}};
  (width <= kWidestPerThread ? sumByRows : sumByTiles)(pass, total, workers);
  return total;
}

}  // namespace fastols
