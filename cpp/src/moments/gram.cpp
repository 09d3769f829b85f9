#include "moments/gram.hpp"

#include <algorithm>
#include <utility>

#include "data/joint_rows.hpp"
#include "moments/products.hpp"

namespace fastols {

/// Over the first `width` packed columns.
struct Gram::Pass : PassShape {
  const Layout& layout;
  Missing missing;

  Block newBlock(Subset columns) const {
    return {layout, {missing}, rows.count, precision, columns};
  }
  Block newBlock() const { return newBlock({width}); }

  /// Add the products of a few plain float64 columns without packing them, if that is what they
  /// are.
  bool addUnpacked(Rows some, Panel sums) const {
    if (width < 3 || width > 1 + kMostUnpacked || precision == Precision::Twice ||
        layout.data.weights || missing == Missing::Drop || !layout.stored.empty() ||
        layout.data.rowShifts) {
      return false;
    }
    Strip strips[kMostUnpacked];
    for (Index j = 0; j + 1 < width; ++j) {
      strips[j] = stripInPlace(*layout.packed[j + 1].column, some);
      if (!strips[j].data || strips[j].type != Type::Float64) return false;
    }
    kernels().multiplyUnpacked(strips, &layout.shift[1], some.count, sums);
    return true;
  }
};

Gram::Gram(const Table& data, Rows rows, const std::vector<double>& shift, Missing missing,
           Precision precision, Products products, Workers& workers)
    : layout_(data, shift),
      leading_(products == Products::None
                   ? 1
                   : layout_.packedWidth() - static_cast<Index>(data.y.size())),
      packed_(newTotal({rows, leading_ + 1, precision}, layout_.packedWidth())) {
  const JointRows joint(
      data, rows, missing,
      products == Products::None ? JointRows::Apart::AllDense : JointRows::Apart::Targets);
  std::optional<Layout> ofJoint;
  if (&joint.table() != &data) ofJoint.emplace(joint.table(), shift);
  const Pass pass{{rows, leading_ + 1, precision}, ofJoint ? *ofJoint : layout_, missing};
  // One read serves both kinds of column, unless the packed ones are too many for each thread.
  const bool atOnce = layout_.scatteredWidth() > 0 && pass.width <= kWidestPerThread;
  if (layout_.scatteredWidth() > 0) {
    placeEntryProducts(products);
    counts_ = sumScattered(pass, atOnce, workers);
  }
  if (!atOnce) counts_ = sumProducts(pass, packed_, workers);
  sumLaterColumns(pass, workers);
}

void Gram::placeEntryProducts(Products products) {
  if (products == Products::None) return;
  starts_.push_back(0);
  for (const auto& [column, inZ] : layout_.stored) {
    const auto before = static_cast<Index>(starts_.size()) - 1;
    for (Index j = inZ; j < inZ + column->width(); ++j) {
      if (layout_.placeOf(j) >= 0) continue;
      starts_.push_back(starts_.back() + 1 + (column->isCategory() ? before : ~layout_.placeOf(j)));
    }
  }
}

/// The products of the scattered columns with one another and with the packed ones, and
/// `withPacked` those of sumProducts too.
RowCounts Gram::sumScattered(const Pass& pass, bool withPacked, Workers& workers) {
  const Layout& layout = pass.layout;
  const bool hasPairs = !starts_.empty();
  const Index columns = layout.scatteredWidth(), partners = hasPairs ? layout.packedWidth() : 1;
  const Index pairs = hasPairs ? starts_.back() : columns, own = withPacked ? pass.width : 0;
  const double sums = static_cast<double>(pairs + columns * partners),
               entries = layout.entriesPerRow;
  const double sumsPerRow = entries * (partners + (hasPairs ? (entries + 1) / 2 : 1)) + 1;
  const Index length = partLength(pass.rows.count, layout, sums, sumsPerRow),
              parts = piecesOf(pass.rows.count, length);
  requireMemory(3 * sizeof(DoubleDouble) * sums);  // a part, the total and the moments
  // Each thread may hold two parts. With sums so large, the solve takes longer than the pass
  // anyway.
  const auto mostThreads = 1 + static_cast<Index>(3e7 / sums);
  const double cycles =
      pass.cycles(pass.rows.count) + 4 * sumsPerRow * static_cast<double>(pass.rows.count);

  struct Part {
    Block block;
    Packed recent, packed;  // a part may be too long for sums in doubles
    SumsByColumn byPacked;
    std::vector<DoubleDouble> pairs = {};
    RowCounts counts = {};
  };
  scatteredByPacked_ = {columns, partners};
  RowCounts counts;
  workers.reduce(
      parts, workers.threadsFor(std::min(parts, mostThreads), cycles),
      [&] {
        return Part{pass.newBlock({std::max(partners, own)}),
                    Packed(own, own, pass.precision),
                    Packed(own, own, Precision::Twice),
                    {columns, partners}};
      },
      [&](Part& part, Index i) {
        part.pairs.reserve(pairs);
        adviseHugePages(part.pairs.data(), pairs * sizeof(DoubleDouble));
        part.pairs.assign(pairs, 0.0);
        Block& block = part.block.start(pass.rows.from(i * length, length));
        for (Index read = kBlockRows; block.hasMore(); read += kBlockRows) {
          part.counts += block.read();
          const Panel z = slice(block.z(), 0, own);
          if (withPacked) addProducts(z, z, block.rows(), 0, part.recent.panel(), block.prefetch());
          part.byPacked.add(block.entries(), block.roots(), slice(block.z(), 0, partners));
          kernels().multiplyEntries(block.entries(), block.roots(),
                                    hasPairs ? starts_.data() : nullptr, part.pairs.data());
          if (read % kLongestPart > 0 && block.hasMore()) continue;
          kernels().drain(part.recent.panel(), part.packed.panel(), 0, own);
        }
      },
      [&](Part& part) {
        kernels().drain(part.packed.panel(), packed_.panel(), 0, own);
        part.byPacked.moveInto(scatteredByPacked_);
        counts += std::exchange(part.counts, {});
        if (scattered_.empty()) return scattered_.swap(part.pairs);
        kernels().addMultiple(scattered_.data(), part.pairs.data(), 1.0, pairs);
      });
  scattered_.resize(pairs);  // if there were no rows
  return counts;
}

/// The products of the packed columns beyond the pass, such as further targets, with the leading
/// ones and with themselves. They are taken in groups that stay in cache, and each group reads the
/// leading columns again.
void Gram::sumLaterColumns(const Pass& pass, Workers& workers) {
  const Index height = leading_, later = layout_.packedWidth() - pass.width;
  if (later == 0) return;
  // With as many of them as there are leading ones, packing those again is at most half of the
  // packing. A sparse matrix is read whole, whichever of its columns are wanted.
  const Index most = height == 1 && layout_.packsSparse() ? later : std::max(kPanelColumns, height);
  const Index size = piecesOf(later, piecesOf(later, most)), groups = piecesOf(later, size);

  struct Part {
    Packed sums;
    std::optional<Block> block = {};
    Index group = -1;
  };
  const Index length = partLength(pass.rows.count, height),
              parts = piecesOf(pass.rows.count, length), tasks = parts * groups;
  workers.reduce(
      tasks, workers.threadsFor(tasks, pass.cycles(pass.rows.count) * 2 * later / height),
      [&] { return Part{Packed(height + 1, size, pass.precision)}; },
      [&](Part& part, Index task) {
        if (std::exchange(part.group, task / parts) != task / parts) {
          const Index first = part.group * size;
          part.block.emplace(
              pass.newBlock({height, pass.width + first, std::min(size, later - first)}));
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
        const Panel into = slice(packed_.panel(), pass.width + part.group * size, size);
        kernels().drain(slice(part.sums.panel(), 0, into.columns), into, kNoDiagonal, height + 1);
      });
}

DoubleDouble Gram::product(Index i, Index j) const {
  const Index p = layout_.placeOf(i), q = layout_.placeOf(j);
  if (p >= 0 && q >= 0) return ofPacked(p, q);
  if (p >= 0 || q >= 0) return scatteredByPacked_(~std::min(p, q), std::max(p, q));
  const DoubleDouble& sum = scattered_[starts_[~q] + ~p];
  return normalised(sum.hi, sum.lo);
}

DoubleDouble Gram::squares(Index j) const {
  const Index p = layout_.placeOf(j);
  if (p >= 0) return ofPacked(std::min(p, leading_), p);
  const DoubleDouble& sum = scattered_[starts_.empty() ? ~p : starts_[~p + 1] - 1];
  return normalised(sum.hi, sum.lo);
}

void Gram::copyProducts(Index j, Index count, DoubleDouble* out) const {
  if (layout_.scattered.empty()) {
    for (Index i = 0; i < count; ++i) out[i] = ofPacked(i + 1, j);
  } else {
    for (Index i = 0; i < count; ++i) out[i] = product(i + 1, j);
  }
}

}  // namespace fastols
