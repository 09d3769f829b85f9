// The records of groups, as their fits read them.
#pragma once

#include <vector>

#include "many/arrays.hpp"
#include "many/records.hpp"

namespace fastols {

inline RecordShape shapeOf(const GroupMoments& moments) {
  return {moments.design.width() + 1, false};
}

inline const double* recordOf(const GroupMoments& moments, Index group) {
  return &moments.records[group * lengthOf(shapeOf(moments))];
}

inline void clearRecords(GroupMoments& moments) {
  makeRoom(moments.records, moments.groups * lengthOf(shapeOf(moments)));
  std::fill(moments.records.begin(), moments.records.end(), 0.0);
}

/// The records in the columns that are fitted, and then y.
class FittedRecords {
 public:
  FittedRecords(const GroupMoments& moments, std::vector<Index> columns)
      : moments_(moments), from_(std::move(columns)) {
    from_.push_back(moments.design.width());
    for (Index j : from_) epsilon.push_back(moments.epsilon[j]);
  }

  /// In place if all columns are fitted, and otherwise in `room`.
  const double* of(Index group, std::vector<double>& room) const {
    if (from_.size() == moments_.epsilon.size()) return recordOf(moments_, group);
    room.resize(lengthOf({static_cast<Index>(from_.size()), false}));
    pickColumns(recordOf(moments_, group), shapeOf(moments_).size, from_, room.data());
    return room.data();
  }

  std::vector<double> epsilon;

 private:
  const GroupMoments& moments_;
  std::vector<Index> from_;
};

}  // namespace fastols
