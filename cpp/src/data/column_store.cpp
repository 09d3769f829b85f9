#include "data/column_store.hpp"

#include "data/checks.hpp"
#include "data/joint_rows.hpp"
#include "linalg/combination.hpp"

namespace fastols {
namespace {

Packed roomFor(Index rows, Index columns) {
  if (rows >= INT32_MAX) refuse("So wide a fit takes fewer than 2³¹ rows.");
  requireMemory(8.0 * static_cast<double>(rows + 2 * kLine) * static_cast<double>(columns));
  return {rows, columns, Precision::Double, Packed::Start::Unset};
}

}  // namespace

// Columns are copied in groups that stay in cache, unless each would read a sparse matrix again.
ColumnStore::ColumnStore(const Table& data, std::vector<double> shift, Missing missing,
                         Workers& workers)
    : shift_(std::move(shift)),
      layout_(data, shift_),
      rows_(data.x.front().rows()),
      packed_(roomFor(rows_, layout_.packedWidth())) {
  const JointRows joint(data, {0, rows_}, missing, JointRows::Apart::AllDense);
  const Layout layout(joint.table(), shift_);
  const Index others = layout.packedWidth() - 1,
              width = layout.stored.empty() ? kPanelColumns : others;
  struct Entry {
    std::int32_t row, column;
    double value;
  };
  std::vector<Entry> found;
  workers.forEach(
      piecesOf(others, width), 2.0 * static_cast<double>(rows_ * others), [&](Index group) {
        const Subset subset{1, 1 + group * width, std::min(width, others - group * width)};
        Block block(layout, {missing}, rows_, Precision::Double, subset);
        for (block.start({0, rows_}); block.hasMore();) {
          block.read();
          const Panel z = block.z();
          const Index top = block.source().first;
          for (Index j = group > 0; j < z.columns; ++j)
            std::copy_n(z.hi + j * z.stride, block.rows(), packed_.hi(subset[j]) + top);
          forEachEntry(block.entries(), [&](Index r, Index column, double value) {
            if (z.hi[r] > 0)
              found.push_back({static_cast<std::int32_t>(top + r),
                               static_cast<std::int32_t>(column), value * z.hi[r]});
          });
        }
      });
  entries_.reset(layout.scatteredWidth());
  for (const Entry& entry : found) entries_.count(entry.column);
  entries_.allocate();
  for (const auto& [row, column, value] : found) entries_.add(column, row, value);
}

void ColumnStore::addMultiple(Index column, double factor, double* out) const {
  const Index place = layout_.placeOf(column);
  if (place < 0)
    return forEachEntry(entriesAt(place),
                        [&](Index, Index r, double value) { out[r] += factor * value; });
  Combination<double>(out, rows_).add(packed_.hi(place), factor);
}

template <class Visit>
void ColumnStore::forEachValue(Index column, Visit visit) const {
  const Index place = layout_.placeOf(column);
  if (place < 0)
    return forEachEntry(entriesAt(place), [&](Index, Index r, double value) { visit(r, value); });
  for (Index r = 0; r < rows_; ++r) visit(r, packed_.hi(place)[r]);
}

void ColumnStore::addMultiple(Index column, DoubleDouble factor, DoubleDouble* out) const {
  forEachValue(column, [&](Index r, double value) { out[r] += factor * value; });
}

DoubleDouble ColumnStore::dot(Index column, const DoubleDouble* v) const {
  DoubleDouble sum;
  forEachValue(column, [&](Index r, double value) { sum += v[r] * value; });
  return sum;
}

double ColumnStore::sumOfSquares(Index column, const Eigen::ArrayXd& factors) const {
  const Index place = layout_.placeOf(column);
  if (place >= 0) return (factors * valuesOf(packed_.panel(), place, rows_).square()).sum();
  double sum = 0.0;
  forEachEntry(entriesAt(place),
               [&](Index, Index r, double value) { sum += factors[r] * square(value); });
  return sum;
}

// The kernel wants several columns side by side, so runs of packed ones are copied together.
void ColumnStore::multiply(const std::vector<Index>& columns, Panel vectors, Panel out) const {
  constexpr Index kRun = 6;
  const Packed run(rows_, kRun, Precision::Double, Packed::Start::Unset);
  const auto count = static_cast<Index>(columns.size());
  for (Index i = 0; i < count;) {
    Index length = 0;
    for (; length < kRun && i + length < count && layout_.placeOf(columns[i + length]) >= 0;
         ++length)
      std::copy_n(packed_.hi(layout_.placeOf(columns[i + length])), wholeLines(rows_),
                  run.hi(length));
    if (length > 0) {
      addProducts(vectors, slice(run.panel(), 0, length), wholeLines(rows_), kNoDiagonal,
                  slice(out, i, length));
    } else {
      forEachEntry(entriesAt(layout_.placeOf(columns[i])), [&](Index, Index r, double value) {
        for (Index k = 0; k < vectors.columns; ++k)
          out.hi[i * out.stride + k] += value * vectors.hi[k * vectors.stride + r];
      });
    }
    i += std::max<Index>(length, 1);
  }
}

Eigen::VectorXd ColumnStore::multiplyAll(const Eigen::ArrayXd& v, Workers& workers) const {
  constexpr Index kInTask = 4 * kPanelColumns;
  const Index packed = layout_.packedWidth(), scattered = layout_.scatteredWidth(),
              dense = piecesOf(packed, kInTask);
  const Packed padded(rows_, 1);
  valuesOf(padded.panel(), 0, rows_) = v;
  const EntryRows entries = entries_.all();
  Eigen::VectorXd products(packed + scattered);
  const double cycles = 0.5 * static_cast<double>(rows_ * packed) +
                        3.0 * static_cast<double>(entries.starts[scattered]);
  workers.forEach(dense + piecesOf(scattered, 16 * kInTask), cycles, [&](Index task) {
    if (task < dense) {
      const Panel some = slice(packed_.panel(), task * kInTask, kInTask);
      const Packed sums(some.columns, 1);
      addProducts(some, padded.panel(), wholeLines(rows_), kNoDiagonal, sums.panel());
      for (Index p = 0; p < some.columns; ++p)
        products[layout_.packed[task * kInTask + p].inZ] = sums.hi(0)[p];
      return;
    }
    const Rows some = Rows{0, scattered}.from((task - dense) * 16 * kInTask, 16 * kInTask);
    for (Index c = some.first; c < some.first + some.count; ++c) {
      double sum = 0.0;
      forEachEntry(slice(entries, c, 1),
                   [&](Index, Index r, double value) { sum += value * v[r]; });
      products[layout_.scattered[c]] = sum;
    }
  });
  return products;
}

}  // namespace fastols
