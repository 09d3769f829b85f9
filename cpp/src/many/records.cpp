#include "many/records.hpp"

#include <algorithm>

#include "data/checks.hpp"

namespace fastols {

RecordWork::RecordWork(RecordShape shape, Index steps)
    : shape_(shape),
      lanes_(kernels().lanes),
      room_(roomFor(shape, steps) * lanes_, 1, Precision::Double, Packed::Start::Unset),
      empty_(lengthOf(shape)) {
  if (shape.fades) empty_[fadingAt(shape.size)] = 1.0;
}

// Lanes wait for the longest of their pieces, so those of like length are taken together.
bool RecordWork::sum(const LaneRows& source, const Rows* pieces, Index count, double* out) {
  lengths_.resize(count);
  for (Index i = 0; i < count; ++i) lengths_[i] = static_cast<std::int32_t>(pieces[i].count);
  byLength_.sort(lengths_.data(), count, {0, kLongestPiece + 1});
  const Array<Index> order = byLength_.origins();
  bool isSuspect = false;
  for (Index first = 0; first < count; first += lanes_) {
    Index firsts[kLine] = {}, counts[kLine] = {};
    double* records[kLine] = {};
    for (Index lane = 0; lane < std::min(lanes_, count - first); ++lane) {
      const Index i = order.empty() ? first + lane : order[first + lane];
      firsts[lane] = pieces[i].first;
      counts[lane] = pieces[i].count;
      records[lane] = out + i * lengthOf(shape_);
    }
    isSuspect |= kernels().sumPieces(source, firsts, counts, records, room());
  }
  return isSuspect;
}

void RecordWork::startMerge(double* out) {
  if (lane_ + 1 == lanes_) finishMerges();
  outs_[++lane_] = out;
  step_ = 0;
  if (lists_.empty()) lists_.resize(lanes_, empty());
}

void RecordWork::add(const double* record) {
  if (step_ * lanes_ == static_cast<Index>(lists_.size()))
    lists_.resize(lists_.size() + lanes_, empty());
  lists_[step_++ * lanes_ + lane_] = record;
}

void RecordWork::finishMerges() {
  if (lane_ < 0) return;
  const auto steps = static_cast<Index>(lists_.size()) / lanes_;
  kernels().mergeRecords(shape_, lists_.data(), steps, outs_, room());
  lists_.clear();
  std::fill_n(outs_, lanes_, nullptr);
  lane_ = -1;
}

void pickColumns(const double* record, Index size, const std::vector<Index>& from, double* out) {
  const auto width = static_cast<Index>(from.size());
  const auto copy = [&](Index source, Index at) {
    out[at] = record[source];
    out[at + lowPartsAt({width, false})] = record[source + lowPartsAt({size, false})];
  };
  std::fill_n(out, lengthOf({width, false}), 0.0);
  copy(kRowsAt, kRowsAt);
  copy(kWeightAt, kWeightAt);
  for (Index j = 0; j < width; ++j) {
    if (from[j] < 0) continue;
    copy(meanAt(from[j]), meanAt(j));
    out[doubtAt(width, j)] = record[doubtAt(size, from[j])];
    for (Index i = 0; i <= j; ++i) {
      const auto [low, high] = std::minmax(from[i], from[j]);
      if (low >= 0) copy(productAt(size, low, high), productAt(width, i, j));
    }
  }
}

Moments momentsOfRecord(const double* record, RecordShape shape,
                        const std::vector<double>& epsilon) {
  const Index size = shape.size;
  const auto numberAt = [&](Index at) {
    return DoubleDouble(record[at]) + record[at + lowPartsAt(shape)];
  };
  Moments moments;
  moments.design = Design(std::vector<Index>(size - 1));
  moments.targets = 1;
  moments.rows = static_cast<Index>(record[kRowsAt]);
  moments.weight = numberAt(kWeightAt);
  moments.products.resize(size * (size + 1) / 2);
  moments.mean.resize(size);
  moments.error.resize(size);
  moments.epsilon.resize(size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i)
      moments.products[moments.slot(i, j)] = numberAt(productAt(size, i, j));
    moments.mean[j] = numberAt(meanAt(j));
    moments.error[j] = roundoffOf(Precision::Twice) * moments.product(j, j).hi +
                       moments.weight.hi * square(kMeanRoundoff * moments.mean[j].hi);
    moments.epsilon[j] = record[doubtAt(size, j)] > 0 ? epsilon[j] : 0.0;
  }
  return moments;
}

}  // namespace fastols
