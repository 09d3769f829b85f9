#include "data/joint_rows.hpp"

#include <cmath>

namespace fastols {

JointRows::JointRows(const Table& data, Rows rows, Missing missing) : table_(data) {
  if (missing == Missing::Raise || data.y.size() < 2) return;
  const Rows all{0, data.y.front().rows()};
  BlockValues values;
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    values.resize(some.count);
    for (const Column& y : data.y) {
      decode(y, some, values.data());
      if (!std::isnan(values.sum())) continue;
      if (weights_.size() == 0) {
        weights_.setOnes(all.count);
        if (data.weights) decode(*data.weights, all, weights_.data());
        table_.weights = Column(Type::Float64, weights_.data(), all.count, sizeof(double));
      }
      for (Index r = 0; r < some.count; ++r) {
        if (std::isnan(values[r])) weights_[some[r]] = NAN;
      }
    }
  }
}

}  // namespace fastols
