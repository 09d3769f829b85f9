#include "solvers/working_set.hpp"

#include "data/checks.hpp"

namespace fastols {

template <class Scalar>
WorkingSet<Scalar>::WorkingSet(const Quadratic<Scalar>& quadratic, Index target, Workers& workers)
    : quadratic_(quadratic),
      target_(target),
      workers_(workers),
      solver_(quadratic.targetNorms[target], quadratic.roundoff, workers),
      isMember_(quadratic.coordinates.size()),
      gradient_(quadratic.withTargets.col(target).template cast<double>()),
      l1_(quadratic.greatestPull(target)) {
  std::vector<Index> first;
  for (Index j = 0; j < gradient_.size(); ++j) {
    if (quadratic.isAtHand || quadratic.coordinates[j].home() != 0) first.push_back(j);
  }
  admit(first);
}

template <class Scalar>
void WorkingSet<Scalar>::admit(const std::vector<Index>& more) {
  const auto before = static_cast<Index>(members_.size());
  if (before + static_cast<Index>(more.size()) > kMaxColumns) {
    refuse("More than ", kMaxColumns,
           " columns would have a coefficient or come near to one, which is the limit. Raise the "
           "penalty on |W|, or use fewer columns.");
  }
  std::vector<Coordinate> coordinates;
  for (Index j : more) {
    members_.push_back(j);
    isMember_[j] = true;
    coordinates.push_back(quadratic_.coordinates[j]);
  }
  solver_.add(coordinates, quadratic_.products(members_, before, workers_),
              quadratic_.withTargets.col(target_)(more));
}

/// Those that are pulled hardest, and few enough that most of them will be needed.
template <class Scalar>
bool WorkingSet<Scalar>::admitPulled(double l1, double tolerance) {
  std::vector<std::pair<double, Index>> pulled;
  for (Index j = 0; j < gradient_.size(); ++j) {
    const Coordinate& own = quadratic_.coordinates[j];
    if (!(std::abs(gradient_[j]) > l1 * own.scale) || isMember_[j] || own.norm == 0) continue;
    const double pull = own.pull(gradient_[j], 0.0, l1) / own.norm;
    if (pull > tolerance) pulled.emplace_back(-pull, j);
  }
  const auto count = std::min<std::size_t>(pulled.size(), 64 + solver_.freeCount());
  std::partial_sort(pulled.begin(), pulled.begin() + count, pulled.end());
  std::vector<Index> more;
  for (std::size_t k = 0; k < count; ++k) more.push_back(pulled[k].second);
  if (count > 0) admit(more);
  return count > 0;
}

// The gradient seldom moves faster than the penalty does, which foretells who will be needed
// (Tibshirani and others 2012, "Strong rules for discarding predictors in lasso-type problems").
template <class Scalar>
void WorkingSet<Scalar>::moveTo(double l1, double l2) {
  if (solver_.isDoubtful()) return;
  if (!hasAll()) admitPulled(std::clamp(2 * l1 - l1_, 0.8 * l1, l1), solver_.gradientError());
  solve(l1_ = l1, l2);
}

template <class Scalar>
void WorkingSet<Scalar>::solve(double l1, double l2) {
  solver_.minimise(l1, l2);
  if (!hasAll()) gradient_ = quadratic_.gradient(members_, solver_.coef(), target_, workers_);
}

// From far away, halving the penalty frees few coefficients that would only come to rest again.
template <class Scalar>
void WorkingSet<Scalar>::minimise(const Options& options) {
  constexpr int kMostHalvings = 16;
  const double l1 = l1Of(options, quadratic_.weight), l2 = l2Of(options, quadratic_.weight);
  for (int count = 0; l1 > 0 && l1_ > 2 * l1 && count < kMostHalvings; ++count) moveTo(l1_ / 2, l2);
  moveTo(l1, l2);
  while (!hasAll() && !solver_.isDoubtful() && admitPulled(l1, solver_.gradientError()))
    solve(l1, l2);
}

template class WorkingSet<double>;
template class WorkingSet<DoubleDouble>;

}  // namespace fastols
