// From a table to its Moments.
#pragma once

#include "moments/gram.hpp"

namespace fastols {

Moments measure(const Table& data, Rows rows, Precision precision, Missing missing,
                Workers& workers);

}  // namespace fastols
