#include "moments/times.hpp"

#include "kernels/kernels.hpp"

namespace fastols {

Vector<DoubleDouble> productsTimes(const Moments& moments, const Vector<DoubleDouble>& w,
                                   Workers& workers) {
  const Index size = moments.features();
  const Index stripes = size < 100 ? 1 : 8;  // of the triangle, each with sums of its own
  Matrix<DoubleDouble> sums = Matrix<DoubleDouble>::Zero(size, stripes);
  workers.forEach(stripes, 8.0 * static_cast<double>(moments.startOf(size)), [&](Index stripe) {
    for (Index j = stripe; j < size; j += stripes) {
      const DoubleDouble* column = &moments.products[moments.startOf(j)];
      const Index last = moments.heightOf(j) - 1;
      kernels().addMultiple(&sums(0, stripe), column, w[j], last);
      kernels().addDot(sums(j, stripe), column, w.data(), last);
      sums(j, stripe) += column[last] * w[j];
    }
  });
  return sums.rowwise().sum();
}

}  // namespace fastols
