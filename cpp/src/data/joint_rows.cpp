#include "data/joint_rows.hpp"

#include <cmath>

namespace fastols {

JointRows::JointRows(const Table& data, Rows rows, Missing missing, Apart apart) : data_(data) {
  if (missing == Missing::Raise || (apart == Apart::Targets && data.y.size() < 2)) return;
  const Rows all{0, data.y.front().rows()};
  BlockValues values;
  const auto mark = [&](const Column& column, Rows some) {
    if (!column.isDense()) return;
    decode(column, some, values.data());
    if (!std::isnan(values.sum())) return;
    if (!changed_) {
      weights_.setOnes(all.count);
      if (data.weights) decode(*data.weights, all, weights_.data());
      changed_.emplace(data).weights =
          Column(Type::Float64, weights_.data(), all.count, sizeof(double));
    }
    for (Index r = 0; r < some.count; ++r) {
      if (std::isnan(values[r])) weights_[some[r]] = NAN;
    }
  };
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    values.resize(some.count);
    for (const Column& y : data.y) mark(y, some);
    if (apart == Apart::Targets) continue;
    for (const Column& x : data.x) mark(x, some);
  }
}

}  // namespace fastols
