// The life cycle of a fit: LinearRegression without its Eigen adapters. No Eigen type appears here,
// because Eigen's alignment and allocator depend on compiler flags, which may differ between this
// library and its caller.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fastols/errors.hpp"
#include "fastols/moments.hpp"
#include "fastols/options.hpp"
#include "fastols/solution.hpp"
#include "fastols/table.hpp"

namespace fastols {

/// A call that throws leaves the model as it was. Const calls are safe from many threads at once,
/// and copies are cheap.
class Model {
 public:
  explicit Model(Options options = {});

  /// Fit by Options::solver, or by the one given.
  void fit(const Table& data, const std::optional<Solver>& solver = {});
  void fit(Moments moments);

  /// Add rows to those fitted so far. The solve waits until a result is asked for.
  void partialFit(const Table& data);
  void merge(Moments more);

  /// Take over a stored fit.
  void restore(Moments moments, std::optional<Solution> solution);

  /// They apply to predictions at once. The results of `fit` stay; those of partialFit and merge
  /// follow the new options.
  void setOptions(Options options);

  /// Write the predictions for data.x to `out`, rows × targets in row-major order.
  void predictInto(const Table& data, double* out) const;

  bool isFitted() const { return state_ != nullptr; }
  bool solvesOnDemand() const;  ///< whether rows have been added since the last `fit`
  bool isSolved() const;        ///< if not, the next result that is asked for takes a solve
  const Options& options() const { return options_; }
  const Moments& moments() const;
  const Solution& solution() const;
  const std::vector<double>& lossHistory() const { return solution().loss; }

 private:
  struct State;
  const State& state() const;
  void keep(Moments moments, std::optional<Solution> solution);

  Options options_;
  std::shared_ptr<const State> state_;
};

}  // namespace fastols
