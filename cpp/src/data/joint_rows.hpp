// Targets are read apart from one another, but a row that lacks one of them is left out of all.
#pragma once

#include <Eigen/Core>

#include "data/columns.hpp"
#include "fastols/options.hpp"

namespace fastols {

/// A table in which such rows have a missing weight, so that any of its targets can be read alone.
class JointRows {
 public:
  JointRows(const Table& data, Rows rows, Missing missing);
  JointRows(const JointRows&) = delete;

  const Table& table() const { return table_; }

 private:
  Table table_;
  Eigen::ArrayXd weights_;
};

}  // namespace fastols
