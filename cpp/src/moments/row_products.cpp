#include "moments/row_products.hpp"

#include "moments/products.hpp"
#include "moments/shift.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

/// Reads as a Block does, but its "rows" are packed columns of X, and its columns the rows of X.
class RowProducts::Transposed {
 public:
  explicit Transposed(const RowProducts& of)
      : of_(of), packed_(kBlockRows, of.rows_.count, of.precision_, Packed::Start::Unset) {}

  Transposed& start(Rows columns) {
    left_ = columns;
    return *this;
  }
  bool hasMore() const { return left_.count > 0; }
  Panel z() const { return packed_.panel(); }
  Index rows() const { return wholeLines(count_); }
  Prefetch prefetch() const { return {}; }

  RowCounts read() {
    count_ = std::min(left_.count, kBlockRows);
    Block block = of_.newBlock(left_.first, count_);
    left_ = left_.from(count_, left_.count);
    for (block.start(of_.rows_); block.hasMore();) {
      block.read();
      const Panel from = slice(block.z(), 1, count_);
      const Panel to = slice(z(), block.source().first, block.source().count);
      transpose(from.hi, from.stride, to.hi, to);
      if (to.lo) transpose(from.lo, from.stride, to.lo, to);
    }
    for (Index r = 0; z().lo && r < z().columns; ++r)
      packed_.norms()[r] = valuesOf(z(), r, count_).matrix().norm();
    return {};
  }

 private:
  /// One plane; from a null one come zeros. Packing row-major data is a transposition.
  void transpose(const double* from, Index stride, double* to, Panel shape) const {
    Strip strips[kBlockRows];
    const double noShift[kBlockRows] = {};
    const Index filled = from ? count_ : 0;
    for (Index r = 0; r < shape.columns; ++r) {
      if (from) strips[r] = stripOf(from + r, stride);
      std::fill(to + r * shape.stride + filled, to + r * shape.stride + rows(), 0.0);
    }
    if (from)
      kernels().pack(strips, noShift, count_, {to, nullptr, nullptr, shape.stride, shape.columns},
                     {});
  }

  const RowProducts& of_;
  Packed packed_;
  Rows left_;
  Index count_ = 0;
};

struct RowProducts::Pass : PassShape {
  const RowProducts& of;

  Transposed newBlock() const { return Transposed(of); }
};

RowProducts::RowProducts(const Table& data, const Moments& moments,
                         const std::vector<Index>& columns, bool isCentred, Precision precision,
                         Workers& workers)
    : rows_{0, data.x.front().rows()},
      precision_(precision),
      reading_{missingRuleOf(moments)},
      joint_(data, rows_, reading_.missing, JointRows::Apart::AllDense),
      shift_(shiftToMeans(data, moments, isCentred)),
      layout_(joint_.table(), shift_),
      roots_(rows_.count),
      targets_(rows_.count, moments.targets),
      packed_(newTotal({{1, features()}, rows_.count, precision}, rows_.count)) {
  if (!layout_.stored.empty()) window_.load(layout_, rows_, reading_);
  readTargets();
  if (features() > 0)
    sumProducts(Pass{{{1, features()}, rows_.count, precision}, *this}, packed_, workers);
  if (layout_.scatteredWidth() > 0) multiplyScattered(columns, workers);
}

/// The roots, and then so many packed columns.
Block RowProducts::newBlock(Index first, Index count) const {
  Block block(layout_, reading_, rows_.count, precision_, {1, first, count});
  block.use(window_);
  return block;
}

void RowProducts::readTargets() {
  Block block = newBlock(1 + features(), targets_.cols());
  for (block.start(rows_); block.hasMore();) {
    block.read();
    for (Index r = 0, top = block.source().first; r < block.source().count; ++r) {
      roots_[top + r] = entryOf(block.z(), r, 0);
      for (Index t = 0; t < targets_.cols(); ++t)
        targets_(top + r, t) = entryOf(block.z(), r, 1 + t);
    }
  }
}

void RowProducts::multiplyScattered(const std::vector<Index>& columns, Workers& workers) {
  std::vector<Index> starts;
  for (Index j = 0; j <= rows_.count; ++j) starts.push_back(j * (j + 1) / 2);
  scattered_.resize(starts.back());
  const Entries byColumn = transposed(window_.scattered(), layout_.scatteredWidth());
  const Panel ones{nullptr, nullptr, nullptr, 0, 1, precision_};
  for (Index column : columns) {
    const Index place = layout_.placeOf(1 + column);
    if (place >= 0) continue;
    kernels().multiplyEntries(slice(byColumn.all(), ~place, 1), ones, starts.data(),
                              scattered_.data());
    if (column % 64 == 0) workers.poll();
  }
}

Matrix<DoubleDouble> RowProducts::combineRows(const Matrix<DoubleDouble>& a,
                                              Workers& workers) const {
  const Index targets = a.cols();
  const Packed factors(rows_.count, targets, precision_);
  for (Index t = 0; t < targets; ++t) {
    valuesOf(factors.panel(), t, rows_.count) = a.col(t).cast<double>();
    if (precision_ == Precision::Double) continue;
    for (Index r = 0; r < rows_.count; ++r) factors.lo(t)[r] = a(r, t).lo;
    factors.norms()[t] = a.col(t).cast<double>().stableNorm();
  }
  const auto ofRows = [&](const Block& block) {
    return slice(factors.panel(), 0, targets, block.source().first);
  };

  Matrix<DoubleDouble> result(widthOf(layout_.data.x), targets);
  const double cycles = static_cast<double>(rows_.count * features()) * (2 + targets / 4.0);
  workers.forEach(piecesOf(features(), kPanelColumns), cycles, [&](Index group) {
    const Index first = 1 + group * kPanelColumns,
                count = std::min(kPanelColumns, 1 + features() - first);
    const Packed sums(count, targets, precision_);
    Block block = newBlock(first, count);
    for (block.start(rows_); block.hasMore();) {
      block.read();
      addProducts(slice(block.z(), 1, count), ofRows(block), block.rows(), kNoDiagonal,
                  sums.panel());
    }
    for (Index j = 0; j < count; ++j) {
      for (Index t = 0; t < targets; ++t)
        result(layout_.packed[first + j].inZ - 1, t) = entryOf(sums.panel(), j, t);
    }
  });

  SumsByColumn sums(layout_.scatteredWidth(), targets);
  Block block = newBlock(0, 0);
  for (block.start(rows_); block.hasMore();) {
    block.read();
    sums.add(block.entries(), block.roots(), ofRows(block));
  }
  for (Index c = 0; c < layout_.scatteredWidth(); ++c) {
    for (Index t = 0; t < targets; ++t) result(layout_.scattered[c] - 1, t) = sums(c, t);
  }
  return result;
}

}  // namespace fastols
