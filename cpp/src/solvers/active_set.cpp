#include "solvers/active_set.hpp"

#include "data/checks.hpp"
#include "linalg/power_iteration.hpp"
#include "system/machine.hpp"

namespace fastols {

template <class Scalar>
void ActiveSet<Scalar>::add(const std::vector<Coordinate>& more, const Matrix<Scalar>& products,
                            const Vector<Scalar>& withTarget) {
  const Index before = size(), count = products.cols(), all = before + count;
  if (all > gram_.cols()) {
    const Index room = (before > 0 ? std::min(all + all / 2, std::max(all, kMaxColumns)) : all) | 1;
    requireMemory(2.0 * sizeof(Scalar) * static_cast<double>(room * room));
    gram_.conservativeResize(room, room);
  }
  gram_.block(0, before, all, count) = products;
  gram_.block(before, 0, count, before) = products.topRows(before).transpose();
  coordinates_.insert(coordinates_.end(), more.begin(), more.end());
  states_.resize(all, State::Resting);
  c_.conservativeResize(all);
  w_.conservativeResize(all);
  c_.tail(count) = withTarget;
  for (Index j = before; j < all; ++j) w_[j] = coordinates_[j].home();
  findGradient();
}

template <class Scalar>
void ActiveSet<Scalar>::findGradient() {
  g_ = c_;
  Combination<Scalar> sum(g_.data(), size());
  for (Index j = 0; j < size(); ++j) {
    if (valueOf(j) == 0) continue;
    g_[j] -= w_[j] * (l2_ * square(coordinates_[j].scale));
    sum.add(gram_.col(j).data(), -w_[j]);
  }
}

template <class Scalar>
double ActiveSet<Scalar>::gradientError() const {
  double terms = targetNorm_;
  for (Index j = 0; j < size(); ++j) terms += std::abs(valueOf(j)) * coordinates_[j].norm;
  return roundoff_ * terms;
}

/// Downhill, with the penalty, of a coefficient that is not at a kink.
template <class Scalar>
Scalar ActiveSet<Scalar>::slope(Index j) const {
  return g_[j] - std::copysign(l1_ * coordinates_[j].scale, valueOf(j));
}

template <class Scalar>
bool ActiveSet<Scalar>::isAtKink(Index j) const {
  return valueOf(j) == 0 || valueOf(j) <= coordinates_[j].low || valueOf(j) >= coordinates_[j].high;
}

template <class Scalar>
typename ActiveSet<Scalar>::Stop ActiveSet<Scalar>::firstKink(
    const std::vector<Index>& moved, const Vector<Scalar>& direction) const {
  Stop first;
  for (Index at = 0; at < direction.size(); ++at) {
    const Coordinate& own = coordinates_[moved[at]];
    const double w = valueOf(moved[at]), speed = static_cast<double>(direction[at]);
    if (speed == 0) continue;
    double kink = speed > 0 ? own.high : own.low;
    if (l1_ > 0 && (speed > 0 ? w <= 0 && kink > 0 : w >= 0 && kink < 0)) kink = 0.0;
    const double step = std::max(0.0, (kink - w) / speed);
    if (step < first.step) first = {at, step, kink};
  }
  return first;
}

template <class Scalar>
void ActiveSet<Scalar>::rest(Index at, double kink) {
  w_[free_[at]] = kink;
  states_[free_[at]] = State::Resting;
  free_.erase(free_.begin() + at);
  ldlt_.remove(at);
}

template <class Scalar>
void ActiveSet<Scalar>::free(Index j) {
  for (;;) {
    Vector<Scalar> row = gram_.col(j)(free_);
    const Scalar pivot =
        ldlt_.reduce(row, gram_(j, j) + l2Factored_ * square(coordinates_[j].scale));
    const auto left = static_cast<double>(pivot);
    Vector<Scalar> regression;
    double slack = coordinates_[j].slack;
    if (left < 1e-4 * static_cast<double>(diagonal(j))) {
      ldlt_.substituteBack(regression = row);
      for (Index at = 0; at < row.size(); ++at)
        slack += std::abs(static_cast<double>(regression[at])) * coordinates_[free_[at]].slack;
    }
    if (left > square(slack) || (l2_ > 0 && left > square(slack) / 1024)) {
      ldlt_.append(row, pivot);
      free_.push_back(j);
      states_[j] = State::Free;
      return;
    }
    if (regression.size() < row.size()) ldlt_.substituteBack(regression = row);
    if (!slide(j, std::move(regression), left)) return;
  }
}

/// A column that the free ones make up can trade with them and leave the fit as it is. So trade, in
/// the direction that lowers the function, or else towards the column's home, until one meets a
/// kink. Returns whether that was one of the others, which makes room for this one.
template <class Scalar>
bool ActiveSet<Scalar>::slide(Index j, Vector<Scalar> direction, double pivot) {
  std::vector<Index> moved = free_;
  moved.push_back(j);
  direction.conservativeResize(freeCount() + 1);
  direction[freeCount()] = -1.0;
  Scalar sum = 0.0;
  for (Index at = 0; at < direction.size(); ++at) sum += slope(moved[at]) * direction[at];
  const double gain = static_cast<double>(sum), norm = coordinates_[j].norm,
               away = valueOf(j) - coordinates_[j].home();
  const bool isFlat = std::abs(gain) <= gradientError() * norm;
  if (isFlat ? away < 0 : gain < 0) direction = -direction;
  Stop stop = firstKink(moved, direction);
  if (isFlat && std::abs(away) <= stop.step)
    stop = {freeCount(), std::abs(away), coordinates_[j].home()};
  // Further than that, the little by which the column is not dependent would count.
  const bool isNear = stop.step * norm <= 4 * gradientError() / roundoff_ &&
                      (isFlat || stop.step * pivot <= std::abs(gain));
  states_[j] = isNear ? State::Resting : State::Dependent;
  if (!isNear) return false;
  for (Index at = 0; at < direction.size(); ++at) w_[moved[at]] += direction[at] * stop.step;
  const bool isOther = stop.at < freeCount();
  isOther ? rest(stop.at, stop.kink) : void(w_[j] = stop.kink);
  return isOther && !isAtKink(j);
}

// The factor may be that of a nearby l2. The difference then goes to the right side, and each round
// leaves at most its share of l2 of the error.
template <class Scalar>
Vector<Scalar> ActiveSet<Scalar>::stepFor(const Vector<Scalar>& downhill) {
  Vector<Scalar> step = downhill;
  ldlt_.solve(step);
  if (l2_ == l2Factored_) return step;
  const Eigen::ArrayXd scales = Eigen::ArrayXd::NullaryExpr(
      freeCount(), [&](Index at) { return coordinates_[free_[at]].scale; });
  const auto lengthOf = [&](const Vector<Scalar>& v) {
    return (v.template cast<double>().array() * scales).matrix().stableNorm();
  };
  const double enough = roundoff_ * lengthOf(step);
  Vector<Scalar> more = step;
  for (int round = 0; round < 100 && lengthOf(more) > enough; ++round, ++extraSolves_) {
    more.array() *= ((l2Factored_ - l2_) * scales.square()).template cast<Scalar>();
    ldlt_.solve(more);
    step += more;
  }
  return step;
}

template <class Scalar>
void ActiveSet<Scalar>::solveForFree() {
  Vector<Scalar> downhill =
      Vector<Scalar>::NullaryExpr(freeCount(), [&](Index at) { return slope(free_[at]); });
  while (freeCount() > 0) {
    const Vector<Scalar> step = stepFor(downhill);
    const Stop stop = firstKink(free_, step);
    for (Index at = 0; at < step.size(); ++at) w_[free_[at]] += step[at] * std::min(1.0, stop.step);
    if (stop.step > 1) break;
    // A share of the step takes that share from the gradient.
    downhill *= Scalar(1.0) - stop.step;
    std::copy(downhill.begin() + stop.at + 1, downhill.end(), downhill.begin() + stop.at);
    rest(stop.at, stop.kink);
    downhill.conservativeResize(freeCount());
    workers_.poll();
  }
  // Rounding may have taken one a hair past its bound.
  for (Index at = freeCount() - 1; at >= 0; --at) {
    const Coordinate& own = coordinates_[free_[at]];
    if (isAtKink(free_[at])) rest(at, std::clamp(valueOf(free_[at]), own.low, own.high));
  }
}

/// One step of coordinate descent for each resting coefficient that is pulled away.
template <class Scalar>
void ActiveSet<Scalar>::descend(double tolerance) {
  std::vector<std::pair<double, Index>> pulled;
  for (Index j = 0; j < size(); ++j) {
    if (states_[j] == State::Resting && coordinates_[j].norm > 0 &&
        pull(j) > tolerance * coordinates_[j].norm)
      pulled.emplace_back(-pull(j) / coordinates_[j].norm, j);
  }
  std::sort(pulled.begin(), pulled.end());
  for (const auto& [order, j] : pulled) {
    const Coordinate& own = coordinates_[j];
    if (!(pull(j) > tolerance * own.norm)) continue;
    const Scalar unpenalised = g_[j] + diagonal(j) * w_[j];
    const double threshold = l1_ * own.scale, rough = static_cast<double>(unpenalised);
    Scalar next = (unpenalised - std::copysign(threshold, rough)) / diagonal(j);
    if (static_cast<double>(next) * std::copysign(1.0, rough) < 0) next = 0.0;
    if (static_cast<double>(next) < own.low) next = own.low;
    if (static_cast<double>(next) > own.high) next = own.high;
    const Scalar change = next - w_[j];
    Combination<Scalar>(g_.data(), size()).add(gram_.col(j).data(), -change);
    g_[j] -= change * (l2_ * square(own.scale));
    w_[j] = next;
  }
}

template <class Scalar>
void ActiveSet<Scalar>::minimise(double l1, double l2) {
  constexpr bool isTwice = kPrecisionOf<Scalar> == Precision::Twice;
  constexpr double kMostError = 1e-10;  // of the gradient, beside that with no coefficients
  if (isDoubtful()) return;
  l1_ = l1;
  if (l2 != l2_) {
    l2_ = l2;
    findGradient();
  }
  // A new factor costs as much as a solve for every sixth free coefficient.
  const bool isNear =
      std::abs(l2 - l2Factored_) < 0.4 * l2Factored_ && 6 * (extraSolves_ + 10) < freeCount();
  if (l2 != l2Factored_ && !isNear) {
    l2Factored_ = l2;
    extraSolves_ = 0;
    ldlt_.clear();
    free_.clear();
    states_.assign(size(), State::Resting);
  }
  // Ties that rounding breaks now one way and now the other could go on for ever. So the tolerance
  // grows while all that is left is below this share of the terms.
  constexpr double kNegligible = 0x1p-36;
  double leeway = 1.0;
  for (Index round = 0; round < (isTwice ? 1000 + 10 * size() : 200 + size()); ++round) {
    for (Index j = 0; j < size(); ++j) {
      if (states_[j] == State::Free) continue;
      isAtKink(j) ? void(states_[j] = State::Resting) : free(j);
      if (j % 64 == 63) workers_.poll();
    }
    const Index wereFree = freeCount();
    solveForFree();
    findGradient();
    double worst = 0.0;
    for (Index j = 0; j < size(); ++j) {
      if (states_[j] != State::Dependent && coordinates_[j].norm > 0)
        worst = std::max(worst, pull(j) / coordinates_[j].norm);
    }
    const double error = gradientError();
    if (!isTwice && !(error <= kMostError * targetNorm_)) break;
    // A dependent column may be so no longer if another has come to rest.
    if (worst <= leeway * error && (freeCount() == wereFree || !hasDependent() || leeway > 1000)) {
      isDoubtful_ |= hasDependent() || worst > kMostError * targetNorm_;
      return;
    }
    descend(leeway * error);
    if (worst <= kNegligible * error / roundoff_) leeway *= 2;
  }
  isDoubtful_ = true;
  if (isTwice)
    refuse(
        "The coefficients did not settle, since the columns are too nearly dependent. Add a ridge "
        "penalty.");
}

template <class Scalar>
bool ActiveSet<Scalar>::hasDependent() const {
  return std::find(states_.begin(), states_.end(), State::Dependent) != states_.end();
}

template <class Scalar>
typename ActiveSet<Scalar>::Conditioning ActiveSet<Scalar>::conditioning() const {
  if (freeCount() == 0) return {};
  const Eigen::ArrayXd norms = Eigen::ArrayXd::NullaryExpr(
      freeCount(), [&](Index at) { return std::sqrt(static_cast<double>(diagonal(free_[at]))); });
  const double inverseNorm = largestEigenvalue(freeCount(), 4, [&](Eigen::VectorXd& x) {
    Vector<Scalar> scaled = (x.array() * norms).template cast<Scalar>();
    ldlt_.solve(scaled);
    x = scaled.template cast<double>().array() * norms;
  });
  const double norm = largestEigenvalue(freeCount(), 3, [&](Eigen::VectorXd& x) {
    const Eigen::VectorXd scaled = x.array() / norms;
    for (Index at = 0; at < freeCount(); ++at) {
      const Index j = free_[at];
      double sum = 0.0;
      for (Index k = 0; k < freeCount(); ++k)
        sum += static_cast<double>(gram_(free_[k], j)) * scaled[k];
      x[at] = (sum + l2_ * square(coordinates_[j].scale) * scaled[at]) / norms[at];
    }
  });
  return {std::max(1.0, inverseNorm), std::sqrt(std::max(1.0, norm * inverseNorm))};
}

template class ActiveSet<double>;
template class ActiveSet<DoubleDouble>;

}  // namespace fastols
