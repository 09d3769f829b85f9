#include "linalg/product.hpp"

#include <vector>

#include "linalg/packed.hpp"

namespace fastols {
namespace {

template <class Scalar>
constexpr bool kIsTwice = kPrecisionOf<Scalar> == Precision::Twice;

/// Up to kBlockRows chosen rows of some columns, each row times its factor.
template <class Scalar, class Factor>
void packRows(const MatrixView<Scalar>& source, Index firstColumn, Index columns, const Index* rows,
              const Factor* factors, Index count, const Packed& out, Index firstOut = 0) {
  const bool areAdjacent = rows[count - 1] - rows[0] == count - 1;
  for (Index j = firstOut; j < firstOut + columns; ++j) {
    const Scalar* column = &source.coeffRef(0, firstColumn + j - firstOut);
    double* hi = out.hi(j);
    const auto copy = [&](auto rowOf) {
      for (Index k = 0; k < count; ++k) {
        const Scalar value = column[rowOf(k)] * factors[k];
        hi[k] = static_cast<double>(value);
        if constexpr (kIsTwice<Scalar>) out.lo(j)[k] = value.lo;
      }
    };
    // Only adjacent rows are loaded as whole vectors.
    areAdjacent ? copy([top = rows[0]](Index k) { return top + k; })
                : copy([rows](Index k) { return rows[k]; });
    std::fill(hi + count, hi + wholeLines(count), 0.0);
    if constexpr (kIsTwice<Scalar>) {
      std::fill(out.lo(j) + count, out.lo(j) + wholeLines(count), 0.0);
      out.norms()[j] = Eigen::VectorXd::Map(hi, count).norm();
    }
  }
}

}  // namespace

template <class Scalar>
void subtractProduct(MatrixView<Scalar> c, const MatrixView<Scalar>& a, const Scalar* d,
                     const MatrixView<Scalar>& b, Workers& workers) {
  // The precise kernel's error is relative to the norms of both operands, so they share d evenly:
  // b takes a power of two near √d, and a the rest.
  std::vector<Index> rows;
  std::vector<Scalar> aFactors;
  std::vector<double> bFactors;
  for (Index k = 0; k < a.rows(); ++k) {
    if (d[k] == Scalar(0.0)) continue;
    rows.push_back(k);
    bFactors.push_back(kIsTwice<Scalar> ? std::ldexp(1.0, std::ilogb(static_cast<double>(d[k])) / 2)
                                        : 1.0);
    aFactors.push_back(d[k] * (1.0 / bFactors.back()));
  }
  const auto depth = static_cast<Index>(rows.size());
  if (depth == 0) return;
  const auto newPanel = [&](Index columns) {
    return Packed(std::min(depth, kBlockRows), columns, kPrecisionOf<Scalar>, Packed::Start::Unset);
  };
  const auto countAt = [&](Index k) { return std::min(kBlockRows, depth - k); };
  const double packCycles = (kIsTwice<Scalar> ? 30.0 : 2.0) * static_cast<double>(depth);

  std::vector<Packed> left;
  for (Index k = 0; k < depth; k += kBlockRows) left.push_back(newPanel(a.cols()));
  const Index panels = piecesOf(a.cols(), kPanelColumns);
  workers.forEach(piecesOf(depth, kBlockRows) * panels, packCycles * a.cols(), [&](Index task) {
    const Index k = task / panels * kBlockRows, first = task % panels * kPanelColumns;
    packRows(a, first, std::min<Index>(kPanelColumns, a.cols() - first), &rows[k], &aFactors[k],
             countAt(k), left[task / panels], first);
  });

  const Index stripes = piecesOf(b.cols(), kPanelColumns);
  const double cycles =
      b.cols() * (packCycles + (depth + 32.0) * a.cols() / (kIsTwice<Scalar> ? 2 : 10));
  workers.forEach(stripes, cycles, [&](Index task) {
    const Index first = (stripes - 1 - task) * kPanelColumns;  // the tallest stripes first
    const Index width = std::min<Index>(kPanelColumns, b.cols() - first);
    const Index height = std::min<Index>(a.cols(), first + width);
    const Packed right = newPanel(width), sums(height, width, kPrecisionOf<Scalar>);
    for (Index k = 0; k < depth; k += kBlockRows) {
      packRows(b, first, width, &rows[k], &bFactors[k], countAt(k), right);
      addProducts(slice(left[k / kBlockRows].panel(), 0, height), right.panel(),
                  wholeLines(countAt(k)), first, sums.panel());
    }
    for (Index j = 0; j < width; ++j) {
      Scalar* column = &c(0, first + j);
      for (Index i = 0, end = std::min(height, first + j + 1); i < end; ++i) {
        column[i] -= sums.hi(j)[i];
        if constexpr (kIsTwice<Scalar>) column[i] -= sums.lo(j)[i];
      }
    }
  });
}

template void subtractProduct(MatrixView<double>, const MatrixView<double>&, const double*,
                              const MatrixView<double>&, Workers&);
template void subtractProduct(MatrixView<DoubleDouble>, const MatrixView<DoubleDouble>&,
                              const DoubleDouble*, const MatrixView<DoubleDouble>&, Workers&);

}  // namespace fastols
