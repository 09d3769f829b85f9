// Robust errors read the rows again. Their sums Σw·z and Σw·y·z must be those that the fit's
// moments imply, or they are other rows.
#pragma once

#include <string>

#include "inference/whitening.hpp"
#include "moments/sums_by_column.hpp"

namespace fastols {

struct Fingerprint {
  explicit Fingerprint(const Moments& moments)
      : sums(Eigen::MatrixX2d::Zero(1 + moments.size(), 2)) {}

  void operator+=(const Fingerprint& more) {
    rows += more.rows;
    sums += more.sums;
  }

  /// Throw unless it is that of these moments.
  void check(const Moments& moments, const Whitening& whitening, Index target) const;

  Index rows = 0;
  Eigen::MatrixX2d sums;  ///< a row for each column of Z
};

/// One thread's work on it.
class Fingerprinter {
 public:
  /// `y` is the target's column in Z.
  Fingerprinter(const Layout& layout, Index y)
      : layout_(layout),
        y_(layout.placeOf(y)),
        packed_(layout.packedWidth(), 2),
        scattered_(layout.scatteredWidth(), 2) {}

  void add(const Block& block, Index usedRows);
  void moveInto(Fingerprint& total);

 private:
  const Layout& layout_;
  Index y_;
  Index rows_ = 0;
  Packed packed_;
  SumsByColumn scattered_;
};

[[noreturn]] void refuseOtherData(const std::string& evidence);

}  // namespace fastols
