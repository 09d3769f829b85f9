#include "moments/gram.hpp"

#include <algorithm>
#include <utility>

#include "data/joint_rows.hpp"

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
        kernels().drain(part.sums.panel(), total.sums.panel(), 0, pass.width);
        total.counts += part.counts;
      });
}

/// Whether sumByTiles has nothing to add up across parts. Its sums are then the total.
bool isOnePart(const Pass& pass) {
  return pass.width > kWidestPerThread && pass.rows.count <= kLongestPart &&
         pass.precision == Precision::Double;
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
  const bool isDirect = isOnePart(pass);
  const Packed ofPart(isDirect ? 0 : pass.width, pass.width, pass.precision);
  const Packed& sums = isDirect ? total.sums : ofPart;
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
    if (isDirect) break;
    // Draining costs about as much as 16 rows do.
    workers.forEach(piecesOf(pass.width, kWidth), pass.cycles(16), [&](Index stripe) {
      const Index j = stripe * kWidth;
      kernels().drain(slice(sums.panel(), j, kWidth), slice(total.sums.panel(), j, kWidth), j,
                      pass.width);
    });
  }
  for (const RowCounts& more : counts) total.counts += more;
}

/// The products of all targets but the first, with [1 X] and with themselves. They are taken in
/// groups that stay in cache, and each group reads X again.
void sumFurtherTargets(const Pass& pass, Gram& total, Workers& workers) {
  const Index height = total.firstTarget, targets = static_cast<Index>(pass.data.y.size()) - 1;
  if (targets == 0) return;
  struct Group {
    Table table;
    std::vector<double> shift;
  };
  // With as many targets as X has columns, packing X again is at most half of the packing.
  const Index size = piecesOf(targets, piecesOf(targets, std::max(kPanelColumns, height)));
  std::vector<Group> groups;
  for (Index first = 1; first <= targets; first += size) {
    const auto y = pass.data.y.begin() + first;
    const auto shift = pass.shift.begin() + height + first;
    const Index count = std::min(size, targets + 1 - first);
    Group& group = groups.emplace_back(Group{{pass.data.x, {y, y + count}, pass.data.weights},
                                             {pass.shift.begin(), pass.shift.begin() + height}});
    group.shift.insert(group.shift.end(), shift, shift + count);
  }

  struct Part {
    Packed sums;
    std::optional<Block> block = {};
    Index group = -1;
  };
  const Index length = partLength(pass.rows.count, height),
              parts = piecesOf(pass.rows.count, length);
  const Index tasks = parts * static_cast<Index>(groups.size());
  workers.reduce(
      tasks, workers.threadsFor(tasks, pass.cycles(pass.rows.count) * 2 * targets / height),
      [&] { return Part{Packed(height + 1, size, pass.precision)}; },
      [&](Part& part, Index task) {
        const Group& group = groups[task / parts];
        if (std::exchange(part.group, task / parts) != task / parts) {
          part.block.emplace(group.table, group.shift, Reading{pass.missing}, pass.rows.count,
                             pass.precision);
        }
        Block& block = part.block->start(pass.rows.from(task % parts * length, length));
        while (block.hasMore()) {
          block.read();
          const Panel y = slice(block.z(), height, size), sums = part.sums.panel();
          addProducts(slice(block.z(), 0, height), y, block.rows(), kNoDiagonal, sums,
                      block.prefetch());
          for (Index t = 0; t < y.columns; ++t) {
            kernels().multiply(slice(y, t, 1), slice(y, t, 1), block.rows(), 0,
                               slice(sums, t, 1, height), {});
          }
        }
      },
      [&](Part& part) {
        const Panel into = slice(total.sums.panel(), height + 1 + part.group * size, size);
        kernels().drain(slice(part.sums.panel(), 0, into.columns), into, kNoDiagonal, height + 1);
      });
}

}  // namespace

Gram gramOf(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
            Precision precision, Workers& workers) {
  const Index firstTarget = 1 + widthOf(data.x), width = firstTarget + 1;
  // The two planes of the total, one of a part, and the moments' triangle of double-doubles.
  requireMemory(32.0 * static_cast<double>(width * widthOfZ(data)));
  const bool needsLowParts =
      data.y.size() > 1 || !isOnePart({data, rows, shift, missing, precision, width});
  Gram total{Packed(width, widthOfZ(data), needsLowParts ? Precision::Twice : Precision::Double),
             firstTarget,
             {}};
  const auto sum = width <= kWidestPerThread ? sumByRows : sumByTiles;
  if (data.y.size() == 1) {
    sum({data, rows, shift, missing, precision, width}, total, workers);
    return total;
  }
  const JointRows joint(data, rows, missing);
  const Table first{data.x, {data.y.front()}, joint.table().weights};
  const std::vector<double> firstShift(shift.begin(), shift.begin() + width);
  sum({first, rows, firstShift, missing, precision, width}, total, workers);
  sumFurtherTargets({joint.table(), rows, shift, missing, precision, width}, total, workers);
  return total;
}

}  // namespace fastols
