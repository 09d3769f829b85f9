// The kernels that treat each packed row by itself: weights, exact shifts, linear combinations.
#pragma once

#include <math.h>

#include "kernels/vec.hpp"

namespace fastols {
namespace {

// Weighting multiplies each row by √w, so that the products stay symmetric.
WeightTotals takeRoots(double* weights, double* lo, Index rows) {
  // Σ log w is the log of a product, kept as mantissas and exponents: one logarithm a lane.
  Vec positive = splat(0.0), mantissas = splat(1.0), exponents = splat(0.0);
  for (Index r = 0; r < rows; r += kLanes) {
    const Vec weight = load(weights + r), root = squareRoot(weight);
    const Vec used = isPositive(weight), unused = splat(1.0) - used;
    Vec exponent;
    mantissas = mantissas * mantissaOf(weight + unused, exponent);
    exponents = exponents + exponent;
    positive = positive + used;
    store(weights + r, root);
    if (lo) {
      const auto squared = exactProduct(root, root);
      store(lo + r, ((weight - squared.value) - squared.error) / (root + root + unused));
    }
  }
  const double product = productOf(mantissas);  // at least 2^−rows
  return {static_cast<Index>(sumOf(positive)), ::log(product) + sumOf(exponents) * ::log(2.0)};
}

void scaleRows(Panel z, const double* factor, Index rows, Panel out) {
  for (Index j = 0; j < z.columns; ++j) {
    const double* const column = z.hi + j * z.stride;
    for (Index r = 0; r < rows; r += kLanes) {
      store(out.hi + j * out.stride + r, load(column + r) * load(factor + r));
    }
  }
}

EIGEN_ALWAYS_INLINE Exact<Vec> weighed(Exact<Vec> z, Vec rootHi, Vec rootLo) {
  const Vec used = z.value * isPositive(rootHi);  // Dekker's split of 1e305 would overflow
  const auto product = exactProduct(used, rootHi);
  return {product.value, product.error + mulAdd(used, rootLo, z.error * rootHi)};
}

bool shiftExactly(Panel z, const double* shift, const double* rootHi, const double* rootLo,
                  Index rows, double* norms) {
  bool inexact = false;
  for (Index j = 0; j < z.columns; ++j) {
    double *hi = z.hi + j * z.stride, *lo = z.lo + j * z.stride;
    const Vec offset = splat(-shift[j]);
    const bool untouched = shift[j] == 0.0 && !rootHi;
    Vec squares = splat(0.0), lowParts = splat(0.0);
    for (Index line = 0; line < rows; line += kLine) {
      Vec lineSquares = splat(0.0);  // a sum of its own, so that lines need not wait for each other
      FASTOLS_UNROLL
      for (Index step = 0; step < kLine; step += kLanes) {
        const Index r = line + step;
        Exact<Vec> value{load(hi + r), splat(0.0)};
        if (!untouched) {
          value = exactSum(value.value, offset);
          if (rootHi) value = weighed(value, load(rootHi + r), load(rootLo + r));
          store(hi + r, value.value);
          lowParts = eitherBits(lowParts, magnitude(value.error));
        }
        store(lo + r, value.error);
        lineSquares = mulAdd(value.value, value.value, lineSquares);
      }
      squares = squares + lineSquares;
    }
    norms[j] = ::sqrt(sumOf(squares));
    inexact |= sumOf(lowParts) != 0.0;
  }
  return inexact;
}

/// A tile of Vectors × Outputs sums stays in registers while the columns of z go by.
template <int Vectors, int Outputs>
void combineTile(Panel z, Index row, const double* coef, Index depth, double* out,
                 Index outStride) {
  Vec sums[Outputs][Vectors];
  FASTOLS_UNROLL
  for (int k = 0; k < Outputs * Vectors; ++k) sums[k / Vectors][k % Vectors] = splat(0.0);
  for (Index j = 0; j < depth; ++j) {
    Vec factors[Outputs];
    FASTOLS_UNROLL
    for (int k = 0; k < Outputs; ++k) factors[k] = splat(coef[j + k * z.columns]);
    FASTOLS_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      const Vec value = load(z.hi + j * z.stride + row + i * kLanes);
      FASTOLS_UNROLL
      for (int k = 0; k < Outputs; ++k) accumulate(sums[k][i], value, factors[k]);
    }
  }
  FASTOLS_UNROLL
  for (int k = 0; k < Outputs; ++k) {
    FASTOLS_UNROLL
    for (int i = 0; i < Vectors; ++i) store(out + k * outStride + row + i * kLanes, sums[k][i]);
  }
}

template <int Vectors, int Outputs>
void combineRows(Panel z, const double* coef, Index depth, Index rows, double* out,
                 Index outStride) {
  Index r = 0;
  for (; r + Vectors * kLanes <= rows; r += Vectors * kLanes) {
    combineTile<Vectors, Outputs>(z, r, coef, depth, out, outStride);
  }
  for (; r < rows; r += kLine) {
    combineTile<kLine / kLanes, Outputs>(z, r, coef, depth, out, outStride);
  }
}

void combine(Panel z, const double* coef, const Index* depth, Index rows, Panel out) {
  for (Index k = 0; k < out.columns;) {
    const Index outputs = out.columns - k >= 3 ? 3 : 1;
    const Index used = depth[k + outputs - 1];
    (outputs == 3 ? combineRows<4, 3> : combineRows<8, 1>)(z, coef + k * z.columns, used, rows,
                                                           out.hi + k * out.stride, out.stride);
    k += outputs;
  }
}

}  // namespace
}  // namespace fastols
