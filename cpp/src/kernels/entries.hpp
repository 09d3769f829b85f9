// The kernels for sparse rows. One sum may take every row of a part, one after the other, so all
// sums keep their rounding errors. In twice the precision so do the products, and a sum is
// normalised after each step, or the roundings of its low part would show.
#pragma once

#include "kernels/twice.hpp"

namespace fastols {
namespace {

EIGEN_ALWAYS_INLINE bool counts(Panel roots, Index r) { return !roots.hi || roots.hi[r] > 0; }

EIGEN_ALWAYS_INLINE Twice<double> valueIn(Panel column, Index r) {
  return {column.hi ? column.hi[r] : 1.0, column.lo ? column.lo[r] : 0.0};
}

/// sum + term · factor
template <bool IsTwice, class T>
EIGEN_ALWAYS_INLINE Twice<T> plusProduct(Twice<T> sum, Twice<T> term, T factor) {
  if (IsTwice) return (sum + term * factor).normalised();
  const auto next = exactSum(sum.hi, term.hi * factor);
  return {next.value, sum.lo + next.error};
}

template <bool IsTwice>
void sumOneByColumn(EntryRows entries, Panel roots, Panel z, double* sums) {
  for (Index r = 0; r < entries.rows; ++r) {
    if (!counts(roots, r)) continue;
    const Twice<double> term = valueIn(z, r) * valueIn(roots, r);
    for (Index k = entries.starts[r], end = entries.starts[r + 1]; k < end; ++k) {
      double* const at = sums + 2 * Index{entries.columns[k]};
      const auto sum = plusProduct<IsTwice>({at[0], at[1]}, term, entries.values[k]);
      at[0] = sum.hi;
      at[1] = sum.lo;
    }
  }
}

/// A vector for each row: the first kLanes columns of z, times the root.
template <bool IsTwice>
EIGEN_ALWAYS_INLINE void turnToRows(Panel z, Panel roots, Index rows, Vec* hi, Vec* lo) {
  const auto valuesIn = [](Panel panel, Index at) FASTOLS_INLINE {
    return Twice<Vec>{load(panel.hi + at), IsTwice && panel.lo ? load(panel.lo + at) : splat(0.0)};
  };
  for (Index top = 0; top < rows; top += kLanes) {
    const Twice<Vec> root = roots.hi ? valuesIn(roots, top) : Twice<Vec>{splat(1.0), splat(0.0)};
    Square high, low;
    FASTOLS_UNROLL
    for (int j = 0; j < kLanes; ++j) {
      const Twice<Vec> value = valuesIn(z, smaller(j, z.columns - 1) * z.stride + top) * root;
      high.packet[j] = value.hi;
      low.packet[j] = value.lo;
    }
    transpose(high);
    if (IsTwice) transpose(low);
    FASTOLS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      hi[top + i] = high.packet[i];
      if (IsTwice) lo[top + i] = low.packet[i];
    }
  }
}

template <bool IsTwice>
void sumByColumnIn(EntryRows entries, Panel roots, Panel z, double* sums) {
  if (z.columns == 1) return sumOneByColumn<IsTwice>(entries, roots, z, sums);
  const Index stride = 2 * kLanes * ((z.columns + kLanes - 1) / kLanes);
  Vec hi[kBlockRows], lo[IsTwice ? kBlockRows : 1];
  for (Index j = 0; j < z.columns; j += kLanes) {
    const Index at = j * z.stride;
    turnToRows<IsTwice>({z.hi + at, z.lo ? z.lo + at : nullptr, nullptr, z.stride, z.columns - j},
                        roots, entries.rows, hi, lo);
    for (Index r = 0, k = entries.starts[0]; r < entries.rows; ++r) {
      const Index end = entries.starts[r + 1];
      const Twice<Vec> term{hi[r], IsTwice ? lo[r] : splat(0.0)};
      for (k = counts(roots, r) ? k : end; k < end; ++k) {
        double* const cell = sums + entries.columns[k] * stride + 2 * j;
        const auto sum =
            plusProduct<IsTwice>({load(cell), load(cell + kLanes)}, term, splat(entries.values[k]));
        store(cell, sum.hi);
        store(cell + kLanes, sum.lo);
      }
    }
  }
}

void sumByColumn(EntryRows entries, Panel roots, Panel z, double* sums) {
  (z.precision == Precision::Twice ? sumByColumnIn<true> : sumByColumnIn<false>)(entries, roots, z,
                                                                                 sums);
}

template <bool IsTwice>
void multiplyEntriesIn(EntryRows entries, Panel roots, const Index* starts, DoubleDouble* sums) {
  // A row's sums lie far apart, and are fetched early. Those of a very long row share cache lines.
  constexpr Index kRowsAhead = 2, kMostFetched = 64;
  const auto add = [](DoubleDouble& sum, Twice<double> term, double factor) FASTOLS_INLINE {
    assign(sum, plusProduct<IsTwice>(twice(sum), term, factor));
  };
  for (Index r = 0; r < entries.rows; ++r) {
    if (starts && r + kRowsAhead < entries.rows) {
      const Index first = entries.starts[r + kRowsAhead], end = entries.starts[r + kRowsAhead + 1];
      for (Index k = first + 1; end - first <= kMostFetched && k < end; ++k) {
        const DoubleDouble* const products = sums + starts[entries.columns[k]];
        for (Index i = first; i < k; ++i)
          fetch(reinterpret_cast<std::uintptr_t>(products + entries.columns[i]));
      }
    }
    if (!counts(roots, r)) continue;
    const Twice<double> weight = valueIn(roots, r) * valueIn(roots, r);
    const Index first = entries.starts[r], end = entries.starts[r + 1];
    for (Index k = first; k < end; ++k) {
      const Index column = entries.columns[k];
      const Twice<double> term = weight * entries.values[k];
      add(sums[starts ? starts[column + 1] - 1 : column], term, entries.values[k]);
      if (!starts) continue;
      DoubleDouble* const products = sums + starts[column];
      for (Index i = first; i < k; ++i) add(products[entries.columns[i]], term, entries.values[i]);
    }
  }
}

void multiplyEntries(EntryRows entries, Panel roots, const Index* starts, DoubleDouble* sums) {
  (roots.precision == Precision::Twice ? multiplyEntriesIn<true>
                                       : multiplyEntriesIn<false>)(entries, roots, starts, sums);
}

void subtractEntries(EntryRows entries, Panel roots, const double* coef, Panel y, Panel out) {
  for (Index r = 0; r < entries.rows; ++r) {
    Twice<double> sum{0.0, 0.0};
    for (Index k = entries.starts[r], end = entries.starts[r + 1]; counts(roots, r) && k < end;
         ++k) {
      const auto product = exactProduct(entries.values[k], -coef[entries.columns[k]]);
      sum = sum + Twice<double>{product.value, product.error};
    }
    sum = (sum * valueIn(roots, r) + valueIn(y, r)).normalised();
    out.hi[r] = sum.hi;
    out.lo[r] = sum.lo;
  }
}

void fitAndSumEntries(EntryRows entries, const double* roots, double* fitted, FactorAndSum* slots) {
  constexpr Index kAhead = 64;  // entries, whose slots come from L3 meanwhile
  const std::int32_t* const columns = entries.columns;
  const double* const values = entries.values;
  for (Index r = 0; r < entries.rows; ++r) {
    if (!(roots[r] > 0)) continue;
    const Index first = entries.starts[r], end = entries.starts[r + 1];
    const Index ahead = smaller(kAhead, entries.starts[entries.rows] - end);
    double even = 0.0, odd = 0.0;  // two sums hide the latency of an addition
    Index k = first;
    for (; k + 1 < end; k += 2) {
      even = mulAdd(values[k], slots[columns[k]].factor, even);
      odd = mulAdd(values[k + 1], slots[columns[k + 1]].factor, odd);
    }
    if (k < end) even += values[k] * slots[columns[k]].factor;
    const double weighted = roots[r] * (fitted[r] += roots[r] * (even + odd));
    for (k = first; k < end; ++k) {
      fetchIntoL1(&slots[columns[k + ahead]].factor);
      slots[columns[k]].sum = mulAdd(values[k], weighted, slots[columns[k]].sum);
    }
  }
}

}  // namespace
}  // namespace fastols
