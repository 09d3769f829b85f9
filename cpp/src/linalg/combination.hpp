// out += Σ factor · column, several columns to each load and store of `out`.
#pragma once

#include "kernels/kernels.hpp"
#include "linalg/packed.hpp"

namespace fastols {

template <class Scalar>
class Combination {
 public:
  static constexpr Index kAtOnce = 8;

  Combination(Scalar* out, Index rows) : out_(out), rows_(rows) {}
  Combination(const Combination&) = delete;
  ~Combination() { flush(); }

  /// It takes effect by the end of this object's life.
  void add(const Scalar* column, Scalar factor) {
    if constexpr (kPrecisionOf<Scalar> == Precision::Twice) {
      kernels().addMultiple(out_, column, factor, rows_);
    } else {
      strips_[count_] = stripOf(column);
      factors_[count_++] = factor;
      if (count_ == kAtOnce) flush();
    }
  }

 private:
  void flush() {
    if constexpr (kPrecisionOf<Scalar> == Precision::Double) {
      constexpr double kNoShift[kAtOnce] = {};
      if (count_ > 0 && rows_ > 0) kernels().dot(strips_, kNoShift, factors_, count_, rows_, out_);
      count_ = 0;
    }
  }

  Scalar* out_;
  Index rows_, count_ = 0;
  Strip strips_[kAtOnce];
  double factors_[kAtOnce];
};

}  // namespace fastols
