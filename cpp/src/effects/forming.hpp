// The S of reduced_system.hpp, entry by entry. Two levels have one if they share a group.
#pragma once

#include <optional>

#include "kernels/kernels.hpp"
#include "linalg/sparse_ldlt.hpp"

namespace fastols {

/// Its lower triangle, with the whole diagonal; nothing if that has too many entries. `firsts` has
/// the first level of each factor that is to be worked out here, and then the number of those
/// levels. `last` has the columns of the factors after them.
std::optional<SparseTriangle> formedSystem(const GroupedRows& rows,
                                           const std::vector<Index>& firsts,
                                           const Eigen::MatrixXd& last, Index mostEntries,
                                           Workers& workers);

}  // namespace fastols
