// Dense columns as doubles that the lanes can read at any row: in place if they have that form and
// their rows stay in order, and otherwise as a copy.
#pragma once

#include <vector>

#include "data/columns.hpp"
#include "fastols/many_fits.hpp"
#include "system/threads.hpp"

namespace fastols {

class OrderedColumns {
 public:
  /// They must outlive it.
  explicit OrderedColumns(std::vector<const Column*> columns);

  /// Row r of `rows` becomes row places[r], or row r if there are none.
  void load(Rows rows, const Index* places, Workers& workers);

  const Values* values() const { return values_.data(); }

 private:
  struct Copied {
    const Column* column;
    double *hi, *lo;
  };
  void copy(const Copied& copied, Rows some, Index first, const Index* places) const;

  std::vector<const Column*> columns_;
  std::vector<Values> values_;
  std::vector<Copied> copied_;
  Index stride_ = 1;
  Array<double> copy_;
};

/// The columns of a dense table with one target, as the lanes' kernels take them.
class LaneTable {
 public:
  explicit LaneTable(const Table& dense);

  void load(Rows rows, const Index* places, Workers& workers) {
    columns_.load(rows, places, workers);
  }

  /// With `fading` for LaneRows::fading, if it has data.
  LaneRows rows(Precision precision, Values fading = {}) const;

 private:
  bool isWeighted_;
  std::vector<double> wholeLimits_;
  OrderedColumns columns_;
};

}  // namespace fastols
