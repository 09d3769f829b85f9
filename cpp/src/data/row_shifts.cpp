#include "data/row_shifts.hpp"

#include "linalg/packed.hpp"

namespace fastols {

void RowShifts::subtract(Rows rows, Index first, Panel z, Prefetch prefetch) const {
  if (effects.empty() || z.columns <= 0) return;
  Codes::OfBlock levels[kMostFactors];
  RowsByLevel tables[kMostFactors];
  for (std::size_t f = 0; f < effects.size(); ++f) {
    codes[f].load(rows, {0, effects[f]->levels()}, levels[f]);
    tables[f] = {const_cast<double*>((*effects[f])[0]) + first, effects[f]->stride(),
                 levels[f].data()};
  }
  // The first column holds the weights, here and in the tables.
  kernels().subtractLevels(tables, static_cast<Index>(effects.size()), wholeLines(rows.count),
                           first == 0, z, prefetch);
}

}  // namespace fastols
