#include "linalg/level_table.hpp"

namespace fastols {

// Packed leaves a line to spare, which a vector that begins within the last level may read. The
// zeros are written: a fresh page that is first read and then written costs two faults.
LevelTable::LevelTable(Index levels, Index width, Start start) : levels_(levels), width_(width) {
  requireMemory(8.0 * static_cast<double>(levels) * static_cast<double>(stride()));
  const auto packed =
      std::make_shared<Packed>(levels * stride(), 1, Precision::Double, Packed::Start::Unset);
  data_ = packed->hi(0);
  memory_ = packed;
  std::fill(start == Start::Zero ? data_ : (*this)[levels], (*this)[levels] + kLine, 0.0);
}

LevelTable LevelTable::resized(Index levels) const {
  LevelTable copy(levels, width_);
  std::copy_n(data_, std::min(levels, levels_) * stride(), copy.data_);
  return copy;
}

// Each run is taken about its own mean, and the runs then as levels are.
Spread::Spread(const LevelTable& effects, const std::vector<Index>& rows, Index fewestRows,
               Workers& workers) {
  const Index stride = effects.stride(), runs = piecesOf(effects.levels(), kLevelsInRun);
  Eigen::ArrayXd weights(runs);
  Eigen::ArrayXXd means(stride, runs), within(stride, runs);
  forEachRun(effects, workers, [&](Index first, Index end) {
    const Index run = first / kLevelsInRun;
    double own[kLevelsInRun];
    for (Index level = first; level < end; ++level)
      own[level - first] = rows[level] >= fewestRows ? effects[level][0] : 0.0;
    const double total = weights[run] = Eigen::ArrayXd::Map(own, end - first).sum();
    for (Index j = 0; j < stride; j += LevelTable::kStep) {
      Step centre = Step::Zero(), sum = Step::Zero();
      for (Index level = first; level < end; ++level)
        centre += own[level - first] * stepAt(effects[level], j);
      if (total > 0) centre /= total;
      for (Index level = first; level < end; ++level) {
        const Step gap = stepAt(effects[level], j) - centre;
        sum += own[level - first] * gap * gap;
      }
      stepAt(&means(0, run), j) = centre;
      stepAt(&within(0, run), j) = sum;
    }
  });
  weight = weights.sum();
  mean = (means.rowwise() * weights.transpose()).rowwise().sum() / (weight > 0 ? weight : 1.0);
  squares =
      (within + (means.colwise() - mean).square().rowwise() * weights.transpose()).rowwise().sum();
  for (Index j = 0; j < stride; ++j) {
    if (j == 0 || j >= effects.width()) mean[j] = squares[j] = 0.0;
  }
}

}  // namespace fastols
