// The exact minimum of ½WᵀGW − cᵀW + Σ(l1ⱼ|Wⱼ| + l2ⱼWⱼ²/2) within bounds.
//
// A coefficient either rests at a kink, which is 0 or a bound, or is free. With the free ones'
// signs given, the function is a quadratic in them, whose minimum one solve finds; a coefficient
// that meets a kink on the way there stays at it. Coordinate descent then frees those that the
// gradient pulls away. The function falls with each round, so no set of free coefficients comes
// twice.
#pragma once

#include <vector>

#include "linalg/updated_ldlt.hpp"
#include "system/threads.hpp"

namespace fastols {

struct Coordinate {
  double norm;   ///< of its column
  double slack;  ///< the length below which what is left of that column may be only rounding
  double scale;  ///< the unit in which it is penalised
  double low, high;

  double home() const { return std::clamp(0.0, low, high); }

  /// By how much the downhill slope g at w exceeds what the penalty and the bounds hold.
  template <class Scalar>
  double pull(Scalar g, double w, double l1) const {
    const double up = w < high ? static_cast<double>(g - (w < 0 ? -l1 : l1) * scale) : 0.0;
    const double down = w > low ? static_cast<double>((w > 0 ? l1 : -l1) * scale - g) : 0.0;
    return std::max(up, down);
  }
};

template <class Scalar>
class ActiveSet {
 public:
  /// `roundoff` is the relative error of the products.
  ActiveSet(double targetNorm, double roundoff, Workers& workers)
      : targetNorm_(targetNorm), roundoff_(roundoff), workers_(workers) {}

  /// More coefficients, each at its home. `products` has a column for each, and a row for all.
  void add(const std::vector<Coordinate>& more, const Matrix<Scalar>& products,
           const Vector<Scalar>& withTarget);

  /// From wherever the coefficients are. The penalties are those of a coordinate with the scale 1.
  void minimise(double l1, double l2);

  Index size() const { return w_.size(); }
  Index freeCount() const { return ldlt_.size(); }
  const Vector<Scalar>& coef() const { return w_; }

  /// The error of the gradient, for a column of length 1.
  double gradientError() const;

  /// Whether doubles have proved too short. It has then given up, and its coefficients mean
  /// nothing.
  bool isDoubtful() const { return isDoubtful_ && kPrecisionOf<Scalar> == Precision::Double; }

  struct Conditioning {
    double inverseNorm = 1.0, condition = 1.0;  ///< as in Factored, of the free columns
  };
  Conditioning conditioning() const;

 private:
  enum class State : char { Resting, Free, Dependent };
  struct Stop {
    Index at = -1;  // in the direction
    double step = HUGE_VAL, kink = 0.0;
  };

  double valueOf(Index j) const { return static_cast<double>(w_[j]); }
  Scalar diagonal(Index j) const { return gram_(j, j) + l2_ * square(coordinates_[j].scale); }
  Scalar slope(Index j) const;
  double pull(Index j) const { return coordinates_[j].pull(g_[j], valueOf(j), l1_); }
  bool isAtKink(Index j) const;
  bool hasDependent() const;
  Stop firstKink(const std::vector<Index>& moved, const Vector<Scalar>& direction) const;
  void rest(Index at, double kink);
  void free(Index j);
  bool slide(Index j, Vector<Scalar> direction, double pivot);
  Vector<Scalar> stepFor(const Vector<Scalar>& downhill);
  void solveForFree();
  void findGradient();
  void descend(double tolerance);

  double targetNorm_, roundoff_, l1_ = 0.0, l2_ = 0.0;
  Workers& workers_;
  std::vector<Coordinate> coordinates_;
  std::vector<State> states_;
  Matrix<Scalar> gram_;       // with room to grow
  Vector<Scalar> c_, w_, g_;  // g = c − GW − l2·W
  std::vector<Index> free_;   // in the order of the factor
  UpdatedLdlt<Scalar> ldlt_;
  bool isDoubtful_ = false;
  double l2Factored_ = 0.0;
  Index extraSolves_ = 0;  // that this has cost, by differing from l2_
};

}  // namespace fastols
