// A pass reads a matrix in CSC by sorting its entries into rows. For many passes, that is done
// once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/entries.hpp"

namespace fastols {

/// The same table, with a copy in CSR in place of its sparse matrix, if that is one in CSC.
class ByRows {
 public:
  explicit ByRows(const Table& data);
  ByRows(const ByRows&) = delete;

  const Table& table() const { return changed_ ? *changed_ : data_; }

 private:
  const Table& data_;
  std::optional<Table> changed_;
  Entries entries_;
  std::vector<std::int32_t> starts_;
};

}  // namespace fastols
