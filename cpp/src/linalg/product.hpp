// Matrix products on the tuned kernel, in double and double-double.
#pragma once

#include "linalg/double_double.hpp"
#include "system/threads.hpp"

namespace fastols {

template <class Scalar>
using MatrixView = Eigen::Ref<Matrix<Scalar>>;

/// c −= aᵀ · diag(d) · b for entries (i, j) with i ≤ j; what lies below is left as it is. d ≥ 0.
template <class Scalar>
void subtractProduct(MatrixView<Scalar> c, const MatrixView<Scalar>& a, const Scalar* d,
                     const MatrixView<Scalar>& b, Workers& workers);

}  // namespace fastols
