// R², from the moments of predictions and their targets.
#include <algorithm>

#include "data/checks.hpp"
#include "data/joint_rows.hpp"
#include "fastols/moments.hpp"
#include "linalg/double_double.hpp"

namespace fastols {
namespace {

void checkPredictions(Index predicted, Index targets) {
  if (predicted == targets && targets > 0) return;
  refuse("There are predictions for ", predicted, " targets, but y has ", targets, ".");
}

}  // namespace

double r2Score(const Moments& m) {
  checkPredictions(m.features(), m.targets);
  checkNotEmpty(m);
  double total = 0.0;
  for (Index p = 0, y = m.targets; p < m.targets; ++p, ++y) {
    const DoubleDouble bias = m.mean[p] - m.mean[y], tss = m.product(y, y);
    const DoubleDouble rss =
        (m.product(p, p) - m.product(p, y)) + (tss - m.product(p, y)) + m.weight * bias * bias;
    total += tss.hi > 0 ? std::min(1.0, ((tss - rss) / tss).hi) : rss.hi <= 0;
  }
  return total / static_cast<double>(m.targets);
}

double r2Score(const Table& data, const Options& options) {
  checkPredictions(static_cast<Index>(data.x.size()), static_cast<Index>(data.y.size()));
  const JointRows joint(data, checkedRowsToFit(data), options.missing);
  const std::optional<Column>& weights = joint.table().weights;
  double total = 0.0;
  for (std::size_t t = 0; t < data.y.size(); ++t) {
    total += r2Score(momentsOf({{data.x[t]}, {data.y[t]}, weights, data.firstRow}, options));
  }
  return total / static_cast<double>(data.y.size());
}

}  // namespace fastols
