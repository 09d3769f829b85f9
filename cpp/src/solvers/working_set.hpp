// Most coefficients of a wide problem stay at 0. So an ActiveSet gets the products of only those
// columns that the gradient has pulled at, or nearly, and the others are checked through Xᵀr.
#pragma once

#include "solvers/penalty.hpp"

namespace fastols {

/// The sum of squares of some rows, as a function of the coefficients.
template <class Scalar>
struct Quadratic {
  virtual ~Quadratic() = default;

  /// A row for each member, and a column for each from `first` on.
  virtual Matrix<Scalar> products(const std::vector<Index>& members, Index first,
                                  Workers& workers) const = 0;

  /// Xᵀ(y − XW) for all unknowns, where only the members have a coefficient.
  virtual Eigen::VectorXd gradient(const std::vector<Index>& members, const Vector<Scalar>& w,
                                   Index target, Workers& workers) const = 0;

  std::vector<Coordinate> coordinates;
  Matrix<Scalar> withTargets;          ///< Xᵀy
  Eigen::VectorXd targetNorms, noise;  ///< the latter as in Equations
  double weight = 0.0, roundoff = 0.0;
  bool isAtHand = false;  ///< whether all products cost less than checking the gradient would

  /// The least penalty on |W| that leaves all coefficients of a target at 0.
  double greatestPull(Index target) const {
    double most = 0.0;
    for (Index j = 0; j < withTargets.rows(); ++j) {
      const Coordinate& own = coordinates[j];
      if (own.norm > 0)
        most = std::max(
            most, own.pull(static_cast<double>(withTargets(j, target)), 0.0, 0.0) / own.scale);
    }
    return most;
  }
};

template <class Scalar>
class WorkingSet {
 public:
  WorkingSet(const Quadratic<Scalar>& quadratic, Index target, Workers& workers);

  /// It is quick if the penalties are near the last ones.
  void minimise(const Options& options);

  const std::vector<Index>& members() const { return members_; }  ///< it only grows
  const ActiveSet<Scalar>& solver() const { return solver_; }

 private:
  bool hasAll() const { return members_.size() == quadratic_.coordinates.size(); }
  void admit(const std::vector<Index>& more);
  bool admitPulled(double l1, double tolerance);
  void moveTo(double l1, double l2);
  void solve(double l1, double l2);

  const Quadratic<Scalar>& quadratic_;
  Index target_;
  Workers& workers_;
  ActiveSet<Scalar> solver_;
  std::vector<Index> members_;
  std::vector<bool> isMember_;
  Eigen::VectorXd gradient_;
  double l1_;  // the last
};

}  // namespace fastols
