// The kernels for tables with a row for each level. Their vectors run along such a row, and are no
// longer than LevelTable::kStep: with few columns, longer ones would fill the cache with padding.
#pragma once

#include "fastols/level_table.hpp"
#include "kernels/vec.hpp"

namespace fastols {
namespace {

static_assert(LevelTable::kStep % kShortLanes == 0);

/// Rows from `top` on of the columns from j on, a vector for each row. The last column stands in
/// for those beyond it.
EIGEN_ALWAYS_INLINE ShortSquare rowsAt(Panel z, Index j, Index top) {
  ShortSquare square;
  FASTOLS_UNROLL
  for (int i = 0; i < kShortLanes; ++i) {
    square.packet[i] = loadShort(z.hi + smaller(j + i, z.columns - 1) * z.stride + top);
  }
  transposeShort(square);
  return square;
}

void addToLevels(Panel z, Index rows, RowsByLevel sums) {
  for (Index top = 0; top < rows; top += kShortLanes) {
    for (Index j = 0; j < z.columns; j += kShortLanes) {
      const ShortSquare square = rowsAt(z, j, top);
      FASTOLS_UNROLL
      for (int i = 0; i < kShortLanes; ++i) {
        double* const at = sums.table + sums.codes[top + i] * sums.stride + j;
        storeShort(at, loadShort(at) + square.packet[i]);
      }
    }
  }
}

EIGEN_ALWAYS_INLINE ShortSquare columnsAt(const RowsByLevel& effects, Index j, Index top) {
  ShortSquare square;
  FASTOLS_UNROLL
  for (int i = 0; i < kShortLanes; ++i)
    square.packet[i] = loadShort(effects.table + effects.codes[top + i] * effects.stride + j);
  transposeShort(square);
  return square;
}

/// Several effects may be far larger than what is left, so each subtraction keeps its error.
template <bool AreSeveral>
void subtractLevelsOf(const RowsByLevel* effects, Index count, Index rows, Index from, Panel z) {
  for (Index top = 0; top < rows; top += kShortLanes) {
    for (Index j = 0; j < z.columns; j += kShortLanes) {
      ShortSquare taken = columnsAt(effects[0], j, top), errors;
      FASTOLS_UNROLL
      for (int i = 0; i < kShortLanes; ++i) errors.packet[i] = splatShort(0.0);
      for (Index f = 1; AreSeveral && f < count; ++f) {
        const ShortSquare more = columnsAt(effects[f], j, top);
        FASTOLS_UNROLL
        for (int i = 0; i < kShortLanes; ++i) {
          const auto sum = exactSum(taken.packet[i], more.packet[i]);
          taken.packet[i] = sum.value;
          errors.packet[i] = errors.packet[i] + sum.error;
        }
      }
      FASTOLS_UNROLL
      for (int i = 0; i < kShortLanes; ++i) {
        if (j + i < from || j + i >= z.columns) continue;
        double* const at = z.hi + (j + i) * z.stride + top;
        const ShortVec left = loadShort(at) - taken.packet[i];
        storeShort(at, AreSeveral ? left - errors.packet[i] : left);
      }
    }
  }
}

void subtractLevels(const RowsByLevel* effects, Index count, Index rows, Index from, Panel z) {
  (count > 1 ? subtractLevelsOf<true> : subtractLevelsOf<false>)(effects, count, rows, from, z);
}

/// With Others = 0 their number is not known in advance.
template <int Others, bool IsWeighted>
void sweepGroupsWith(GroupedRows rows, const double* in, double* ofGroups, double* out,
                     Index stride) {
  const Index others = Others > 0 ? Others : rows.others;
  for (Index g = 0; g < rows.groups; ++g) {
    const Index first = rows.starts[g], end = rows.starts[g + 1];
    for (Index j = 0; first < end && j < stride; j += kShortLanes) {
      const auto weighed = [&](Index r, ShortVec value) FASTOLS_INLINE {
        return IsWeighted ? value * splatShort(rows.weights[r]) : value;
      };
      const auto effectOf = [&](Index r) FASTOLS_INLINE {
        ShortVec sum = loadShort(in + rows.levels[r * others] * stride + j);
        for (Index f = 1; f < others; ++f)
          sum = sum + loadShort(in + rows.levels[r * others + f] * stride + j);
        return sum;
      };
      ShortVec mean = splatShort(0.0);
      for (Index r = first; in && r < end; ++r) mean = mean + weighed(r, effectOf(r));
      mean = in ? mean * splatShort(rows.inverseWeights[g]) : loadShort(ofGroups + g * stride + j);
      if (!out) storeShort(ofGroups + g * stride + j, loadShort(ofGroups + g * stride + j) - mean);
      for (Index r = first; out && r < end; ++r) {
        const ShortVec left = weighed(r, (in ? effectOf(r) : splatShort(0.0)) - mean);
        for (Index f = 0; f < others; ++f) {
          double* const at = out + rows.levels[r * others + f] * stride + j;
          storeShort(at, loadShort(at) + left);
        }
      }
    }
  }
}

void sweepGroups(GroupedRows rows, const double* in, double* ofGroups, double* out, Index stride) {
  const auto sweep = rows.weights       ? sweepGroupsWith<0, true>
                     : rows.others == 1 ? sweepGroupsWith<1, false>
                     : rows.others == 2 ? sweepGroupsWith<2, false>
                                        : sweepGroupsWith<0, false>;
  sweep(rows, in, ofGroups, out, stride);
}

}  // namespace
}  // namespace fastols
