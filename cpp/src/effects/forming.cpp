#include "effects/forming.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace fastols {
namespace {

/// For each level the groups that have it. One that has nothing else in that factor adds only
/// zeros.
struct GroupsByLevel {
  std::vector<Index> starts;
  Eigen::Array<std::int32_t, Eigen::Dynamic, 1> groups;

  /// A counting sort, in which each thread has a stretch of the groups.
  GroupsByLevel(const GroupedRows& rows, const std::vector<Index>& firsts, Workers& workers) {
    const Index levels = firsts.back(), factors = static_cast<Index>(firsts.size()) - 1;
    const int parts = workers.threadsFor(4, 5.0 * static_cast<double>(rows.starts[rows.groups]));
    std::vector<std::vector<Index>> next(parts, std::vector<Index>(levels));
    const auto forEachPair = [&](auto visit) {
      workers.run(parts, parts, [&](Index part) {
        std::vector<Index> lastGroup(levels, -1);
        for (Index g = part * rows.groups / parts; g < (part + 1) * rows.groups / parts; ++g) {
          for (Index f = 0; f < factors; ++f) {
            const Index step = rows.others;
            const std::int32_t *const first = rows.levels + rows.starts[g] * step,
                                      *const end = rows.levels + rows.starts[g + 1] * step;
            const std::int32_t* other = first;
            while (other < end && other[f] == first[f]) other += step;
            for (const std::int32_t* row = first; other < end && row < end; row += step) {
              if (std::exchange(lastGroup[row[f]], g) != g) visit(next[part][row[f]]++, g);
            }
          }
        }
      });
    };
    forEachPair([](Index, Index) {});
    Index count = 0;
    for (Index level = 0; level < levels; ++level) {
      starts.push_back(count);
      for (std::vector<Index>& own : next) count += std::exchange(own[level], count);
    }
    starts.push_back(count);
    groups.resize(count);
    forEachPair([&](Index place, Index g) { groups[place] = static_cast<std::int32_t>(g); });
  }
};

/// Some columns of S, as one thread finds them.
class Columns {
 public:
  Columns(const GroupedRows& rows, Index factors, Index levels)
      : rows_(rows), factors_(factors), sums_(levels) {}

  /// Column j is BᵀW times the indicator of level j, less its means in the groups.
  void add(std::int32_t j, Index factor, const std::int32_t* groups, Index count) {
    constexpr Index kAhead = 8;
    found_ = 0;
    for (Index k = 0; k < count; ++k) {
      if (k + 2 * kAhead < count) Eigen::internal::prefetch(rows_.starts + groups[k + 2 * kAhead]);
      if (k + kAhead < count) {
        const Index* const next = rows_.starts + groups[k + kAhead];
        Eigen::internal::prefetch(rows_.levels + next[0] * rows_.others);
        Eigen::internal::prefetch(rows_.levels + next[1] * rows_.others - 1);
      }
      rows_.weights ? addGroup<true>(j, factor, groups[k]) : addGroup<false>(j, factor, groups[k]);
    }
    entries.emplace_back(j, j, std::exchange(sums_[j], 0.0));
    std::sort(met_.begin(), met_.begin() + found_);
    for (Index k = 0; k < found_; ++k) {
      const double sum = std::exchange(sums_[met_[k]], 0.0);
      if (met_[k] > j && sum != 0) entries.emplace_back(met_[k], j, sum);
    }
  }

  std::vector<Eigen::Triplet<double, std::int32_t>> entries;

 private:
  template <bool IsWeighted>
  void addGroup(std::int32_t j, Index factor, Index g) {
    const Index first = rows_.starts[g], count = rows_.starts[g + 1] - first, others = rows_.others;
    const std::int32_t* const levels = rows_.levels + first * others;
    const double* const weights = IsWeighted ? rows_.weights + first : nullptr;
    std::conditional_t<IsWeighted, double, Index> own = 0, other = 0;
    for (Index r = 0; r < count; ++r) {
      const bool isOwn = levels[r * others + factor] == j;
      if constexpr (IsWeighted) {
        own += isOwn * weights[r];
        other += !isOwn * weights[r];
      } else {
        other = r + 1 - (own += isOwn);
      }
    }
    const double inverse = IsWeighted ? rows_.inverseWeights[g] : 1 / static_cast<double>(count);
    const double left[2] = {-static_cast<double>(own) * inverse,
                            static_cast<double>(other) * inverse};
    if (found_ + count * others > static_cast<Index>(met_.size()))
      met_.resize(2 * (found_ + count * others));
    double* const sums = sums_.data();
    std::int32_t* met = met_.data() + found_;
    for (Index f = factor; f < factors_; ++f) {
      for (Index r = 0; r < count; ++r) {
        const std::int32_t level = levels[r * others + f];
        const double before = sums[level];
        if (before == 0) *met++ = level;
        sums[level] =
            before + (IsWeighted ? weights[r] : 1.0) * left[levels[r * others + factor] == j];
      }
    }
    found_ = met - met_.data();
  }

  GroupedRows rows_;
  Index factors_;
  std::vector<double> sums_;
  std::vector<std::int32_t> met_;  // the levels whose sums were 0 when they were added to
  Index found_ = 0;
};

}  // namespace

std::optional<SparseTriangle> formedSystem(const GroupedRows& rows,
                                           const std::vector<Index>& firsts,
                                           const Eigen::MatrixXd& last, Index mostEntries,
                                           Workers& workers) {
  const Index size = firsts.back();
  const GroupsByLevel byLevel(rows, firsts, workers);
  constexpr Index kGroupsInTask = 1 << 15;
  std::vector<Index> tasks{0};  // the level at which each begins
  for (Index j = 1; j <= size; ++j) {
    if (j == size || byLevel.starts[j] - byLevel.starts[tasks.back()] > kGroupsInTask)
      tasks.push_back(j);
  }
  const auto count = static_cast<Index>(tasks.size()) - 1;
  SparseTriangle lower(last.rows(), last.rows());
  std::atomic<bool> isTooLarge{false};
  workers.reduce(
      count, workers.threadsFor(count, 50.0 * static_cast<double>(byLevel.groups.size())),
      [&] { return Columns(rows, static_cast<Index>(firsts.size()) - 1, size); },
      [&](Columns& columns, Index task) {
        for (Index j = tasks[task]; j < tasks[task + 1] && !isTooLarge; ++j) {
          const Index factor =
              std::upper_bound(firsts.begin(), firsts.end(), j) - firsts.begin() - 1;
          columns.add(static_cast<std::int32_t>(j), factor,
                      byLevel.groups.data() + byLevel.starts[j],
                      byLevel.starts[j + 1] - byLevel.starts[j]);
          for (Index k = 0; k < last.cols(); ++k) {
            if (last(j, k) != 0) columns.entries.emplace_back(size + k, j, last(j, k));
          }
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
  for (Index j = size; j < last.rows(); ++j) {
    lower.startVec(j);
    for (Index i = j; i < last.rows(); ++i) lower.insertBack(i, j) = last(i, j - size);
  }
  lower.finalize();
  return lower;
}

}  // namespace fastols
