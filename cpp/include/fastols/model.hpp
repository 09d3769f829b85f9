// The compiled half of LinearRegression. No Eigen type appears here, because Eigen's alignment and
// allocator depend on compiler flags, which may differ between this library and its caller.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fastols/errors.hpp"
#include "fastols/moments.hpp"
#include "fastols/options.hpp"
#include "fastols/table.hpp"

namespace fastols {

/// Columns are numbered as in Moments: each category level is one.
struct Solution {
  std::vector<double> coef;       ///< features × targets, one target after the other
  std::vector<double> intercept;  ///< per target
  /// Predictions are atCentre + (x − centre)·W, so that a large offset in x costs them no digits.
  std::vector<double> centre;
  std::vector<DoubleDouble> atCentre;  ///< per target
  std::vector<double> rss;             ///< per target: Σw(y − ŷ)²
  std::vector<double> rssError;        ///< per target: how far the moments leave rss in doubt
  std::vector<Index> terms;            ///< the columns in the model: no baseline or unused level
  std::vector<Index> dependent;        ///< the terms that are combinations of others
  double condition = 1.0;    ///< estimate of κ for the centred, unit-scaled, independent terms
  double digits = 0.0;       ///< correct digits of the closed form, against its largest term
  std::vector<double> loss;  ///< gradient descent's, per epoch
  bool converged = true;     ///< false if gradient descent ended short of the closed form
  double distance = 0.0;     ///< by how much: √(loss − the closed form's loss)

  Index rank() const { return static_cast<Index>(terms.size() - dependent.size()); }
};

/// A call that throws leaves the model as it was. Const calls are safe from many threads at once,
/// and copies are cheap.
class Model {
 public:
  explicit Model(Options options = {});

  /// The closed form, or gradient descent if its settings are given.
  void fit(const Table& data, const std::optional<Descent>& descent = {});

  /// Add rows to those fitted so far. The solve waits until a result is asked for.
  void partialFit(const Table& data, const std::optional<Descent>& descent = {});
  void merge(const Moments& more, const std::optional<Descent>& descent = {});

  /// Take over a stored fit.
  void restore(Moments moments, std::optional<Solution> solution,
               const std::optional<Descent>& descent = {});

  /// Write the predictions for data.x to `out`, rows × targets in row-major order.
  void predictInto(const Table& data, double* out) const { predictInto(data, out, options_); }
  /// The same, with the `missing`, `threads` and `poll` of other options.
  void predictInto(const Table& data, double* out, const Options& reading) const;

  bool isFitted() const { return state_ != nullptr; }
  bool isSolved() const;
  const Options& options() const { return options_; }
  const Moments& moments() const;
  const Solution& solution() const;
  const std::vector<double>& lossHistory() const { return solution().loss; }

 private:
  struct State;
  const State& state() const;
  void keep(Moments moments, std::optional<Solution> solution,
            const std::optional<Descent>& descent);

  Options options_;
  std::shared_ptr<const State> state_;
};

}  // namespace fastols
