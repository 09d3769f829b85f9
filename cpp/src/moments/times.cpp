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
  Vector<DoubleDouble> image = sums.rowwise().sum();
  // Two levels with the shares mᵢ and mⱼ have the product −Σw · mᵢ · mⱼ.
  for (const Term& term : moments.design.terms()) {
    if (term.kind != Term::Kind::Category) continue;
    DoubleDouble meanEffect;
    kernels().addDot(meanEffect, &moments.mean[term.first], &w[term.first], term.width);
    for (Index j = term.first; j < term.first + term.width; ++j) {
      image[j] -= moments.weight * moments.mean[j] * (meanEffect - moments.mean[j] * w[j]);
    }
  }
  return image;
}

}  // namespace fastols
