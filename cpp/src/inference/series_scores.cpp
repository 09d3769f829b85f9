#include "inference/series_scores.hpp"

#include <algorithm>
#include <numeric>

#include "data/forms.hpp"
#include "inference/numbering.hpp"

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
      pass.run(true, [&] { return Packed(kBlockRows, width); }, add, [](const Packed&) {});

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

/// A counting sort by unit, which leaves most panels in order, and then a sort of each unit by
/// time.
std::vector<SeriesScores::Row> SeriesScores::inOrder() const {
  std::vector<Index> next(1);
  for (const Row& row : rows_) {
    if (row.unit + 2 > static_cast<Index>(next.size())) next.resize(row.unit + 2);
    ++next[row.unit + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  adviseHugePages(rows.data(), rows_.size() * sizeof(Row));
  rows.resize(rows_.size());
  for (const Row& row : rows_) rows[next[row.unit]++] = row;
  const auto isEarlier = [](const Row& a, const Row& b) { return a.time < b.time; };
  const auto isSame = [](const Row& a, const Row& b) { return a.time == b.time; };
  auto first = rows.begin();
  for (Index end : next) {
    const auto last = rows.begin() + end;
    if (!std::is_sorted(first, last, isEarlier)) std::sort(first, last, isEarlier);
    if (const auto twice = std::adjacent_find(first, last, isSame); twice != last) {
      refuse("The time ", twice->time, " is there twice",
             next.size() > 2 ? " in one unit. Give each unit one row for each period."
                             : ". For a panel, give each row's unit too.");
    }
    first = last;
  }
  return rows;
}

Meat SeriesScores::meat(const Whitening& whitening, Index lags, Workers& workers) const {
  const std::vector<Row> rows = inOrder();
  const Index count = static_cast<Index>(rows.size()), dense = whitening.dense(),
              groups = whitening.groups();
  // Call visit(row, K) for the rows near row i, on one side of it.
  const auto forEachNear = [&](Index i, Index step, auto visit) {
    for (Index j = i + step; 0 <= j && j < count && rows[j].unit == rows[i].unit; j += step) {
      const Index lag = std::abs(rows[j].time - rows[i].time);
      if (lag > lags) break;
      visit(rows[j], 1 - static_cast<double>(lag) * (1 / static_cast<double>(lags + 1)));
    }
  };
  const auto scoreOf = [dense](const Row& row) { return Eigen::VectorXd::Map(row.score, dense); };
  const auto groupOf = [dense](const Row& row) { return static_cast<Index>(row.score[dense + 1]); };

  struct Part {
    Packed u, s, products;
    Eigen::MatrixXd across;  // transposed
    Eigen::VectorXd squares;
  };
  Meat meat(Eigen::MatrixXd::Zero(dense, dense), Eigen::MatrixXd::Zero(groups, dense),
            Eigen::VectorXd::Zero(groups));
  const Index nearby = 1 + 2 * std::min(lags, count);
  const Index length = std::max(kBlockRows * std::clamp<Index>((1 << 16) / nearby, 1, 32), groups),
              parts = piecesOf(count, length);
  const double cycles =
      static_cast<double>(count * (dense + 4)) * static_cast<double>(nearby + dense / 8);
  workers.reduce(
      parts, workers.threadsFor(parts, cycles),
      [&] { return Part{{kBlockRows, dense}, {kBlockRows, dense}, {dense, dense}, {}, {}}; },
      [&](Part& part, Index task) {
        part.across.setZero(dense, groups);
        part.squares.setZero(dense);
        Eigen::VectorXd smoothed(dense);
        const Rows own = Rows{0, count}.from(task * length, length);
        for (Index top = 0; dense > 0 && top < own.count; top += kBlockRows) {
          const Rows some = own.from(top, kBlockRows);
          for (Index r = 0; r < some.count; ++r) {
            const Row& row = rows[some[r]];
            smoothed = scoreOf(row);
            const auto add = [&](const Row& near, double weight) {
              smoothed += weight * scoreOf(near);
            };
            forEachNear(some[r], -1, add);
            forEachNear(some[r], 1, add);
            for (Index k = 0; k < dense; ++k) {
              part.u.hi(k)[r] = row.score[k];
              part.s.hi(k)[r] = smoothed[k];
            }
            if (groups > 0) part.across.col(groupOf(row)) += row.score[dense] * smoothed;
          }
          for (Index k = 0; k < dense; ++k) {
            part.squares[k] += valuesOf(part.u.panel(), k, some.count).square().sum();
            for (const Packed* packed : {&part.u, &part.s})
              std::fill(packed->hi(k) + some.count, packed->hi(k) + kBlockRows, 0.0);
          }
          addProducts(part.u.panel(), part.s.panel(), wholeLines(some.count), 0,
                      part.products.panel());
        }
      },
      [&](Part& part) {
        for (Index k = 0; k < dense; ++k) {
          meat.dense.col(k).array() += valuesOf(part.products.panel(), k, dense);
          valuesOf(part.products.panel(), k, dense) = 0.0;
        }
        meat.across += part.across.transpose();
        meat.sizes.tail(dense) += part.squares;
      });

  // Each pair of groups that meet is a link of its own.
  PairNumbering pairs;
  std::vector<double> sums;
  for (Index i = 0; groups > 0 && i < count; ++i) {
    const Index g = groupOf(rows[i]);
    const double own = rows[i].score[dense];
    meat.sizes[g] += square(own);
    meat.ofGroups[g] += square(own);
    forEachNear(i, 1, [&](const Row& near, double weight) {
      const Index h = groupOf(near);
      const double product = weight * own * near.score[dense];
      if (g == h) return void(meat.ofGroups[g] += 2 * product);
      const Index pair = pairs(std::min(g, h), std::max(g, h));
      sums.resize(pairs.size());
      sums[pair] += product;
    });
    if (i % kBlockRows == 0) workers.poll();
  }
  meat.sizes *= static_cast<double>(1 + std::min(lags, count));  // Σⱼ K is at most that
  if (pairs.size() == 0) return meat;
  Entries entries;
  entries.reset(pairs.size(), 2);
  entries.allocate();
  for (Index pair = 0; pair < pairs.size(); ++pair) {
    entries.add(pair, pairs.first(pair), 1.0);
    entries.add(pair, pairs.second(pair), 1.0);
  }
  meat.links.push_back({std::move(entries), Eigen::VectorXd::Map(sums.data(), pairs.size())});
  return meat;
}

}  // namespace fastols
