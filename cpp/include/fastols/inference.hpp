// Standard errors and the statistics of a fit. Weights are precision weights, as in R's lm.
#pragma once

#include <memory>
#include <vector>

#include "fastols/model.hpp"

namespace fastols {

/// Why the formulas for standard errors do not hold for a fit.
enum class Obstacle {
  None,
  Ridge,
  MinimumNorm,
  NotConverged,
  NoDegreesOfFreedom,
  ImpreciseVariance
};

/// Vectors list the intercept, if there is one, and then Solution::terms. What does not apply, to
/// a dependent term or because of an obstacle, is NaN.
struct Summary {
  Obstacle obstacle = Obstacle::None;
  std::vector<double> coef, standardError, t, vif;
  double sigma = 0.0;
  double r2 = 0.0;  ///< uncentred if there is no intercept
  double adjustedR2 = 0.0;
  double f = 0.0;
  double logLikelihood = 0.0;
  double aic = 0.0;  ///< σ is not counted as a parameter, as in statsmodels
  double bic = 0.0;
  Index dfModel = 0;
  Index dfResidual = 0;
  Index dfTest = 0;  ///< of the t and F tests: dfResidual, or clusters − 1
  Index clusters = 0;
  Index saturatedRows = 0;  ///< rows of leverage 1, which say nothing of their own variance
};

struct Whitening;

/// Classical inference for one target, from the moments alone.
class Inference {
 public:
  explicit Inference(const Model& model, Index target = 0);

  const Summary& summary() const { return summary_; }

  /// For each row of data.x, the standard error of its fitted mean or, with `newObservation`, of
  /// a new y of weight 1.
  void predictionErrors(const Table& data, bool newObservation, double* out,
                        const Options& reading = {}) const;

 private:
  friend class Sandwich;

  Model model_;
  Index target_;
  std::shared_ptr<const Whitening> whitening_;
  Summary summary_;
};

enum class Covariance { HC0, HC1, HC2, HC3, Cluster };

/// Robust errors, from one more pass over the fitted data, whole or in batches.
class Sandwich {
 public:
  Sandwich(Inference inference, Covariance kind);

  /// For Covariance::Cluster, `groups` numbers each row's cluster, from 0.
  void add(const Table& data, const std::vector<Index>& groups = {});

  /// Throws unless the rows added are those that the model was fitted on.
  Summary summary() const;

 private:
  void checkSameData() const;

  Inference inference_;
  Covariance kind_;
  Index rows_ = 0;
  Index saturatedRows_ = 0;
  std::vector<double> meat_;         // Σ e²qqᵀ over whitened rows q
  std::vector<double> scores_;       // Σ e·z for each cluster, over packed rows z
  std::vector<char> clusterIsUsed_;  // whether it has a row that counts
  std::vector<double> fingerprint_;  // Σ z and Σ y·z
};

}  // namespace fastols
