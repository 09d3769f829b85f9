// A fit for each group: in doubles, and then in twice the precision for those that need it.
#include <algorithm>
#include <numeric>

#include "data/checks.hpp"
#include "data/dense_table.hpp"
#include "many/checks.hpp"
#include "many/fitting.hpp"
#include "many/group_passes.hpp"
#include "many/group_records.hpp"

namespace fastols {
namespace {

std::vector<double> sharesOf(const GroupMoments& moments) {
  if (!moments.design.hasCategories()) return {};
  std::vector<double> shares(moments.design.width());
  double weight = 0.0;
  for (Index g = 0; g < moments.groups; ++g) {
    const double* const record = recordOf(moments, g);
    if (!(record[kWeightAt] < kWidestRange)) continue;
    weight += record[kWeightAt];
    // Sums in doubles may lose a level that has very little weight, but then they doubt it.
    for (Index j = 0; j < moments.design.width(); ++j)
      shares[j] += std::max(record[kWeightAt] * record[meanAt(j)],
                            record[doubtAt(shapeOf(moments).size, j)]);
  }
  for (double& share : shares) share = weight > 0 ? share / weight : 0.0;
  return shares;
}

Fitting fittingOf(const GroupMoments& moments, const Options& options, Statistics statistics) {
  return {moments.groups, moments.design, sharesOf(moments), moments.epsilon,
          false,          options,        statistics};
}

/// Solve some of the groups, whose rows were summed in this precision.
void solve(const GroupMoments& moments, Rows groups, Precision precision, const Fitting& fitting,
           Workers& workers) {
  const FittedRecords fitted(moments, fitting.fits.columns);
  const RecordShape shape = fitting.problem.shape;
  const double cycles = cyclesPerStep(shape) * static_cast<double>(4 + shape.size);
  const Index lanes = kernels().lanes, length = lanes * (1 + static_cast<Index>(2e4 / cycles));
  workers.forEach(
      piecesOf(groups.count, length), cycles * static_cast<double>(groups.count), [&](Index i) {
        const RecordWork work(shape);
        const Rows some = groups.from(i * length, length);
        std::vector<double> room[kLine];
        for (Index first = 0; first < some.count; first += lanes) {
          const double* records[kLine];
          Index fits[kLine];
          for (Index lane = 0; lane < lanes; ++lane) {
            fits[lane] = first + lane < some.count ? some[first + lane] : kIdle;
            records[lane] = fits[lane] == kIdle ? work.empty() : fitted.of(fits[lane], room[lane]);
          }
          kernels().solveRecords(fitting.problem, precision, records, fits, work.room());
        }
      });
}

/// Rows in memory, with their groups.
class Grouped {
 public:
  Grouped(const Table& data, const Column& groups, Workers& workers)
      : rows(checkedRowsOfMany(data, kMaxColumnsByGroup)),
        data_(data),
        codes_(checkedGroups(groups, rows), workers),
        dense_(data),
        groups_(groups.levels),
        workers_(workers) {
    checkCodes(data, workers);
    if (codes_.end() > groups_)
      refuse("There is a group ", codes_.end() - 1, ", but only ", groups_, " levels.");
  }

  const Rows rows;

  GroupMoments measure(Precision precision) const {
    GroupMoments moments{Design(data_.x), groups_, epsilonsOf(dense_.table), {}};
    clearRecords(moments);
    check(precision == Precision::Double
              ? addInDoubles(dense_.table, codes_, moments, workers_)
              : addPrecisely(dense_.table, rows, codes_, moments, workers_));
    return moments;
  }

  /// Measure the declined groups again, in twice the precision. Returns those groups.
  std::vector<Index> measureDeclined(GroupMoments& moments, const Fits& fits) const {
    const Index length = lengthOf(shapeOf(moments));
    std::vector<Index> declined;
    Index count = 0;
    for (Index g = 0; g < groups_; ++g) {
      if (fits.status[g] != kDeclined) continue;
      declined.push_back(g);
      count += fits.observations[g];
      std::fill_n(&moments.records[g * length], length, 0.0);
    }
    if (declined.empty()) return {};
    if (4 * count > rows.count) {  // a list of rows is slow to read
      moments = measure(Precision::Twice);
      declined.resize(groups_);
      std::iota(declined.begin(), declined.end(), 0);
      return declined;
    }
    const std::vector<Index> list = rowsOf(declined, fits);
    std::vector<std::int32_t> codes;
    for (Index row : list) codes.push_back(codes_.data()[row]);
    check(addPrecisely(dense_.table, {0, static_cast<Index>(list.size()), list.data()},
                       Codes(std::move(codes), workers_), moments, workers_));
    return declined;
  }

 private:
  std::vector<Index> rowsOf(const std::vector<Index>& declined, const Fits& fits) const {
    constexpr Index kLength = 8 * Codes::kStretch;
    const Index parts = piecesOf(rows.count, kLength);
    std::vector<Index> all;
    workers_.reduce(
        parts, workers_.threadsFor(parts, 2.0 * static_cast<double>(rows.count)),
        [] { return std::vector<Index>(); },
        [&](std::vector<Index>& found, Index i) {
          const Rows some = rows.from(i * kLength, kLength);
          const Codes::Range range = codes_.rangeOf(some);
          const auto next = std::lower_bound(declined.begin(), declined.end(), range.first);
          if (next == declined.end() || *next >= range.end) return;
          const std::int32_t* const codes = codes_.data();
          const FitStatus* const status = fits.status.data();
          for (Index row = some.first, end = row + some.count; row < end; ++row) {
            if (codes[row] >= 0 && status[codes[row]] == kDeclined) found.push_back(Index{row});
          }
        },
        [&](std::vector<Index>& found) {
          all.insert(all.end(), found.begin(), found.end());
          found.clear();
        });
    return all;
  }

  void check(bool isSuspect) const {
    std::vector<Index> list;
    if (isSuspect) checkValues(data_, rowsInGroups(codes_, list), Missing::Drop);
  }

  const Table& data_;
  const Codes codes_;
  const DenseTable dense_;
  const Index groups_;
  Workers& workers_;
};

}  // namespace

GroupMoments momentsByGroup(const Table& data, const Column& groups, const Options& options) {
  checkOptionsOfMany(options);
  Workers workers(options);
  return Grouped(data, groups, workers).measure(Precision::Twice);
}

GroupFits fitBy(GroupMoments moments, const Options& options, Statistics statistics) {
  checkOptionsOfMany(options);
  moments.validate();
  Workers workers(options);
  Fitting fitting = fittingOf(moments, options, statistics);
  solve(moments, {0, moments.groups}, Precision::Twice, fitting, workers);
  return {std::move(fitting.fits), std::move(moments), options.ridge};
}

GroupFits fitBy(const Table& data, const Column& groups, const Options& options,
                Statistics statistics) {
  checkOptionsOfMany(options);
  Workers workers(options);
  const Grouped grouped(data, groups, workers);
  GroupMoments moments = grouped.measure(Precision::Double);
  Fitting fitting = fittingOf(moments, options, statistics);
  solve(moments, {0, moments.groups}, Precision::Double, fitting, workers);
  const std::vector<Index> again = grouped.measureDeclined(moments, fitting.fits);
  solve(moments, {0, static_cast<Index>(again.size()), again.data()}, Precision::Twice, fitting,
        workers);
  return {std::move(fitting.fits), std::move(moments), options.ridge};
}

}  // namespace fastols
