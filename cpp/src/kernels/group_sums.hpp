// Sums of products for each group, in doubles, from rows in any order.
#pragma once

#include "kernels/lane_moments.hpp"

namespace fastols {
namespace {

/// Takes a tile of kLanes rows at a time. If its size is `Fixed`, and not 0, loops are unrolled.
template <int Fixed>
class GroupAdder {
  using Short = VecOf<kShortLanes>;

 public:
  GroupAdder(const LaneRows& source, const GroupSums& sums, double* room)
      : source_(source), sums_(sums), slot_(slotLength(size())), high_(room) {
    for (Index j = 0; j < size(); ++j) hasLow_ |= source.columns[j].lo != nullptr;
  }

  Vec isFlawed = splat(0.0);

  /// Rows beyond `count` are not read.
  EIGEN_ALWAYS_INLINE void add(const std::int32_t* codes, Index first, Index count) {
    const Vec counts = readTile(first, count);
    const auto codeOf = [&](Index i)
                            FASTOLS_INLINE -> Index { return codes[i] < 0 ? -1 : codes[i]; };
    bool isOneGroup = count == kLanes && codes[0] == codes[kLanes - 1];
    for (int i = 1; isOneGroup && i < kLanes - 1; ++i) isOneGroup = codes[i] == codes[0];
    if (isOneGroup) return addRows<kLanes>(codeOf(0), 0, sumOf(counts));
    double each[kLanes];
    store(each, counts);
    for (Index i = 0; i < count; ++i) addRows<1>(codeOf(i), i, each[i]);
  }

  EIGEN_ALWAYS_INLINE void fetch(Index code) const {
    if (code < 0) return;
    fetchIntoL1(sums_.origins + (code + 1) * originLength(size()));
    const double* const slot = sums_.slots + (code + 1 - sums_.firstCode) * slot_;
    for (Index at = 0; at < smaller(Fixed ? slotLength(Fixed) : slot_, 8 * kLine); at += kLine)
      fetchIntoL1(slot + at);
  }

 private:
  EIGEN_ALWAYS_INLINE Index size() const { return Fixed ? Fixed : source_.shape.size; }
  EIGEN_ALWAYS_INLINE Index padded() const { return size() / kLine * kLine + kLine; }
  EIGEN_ALWAYS_INLINE double* low() const { return high_ + kLanes * padded(); }
  EIGEN_ALWAYS_INLINE double* shifted() const { return low() + kLanes * padded(); }
  EIGEN_ALWAYS_INLINE double* weighted() const { return shifted() + kLanes * padded(); }

  static EIGEN_ALWAYS_INLINE Vec read(const double* values, Index stride, Index first,
                                      Index count) {
    if (count == kLanes && stride == 1) return load(values + first);
    double lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = values[(first + smaller(i, count - 1)) * stride];
    return load(lanes);
  }

  /// Write the rows of [1 X y] one after the other. Returns 1 for each that counts; others are 0.
  EIGEN_ALWAYS_INLINE Vec readTile(Index first, Index count) {
    const Values* const columns = source_.columns;
    const Values& weights = source_.weights;
    const Vec weight = weights.hi ? read(weights.hi, weights.stride, first, count) : splat(1.0);
    Vec total = splat(0.0);
    for (Index j = 0; j < size(); ++j)
      total = total + magnitude(read(columns[j].hi, columns[j].stride, first, count));
    const Screened screened(total, weight);
    isFlawed = eitherBits(isFlawed, screened.isFlawed);
    store(weights_, bothBits(screened.counts, weight));
    const auto turn = [&](const double* Values::* part, double constant,
                          double* out) FASTOLS_INLINE {
      for (Index j = 0; j <= size(); j += kLanes) {
        Square square;
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i) {
          const Index k = j + i - 1;
          square.packet[i] = k < 0 ? splat(constant)
                             : k >= size() || !(columns[k].*part)
                                 ? splat(0.0)
                                 : bothBits(screened.counts, read(columns[k].*part,
                                                                  columns[k].stride, first, count));
        }
        transpose(square);
        FASTOLS_UNROLL
        for (int i = 0; i < kLanes; ++i) store(out + i * padded() + j, square.packet[i]);
      }
    };
    turn(&Values::hi, 1.0, high_);
    if (hasLow_) turn(&Values::lo, 0.0, low());
    return bothBits(screened.counts, splat(1.0));
  }

  /// Rows of one group are summed among themselves first, since each addition to memory must wait
  /// for the one before.
  template <int Count>
  EIGEN_ALWAYS_INLINE void addRows(Index code, Index first, double rows) {
    const double* const origin = sums_.origins + (code + 1) * originLength(size());
    const Index place = code < 0 ? 0 : code + 1 - sums_.firstCode;
    const auto forVectors = [](Index j, auto visit) FASTOLS_INLINE {
      if (j < 4) {
        for (Index at = 0; at <= j; at += kShortLanes) visit(Short(), at);
      } else {
        for (Index at = 0; at <= j; at += kLanes) visit(VecOf<kLanes>(), at);
      }
    };
    forVectors(size(), [&](auto kind, Index at) FASTOLS_INLINE {
      FASTOLS_UNROLL
      for (int i = 0; i < Count; ++i) {
        const Index from = (first + i) * padded() + at;
        auto value = kind.load(high_ + from) - kind.load(origin + at);
        if (hasLow_) value = value + kind.load(low() + from);
        kind.store(shifted() + from, value);
        kind.store(weighted() + from, value * kind.splat(weights_[first + i]));
      }
    });
    double* sum = sums_.slots + place * slot_;
    const Index last = size();
    FASTOLS_UNROLL
    for (Index j = 0; j <= last; sum += widthInSlot(j++)) {
      forVectors(j, [&](auto kind, Index at) FASTOLS_INLINE {
        auto part = Count == 1 ? kind.load(sum + at) : kind.splat(0.0);
        FASTOLS_UNROLL
        for (int i = 0; i < Count; ++i) {
          const Index row = (first + i) * padded();
          part =
              kind.mulAdd(kind.splat(weighted()[row + j]), kind.load(shifted() + row + at), part);
        }
        kind.store(sum + at, Count == 1 ? part : part + kind.load(sum + at));
      });
    }
    const std::int32_t before = sums_.rows[place], after = before + static_cast<std::int32_t>(rows);
    sums_.rows[place] = after;
    if ((before ^ after) >= kRowsPerCarry) carry(place);
  }

  /// What the larger sum cannot hold stays behind, so nothing is lost.
  EIGEN_DONT_INLINE void carry(Index place) const {
    for (Index at = place * slot_; at < (place + 1) * slot_; at += kLanes) {
      const auto sum = exactSum(load(sums_.carried + at), load(sums_.slots + at));
      store(sums_.carried + at, sum.value);
      store(sums_.slots + at, sum.error);
    }
  }

  const LaneRows source_;
  const GroupSums sums_;
  const Index slot_;
  double* const high_;
  bool hasLow_ = false;
  double weights_[kLanes];
};

template <int Fixed = 7>
bool addToGroups(const LaneRows& source, const std::int32_t* codes, Index rows,
                 const GroupSums& sums, double* room) {
  if constexpr (Fixed > 0) {
    if (source.shape.size != Fixed)
      return addToGroups<Fixed == 2 ? 0 : Fixed - 1>(source, codes, rows, sums, room);
  }
  constexpr Index kAhead = 16;
  GroupAdder<Fixed> adder(source, sums, room);
  for (Index first = 0; first < rows; first += kLanes) {
    const std::int32_t* const ahead = codes + first + kAhead;
    if (first + kAhead + kLanes <= rows && ahead[0] != ahead[kLanes - 1]) {
      for (int i = 0; i < kLanes; ++i) adder.fetch(ahead[i]);
    }
    adder.add(codes + first, first, smaller(kLanes, rows - first));
  }
  return anyBits(adder.isFlawed);
}

}  // namespace
}  // namespace fastols
