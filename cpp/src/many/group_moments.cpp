// What can be done with the moments of groups alone.
#include <algorithm>
#include <numeric>

#include "data/checks.hpp"
#include "many/arrays.hpp"
#include "many/checks.hpp"
#include "many/group_records.hpp"

namespace fastols {
namespace {

/// The codes, or with none 0, 1, 2 and so on.
std::vector<Index> checkedCodes(std::vector<Index> codes, Index groups) {
  if (codes.empty()) {
    codes.resize(groups);
    std::iota(codes.begin(), codes.end(), 0);
  }
  if (static_cast<Index>(codes.size()) != groups || !areDistinct(codes))
    refuse("Each of the ", groups, " groups needs a code of its own.");
  return codes;
}

}  // namespace

Index GroupMoments::rows() const {
  double total = 0.0;
  for (Index g = 0; g < groups; ++g) total += recordOf(*this, g)[kRowsAt];
  return static_cast<Index>(total);
}

GroupMoments GroupMoments::merged(const GroupMoments& other,
                                  const std::vector<Index>& codes) const {
  const bool isAlike = design == other.design, takesTheirs = !isAlike && rows() == 0;
  if (!isAlike && !takesTheirs && other.rows() > 0)
    refuse("Cannot merge groups that have different columns.");
  const std::vector<Index> places = checkedCodes(codes, other.groups);
  const GroupMoments& lead = takesTheirs ? other : *this;
  GroupMoments both{lead.design, groups, lead.epsilon, {}};
  for (Index place : places) both.groups = std::max(both.groups, place + 1);
  clearRecords(both);
  if (!takesTheirs) std::copy(records.begin(), records.end(), both.records.begin());
  if (!isAlike && !takesTheirs) return both;

  for (std::size_t j = 0; j < both.epsilon.size(); ++j)
    both.epsilon[j] = std::max(both.epsilon[j], other.epsilon[j]);
  const Index length = lengthOf(shapeOf(both));
  RecordWork work(shapeOf(both));
  for (Index g = 0; g < other.groups; ++g) {
    double* const sum = &both.records[places[g] * length];
    work.startMerge(sum);
    work.add(sum);
    work.add(&other.records[g * length]);
  }
  work.finishMerges();
  return both;
}

GroupMoments GroupMoments::rearranged(Design wider,
                                      const std::vector<Placement>& placements) const {
  checkWidthOfMany(wider.width(), kMaxColumnsByGroup);
  const std::vector<Index> positions = design.positionsIn(wider, placements);
  std::vector<Index> from(wider.width(), -1);
  for (Index j = 0; j < design.width(); ++j) from[positions[j]] = j;
  from.push_back(design.width());
  GroupMoments moved{std::move(wider), groups, {}, {}};
  for (Index j : from) moved.epsilon.push_back(j < 0 ? 0.0 : epsilon[j]);
  const RecordShape shape = shapeOf(*this);
  const Index length = lengthOf(shapeOf(moved));
  makeRoom(moved.records, groups * length);
  for (Index g = 0; g < groups; ++g)
    pickColumns(&records[g * lengthOf(shape)], shape.size, from, &moved.records[g * length]);
  return moved;
}

void GroupMoments::validate() const {
  const RecordShape shape = shapeOf(*this);
  const auto length = static_cast<Index>(records.size());
  if (shape.size < 2 || static_cast<Index>(epsilon.size()) != shape.size ||
      length % lengthOf(shape) != 0 || length / lengthOf(shape) != groups) {
    refuse("The parts of these groups' moments do not fit together.");
  }
}

}  // namespace fastols
