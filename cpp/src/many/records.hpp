// Making and merging records, a vector's lanes of them at a time.
#pragma once

#include <vector>

#include "data/columns.hpp"
#include "fastols/moments.hpp"
#include "linalg/packed.hpp"
#include "many/grouping.hpp"

namespace fastols {

/// No lane sums more rows than this before a merge. That bounds the rounding, and shares a long
/// group among the lanes.
constexpr Index kLongestPiece = kBlockRows;

/// About what a lane's step costs a thread.
inline double cyclesPerStep(RecordShape shape) {
  return 10.0 * static_cast<double>(lengthOf(shape)) / static_cast<double>(kernels().lanes);
}

/// One thread's means for such work.
class RecordWork {
 public:
  /// With room for windows of so many steps.
  explicit RecordWork(RecordShape shape, Index steps = 0);

  double* room() const { return room_.hi(0); }
  const double* empty() const { return empty_.data(); }  ///< the record of no rows

  /// Write the record of each piece to `out`, one after the other. Returns as Kernels::sumPieces.
  bool sum(const LaneRows& source, const Rows* pieces, Index count, double* out);

  /// Make `out` the merge of the records that are added next, in their order. It may be among them.
  void startMerge(double* out);
  void add(const double* record);

  /// Merges wait for this, or for a lane each to be filled. None may read what another writes.
  void finishMerges();

 private:
  RecordShape shape_;
  Index lanes_;
  Packed room_;
  std::vector<double> empty_;
  std::vector<std::int32_t> lengths_;
  Grouping byLength_;
  std::vector<const double*> lists_;  // steps × lanes
  double* outs_[kLine] = {};
  Index lane_ = -1, step_ = 0;
};

/// Write the record of some of its columns to `out`: column j is from[j], or all 0 if that is −1.
void pickColumns(const double* record, Index size, const std::vector<Index>& from, double* out);

/// A record as the moments of a single fit, in which every column is a number.
Moments momentsOfRecord(const double* record, RecordShape shape,
                        const std::vector<double>& epsilon);

}  // namespace fastols
