#include "effects/forming.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

namespace fastols {
namespace {

/// For each level the groups that have it. One that has nothing else in that factor adds only
/// zeros.
struct GroupsByLevel {
  std::vector<Index> starts;
  std::vector<std::int32_t> groups;

  GroupsByLevel(const GroupedRows& rows, Index levels) : starts(levels + 2) {
    const auto forEachPair = [&](auto visit) {
      std::vector<std::int32_t> lastGroup(levels, -1);
      for (std::int32_t g = 0; g < rows.groups; ++g) {
        for (Index f = 0; f < rows.others; ++f) {
          const Index first = rows.starts[g] * rows.others + f,
                      end = rows.starts[g + 1] * rows.others;
          Index other = first;
          while (other < end && rows.levels[other] == rows.levels[first]) other += rows.others;
          for (Index at = first; other < end && at < end; at += rows.others) {
            if (std::exchange(lastGroup[rows.levels[at]], g) != g) visit(rows.levels[at], g);
          }
        }
      }
    };
    forEachPair([&](Index level, std::int32_t) { ++starts[level + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    groups.resize(starts.back());
    forEachPair([&](Index level, std::int32_t g) { groups[starts[level + 1]++] = g; });
  }
};

/// Some columns of S, as one thread finds them.
class Columns {
 public:
  Columns(const GroupedRows& rows, Index levels)
      : rows_(rows), sums_(levels), lastColumn_(levels, -1) {}

  /// Column j is BᵀW times the indicator of level j, less its means in the groups.
  void add(std::int32_t j, Index factor, const std::int32_t* groups, Index count) {
    const GroupedRows rows = rows_;
    const auto weightOf = [&](Index r) { return rows.weights ? rows.weights[r] : 1.0; };
    met_.assign(1, lastColumn_[j] = j);
    for (Index k = 0; k < count; ++k) {
      const Index first = rows.starts[groups[k]], end = rows.starts[groups[k] + 1];
      if (k + 4 < count)
        Eigen::internal::prefetch(rows.levels + rows.starts[groups[k + 4]] * rows.others);
      double own = 0.0, other = 0.0;
      for (Index r = first; r < end; ++r) {
        const double isOwn = rows.levels[r * rows.others + factor] == j;
        own += isOwn * weightOf(r);
        other += (1 - isOwn) * weightOf(r);
      }
      const double left[2] = {-own * rows.inverseWeights[groups[k]],
                              other * rows.inverseWeights[groups[k]]};
      for (Index r = first; r < end; ++r) {
        const std::int32_t* const levels = rows.levels + r * rows.others;
        const double value = weightOf(r) * left[levels[factor] == j];
        for (Index f = factor; f < rows.others; ++f) {
          sums_[levels[f]] += value;
          if (lastColumn_[levels[f]] != j) met_.push_back(levels[f]), lastColumn_[levels[f]] = j;
        }
      }
    }
    std::sort(met_.begin(), met_.end());
    for (const std::int32_t i : met_) {
      const double sum = std::exchange(sums_[i], 0.0);
      if (i == j || (i > j && sum != 0)) entries.push_back({i, j, sum});
    }
  }

  std::vector<Eigen::Triplet<double, std::int32_t>> entries;

 private:
  const GroupedRows& rows_;
  std::vector<double> sums_;
  std::vector<std::int32_t> lastColumn_, met_;
};

}  // namespace

std::optional<SparseTriangle> formedSystem(const GroupedRows& rows,
                                           const std::vector<Index>& firsts, Index mostEntries,
                                           Workers& workers) {
  const Index size = firsts.back();
  const GroupsByLevel byLevel(rows, size);
  constexpr Index kGroupsInTask = 1 << 15;
  std::vector<Index> tasks{0};  // the level at which each begins
  for (Index j = 1; j <= size; ++j) {
    if (j == size || byLevel.starts[j] - byLevel.starts[tasks.back()] > kGroupsInTask)
      tasks.push_back(j);
  }
  const auto count = static_cast<Index>(tasks.size()) - 1;
  SparseTriangle lower(size, size);
  std::atomic<bool> isTooLarge{false};
  workers.reduce(
      count, workers.threadsFor(count, 50.0 * static_cast<double>(byLevel.groups.size())),
      [&] { return Columns(rows, size); },
      [&](Columns& columns, Index task) {
        for (Index j = tasks[task]; j < tasks[task + 1] && !isTooLarge; ++j) {
          const Index factor =
              std::upper_bound(firsts.begin(), firsts.end(), j) - firsts.begin() - 1;
          columns.add(static_cast<std::int32_t>(j), factor,
                      byLevel.groups.data() + byLevel.starts[j],
                      byLevel.starts[j + 1] - byLevel.starts[j]);
        }
      },
      [&](Columns& columns) {
        if (lower.data().size() + static_cast<Index>(columns.entries.size()) > mostEntries + size)
          isTooLarge = true;
        for (std::size_t k = 0; !isTooLarge && k < columns.entries.size(); ++k) {
          const auto& entry = columns.entries[k];
          if (entry.row() == entry.col()) lower.startVec(entry.col());
          lower.insertBack(entry.row(), entry.col()) = entry.value();
        }
        columns.entries.clear();
      });
  if (isTooLarge) return std::nullopt;
  lower.finalize();
  return lower;
}

}  // namespace fastols
