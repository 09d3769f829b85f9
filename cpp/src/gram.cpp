#include "gram.hpp"

#include <algorithm>
#include <utility>

namespace fastols {
namespace {

// Up to this width each thread takes rows and keeps a matrix of its own. Beyond it that matrix
// would not stay in cache, so threads take tiles of a shared one.
constexpr Index kWidestPrivate = 320;

struct Pass {
  const Table& data;
  Rows rows;
  const std::vector<double>& shift;
  Missing missing;
  bool precise;
  Index width;

  Block newBlock() const { return {data, shift, missing, rows.count, precise}; }

  double cycles(Index someRows) const {
    return static_cast<double>(someRows * width) * (width / 16.0 + 1.2) * (precise ? 3 : 1);
  }
};

/// Reads blocks, and keeps what the products do not show.
struct Reader {
  Block block;
  RowCounts counts;
  std::vector<char> nonZero;

  explicit Reader(const Pass& pass) : block(pass.newBlock()), nonZero(pass.width) {}

  void read(Rows rows) {
    counts += block.read(rows);
    for (Index j = 0; j < block.z().columns; ++j) {
      if (nonZero[j]) continue;
      const double* column = block.z().hi + j * block.z().stride;
      nonZero[j] = std::any_of(column, column + block.rows(), [](double z) { return z != 0.0; });
    }
  }

  void reportTo(Gram& total) {
    total.counts += std::exchange(counts, {});
    for (std::size_t j = 0; j < nonZero.size(); ++j) total.nonZero[j] |= nonZero[j];
  }
};

void sumByRows(const Pass& pass, Gram& total, Workers& workers) {
  struct Part {
    Reader reader;
    Packed sums;
  };
  const Index length = partLength(pass.rows.count), parts = piecesOf(pass.rows.count, length);
  workers.reduce(
      parts, workers.threadsFor(parts, pass.cycles(pass.rows.count)),
      [&] { return Part{Reader(pass), Packed(pass.width, pass.width, pass.precise)}; },
      [&](Part& part, Index i) {
        const Rows rows = pass.rows.from(i * length, length);
        const Block& block = part.reader.block;
        for (Index r = 0; r < rows.count; r += kBlockRows) {
          part.reader.read(rows.from(r, length));
          addProducts(block.z(), block.z(), block.rows(), 0, part.sums.panel(), block.prefetch());
        }
      },
      [&](Part& part) {
        kernels().drain(part.sums.panel(), total.sums.panel());
        part.reader.reportTo(total);
      });
}

void sumByTiles(const Pass& pass, Gram& total, Workers& workers) {
  constexpr Index kHeight = kPanelColumns, kWidth = 2 * kPanelColumns;
  std::vector<std::pair<Index, Index>> tiles;
  for (Index j = 0; j < pass.width; j += kWidth) {
    for (Index i = 0; i < std::min(j + kWidth, pass.width); i += kHeight) tiles.emplace_back(i, j);
  }
  // A round packs enough blocks to be worth starting threads for, and few enough to stay in L3.
  const Index blocks = std::min(piecesOf(pass.rows.count, kBlockRows),
                                std::clamp<Index>(4096 / pass.width, 2, 8));
  std::vector<Reader> readers;
  for (Index b = 0; b < blocks; ++b) readers.emplace_back(pass);
  const Packed sums(pass.width, pass.width, pass.precise);
  const Index roundRows = blocks * kBlockRows, length = partLength(pass.rows.count * 8);
  Index undrained = 0;
  for (Index first = 0; first < pass.rows.count; first += roundRows) {
    const Rows rows = pass.rows.from(first, roundRows);
    const Index filled = piecesOf(rows.count, kBlockRows);
    workers.forEach(filled, 2.0 * static_cast<double>(rows.count * pass.width),
                    [&](Index b) { readers[b].read(rows.from(b * kBlockRows, kBlockRows)); });
    workers.forEach(static_cast<Index>(tiles.size()), pass.cycles(rows.count), [&](Index t) {
      const auto [i, j] = tiles[t];
      for (Index b = 0; b < filled; ++b) {
        const Block& block = readers[b].block;
        addProducts(slice(block.z(), i, kHeight), slice(block.z(), j, kWidth), block.rows(), j - i,
                    slice(sums.panel(), j, kWidth, i));
      }
    });
    undrained += roundRows;
    if (undrained >= length || first + roundRows >= pass.rows.count) {
      kernels().drain(sums.panel(), total.sums.panel());
      undrained = 0;
    }
  }
  for (Reader& reader : readers) reader.reportTo(total);
}

}  // namespace

Gram gramOf(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
            Precision precision, Workers& workers) {
  const auto width = static_cast<Index>(shift.size());
  const Pass pass{data, rows, shift, missing, precision == Precision::Twice, width};
  requireMemory(32.0 * static_cast<double>(width * width));
  Gram total{Packed(width, width, true), {}, std::vector<char>(width)};
  (width <= kWidestPrivate ? sumByRows : sumByTiles)(pass, total, workers);
  return total;
}

}  // namespace fastols
