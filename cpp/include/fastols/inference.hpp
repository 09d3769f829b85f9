// Standard errors and the statistics of a fit.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "fastols/estimates.hpp"
#include "fastols/model.hpp"

namespace fastols {

/// Why the formulas for standard errors do not hold for a fit.
enum class WhyNoErrors {
  Given,      ///< they do hold
  Penalised,  ///< or bounded
  MinimumNorm,
  StoppedShort,
  NoDegreesOfFreedom,
  ImpreciseVariance,  ///< the fit is too nearly perfect for moments taken in doubles
};

/// What a weight means: that a row's variance is σ²/w, as in R's lm, or that it stands for w rows.
enum class Weights { Precisions, Counts };

/// Vectors list the intercept, if there is one, and then Solution::columns. A statistic that does
/// not exist is NaN: that of a dependent term, one that WhyNoErrors rules out, a robust variance
/// that is negative or only rounding, and an F whose covariance is singular.
struct Summary {
  WhyNoErrors whyNoErrors = WhyNoErrors::Given;
  std::vector<double> coef, standardError, t, vif;
  /// Whether the model has a constant: an intercept, or one in the span of its columns. If not, R²,
  /// F and the VIFs measure from zero and not from the mean.
  bool isCentred = true;
  /// Whether the residuals are only rounding. The errors are then right in being about 0, but there
  /// is no likelihood, and no test of a coefficient that is only rounding too.
  bool isPerfect = false;
  Estimates estimates;
  Index observations = 0;  ///< the rows, or with Weights::Counts the sum of their weights
  double rss = 0.0;
  double sigma = 0.0;
  double r2 = 0.0;
  double adjustedR2 = 0.0;
  double withinR2 = 0.0;  ///< the share of what absorbed effects leave of y; NaN without them
  /// For each endogenous column, the F of the instruments in its first stage, under the same
  /// errors.
  std::vector<std::pair<Index, double>> firstStageF;
  double f = 0.0;
  double logLikelihood = 0.0;
  double aic = 0.0;  ///< σ is not counted as a parameter, as in statsmodels
  double bic = 0.0;
  Index dfModel = 0;
  Index dfResidual = 0;
  Index dfTest = 0;         ///< of the t and F tests: dfResidual, or clusters − 1
  Index clusters = 0;       ///< of the clustering that has the fewest
  Index saturatedRows = 0;  ///< rows of leverage 1, which say nothing of their own variance
  Index nestedLevels = 0;  ///< of the largest category, which lie in one cluster and so do likewise
};

/// Which predictions the data determine. If columns were dependent in the fit, a new row must keep
/// to the same relations; otherwise its prediction depends on which column happened to be dropped.
class Estimability {
 public:
  explicit Estimability(const Model& model);

  /// What each of Solution::dependent is made of.
  const std::vector<Dependency>& dependencies() const { return dependencies_; }

  /// For each row of data.x, whether it keeps to all of them.
  void check(const Table& data, bool* out) const;

 private:
  Model source_, model_;  // see Stage
  std::vector<Dependency> dependencies_;
  std::vector<double> shift_;      // of [1 X]
  std::vector<double> relations_;  // for each dependency, a form of the shifted [1 X] that is 0
  std::vector<double> slack_;      // for each, how far from 0 it may be in a row that was fitted
};

struct Fingerprint;
struct Stage;
struct Whitening;

/// Classical inference for one target, from the moments alone.
class Inference {
 public:
  explicit Inference(const Model& model, Index target = 0, Weights weights = Weights::Precisions);

  const Summary& summary() const { return summary_; }
  const Estimability& estimability() const { return estimability_; }

  /// For each row of data.x, the standard error of its fitted mean or, with `newObservation`, of
  /// a new y of weight 1. It is NaN for a row that is not estimable.
  void predictionErrors(const Table& data, bool newObservation, double* out) const;

 private:
  friend class Sandwich;
  friend class Influence;

  Inference(const Stage& stage, Index target, Weights weights);
  void describe(const Stage& stage);
  void checkIsLeastSquares(const char* what) const;
  double testOfInstruments(const Summary& summary) const;

  Model source_, model_;  // see Stage
  Index target_;
  Weights weights_;
  Estimability estimability_;
  std::shared_ptr<const Whitening> whitening_;
  Summary summary_;
  std::vector<Inference> firstStages_;
  std::vector<Restriction> instruments_;  // in a first stage
};

enum class Covariance { HC0, HC1, HC2, HC3, Cluster, HAC };

/// Robust errors, from one more pass over the fitted data, whole or in batches.
class Sandwich {
 public:
  static constexpr Index kNoTime = std::numeric_limits<Index>::min();  ///< a missing one

  /// Covariance::HAC is Newey and West's, with the weights 1 − l/(lags + 1).
  Sandwich(Inference inference, Covariance kind, Index lags = 0);

  /// For Covariance::Cluster, `groups` numbers each row's cluster, from 0. A call that throws
  /// changes nothing.
  void add(const Table& data, const std::vector<Index>& groups = {});

  /// The same for clusters in several ways at once.
  void addClustered(const Table& data, const std::vector<std::vector<Index>>& ways);

  /// The same for columns of such numbers. Those of 32 bits are not copied.
  void addClusteredBy(const Table& data, const std::vector<Column>& ways);

  /// For Covariance::HAC: each row's period, and for a panel its unit, numbered from 0. Rows may
  /// come in any order, and their scores are kept. With add(), a row's period is its number.
  void addSeries(const Table& data, const std::vector<Index>& time,
                 const std::vector<Index>& unit = {});

  /// Throws unless the rows added are those that the model was fitted on.
  Summary summary() const;

 private:
  struct Sums;

  template <class Score>
  void read(const Table& data, Score score);
  const Inference& stage(std::size_t at) const {
    return at == 0 ? inference_ : inference_.firstStages_[at - 1];
  }
  std::vector<const Whitening*> whitenings() const;
  Summary summaryOf(std::size_t stage) const;

  Inference inference_;
  Covariance kind_;
  Index lags_;
  std::shared_ptr<Sums> sums_;  // null if the fit has no standard errors; copied before it changes
};

/// How much each row matters to the fit, from one more pass over the fitted data.
class Influence {
 public:
  /// An entry for each row. All but `fitted` are NaN for a row that the fit left out.
  struct Rows {
    std::vector<double> fitted, residual, leverage;
    /// The residual over its standard error in the fit without this row, and Cook's distance. Both
    /// are NaN at a leverage of 1, and in a perfect fit.
    std::vector<double> studentized, cooksDistance;
  };

  explicit Influence(Inference inference);

  /// Those of the next batch.
  Rows add(const Table& data);

  /// Throws unless the rows added are those that the model was fitted on.
  void check() const;

 private:
  Inference inference_;
  std::shared_ptr<const Fingerprint> fingerprint_;
};

}  // namespace fastols
