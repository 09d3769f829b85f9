// Columns may be read apart from one another, but a row that lacks one of them is left out of all.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "data/columns.hpp"
#include "fastols/options.hpp"

namespace fastols {

/// A table in which such rows have a missing weight.
class JointRows {
 public:
  /// The columns that will be read apart.
  enum class Apart { Targets, AllDense };

  JointRows(const Table& data, Rows rows, Missing missing, Apart apart = Apart::Targets);
  JointRows(const JointRows&) = delete;

  const Table& table() const { return changed_ ? *changed_ : data_; }

 private:
  const Table& data_;
  std::optional<Table> changed_;
  Eigen::ArrayXd weights_;
};

}  // namespace fastols
