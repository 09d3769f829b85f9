#pragma once

#include "moments/gram.hpp"

namespace fastols {

/// The precision to try first: Twice for a table so small that the price does not show, or one
/// whose pass in doubles would clearly be wasted. A wrong guess costs time, and never digits.
Precision firstPrecision(const Table& data, Rows rows, const Options& options, Workers& workers);

}  // namespace fastols
