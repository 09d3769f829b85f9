#include "moments/sums_by_code.hpp"

#include <utility>

#include "data/block.hpp"

namespace fastols {
namespace {

/// The rows are halved for as long as merging the parts costs little beside summing them.
Index lengthOfParts(const std::vector<Codes>& codes) {
  const Rows all{0, codes.front().rows()};
  const auto lengthOf = [&](Index parts) {
    return std::max<Index>(1, piecesOf(all.count, parts * Codes::kStretch)) * Codes::kStretch;
  };
  Index parts = 2;
  for (; lengthOf(2 * parts) >= 2 * kLongestPart; parts *= 2) {
    Index levels = 0;
    for (Index first = 0; first < all.count; first += lengthOf(2 * parts)) {
      for (const Codes& each : codes)
        levels += each.rangeOf(all.from(first, lengthOf(2 * parts))).size();
    }
    if (levels > codes.front().end() + all.count / 8) break;
  }
  return lengthOf(parts);
}

}  // namespace

SumsByCode::SumsByCode(const std::vector<Codes>& codes, const std::vector<Index>& levels,
                       Index width, Workers& workers)
    : codes_(codes), length_(lengthOfParts(codes)) {
  for (Index count : levels) {
    LevelTable& table =
        tables.emplace_back(std::max<Index>(count, 1), width, LevelTable::Start::Unset);
    // In halves, or threads would wait for each other on the same huge pages.
    workers.forEach(2, static_cast<double>(table.levels() * width), [&](Index half) {
      std::fill(table[half * table.levels() / 2], table[(half + 1) * table.levels() / 2], 0.0);
    });
  }
}

void SumsByCode::Part::start(Rows rows) {
  isFirst_ = rows.first == 0;
  ranges_.clear();
  targets_.clear();
  sums_.resize(total_.tables.size());
  codes_.resize(sums_.size());
  for (std::size_t f = 0; f < sums_.size(); ++f) {
    const Index size = ranges_.emplace_back(total_.codes_[f].rangeOf(rows)).size();
    if (!isFirst_ && sums_[f].levels() < size)
      sums_[f] = LevelTable(size, total_.tables[f].width());
    targets_.push_back({isFirst_ ? total_.tables[f][ranges_[f].first] : sums_[f][0],
                        total_.tables[f].stride(), codes_[f].data()});
  }
}

void SumsByCode::Part::add(Rows rows, Panel z, Prefetch prefetch) {
  if (rows.first % total_.length_ == 0)
    start(Rows{0, total_.codes_.front().rows()}.from(rows.first, total_.length_));
  for (std::size_t f = 0; f < sums_.size(); ++f) total_.codes_[f].load(rows, ranges_[f], codes_[f]);
  kernels().addToLevels(z, wholeLines(rows.count), targets_.data(),
                        static_cast<Index>(targets_.size()), prefetch);
}

void SumsByCode::Part::commit() {
  for (std::size_t f = 0; !isFirst_ && f < sums_.size(); ++f) {
    double *const ours = sums_[f][0], *const total = total_.tables[f][ranges_[f].first];
    for (Index i = 0, size = ranges_[f].size() * sums_[f].stride(); i < size; ++i)
      total[i] += std::exchange(ours[i], 0.0);
  }
}

}  // namespace fastols
