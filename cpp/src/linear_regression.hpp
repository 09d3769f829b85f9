#pragma once

#include "solvers/ladder.hpp"

namespace fastols {

Fit fitLinearRegression(const Table& data, const Options& options);

}  // namespace fastols
