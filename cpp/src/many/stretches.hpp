// The moments of long stretches of rows, each as the merge of a few records.
#pragma once

#include <vector>

#include "many/records.hpp"
#include "system/threads.hpp"

namespace fastols {

/// The rows are summed once, in pieces. Above those stands a binary tree of their merges.
class Stretches {
 public:
  /// A stretch may begin and end at any of the cuts, which ascend, at most kLongestPiece apart.
  /// Only rows in the wanted ones, whose ends ascend too, are read.
  Stretches(const LaneRows& source, std::vector<Index> cuts, const std::vector<Rows>& wanted,
            Workers& workers);

  /// Add the records that make up these rows to the merge in progress.
  void addTo(RecordWork& work, Rows rows) const;

 private:
  Index length_;  // of a record
  std::vector<Index> cuts_;
  std::vector<Array<double>> levels_;
};

}  // namespace fastols
