#include "columns.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <limits>

namespace fastols {
namespace {

bool bitAt(const void* bits, Index position) {
  return (static_cast<const std::uint8_t*>(bits)[position >> 3] >> (position & 7)) & 1;
}

/// The chunk that holds a row, and the row at which it begins.
std::pair<const Chunk*, Index> chunkAt(const Column& column, Index row) {
  const auto chunk = std::upper_bound(column.chunks.begin(), column.chunks.end(), row,
                                      [](Index r, const Chunk& c) { return r < c.end; });
  return {&*chunk, chunk == column.chunks.begin() ? 0 : chunk[-1].end};
}

/// decode(), given how to read entry i of a chunk.
template <class Read>
void decodeWith(const Column& column, Rows rows, double* out, Read read) {
  for (Index r = 0; r < rows.count;) {
    const auto [found, begin] = chunkAt(column, rows[r]);
    const Chunk chunk = *found;
    for (; r < rows.count && begin <= rows[r] && rows[r] < chunk.end; ++r) {
      const Index i = rows[r] - begin;
      const bool missing = (chunk.masked && chunk.masked[i * chunk.maskStride]) ||
                           (chunk.valid && !bitAt(chunk.valid, chunk.firstBit + i));
      out[r] = missing ? std::numeric_limits<double>::quiet_NaN() : read(chunk, i);
    }
  }
}

template <class T>
void decodeAs(const Column& column, Rows rows, double* out) {
  decodeWith(column, rows, out, [swapped = column.byteSwapped](const Chunk& chunk, Index i) {
    const char* source = static_cast<const char*>(chunk.data) + i * chunk.stride;
    char reversed[sizeof(T)];
    if (swapped) std::reverse_copy(source, source + sizeof(T), reversed);
    T value;
    std::memcpy(static_cast<void*>(&value), swapped ? reversed : source, sizeof(T));
    return static_cast<double>(value);
  });
}

void decodeSparse(const Column& column, Rows rows, double* out) {
  const Index *const stored = column.storedRows, *const end = stored + column.storedCount;
  const auto* values = static_cast<const double*>(column.chunks[0].data);
  std::fill_n(out, rows.count, 0.0);
  const Index step = rows.list ? 1 : rows.count;  // consecutive rows need one search
  for (Index r = 0; r < rows.count; r += step) {
    const Index first = rows[r];
    for (auto row = std::lower_bound(stored, end, first); row < end && *row < first + step; ++row) {
      out[r + (*row - first)] = values[row - stored];
    }
  }
}

}  // namespace

void decode(const Column& column, Rows rows, double* out) {
  if (rows.count == 0) return;
  if (column.storedRows) {
    decodeSparse(column, rows, out);
  } else if (const Strip strip = stripInPlace(column, rows); strip.data) {
    const double noShift = 0.0;
    kernels().pack(&strip, &noShift, rows.count, {out, nullptr, nullptr, 0, 1});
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

Strip stripInPlace(const Column& column, Rows rows) {
  if (rows.list || column.storedRows || column.byteSwapped || column.type == Type::Float16 ||
      column.type == Type::Bit) {
    return {};
  }
  const auto [chunk, begin] = chunkAt(column, rows.first);
  if (chunk->masked || chunk->valid || rows.first + rows.count > chunk->end) return {};
  return {static_cast<const char*>(chunk->data) + (rows.first - begin) * chunk->stride,
          chunk->stride, withValueType(column.type, [](auto type) { return Index{sizeof type}; }),
          column.type};
}

Index widthOf(const std::vector<Column>& columns) {
  Index width = 0;
  for (const Column& column : columns) width += column.width();
  return width;
}

double epsilonOf(Type type) {
  // A float64 column is often the result of a few operations, so it gets some slack.
  return type == Type::Float16 ? 0x1p-10 : type == Type::Float32 ? 0x1p-23 : 0x1p-46;
}

}  // namespace fastols
