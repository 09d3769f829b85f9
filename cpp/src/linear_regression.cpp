// θ = (XᵀX)⁻¹Xᵀy: measure XᵀX and Xᵀy in one pass, and solve. If the error estimate says that
// doubles were not enough, do both again in twice the precision.
#include <atomic>

#include "data/checks.hpp"
#include "fastols/model.hpp"
#include "moments/measure.hpp"
#include "residuals/predict.hpp"
#include "residuals/variance.hpp"
#include "solvers/precision.hpp"
#include "solvers/solve.hpp"

namespace fastols {

void Model::fit(const Table& data, const std::optional<Descent>& descent) {
  checkOptions(options_, descent);
  const Rows rows = checkedRowsToFit(data);
  Workers workers(options_);
  const auto measureIn = [&](Precision precision) {
    Moments moments = measure(data, rows, precision, options_.missing, workers);
    checkNotEmpty(moments);
    return moments;
  };

  if (firstPrecision(data, rows, options_, workers) == Precision::Double) {
    Moments moments = measureIn(Precision::Double);
    std::optional<Solution> solution = solveQuickly(moments, options_, descent, workers);
    if (solution && settleVariance(data, rows, moments, *solution, workers)) {
      return keep(std::move(moments), std::move(solution), descent);
    }
  }
  Moments moments = measureIn(Precision::Twice);
  Solution solution = solvePrecisely(moments, options_, descent, workers);
  settleVariance(data, rows, moments, solution, workers);
  keep(std::move(moments), std::move(solution), descent);
}

void Model::predictInto(const Table& data, double* out, const Options& reading) const {
  checkOptions(reading);
  checkSameColumns(data, moments().design);
  Workers workers(reading);
  predict(data, checkedRows(data), solution(), {reading.missing, &moments(), reading.unseen},
          workers, out);
}

void Model::partialFit(const Table& data, const std::optional<Descent>& descent) {
  merge(momentsOf(data, options_), descent);
}

void Model::merge(const Moments& more, const std::optional<Descent>& descent) {
  checkOptions(options_, descent);
  Moments all = isFitted() ? moments() : more;
  if (isFitted()) all.merge(more);
  keep(std::move(all), std::nullopt, descent);
}

// A state never changes, except that its solution is set once. So copies of a model share it.
struct Model::State {
  Moments moments;
  std::optional<Descent> descent;
  mutable std::atomic<const Solution*> solution{nullptr};

  ~State() { delete solution.load(); }
};

Model::Model(Options options) : options_(std::move(options)) {}

void Model::keep(Moments moments, std::optional<Solution> solution,
                 const std::optional<Descent>& descent) {
  auto next = std::make_shared<State>();
  next->moments = std::move(moments);
  next->descent = descent;
  if (solution) next->solution = new Solution(std::move(*solution));
  state_ = std::move(next);
}

void Model::restore(Moments moments, std::optional<Solution> solution,
                    const std::optional<Descent>& descent) {
  checkOptions(options_, descent);
  moments.validate();
  if (solution) checkSolution(*solution, moments);
  keep(std::move(moments), std::move(solution), descent);
}

const Model::State& Model::state() const {
  if (!state_) throw std::logic_error("This model is not fitted yet; call fit first.");
  return *state_;
}

bool Model::isSolved() const { return state_ && state_->solution; }

const Moments& Model::moments() const { return state().moments; }

const Solution& Model::solution() const {
  if (const Solution* known = state().solution) return *known;
  checkNotEmpty(moments());
  Workers workers(options_);
  auto solved =
      std::make_unique<Solution>(solvePrecisely(moments(), options_, state_->descent, workers));
  // Threads that ask at once all solve, and the first one's answer is kept. A lock could deadlock
  // with whatever options_.poll waits for.
  const Solution* first = nullptr;
  return state_->solution.compare_exchange_strong(first, solved.get()) ? *solved.release() : *first;
}

}  // namespace fastols
