#include "many/stretches.hpp"

#include <algorithm>

#include "many/arrays.hpp"

namespace fastols {

Stretches::Stretches(const LaneRows& source, std::vector<Index> cuts,
                     const std::vector<Rows>& wanted, Workers& workers)
    : length_(lengthOf(source.shape)), cuts_(std::move(cuts)) {
  std::vector<Rows> pieces;
  auto next = wanted.begin();
  for (std::size_t i = 1; i < cuts_.size(); ++i) {
    while (next < wanted.end() && next->first + next->count < cuts_[i]) ++next;
    const bool isWanted = next < wanted.end() && next->first < cuts_[i];
    pieces.push_back({cuts_[i - 1], isWanted ? cuts_[i] - cuts_[i - 1] : 0});
  }
  constexpr Index kPerTask = 64;
  for (auto count = static_cast<Index>(pieces.size()); count > 0; count /= 2) {
    makeRoom(levels_.emplace_back(), count * length_);
    const bool isLowest = levels_.size() == 1;
    double* const level = levels_.back().data();
    const double steps = static_cast<double>(isLowest ? cuts_.back() - cuts_.front() : 4 * count);
    workers.forEach(piecesOf(count, kPerTask), steps * cyclesPerStep(source.shape), [&](Index i) {
      const Rows some = Rows{0, count}.from(i * kPerTask, kPerTask);
      RecordWork work(source.shape);
      if (isLowest)
        return void(
            work.sum(source, &pieces[some.first], some.count, level + some.first * length_));
      const double* const below = levels_.end()[-2].data();
      for (Index k = 0; k < some.count; ++k) {
        work.startMerge(level + some[k] * length_);
        work.add(below + 2 * some[k] * length_);
        work.add(below + (2 * some[k] + 1) * length_);
      }
      work.finishMerges();
    });
  }
}

void Stretches::addTo(RecordWork& work, Rows rows) const {
  if (rows.count == 0) return;
  const auto pieceAt = [&](Index row) {
    return std::lower_bound(cuts_.begin(), cuts_.end(), row) - cuts_.begin();
  };
  for (Index at = pieceAt(rows.first), end = pieceAt(rows.first + rows.count); at < end;) {
    int level = 0;
    while (at % (Index{2} << level) == 0 && at + (Index{2} << level) <= end) ++level;
    work.add(&levels_[level][(at >> level) * length_]);
    at += Index{1} << level;
  }
}

}  // namespace fastols
