// What a caller can choose.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

/// What to do when a column is a linear combination of others.
enum class Singular {
  Raise,    ///< throw SingularMatrixError
  Drop,     ///< give it the coefficient 0, as R does
  MinNorm,  ///< take the least-squares solution with the shortest W
};

/// What to do with a row that holds NaN or a masked value. Infinity is always an error.
enum class Missing {
  Raise,
  Drop,  ///< leave it out of a fit, and predict NaN for it
};

/// What to predict for a category's level that no fitted row had.
enum class Unseen {
  Raise,
  Mean,      ///< the mean effect of the levels over the fitted rows
  Baseline,  ///< the effect of the first level
  NotANumber,
};

/// Solve the normal equations directly.
struct ClosedForm {};

/// The settings of gradient descent.
struct Descent {
  /// With a rate, the textbook iterates. Without, step and momentum are chosen in each epoch.
  std::optional<double> learningRate;
  Index epochs = 10000;
  double tol = 0.0;  ///< stop once the loss is below this
};

using Solver = std::variant<ClosedForm, Descent>;

/// The range of a coefficient. The intercept has none.
struct Bound {
  static constexpr Index kEveryColumn = -1;

  double low = -HUGE_VAL, high = HUGE_VAL;
  Index column = kEveryColumn;  ///< of X, numbered as in Design
};

struct Options {
  Solver solver;
  double ridge = 0.0;  ///< λ in (XᵀX + λI) W = Xᵀy; the intercept is never penalised
  bool fitIntercept = true;
  Singular singular = Singular::Raise;
  Missing missing = Missing::Raise;
  Unseen unseen = Unseen::Raise;
  int threads = 0;  ///< 0 means defaultThreads(); the count never changes a result's bits
  /// Gradient descent calls this every 500 epochs.
  std::function<void(Index epoch, double loss)> progress;
  /// Long work calls this on the caller's thread, about 20 times a second. Throw to stop the work.
  std::function<void()> poll;
  /// A long solve for absorbed effects calls this once a second, with the digits reached so far.
  std::function<void(Index step, double digits)> progressOfEffects = {};
  /// The elastic net minimises Σw(y − ŷ)² / 2Σw + α·ρ‖W‖₁ + α(1 − ρ)‖W‖²/2. With ρ = 1 it is the
  /// lasso.
  double alpha = 0.0, l1Ratio = 1.0;
  std::vector<Bound> bounds = {};  ///< all of which hold, but a baseline stays at 0
  bool standardize = false;  ///< penalise each number's coefficient times its standard deviation

  bool isPenalised() const { return ridge > 0 || alpha > 0; }
  /// Whether it is the closed form, with no alpha and no bounds.
  bool isDirect() const {
    return std::holds_alternative<ClosedForm>(solver) && alpha == 0 && bounds.empty();
  }
};

/// Throw OptionError for the first value that is out of its range.
void checkOptions(const Options& options);

/// The CPUs that affinity, the cgroup quota and OMP_NUM_THREADS allow.
int defaultThreads();

/// The kernels in use: "baseline", "avx2" or "avx512". FASTOLS_ISA can lower the choice.
const char* instructionSet();

}  // namespace fastols
