#include "fastols/model.hpp"

#include <atomic>

#include "data/checks.hpp"
#include "effects/within_fit.hpp"
#include "effects/within_rows.hpp"
#include "linear_regression.hpp"
#include "residuals/predict.hpp"
#include "solvers/solve.hpp"

namespace fastols {
namespace {

/// With no rows to read again, the most precise solve is the only one worth trying.
Solution solveFromMoments(const Moments& moments, const Options& options) {
  checkNotEmpty(moments);
  Workers workers(options);
  if (moments.within) return *solveWithin(moments, options, Precision::Twice, workers);
  checkHasProducts(moments);
  return *solve(moments, options, Precision::Twice, workers);
}

}  // namespace

// A state never changes, except that its solution is set once. So copies of a model share it.
struct Model::State {
  std::shared_ptr<const Moments> moments;
  bool solvesOnDemand = true;
  mutable std::atomic<const Solution*> solution{nullptr};

  ~State() { delete solution.load(); }
};

Model::Model(Options options) : options_(std::move(options)) {}

void Model::fit(const Table& data, const std::optional<Solver>& solver) {
  std::optional<Options> changed;
  if (solver) changed.emplace(options_).solver = *solver;
  auto [moments, solution] = fitLinearRegression(data, solver ? *changed : options_);
  keep(std::move(moments), std::move(solution));
}

void Model::fit(Moments moments) {
  checkOptions(options_);
  Solution solution = solveFromMoments(moments, options_);
  keep(std::move(moments), std::move(solution));
}

void Model::partialFit(const Table& data) {
  if (isFitted()) checkHasProducts(moments());
  merge(momentsOf(data, options_));
}

void Model::merge(Moments more) {
  checkOptions(options_);
  checkHasProducts(more);
  if (!isFitted()) return keep(std::move(more), std::nullopt);
  Moments all = moments();
  all.merge(more);
  keep(std::move(all), std::nullopt);
}

void Model::restore(Moments moments, std::optional<Solution> solution) {
  moments.validate();
  solution ? checkSolution(*solution, moments) : checkHasProducts(moments);
  keep(std::move(moments), std::move(solution));
}

void Model::setOptions(Options options) {
  checkOptions(options);
  if (solvesOnDemand()) {
    auto unsolved = std::make_shared<State>();
    unsolved->moments = state_->moments;
    state_ = std::move(unsolved);
  }
  options_ = std::move(options);
}

void Model::predictInto(const Table& given, double* out) const {
  checkOptions(options_);
  std::optional<Table> padded;
  if (moments().design.hasInstruments()) padded = withAllInstruments(given, moments().design);
  const Table& data = padded ? *padded : given;
  checkSameColumns(data, moments());
  Workers workers(options_);
  const Reading reading{options_.missing, &moments(), options_.unseen};
  predict(data, checkedRows(data), solution(), reading, workers, out);
  if (!data.absorbed.empty()) addEffects(data, solution(), reading, workers, out);
}

void Model::keep(Moments moments, std::optional<Solution> solution) {
  auto next = std::make_shared<State>();
  next->moments = std::make_shared<const Moments>(std::move(moments));
  next->solvesOnDemand = !solution;
  if (solution) next->solution = new Solution(std::move(*solution));
  state_ = std::move(next);
}

const Model::State& Model::state() const {
  if (!state_) throw std::logic_error("This model is not fitted yet; call fit first.");
  return *state_;
}

bool Model::solvesOnDemand() const { return state_ && state_->solvesOnDemand; }

bool Model::isSolved() const { return state_ && state_->solution; }

const Moments& Model::moments() const { return *state().moments; }

const Solution& Model::solution() const {
  if (const Solution* known = state().solution) return *known;
  checkOptions(options_);
  auto solved = std::make_unique<Solution>(solveFromMoments(moments(), options_));
  // Threads that ask at once all solve, and the first one's answer is kept. A lock could deadlock
  // with whatever options_.poll waits for.
  const Solution* first = nullptr;
  return state_->solution.compare_exchange_strong(first, solved.get()) ? *solved.release() : *first;
}

}  // namespace fastols
