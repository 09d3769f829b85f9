#include "data/columns.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "data/computed.hpp"
#include "linalg/double_double.hpp"

namespace fastols {
namespace {

/// The chunk that holds a row, and the row at which it begins.
std::pair<const Chunk*, Index> chunkAt(const Column& column, Index row) {
  const auto chunk = std::upper_bound(column.chunks.begin(), column.chunks.end(), row,
                                      [](Index r, const Chunk& c) { return r < c.end; });
  return {&*chunk, chunk == column.chunks.begin() ? 0 : chunk[-1].end};
}

/// decode(), given how to read entry i of a chunk.
template <class Value, class Read>
void decodeWith(const Column& column, Rows rows, Value* out, Read read) {
  for (Index r = 0; r < rows.count;) {
    const auto [found, begin] = chunkAt(column, rows[r]);
    const Chunk chunk = *found;
    for (; r < rows.count && begin <= rows[r] && rows[r] < chunk.end; ++r) {
      const Index i = rows[r] - begin;
      const bool missing = (chunk.masked && chunk.masked[i * chunk.maskStride]) ||
                           (chunk.valid && !bitAt(chunk.valid, chunk.firstBit + i));
      out[r] = missing ? Value(NAN) : read(chunk, i);
    }
  }
}

template <class T>
T entryOf(const Chunk& chunk, Index i, bool swapped) {
  const char* source = static_cast<const char*>(chunk.data) + i * chunk.stride;
  char reversed[sizeof(T)];
  if (swapped) std::reverse_copy(source, source + sizeof(T), reversed);
  T value;
  std::memcpy(static_cast<void*>(&value), swapped ? reversed : source, sizeof(T));
  return value;
}

template <class T>
void decodeAs(const Column& column, Rows rows, double* out) {
  decodeWith(column, rows, out, [swapped = column.byteSwapped](const Chunk& chunk, Index i) {
    return static_cast<double>(entryOf<T>(chunk, i, swapped));
  });
}

/// Each integer as its upper 53 and its lower 11 bits, both of which a double holds exactly.
template <class T>
void splitIntegers(const Column& column, Rows rows, DoubleDouble* out) {
  const bool swapped = column.byteSwapped, isTime = column.ticksPerDay > 0;
  decodeWith(column, rows, out, [=](const Chunk& chunk, Index i) -> DoubleDouble {
    using Limits = std::numeric_limits<T>;
    const T value = entryOf<T>(chunk, i, swapped), low = value & 0x7FF;
    if (isTime && (value == Limits::max() || value <= Limits::min() + 1)) {
      return value == Limits::min() ? NAN : value > 0 ? HUGE_VAL : -HUGE_VAL;
    }
    return {static_cast<double>(value - low), static_cast<double>(low)};
  });
}

/// The values as they lie in memory, if the kernels can read them there.
Strip storedStrip(const Column& column, Rows rows) {
  if (rows.list || column.derivation || column.byteSwapped || column.ticksPerDay > 0 ||
      column.type == Type::Float16 || column.type == Type::Bit) {
    return {};
  }
  const auto [chunk, begin] = chunkAt(column, rows.first);
  if (chunk->masked || chunk->valid || rows.first + rows.count > chunk->end) return {};
  return {static_cast<const char*>(chunk->data) + (rows.first - begin) * chunk->stride,
          chunk->stride, withValueType(column.type, [](auto type) { return Index{sizeof type}; }),
          column.type};
}

}  // namespace

void decode(const Column& column, Rows rows, double* out) {
  if (rows.count == 0) return;
  if (const Strip strip = storedStrip(column, rows); strip.data) {
    const double noShift = 0.0;
    kernels().pack(&strip, &noShift, rows.count, {out, nullptr, nullptr, 0, 1}, {});
  } else if (column.derivation) {
    compute(*column.derivation, rows, out);
  } else if (column.ticksPerDay > 0) {
    decodeShifted(column, rows, 0.0, out);
  } else if (column.type == Type::Bit) {
    decodeWith(column, rows, out, [](const Chunk& chunk, Index i) {
      return static_cast<double>(bitAt(chunk.data, chunk.firstBit + i));
    });
  } else if (column.type == Type::Float16) {
    decodeAs<Eigen::half>(column, rows, out);
  } else {
    withValueType(column.type, [&](auto type) { decodeAs<decltype(type)>(column, rows, out); });
  }
}

std::vector<double> decoded(const Column& column) {
  if (!column.isDense())
    throw std::invalid_argument("Only a numeric column has one value in each row.");
  std::vector<double> values(column.rows());
  decode(column, {0, column.rows()}, values.data());
  return values;
}

bool haveSameValues(const Column& first, const Column& second) {
  if (!first.isDense() || !second.isDense() || first.rows() != second.rows()) return false;
  BlockValues a, b;
  bool anyEqual = false;
  for (Index row = 0; row < first.rows(); row += kBlockRows) {
    const Rows some = Rows{0, first.rows()}.from(row, kBlockRows);
    a.resize(some.count);
    b.resize(some.count);
    decode(first, some, a.data());
    decode(second, some, b.data());
    if ((a < b || a > b).any()) return false;
    anyEqual |= (a == b).any();
  }
  return anyEqual;
}

bool hasLongValues(const Column& column) {
  const bool has64Bits = column.type == Type::Int64 || column.type == Type::UInt64;
  return column.ticksPerDay > 0 || (has64Bits && column.isDense());
}

bool needsExactShift(const Column& column, double shift) {
  // With a smaller shift, a value that a double cannot hold keeps at least half of its size.
  return column.ticksPerDay > 0 || (std::abs(shift) >= 0x1p52 && hasLongValues(column));
}

void decodeShifted(const Column& column, Rows rows, double shift, double* hi, double* lo) {
  const auto ticks = static_cast<double>(std::max<Index>(column.ticksPerDay, 1));
  const DoubleDouble origin = DoubleDouble(shift) * ticks;
  DoubleDouble values[kBlockRows];
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    (column.type == Type::Int32    ? splitIntegers<std::int32_t>
     : column.type == Type::UInt64 ? splitIntegers<std::uint64_t>
                                   : splitIntegers<std::int64_t>)(column, some, values);
    const auto shifted = [&](Index r) { return normalised(values[r].hi, values[r].lo) - origin; };
    for (Index r = 0; r < some.count; ++r) hi[first + r] = shifted(r).hi / ticks;
    for (Index r = 0; lo && r < some.count; ++r) {
      lo[first + r] = (shifted(r) - DoubleDouble(hi[first + r]) * ticks).hi / ticks;
    }
    for (Index r = 0; r < some.count; ++r) {  // apart, so that the loops above are vectorised
      if (std::isfinite(values[r].hi)) continue;
      hi[first + r] = values[r].hi;
      if (lo) lo[first + r] = 0.0;
    }
  }
}

Strip stripInPlace(const Column& column, Rows rows) {
  return column.isCategory() ? Strip{} : storedStrip(column, rows);
}

Index widthOf(const std::vector<Column>& columns) {
  Index width = 0;
  for (const Column& column : columns) width += column.width();
  return width;
}

double epsilonOf(const Column& column) {
  if (column.derivation) {  // that of its coarsest number, if it has one
    double epsilon = 0.0;
    for (const Column& operand : column.derivation->operands) {
      if (!operand.isCategory()) epsilon = std::max({epsilon, 0x1p-46, epsilonOf(operand)});
    }
    return epsilon;
  }
  if (column.type == Type::Float16) return 0x1p-10;
  if (column.type == Type::Float32) return 0x1p-23;
  // A float64 column is often the result of a few operations, so it gets some slack.
  // Sparse integers are read as doubles, which may round them.
  return column.type == Type::Float64 || column.sparse ? 0x1p-46 : 0.0;
}

double wholeLimitOf(const Column& column) {
  return column.type == Type::Float16 ? 0x1p11 : column.type == Type::Float32 ? 0x1p24 : 0x1p53;
}

bool isWhole(const Column& column, Rows rows) {
  const double limit = wholeLimitOf(column);
  BlockValues sizes;
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    sizes.resize(some.count);
    decode(column, some, sizes.data());
    sizes = sizes.abs();
    if (std::isnan(sizes.sum())) sizes = sizes.isNaN().select(0.0, sizes);
    // From 2⁵² on every double is whole, and below it adding 2⁵² rounds to a whole number.
    const auto small = sizes.min(0x1p52);
    if (sizes.maxCoeff() >= limit || ((small + 0x1p52) - 0x1p52 - small).abs().sum() > 0)
      return false;
  }
  return true;
}

}  // namespace fastols
