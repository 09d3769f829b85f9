#include "inference/series_scores.hpp"

#include <algorithm>
#include <numeric>

#include "data/forms.hpp"
#include "fastols/labels.hpp"

namespace fastols {

Fingerprint SeriesScores::add(const ScorePass& pass, const std::vector<Index>& time,
                              const std::vector<Index>& unit) {
  const Index dense = pass.whitening.dense(), width = dense + 2, count = pass.rows.count;
  requireMemory(8.0 * static_cast<double>(count) * static_cast<double>(width + 6));
  const auto scores =
      std::make_shared<Packed>(count * width, 1, Precision::Double, Packed::Start::Unset);
  const Forms forms(pass.layout, pass.whitening.fromRow);
  const auto add = [&](const Packed& q, const Block& block) {
    std::int32_t groups[kBlockRows];
    forms.apply(block, q.panel());
    pass.whitening.findGroups(pass.layout, block, groups, q.hi(dense + 1));
    for (Index r = 0; r < block.source().count; ++r) {
      double* const out = scores->hi(0) + block.source()[r] * width;
      const double e = q.hi(dense)[r];
      for (Index k = 0; k < dense; ++k) out[k] = e * q.hi(k)[r];
      out[dense] = e * q.hi(dense + 1)[r];
      out[dense + 1] = block.z().hi[r] > 0 ? groups[r] : -1;  // a row that was left out has none
    }
  };
  Fingerprint fingerprint =
      pass.run([&] { return Packed(kBlockRows, width); }, add, [](const Packed&) {});

  std::vector<Row> rows;
  rows.reserve(count);
  adviseHugePages(rows.data(), count * sizeof(Row));
  for (Index r = 0; r < count; ++r) {
    const Row row{unit.empty() ? 0 : unit[r], time[r], scores->hi(0) + r * width};
    if (row.score[dense + 1] < 0) continue;
    if (row.unit < 0 || row.time == Sandwich::kNoTime) {
      refuse(row.unit < 0 ? "unit" : "time",
             " has a missing value in a row that was fitted; fill it in.");
    }
    if (std::abs(row.time) > kLatestTime)
      refuse("time must count periods, and ", row.time, " is too many.");
    rows.push_back(row);
  }
  batches_.push_back(scores);
  rows_.empty() ? rows_.swap(rows) : void(rows_.insert(rows_.end(), rows.begin(), rows.end()));
  return fingerprint;
}

/// A counting sort by unit leaves most panels in order. Each other unit is then sorted by time.
std::vector<SeriesScores::Row> SeriesScores::inOrder(Workers& workers) const {
  std::vector<Index> ends(1);  // while the rows are placed, each unit's next place
  for (const Row& row : rows_) {
    if (row.unit + 2 > static_cast<Index>(ends.size())) ends.resize(row.unit + 2);
    ++ends[row.unit + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  adviseHugePages(rows.data(), rows_.size() * sizeof(Row));
  rows.resize(rows_.size());
  for (const Row& row : rows_) rows[ends[row.unit]++] = row;
  const auto units = static_cast<Index>(ends.size()) - 1, atOnce = piecesOf(units + 1, 16);
  workers.forEach(
      piecesOf(units, atOnce), 50.0 * static_cast<double>(rows.size()), [&](Index task) {
        const auto isEarlier = [](const Row& a, const Row& b) { return a.time < b.time; };
        for (Index unit = task * atOnce; unit < std::min(units, (task + 1) * atOnce); ++unit) {
          const auto first = rows.begin() + (unit > 0 ? ends[unit - 1] : 0),
                     last = rows.begin() + ends[unit];
          if (!std::is_sorted(first, last, isEarlier)) std::sort(first, last, isEarlier);
        }
      });
  const auto isSame = [](const Row& a, const Row& b) {
    return a.time == b.time && a.unit == b.unit;
  };
  if (const auto twice = std::adjacent_find(rows.begin(), rows.end(), isSame);
      twice != rows.end()) {
    refuse("The time ", twice->time, " is there twice",
           units > 1 ? " in one unit. Give each unit one row for each period."
                     : ". For a panel, give each row's unit too.");
  }
  return rows;
}

/// One thread's sums of the dense scores, a block of the sorted rows at a time.
class SeriesScores::Smoother {
 public:
  /// No row is near one that is more than `reach` rows away.
  Smoother(const std::vector<Row>& rows, Index lags, Index reach, const Meat& shape)
      : rows_(rows),
        span_(static_cast<double>(lags + 1)),
        reach_(reach),
        dense_(shape.dense.cols()),
        window_(kBlockRows + 2 * reach, dense_),
        clock_(kBlockRows + 2 * reach),
        u_(kBlockRows, dense_),
        s_(kBlockRows, dense_),
        products_(dense_, dense_),
        across_(Eigen::MatrixXd::Zero(dense_, shape.across.rows())),
        squares_(Eigen::VectorXd::Zero(dense_)) {}

  /// Only the last block of all may be short.
  void add(Rows some) {
    gather(some.first - reach_);
    for (Index k = 0; k < dense_; ++k)
      valuesOf(s_.panel(), k, kBlockRows) = valuesOf(u_.panel(), k, kBlockRows) = shifted(k, 0);
    const auto now = clock_.segment<kBlockRows>(reach_);
    for (Index d = 1; d <= reach_; ++d) {
      const Values earlier =
          (1 - (now - clock_.segment<kBlockRows>(reach_ - d)) * (1 / span_)).max(0.0);
      const Values later =
          (1 - (clock_.segment<kBlockRows>(reach_ + d) - now) * (1 / span_)).max(0.0);
      if ((earlier + later).sum() == 0) break;
      for (Index k = 0; k < dense_; ++k)
        valuesOf(s_.panel(), k, kBlockRows) += earlier * shifted(k, -d) + later * shifted(k, d);
    }
    addProducts(u_.panel(), s_.panel(), kBlockRows, 0, products_.panel());
    for (Index k = 0; k < dense_; ++k) squares_[k] += shifted(k, 0).square().sum();
    for (Index r = 0; across_.size() > 0 && r < some.count; ++r) {
      const double* const ofGroup = rows_[some[r]].score + dense_;
      for (Index k = 0; k < dense_; ++k)
        across_(k, static_cast<Index>(ofGroup[1])) += ofGroup[0] * s_.hi(k)[r];
    }
  }

  void moveInto(Meat& meat) {
    for (Index k = 0; k < dense_; ++k) {
      meat.dense.col(k).array() += valuesOf(products_.panel(), k, dense_);
      valuesOf(products_.panel(), k, dense_) = 0.0;
    }
    meat.across += across_.transpose();
    meat.sizes.tail(dense_) += squares_;
    across_.setZero();
    squares_.setZero();
  }

 private:
  using Values = Eigen::Array<double, kBlockRows, 1>;

  Eigen::Map<const Values> shifted(Index k, Index by) const {
    return Eigen::Map<const Values>(window_.hi(k) + reach_ + by);
  }

  /// The rows from `first` on, and zeros beyond the ends. The clock counts periods, except that a
  /// new unit or a long gap is cut to a length that still has no weight.
  void gather(Index first) {
    const auto count = static_cast<Index>(rows_.size());
    for (Index r = 0, i = first; r < clock_.size(); ++r, ++i) {
      const bool isRow = 0 <= i && i < count,
                 follows = isRow && i > 0 && rows_[i].unit == rows_[i - 1].unit;
      const double gap =
          follows ? static_cast<double>(rows_[i].time - rows_[i - 1].time) : HUGE_VAL;
      clock_[r] = (r > 0 ? clock_[r - 1] : 0.0) + std::min(gap, 2 * span_);
    }
    for (Index k = 0; k < dense_; ++k) {
      double* const out = window_.hi(k);
      for (Index r = 0, i = first; r < clock_.size(); ++r, ++i)
        out[r] = 0 <= i && i < count ? rows_[i].score[k] : 0.0;
    }
  }

  const std::vector<Row>& rows_;
  double span_;
  Index reach_, dense_;
  Packed window_;
  Eigen::ArrayXd clock_;
  Packed u_, s_, products_;
  Eigen::MatrixXd across_;  // transposed
  Eigen::VectorXd squares_;
};

/// Each pair of groups that meet is a link of its own.
void SeriesScores::addBetweenGroups(const std::vector<Row>& rows, Index lags, Meat& meat,
                                    Workers& workers) {
  const Index dense = meat.dense.cols();
  Labels pairs;  // each has one group in its upper half, and the other in its lower
  std::vector<double> sums;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const auto g = static_cast<Index>(row->score[dense + 1]);
    const double own = row->score[dense];
    meat.sizes[g] += square(own);
    meat.ofGroups[g] += square(own);
    for (auto near = row + 1;
         near != rows.end() && near->unit == row->unit && near->time - row->time <= lags; ++near) {
      const auto h = static_cast<Index>(near->score[dense + 1]);
      const double weight =
          1 - static_cast<double>(near->time - row->time) / static_cast<double>(lags + 1);
      const double product = weight * own * near->score[dense];
      if (g == h) {
        meat.ofGroups[g] += 2 * product;
        continue;
      }
      const Index pair = pairs.add(std::min(g, h) << 32 | std::max(g, h));
      sums.resize(pairs.size());
      sums[pair] += product;
    }
    if ((row - rows.begin()) % kBlockRows == 0) workers.poll();
  }
  if (pairs.size() == 0) return;
  Entries entries;
  entries.reset(pairs.size(), 2);
  entries.allocate();
  for (Index pair = 0; pair < pairs.size(); ++pair) {
    entries.add(pair, pairs.number(pair) >> 32, 1.0);
    entries.add(pair, pairs.number(pair) & 0xFFFFFFFF, 1.0);
  }
  meat.links.push_back({std::move(entries), Eigen::VectorXd::Map(sums.data(), pairs.size())});
}

void SeriesScores::take(SeriesScores& later) {
  if (rows_.empty()) return void(*this = std::move(later));
  rows_.insert(rows_.end(), later.rows_.begin(), later.rows_.end());
  batches_.insert(batches_.end(), later.batches_.begin(), later.batches_.end());
}

Meat SeriesScores::meat(const Whitening& whitening, Index lags, Workers& workers) const {
  const std::vector<Row> rows = inOrder(workers);
  const Index count = static_cast<Index>(rows.size()), dense = whitening.dense(),
              groups = whitening.groups();
  Index reach = 0;
  for (Index i = 0, first = 0; i < count; ++i) {
    if (rows[i].unit != rows[first].unit) first = i;
    reach = std::max(reach, std::min(lags, i - first));
  }
  Meat meat(Eigen::MatrixXd::Zero(dense, dense), Eigen::MatrixXd::Zero(groups, dense),
            Eigen::VectorXd::Zero(groups));
  // A part is short enough for Ctrl-C, and long enough to outweigh its sums by group.
  const Index blocks =
      std::max(std::clamp<Index>((1 << 15) / (1 + reach), 1, 32), groups / kBlockRows);
  const Index length = blocks * kBlockRows, parts = dense > 0 ? piecesOf(count, length) : 0;
  const double cycles =
      static_cast<double>(count * dense) * static_cast<double>(8 + reach + dense / 8);
  workers.reduce(
      parts, workers.threadsFor(parts, cycles), [&] { return Smoother(rows, lags, reach, meat); },
      [&](Smoother& smoother, Index task) {
        const Rows part = Rows{0, count}.from(task * length, length);
        for (Index top = 0; top < part.count; top += kBlockRows)
          smoother.add(part.from(top, kBlockRows));
      },
      [&](Smoother& smoother) { smoother.moveInto(meat); });
  if (groups > 0) addBetweenGroups(rows, lags, meat, workers);
  meat.sizes *= static_cast<double>(1 + 2 * reach);  // Σⱼ K is at most that
  return meat;
}

}  // namespace fastols
