// A table with a dense column for each column of X, since effects leave no zeros in an indicator.
// They are computed as they are read.
#pragma once

#include <vector>

#include "fastols/table.hpp"

namespace fastols {

class DenseTable {
 public:
  /// It looks into `data`, and has neither its absorbed factors nor its roles.
  explicit DenseTable(const Table& data);
  DenseTable(const DenseTable&) = delete;

  Table table;

 private:
  Column indicatorOf(const Column& category, Index level) const;
  Column cellOf(const Column& interaction, Index cell) const;

  std::vector<double> codes_;  // 0, 1, 2 and so on, for the constants to look into
};

}  // namespace fastols
