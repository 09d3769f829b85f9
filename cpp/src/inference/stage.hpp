// Inference is written for least squares. A fit with absorbed effects or instruments is brought
// into that form here.
#pragma once

#include <functional>

#include "inference/whitening.hpp"

namespace fastols {

/// A model of the rows as WithinRows gives them: the model itself, if it has no Within.
Model modelOfRows(const Model& source);

struct Stage {
  /// That of the model's own coefficients.
  static Stage of(const Model& source, Index target);

  Model source;  ///< as it was fitted
  Model ofRows;
  Model regression;  ///< whose XᵀX is the bread of the sandwich
  /// Turns the whitening of `regression` into forms of the rows.
  std::function<void(Whitening&)> adapt = [](Whitening&) {};
  bool isSecond = false;  ///< of two-stage least squares

  std::vector<Stage> first = {};
  // In each of those:
  Index endogenous = 0;
  std::vector<Restriction> instruments = {};  ///< that their coefficients are 0
};

}  // namespace fastols
