// A copy of Z = √w · [1, X − shift, y − shift] by columns, for work that takes a few of them at a
// time. Scattered columns keep only their entries, and rows that are left out are zero.
#pragma once

#include "data/block.hpp"

namespace fastols {

class ColumnStore {
 public:
  ColumnStore(const Table& data, std::vector<double> shift, Missing missing, Workers& workers);
  ColumnStore(const ColumnStore&) = delete;

  Index rows() const { return rows_; }

  // Columns are numbered as in Z, and vectors have rows() entries.
  void addMultiple(Index column, double factor, double* out) const;
  double sumOfSquares(Index column, const Eigen::ArrayXd& factors) const;  ///< Σ factor · z²

  /// out(k, i) += the product of vector k with columns[i]
  void multiply(const std::vector<Index>& columns, Panel vectors, Panel out) const;

  /// Zᵀv
  Eigen::VectorXd multiplyAll(const Eigen::ArrayXd& v, Workers& workers) const;

  // The same in twice the precision, at a fraction of the speed.
  void addMultiple(Index column, DoubleDouble factor, DoubleDouble* out) const;
  DoubleDouble dot(Index column, const DoubleDouble* v) const;

 private:
  template <class Visit>
  void forEachValue(Index column, Visit visit) const;
  EntryRows entriesAt(Index place) const { return slice(entries_.all(), ~place, 1); }

  std::vector<double> shift_;
  Layout layout_;
  Index rows_;
  Packed packed_;
  Entries entries_;  // with a row for each scattered column
};

}  // namespace fastols
