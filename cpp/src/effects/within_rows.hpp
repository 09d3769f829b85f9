// Rows of a table as a fitted model with absorbed effects or instruments takes them.
#pragma once

#include "data/category.hpp"
#include "data/dense_table.hpp"
#include "data/row_shifts.hpp"
#include "fastols/within.hpp"

namespace fastols {

/// The table with zeros for the last instruments, if it has left them out as new rows may.
Table withAllInstruments(Table data, const Design& design);

/// A table whose passes give what the fitted effects leave of its columns. For a model with
/// neither effects nor instruments it is the table itself.
class WithinRows {
 public:
  WithinRows(const Table& data, const Moments& fitted, Workers& workers);

  const Table& table() const { return dense_ ? dense_->table : data_; }

 private:
  const Table& data_;
  std::optional<DenseTable> dense_;
  RowShifts shifts_;
};

/// Add the effects of the rows' levels to their predictions, rows × targets in row-major order.
void addEffects(const Table& data, const Solution& solution, const Reading& reading,
                Workers& workers, double* out);

}  // namespace fastols
