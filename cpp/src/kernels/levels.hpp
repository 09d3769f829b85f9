// The kernels for tables with a row for each level. Their vectors run along such a row, and are
// short ones unless long ones fit it: padding would fill the cache.
#pragma once

#include "fastols/level_table.hpp"
#include "kernels/vec.hpp"

namespace fastols {
namespace {

static_assert(LevelTable::kStep % kShortLanes == 0);

/// Where the numbers of row r's level lie, from place j on. Those of a later row are fetched, since
/// a large table is not in cache.
EIGEN_ALWAYS_INLINE double* levelOf(const RowsByLevel& rows, Index r, Index j) {
  fetchIntoL1(rows.table + rows.codes[r + kCodesAhead] * rows.stride + j);
  return rows.table + rows.codes[r] * rows.stride + j;
}

template <int Lanes>
void addToLevelsBy(Panel z, Index rows, const RowsByLevel* tables, Index count, Prefetch prefetch) {
  using V = VecOf<Lanes>;
  FetchStream fetching(prefetch);
  for (Index top = 0; top < rows; top += Lanes) {
    for (Index j = 0; j < z.columns; j += Lanes) {
      fetching.advance<Lanes * Lanes / kLine + (Lanes < 4)>();
      typename V::Block square;
      FASTOLS_UNROLL
      for (int i = 0; i < Lanes; ++i)  // the last column stands in for those beyond it
        square.packet[i] = V::load(z.hi + smaller(j + i, z.columns - 1) * z.stride + top);
      V::turn(square);
      for (Index f = 0; f < count; ++f) {
        const RowsByLevel sums = tables[f];
        FASTOLS_UNROLL
        for (int i = 0; i < Lanes; ++i) {
          double* const at = levelOf(sums, top + i, j);
          V::store(at, V::load(at) + square.packet[i]);
        }
      }
    }
  }
}

void addToLevels(Panel z, Index rows, const RowsByLevel* sums, Index count, Prefetch prefetch) {
  (sums[0].stride % kLanes == 0 ? addToLevelsBy<kLanes>
                                : addToLevelsBy<kShortLanes>)(z, rows, sums, count, prefetch);
}

/// Several effects may be far larger than what is left, so their sum keeps its error.
template <int Lanes, bool AreSeveral>
void subtractLevelsBy(const RowsByLevel* effects, Index count, Index rows, Index from, Panel z,
                      Prefetch prefetch) {
  using V = VecOf<Lanes>;
  FetchStream fetching(prefetch);
  const RowsByLevel first = effects[0];
  for (Index top = 0; top < rows; top += Lanes) {
    for (Index j = 0; j < z.columns; j += Lanes) {
      fetching.advance<Lanes * Lanes / kLine + (Lanes < 4)>();
      typename V::Block taken, errors;
      FASTOLS_UNROLL
      for (int i = 0; i < Lanes; ++i) {
        taken.packet[i] = V::load(levelOf(first, top + i, j));
        errors.packet[i] = V::splat(0.0);
      }
      for (Index f = 1; AreSeveral && f < count; ++f) {
        FASTOLS_UNROLL
        for (int i = 0; i < Lanes; ++i) {
          const auto sum = exactSum(taken.packet[i], V::load(levelOf(effects[f], top + i, j)));
          taken.packet[i] = sum.value;
          errors.packet[i] = errors.packet[i] + sum.error;
        }
      }
      V::turn(taken);
      if (AreSeveral) V::turn(errors);
      FASTOLS_UNROLL
      for (int i = 0; i < Lanes; ++i) {
        if (j + i < from || j + i >= z.columns) continue;
        double* const at = z.hi + (j + i) * z.stride + top;
        const auto left = V::load(at) - taken.packet[i];
        V::store(at, AreSeveral ? left - errors.packet[i] : left);
      }
    }
  }
}

void subtractLevels(const RowsByLevel* effects, Index count, Index rows, Index from, Panel z,
                    Prefetch prefetch) {
  const auto subtract =
      effects[0].stride % kLanes == 0
          ? (count > 1 ? subtractLevelsBy<kLanes, true> : subtractLevelsBy<kLanes, false>)
          : (count > 1 ? subtractLevelsBy<kShortLanes, true>
                       : subtractLevelsBy<kShortLanes, false>);
  subtract(effects, count, rows, from, z, prefetch);
}

/// With Others = 0 their number is not known in advance.
template <int Lanes, int Others, bool IsWeighted>
void sweepGroupsBy(GroupedRows rows, const double* in, double* ofGroups, double* out,
                   Index stride) {
  using V = VecOf<Lanes>;
  const Index others = Others > 0 ? Others : rows.others, last = rows.starts[rows.groups] - 1;
  for (Index g = 0; g < rows.groups; ++g) {
    const Index first = rows.starts[g], end = rows.starts[g + 1];
    for (Index j = 0; first < end && j < stride; j += Lanes) {
      const auto weighed = [&](Index r, typename V::Type value) FASTOLS_INLINE {
        return IsWeighted ? value * V::splat(rows.weights[r]) : value;
      };
      const auto effectOf = [&](Index r) FASTOLS_INLINE {
        auto sum = V::load(in + rows.levels[r * others] * stride + j);
        for (Index f = 1; f < others; ++f)
          sum = sum + V::load(in + rows.levels[r * others + f] * stride + j);
        return sum;
      };
      auto mean = V::splat(0.0);
      for (Index r = first; in && r < end; ++r) {
        const Index later = rows.levels[smaller(r + kCodesAhead, last) * others] * stride + j;
        fetchIntoL1(in + later);
        fetchIntoL1((out ? out : in) + later);
        mean = mean + weighed(r, effectOf(r));
      }
      mean = in ? mean * V::splat(rows.inverseWeights[g]) : V::load(ofGroups + g * stride + j);
      if (!out) V::store(ofGroups + g * stride + j, V::load(ofGroups + g * stride + j) - mean);
      for (Index r = first; out && r < end; ++r) {
        const auto left = weighed(r, (in ? effectOf(r) : V::splat(0.0)) - mean);
        for (Index f = 0; f < others; ++f) {
          double* const at = out + rows.levels[r * others + f] * stride + j;
          V::store(at, V::load(at) + left);
        }
      }
    }
  }
}

template <int Lanes>
auto sweepFor(const GroupedRows& rows) {
  return rows.weights       ? sweepGroupsBy<Lanes, 0, true>
         : rows.others == 1 ? sweepGroupsBy<Lanes, 1, false>
         : rows.others == 2 ? sweepGroupsBy<Lanes, 2, false>
                            : sweepGroupsBy<Lanes, 0, false>;
}

void sweepGroups(GroupedRows rows, const double* in, double* ofGroups, double* out, Index stride) {
  (stride % kLanes == 0 ? sweepFor<kLanes>(rows) : sweepFor<kShortLanes>(rows))(rows, in, ofGroups,
                                                                                out, stride);
}

}  // namespace
}  // namespace fastols
