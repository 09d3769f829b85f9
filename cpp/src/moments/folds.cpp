#include "moments/folds.hpp"

#include <algorithm>
#include <utility>

#include "data/checks.hpp"
#include "system/machine.hpp"

namespace fastols {
namespace {

// More folds than this are taken in groups, and each group is measured again when its turn comes.
// So leave-one-out holds a few hundred sets of moments, and not one for each row.
constexpr Index kMostGroups = 32;

/// Where group g begins, if so many folds are cut into so many groups.
Index startOf(Index g, Index folds, Index groups) { return g * folds / groups; }

Rows listed(const std::vector<Index>& rows) {
  return {0, static_cast<Index>(rows.size()), rows.data()};
}

/// Mark the rows, and say whether none was marked before.
bool markAnew(const std::vector<Index>& rows, std::vector<char>& marks) {
  bool allNew = true;
  for (Index row : rows) {
    if (row < 0 || row >= static_cast<Index>(marks.size())) {
      refuse("A split names row ", row, " of ", marks.size(), ".");
    }
    allNew &= !std::exchange(marks[row], 1);
  }
  return allNew;
}

bool allMarked(const std::vector<char>& marks) {
  return std::find(marks.begin(), marks.end(), 0) == marks.end();
}

}  // namespace

bool isComplementary(const Split& split, Index rows) {
  if (split.trainsOnRest) return true;
  std::vector<char> present(rows);
  const bool testIsNew = markAnew(split.test, present), trainIsNew = markAnew(split.train, present);
  return testIsNew && trainIsNew && allMarked(present);
}

std::vector<Index> foldStarts(Index folds, Index rows) {
  if (folds < 2) refuse("Cross-validation needs at least 2 folds, not ", folds, ".");
  if (folds > rows)
    refuse("Cannot make ", folds, " folds of ", rows, " sample(s); use fewer folds.");
  std::vector<Index> starts;
  for (Index k = 0; k < folds; ++k)
    starts.push_back(k * (rows / folds) + std::min(k, rows % folds));
  return starts;
}

Folds::Folds(Index count, Rows rows) : all(rows) {
  std::vector<Index> starts = foldStarts(count, rows.count);
  starts.push_back(rows.count);
  for (Index k = 0; k < count; ++k) test.push_back({starts[k], starts[k + 1] - starts[k]});
}

Folds::Folds(std::vector<Split>& splits, Rows rows) : all(rows) {
  if (splits.empty()) refuse("Cross-validation needs at least one split.");
  std::vector<char> tested(rows.count);
  for (Split& split : splits) {
    std::sort(split.train.begin(), split.train.end());
    std::sort(split.test.begin(), split.test.end());
    const bool testIsNew = markAnew(split.test, tested);
    if (!isComplementary(split, rows.count) || !testIsNew) overlapping = &splits;
    test.push_back(listed(split.test));
  }
  if (!allMarked(tested)) overlapping = &splits;
}

std::vector<Index> Folds::train(std::size_t split) const {
  if (overlapping && !(*overlapping)[split].trainsOnRest) return (*overlapping)[split].train;
  std::vector<char> tested(all.count);
  for (Index r = 0; r < test[split].count; ++r) tested[test[split][r]] = true;
  std::vector<Index> rest;
  for (Index row = 0; row < all.count; ++row) {
    if (!tested[row]) rest.push_back(row);
  }
  return rest;
}

void refuseUnusableSplits() { refuse("No split has usable rows both to train on and to test on."); }

FoldMoments::FoldMoments(const Folds& folds, Measure measure)
    : folds_(folds), measure_(std::move(measure)) {
  if (folds.overlapping) {
    all_ = measure_(folds.all);
    return;
  }
  groups_ = measureGroups(0, static_cast<Index>(folds.test.size()));
  for (const Moments& group : groups_) all_.merge(group);
}

bool FoldMoments::forEach(const Visit& visit) const {
  if (!folds_.overlapping) {
    return forEachInGroups(0, static_cast<Index>(folds_.test.size()), groups_, {}, visit);
  }
  for (std::size_t k = 0; k < folds_.test.size(); ++k) {
    if (!visit(measure_(listed(folds_.train(k))), measure_(folds_.test[k]))) return false;
  }
  return true;
}

std::vector<Moments> FoldMoments::measureGroups(Index first, Index count) const {
  const Index size = std::min(count, kMostGroups);
  std::vector<Moments> groups(size);
  for (Index g = 0; g < size; ++g) {
    for (Index k = startOf(g, count, size); k < startOf(g + 1, count, size); ++k) {
      groups[g].merge(measure_(folds_.test[first + k]));
    }
    // Each group is held twice: by itself, and merged with the later ones.
    if (g == 0) requireMemory(2.0 * sizeof(DoubleDouble) * groups[0].products.size() * size);
  }
  return groups;
}

// Rows are only ever merged in, never subtracted, which would cost digits.
bool FoldMoments::forEachInGroups(Index first, Index count, const std::vector<Moments>& groups,
                                  Moments outside, const Visit& visit) const {
  const auto size = static_cast<Index>(groups.size());
  std::vector<Moments> later(size);
  for (Index g = size - 2; g >= 0; --g) (later[g] = later[g + 1]).merge(groups[g + 1]);
  for (Index g = 0; g < size; outside.merge(groups[g++])) {
    Moments others = std::move(later[g]);
    others.merge(outside);
    const Index start = startOf(g, count, size), folds = startOf(g + 1, count, size) - start;
    const bool goOn =
        folds == 1 ? visit(others, groups[g])
                   : forEachInGroups(first + start, folds, measureGroups(first + start, folds),
                                     std::move(others), visit);
    if (!goOn) return false;
  }
  return true;
}

}  // namespace fastols
