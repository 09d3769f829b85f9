// The categories and sparse matrices of some rows, as a list of entries for each row. A category
// has one entry a row: a 1 in the column of its level.
#pragma once

#include <numeric>
#include <vector>

#include "data/category.hpp"
#include "data/layout.hpp"
#include "system/machine.hpp"

namespace fastols {

/// Entries sorted by row, in two sweeps: count() each, then allocate(), then add() each.
class Entries {
 public:
  /// Begin anew, with so many entries counted for each row already.
  void reset(Index rows, Index ofEachRow = 0) {
    starts_.assign(rows + 2, ofEachRow);
    starts_[0] = starts_[1] = 0;
  }

  void count(Index row) { ++starts_[row + 2]; }

  void allocate() {
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    grow(columns_, starts_.back());
    grow(values_, starts_.back());
  }

  // Meanwhile starts_[row + 1] is the row's next place, and so it ends as the start of the next
  // row.
  void add(Index row, Index column, double value) {
    const Index at = starts_[row + 1]++;
    columns_[at] = static_cast<std::int32_t>(column);
    values_[at] = value;
  }

  EntryRows all() const {
    return {starts_.data(), columns_.data(), values_.data(),
            static_cast<Index>(starts_.size()) - 2};
  }

 private:
  template <class T>
  static void grow(std::vector<T>& values, std::size_t size) {
    if (size <= values.size()) return;
    values.clear();
    values.reserve(size);
    adviseHugePages(values.data(), size * sizeof(T));
    values.resize(size);
  }

  std::vector<Index> starts_;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

/// Call visit(r, column, value) for each entry.
template <class Visit>
void forEachEntry(const EntryRows& entries, Visit visit) {
  for (Index r = 0; r < entries.rows; ++r) {
    for (Index k = entries.starts[r], end = entries.starts[r + 1]; k < end; ++k) {
      visit(r, Index{entries.columns[k]}, entries.values[k]);
    }
  }
}

inline EntryRows slice(EntryRows whole, Index first, Index count) {
  return {whole.starts + first, whole.columns, whole.values, count};
}

/// The same entries sorted by column, with rows and columns swapped.
Entries transposed(const EntryRows& entries, Index columns);

/// What Layout::stored holds in a window of rows, with columns numbered by their places.
class EntryWindow {
 public:
  void load(const Layout& layout, Rows rows, const Reading& reading);

  Rows rows() const { return rows_; }
  const EntryRows& scattered() const { return scattered_; }
  EntryRows packed() const { return packed_.all(); }  ///< only if Layout::packsSparse

  /// For each row NaN if it lacks a value, else infinity if it has one, and else 0. Empty if all
  /// are 0.
  const std::vector<double>& flaws() const { return flaws_; }

 private:
  bool viewInPlace(const Layout& layout);
  void copy(const Layout& layout, const Reading& reading);
  void findFlaws(const EntryRows& entries);

  Rows rows_;
  EntryRows scattered_{};
  Entries copied_, packed_;
  std::vector<Index> starts_;  // of a view
  std::vector<double> flaws_;
};

}  // namespace fastols
