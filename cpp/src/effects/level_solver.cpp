#include "effects/level_solver.hpp"

#include <utility>

#include "data/checks.hpp"
#include "linalg/double_double.hpp"
#include "linalg/level_table.hpp"

namespace fastols {
namespace {

using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

constexpr Index kMostSteps = 200'000;

// As shares of a column's length: where a residual is as small as the rounding of the right side
// allows, and where it is near enough to that to go astray along the null space.
constexpr double kLeastResidual = 0x1p-46, kDoubtfulResidual = 1e-11;

/// The tridiagonal matrix T of one column's steps, whose eigenvalues approach those of M⁻¹S.
class Lanczos {
 public:
  /// Take a step α, after the turn β. Halve `bound` until T − bound·I is positive definite.
  void add(double alpha, double beta, double& bound) {
    diagonal_.push_back(1 / alpha + beta * inverseAlpha_);
    besideSquared_.push_back(beta * square(inverseAlpha_));
    inverseAlpha_ = 1 / alpha;
    while (!isAbove(bound) && bound > 0x1p-50) bound /= 2;
  }

 private:
  /// By the signs of the pivots, which go on from where they were if the bound is the same.
  bool isAbove(double bound) {
    if (std::exchange(bound_, bound) != bound) {
      done_ = 0;
      pivot_ = 1.0;
    }
    for (; done_ < diagonal_.size() && pivot_ > 0; ++done_)
      pivot_ = diagonal_[done_] - bound - besideSquared_[done_] / pivot_;
    return pivot_ > 0;
  }

  std::vector<double> diagonal_, besideSquared_;
  double inverseAlpha_ = 0.0, bound_ = 0.0, pivot_ = 1.0;
  std::size_t done_ = 0;
};

Eigen::ArrayXd dots(const LevelTable& a, const LevelTable& b) {
  Eigen::ArrayXd sums(a.stride());
  for (Index c = 0; c < a.stride(); c += LevelTable::kStep) {
    Step sum = Step::Zero();
    for (Index level = 0; level < a.levels(); ++level)
      sum += stepAt(a[level], c) * stepAt(b[level], c);
    stepAt(sums.data(), c) = sum;
  }
  return sums;
}

/// out = a + b · factor, with a factor for each column.
void combine(const LevelTable& a, const LevelTable& b, const Eigen::ArrayXd& factors,
             LevelTable& out) {
  for (Index level = 0; level < a.levels(); ++level) {
    for (Index c = 0; c < a.stride(); c += LevelTable::kStep)
      stepAt(out[level], c) = stepAt(a[level], c) + stepAt(b[level], c) * stepAt(factors.data(), c);
  }
}

}  // namespace

LevelTable LevelSolver::solve(LevelTable residual, double tolerance, Lengths& lengths) {
  const Index width = residual.stride();
  LevelTable solution(system_.size(), width), direction = solution, work = solution;
  const Eigen::ArrayXd before = lengths.before.square(), leftAtFirst = lengths.left.square();
  Eigen::ArrayXd explained = Eigen::ArrayXd::Zero(width), size, sizeBefore, least;
  Flags isDone = before == 0;
  std::vector<Lanczos> lanczos;
  for (bool isFresh = true;; ++steps_) {
    arrayOf(work) = arrayOf(residual);
    system_.precondition(work);
    sizeBefore = std::exchange(size, dots(residual, work).max(0.0));  // rᵀM⁻¹r
    least = isFresh ? size : least.min(size);
    if (isFresh) lanczos.assign(width, {});
    const Eigen::ArrayXd left = leftAtFirst - explained;
    lengths.left = (left > 1e-10 * before).select(left.max(0.0).sqrt(), 0.0);
    lengths.error = (before > 0).select((size / leastEigenvalue_).sqrt(), 0.0);
    const Flags isDoubtful = least < square(kDoubtfulResidual) * before;
    const Flags rests = isDone || lengths.error <= tolerance * lengths.left ||
                        size <= square(kLeastResidual) * before;
    isDone = isDone || (isDoubtful && size > 100 * least);
    if ((rests || isDone).all()) break;
    if (steps_ >= kMostSteps) {
      refuse("The absorbed effects were not found in ", kMostSteps,
             " steps: the factors are too poorly connected. ",
             "Absorb fewer of them, or coarser ones.");
    }
    showProgress((before > 0).select(lengths.error / lengths.before, 0.0));

    // A column that rests starts afresh if a smaller eigenvalue wakes it.
    const Eigen::ArrayXd beta =
        isFresh ? Eigen::ArrayXd::Zero(width)
                : (rests || isDone || sizeBefore == 0).select(0.0, size / sizeBefore).eval();
    combine(work, direction, beta, direction);
    system_.multiply(direction, work);
    const Eigen::ArrayXd curvature = dots(direction, work);
    isDone = isDone || (!rests && !(curvature > 0));
    const Eigen::ArrayXd alpha = (rests || isDone).select(0.0, size / curvature);
    combine(solution, direction, alpha, solution);
    combine(residual, work, -alpha, residual);
    explained += alpha * size;
    for (Index c = 0; c < width; ++c) {
      if (alpha[c] == 0) {
        size[c] = 0.0;
        lanczos[c] = {};
      } else if (!isDoubtful[c]) {
        lanczos[c].add(alpha[c], beta[c], leastEigenvalue_);
      }
    }
    isFresh = system_.improveFor(12 / std::sqrt(leastEigenvalue_));  // steps for 10 digits
    if (isFresh) leastEigenvalue_ = kFirstGuess;
  }

  // Rounding errors are as large as the effects, and move a column by as much more as those are
  // longer than what they explain.
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(width);
  for (Index level = 0; level < system_.size(); ++level)
    squares += system_.weights()[level] * arrayOf(solution).col(level).square();
  lengths.error +=
      (explained > 0)
          .select(0x1p-51 * (lengths.before + squares.sqrt()) * (squares / explained).sqrt(), 0.0);
  return solution;
}

void LevelSolver::showProgress(const Eigen::ArrayXd& relativeErrors) {
  workers_.poll();
  const auto now = std::chrono::steady_clock::now();
  if (!options_.progressOfEffects || now - lastShown_ < std::chrono::seconds(1)) return;
  lastShown_ = now;
  options_.progressOfEffects(steps_, std::max(0.0, -std::log10(relativeErrors.maxCoeff())));
}

}  // namespace fastols
