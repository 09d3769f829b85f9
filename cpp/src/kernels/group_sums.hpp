// Sums of products for each group, in doubles, from rows in any order. Each lane takes a row.
#pragma once

#include "kernels/lane_moments.hpp"

namespace fastols {
namespace {

/// No sum in doubles has many more terms than this.
constexpr int kLongestSum = 256;
constexpr Index kRowsAhead = 128, kSlotsAhead = 16;  // how early they are fetched

/// If its size is `Fixed`, and not 0, loops are unrolled and there are no weights.
template <int Fixed>
class GroupAdder {
  using Vectors = Fields<Narrow>;

 public:
  GroupAdder(const LaneRows& source, GroupSums& sums, double* room)
      : source_(source),
        sums_(sums),
        slots_(sums.slots),
        before_(sums.firstCode - 1),
        length_(lengthOfSlot(sums.shape)),
        terms_{room, 0},
        values_(terms_.from(length())),
        heads_(values_.from(length())) {
    for (Index at = 0; at < length(); ++at) terms_.set(at, splat(0.0));
  }

  Vec isFlawed = splat(0.0);

  EIGEN_ALWAYS_INLINE double* slotOf(Index code) const {
    return slots_ + ((code < before_ ? before_ : code) - before_) * length();
  }

  EIGEN_ALWAYS_INLINE void fetchSlot(Index code) const {
    for (Index at = 0; at < smaller(length(), 8 * kLine); at += kLine)
      fetchIntoL1(slotOf(code) + at);
  }

  /// Up to kLanes rows, of any groups.
  EIGEN_ALWAYS_INLINE void addMixed(const std::int32_t* codes, Index first, Index count) {
    double* slots[kLanes];
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) slots[i] = slotOf(i < count ? codes[first + i] : before_);
    readRows(first, count);
    readHeads(slots);
    const Vec isReady = bothBits(isLess(heads_[kRowsAt], splat(kLongestSum)),
                                 isEqual(heads_[originAt(0)], heads_[originAt(0)]));
    if (anyBits(bothBits(counts_, otherBits(isReady)))) {
      prepare(slots, counts_);
      readHeads(slots);
    }
    multiply<false>(first, count, [&](Index j) FASTOLS_INLINE { return heads_[originAt(j)]; });
    for (Index at = 0; at < length(); at += kLanes) {
      Square square = termsFrom(at);
      transpose(square);
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) store(slots[i] + at, load(slots[i] + at) + square.packet[i]);
    }
  }

  /// Rows of one group, in whole vectors. They are summed in the lanes, and then across them.
  EIGEN_ALWAYS_INLINE void addRun(Index code, Index first, Index end) {
    double* slots[kLanes];
    for (double*& slot : slots) slot = slotOf(code);
    double* const slot = slots[0];
    for (Index at = 0; at < length(); ++at) terms_.set(at, splat(0.0));
    for (; first < end; first += kLanes) {
      readRows(first, kLanes);
      if (!isReady(slot)) prepare(slots, counts_);
      multiply<true>(first, kLanes,
                     [&](Index j) FASTOLS_INLINE { return splat(slot[originAt(j)]); });
    }
    for (Index at = 0; at < length(); at += kLanes) {
      Square square = termsFrom(at);
      store(slot + at, load(slot + at) + sumEach(square));
    }
  }

 private:
  EIGEN_ALWAYS_INLINE Index size() const { return Fixed ? Fixed : source_.shape.size; }
  EIGEN_ALWAYS_INLINE Index length() const {
    return Fixed ? lengthOfSlot({Fixed, false}) : length_;
  }
  EIGEN_ALWAYS_INLINE bool isWeighted() const { return !Fixed && source_.weights.hi; }

  static EIGEN_ALWAYS_INLINE Vec read(const double* values, Index stride, Index first,
                                      Index count) {
    // The CPU's own prefetcher loses the rows among the scattered slots.
    fetch(reinterpret_cast<std::uintptr_t>(values) +
          (first + kRowsAhead) * stride * sizeof(double));
    if (count == kLanes && stride == 1) return load(values + first);
    double lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = values[(first + smaller(i, count - 1)) * stride];
    return load(lanes);
  }

  EIGEN_ALWAYS_INLINE void readRows(Index first, Index count) {
    const Values& weights = source_.weights;
    const Vec weight = isWeighted() ? read(weights.hi, weights.stride, first, count) : splat(1.0);
    const Index columns = size();
    Vec total = splat(0.0);
    FASTOLS_UNROLL
    for (Index j = 0; j < columns; ++j) {
      const Vec value = read(source_.columns[j].hi, source_.columns[j].stride, first, count);
      total = Screened::plusSize(total, value);
      values_.set(j, value);
    }
    const Screened screened(total, weight);
    isFlawed = eitherBits(isFlawed, screened.isFlawed);
    counts_ = screened.counts;
    weight_ = bothBits(counts_, weight);
  }

  /// The rows and origins of each lane's slot.
  EIGEN_ALWAYS_INLINE void readHeads(double* const* slots) const {
    for (Index at = 0; at < originAt(size()); at += kLanes) {
      Square square;
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) square.packet[i] = load(slots[i] + at);
      transpose(square);
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (at + i < originAt(size())) heads_.set(at + i, square.packet[i]);
      }
    }
  }

  EIGEN_ALWAYS_INLINE Square termsFrom(Index at) const {
    Square square;
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) square.packet[i] = terms_[at + i];
    return square;
  }

  /// Set the terms that the rows give their slots, or add to those.
  template <bool Adds, class Origin>
  EIGEN_ALWAYS_INLINE void multiply(Index first, Index count, Origin origin) const {
    const Vectors terms = terms_, z = values_;
    const Vec weight = weight_, counts = counts_, one = splat(1.0);
    const auto put = [&](Index at, Vec a, Vec b)
                         FASTOLS_INLINE { terms.set(at, Adds ? mulAdd(a, b, terms[at]) : a * b); };
    put(kRowsAt, bothBits(counts, one), one);
    if (isWeighted()) put(weightAt({size(), true}), weight, one);
    const Index columns = size();
    FASTOLS_UNROLL
    for (Index j = 0; j < columns; ++j) {
      const Values& column = source_.columns[j];
      Vec value = z[j] - origin(j);
      if (column.lo) value = value + read(column.lo, column.stride, first, count);
      z.set(j, value = bothBits(counts, value));
      put(sumAt(columns, j), weight, value);
      const Vec weighted = weight * value;
      FASTOLS_UNROLL
      for (Index i = 0; i <= j; ++i) put(squaresAt(columns, i, j), weighted, z[i]);
    }
  }

  static EIGEN_ALWAYS_INLINE bool isReady(const double* slot) {
    return slot[kRowsAt] < kLongestSum && slot[originAt(0)] == slot[originAt(0)];
  }

  /// A slot's first row becomes its origin, so that offsets cost no digits. Long sums are carried
  /// over; what the larger sum cannot hold stays behind, so nothing is lost.
  EIGEN_ALWAYS_INLINE void prepare(double* const* slots, Vec counts) const {
    double wanted[kLanes];
    store(wanted, bothBits(counts, splat(1.0)));
    for (int i = 0; i < kLanes; ++i) {
      double* const slot = slots[i];
      if (wanted[i] == 0 || isReady(slot)) continue;
      if (slot[kRowsAt] == 0 && slot[originAt(0)] != slot[originAt(0)]) {
        for (Index j = 0; j < size(); ++j) slot[originAt(j)] = values_.from(j).data[i];
        continue;
      }
      double* const carried = sums_.carried + (slot - slots_);
      for (Index at = kRowsAt; at < length(); at = at == kRowsAt ? sumAt(size(), 0) : at + 1) {
        const auto sum = exactSum(carried[at], slot[at]);
        carried[at] = sum.value;
        slot[at] = sum.error;
      }
      sums_.hasCarried = true;
    }
  }

  const LaneRows source_;
  GroupSums& sums_;
  double* const slots_;
  const Index before_, length_;
  const Vectors terms_, values_, heads_;
  Vec counts_ = splat(0.0), weight_ = counts_;
};

EIGEN_ALWAYS_INLINE bool areAll(const std::int32_t* codes, std::int32_t code) {
  std::int32_t differences = 0;
  for (int i = 0; i < kLanes; ++i) differences |= codes[i] ^ code;
  return differences == 0;
}

template <int Fixed = 7>
bool addToGroups(const LaneRows& source, const std::int32_t* codes, Index rows, GroupSums& sums,
                 double* room) {
  if constexpr (Fixed > 0) {
    if (source.shape.size != Fixed || source.weights.hi)
      return addToGroups<Fixed == 2 ? 0 : Fixed - 1>(source, codes, rows, sums, room);
  }
  // In room of its own, the compiler can keep most of the terms in registers.
  alignas(64) double own[3 * lengthOfSlot({Fixed, false}) * kLanes];
  GroupAdder<Fixed> adder(source, sums, Fixed ? own : room);
  Index first = 0;
  while (first + kLanes <= rows) {
    fetch(reinterpret_cast<std::uintptr_t>(codes + first) + 4 * kRowsAhead * sizeof *codes);
    const Index last = smaller(rows, first + kLongestSum) - kLanes;
    Index end = first;
    while (end <= last && codes[end + kLanes - 1] == codes[first] &&
           areAll(codes + end, codes[first]))
      end += kLanes;
    if (end > first + kLanes) {
      adder.addRun(codes[first], first, end);
      first = end;
      continue;
    }
    if (first + kSlotsAhead + kLanes <= rows) {
      FASTOLS_UNROLL
      for (int i = 0; i < kLanes; ++i) adder.fetchSlot(codes[first + kSlotsAhead + i]);
    }
    adder.addMixed(codes, first, kLanes);
    first += kLanes;
  }
  if (first < rows) adder.addMixed(codes, first, rows - first);
  return anyBits(adder.isFlawed);
}

// With s = Σw·z and W = Σw, the mean is origin + s/W, and a centred product Σw·zᵢzⱼ − sᵢsⱼ/W.
void mergeSlots(SlotShape given, const double* const* slots, double* const* records, double* room) {
  const Index size = given.size;
  const Shape<Wide> shape{{size, false}};
  const auto total = shape.in(room, 0), part = shape.in(room, 1), deltas = shape.in(room, 2),
             slot = shape.in(room, 3);
  loadRecords(slots, lengthOfSlot(given), slot.data);
  loadRecords(records, shape.length(), total.data);
  const Vec weight = slot[weightAt(given)], inverse = inverseOf(weight);
  const Vec hasRows = isLess(splat(0.0), slot[kRowsAt]);
  part.setNumber(kRowsAt, slot[kRowsAt]);
  part.setNumber(kWeightAt, weight);
  for (Index j = 0; j < size; ++j) {
    const Vec sum = slot[sumAt(size, j)];
    deltas.set(j, sum * inverse);
    const auto mean = exactSum(bothBits(hasRows, slot[originAt(j)]), deltas[j]);
    part.setNumber(meanAt(j), {mean.value, mean.error});
    for (Index i = 0; i <= j; ++i)
      part.setNumber(productAt(size, i, j), mulTake(sum, deltas[i], slot[squaresAt(size, i, j)]));
    // A long run of equal terms may all be rounded the same way.
    constexpr double kRoundoff = 2 * roundoffOf(Precision::Double);
    part.set(doubtAt(size, j), splat(kRoundoff) * slot[squaresAt(size, j, j)]);
  }
  pool<Single::Neither>(shape, total, part, total, deltas);
  storeRecords(total.data, shape.length(), records);
}

}  // namespace
}  // namespace fastols
