// Compiled once per instruction set, with FASTOLS_ISA naming it and Eigen's namespace renamed.
#include "kernels/codes.hpp"
#include "kernels/entries.hpp"
#include "kernels/group_sums.hpp"
#include "kernels/lane_fits.hpp"
#include "kernels/levels.hpp"
#include "kernels/multiply.hpp"
#include "kernels/residuals.hpp"
#include "kernels/rows.hpp"
#include "kernels/source.hpp"
#include "kernels/twice.hpp"

#define FASTOLS_QUOTE(name) #name
#define FASTOLS_NAME(name) FASTOLS_QUOTE(name)

namespace fastols::FASTOLS_ISA {

extern const Kernels table;
const Kernels table{FASTOLS_NAME(FASTOLS_ISA),
                    kLanes,
                    pack,
                    dot,
                    multiplyUnpacked<>,
                    takeRoots,
                    scaleRows,
                    shiftExactly,
                    multiply,
                    multiplyResiduals,
                    drain,
                    combine,
                    sumByColumn,
                    multiplyEntries,
                    subtractEntries,
                    fitAndSumEntries,
                    boundLabels,
                    placeLabels,
                    boundCodes,
                    clampCodes,
                    addToLevels,
                    subtractLevels,
                    sweepGroups,
                    sumPieces,
                    mergeRecords,
                    solveRecords,
                    slideWindows,
                    addToGroups<>,
                    mergeSlots,
                    addMultiple,
                    addDot};

}  // namespace fastols::FASTOLS_ISA
