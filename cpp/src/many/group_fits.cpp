// A fit for each group: in doubles, and then in twice the precision for those that need it.
#include <algorithm>
#include <numeric>

#include "data/checks.hpp"
#include "data/dense_table.hpp"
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
    weight += record[kWeightAt];
    for (Index j = 0; j < moments.design.width(); ++j)
      shares[j] += record[kWeightAt] * record[meanAt(j)];
  }
  for (double& share : shares) share = weight > 0 ? share / weight : 0.0;
  return shares;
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
    if (codes_.end() > groups_)
      refuse("There is a group ", codes_.end() - 1, ", but only ", groups_, " levels.");
  }

  const Rows rows;

  GroupMoments measure(Precision precision) const {
    GroupMoments moments{Design(data_.x), groups_, epsilonsOf(dense_.table), {}};
    clearRecords(moments);
    check(precision == Precision::Double
              ? sumInDoubles(dense_.table, codes_, moments, workers_)
              : addPrecisely(dense_.table, rows, codes_, moments, workers_));
    return moments;
  }

  /// Measure the declined groups again, in twice the precision. Returns those groups.
  std::vector<Index> measureDeclined(GroupMoments& moments, const Fits& fits) const {
    const auto isDeclined = [status = fits.status.data()](Index g) {
      return g >= 0 && status[g] == kDeclined;
    };
    const Index length = lengthOf(shapeOf(moments));
    std::vector<Index> declined;
    Index count = 0;
    for (Index g = 0; g < groups_; ++g) {
      if (!isDeclined(g)) continue;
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
    std::vector<Index> list;
    std::vector<std::int32_t> codes;
    for (Index first = 0; first < rows.count; first += Codes::kStretch) {
      const Rows some = rows.from(first, Codes::kStretch);
      const Codes::Range range = codes_.rangeOf(some);
      const auto next = std::lower_bound(declined.begin(), declined.end(), range.first);
      if (next == declined.end() || *next >= range.end) continue;
      for (const std::int32_t* code = codes_.data() + first;
           code < codes_.data() + first + some.count; ++code) {
        if (!isDeclined(*code)) continue;
        list.push_back(code - codes_.data());
        codes.push_back(*code);
      }
    }
    check(addPrecisely(dense_.table, {0, static_cast<Index>(list.size()), list.data()},
                       Codes(std::move(codes), workers_), moments, workers_));
    return declined;
  }

 private:
  void check(bool isSuspect) const {
    if (isSuspect) refuseBadValues(data_, rows, workers_);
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
  Fitting fitting(moments.groups, moments.design, sharesOf(moments), moments.epsilon, false,
                  options, statistics);
  solve(moments, {0, moments.groups}, Precision::Twice, fitting, workers);
  return {std::move(fitting.fits), std::move(moments), options.ridge};
}

GroupFits fitBy(const Table& data, const Column& groups, const Options& options,
                Statistics statistics) {
  checkOptionsOfMany(options);
  Workers workers(options);
  const Grouped grouped(data, groups, workers);
  // For tiny groups, a table of sums costs more than twice the precision does.
  if (grouped.rows.count < 32 * groups.levels)
    return fitBy(grouped.measure(Precision::Twice), options, statistics);
  GroupMoments moments = grouped.measure(Precision::Double);
  Fitting fitting(moments.groups, moments.design, sharesOf(moments), moments.epsilon, false,
                  options, statistics);
  solve(moments, {0, moments.groups}, Precision::Double, fitting, workers);
  const std::vector<Index> again = grouped.measureDeclined(moments, fitting.fits);
  solve(moments, {0, static_cast<Index>(again.size()), again.data()}, Precision::Twice, fitting,
        workers);
  return {std::move(fitting.fits), std::move(moments), options.ridge};
}

}  // namespace fastols
