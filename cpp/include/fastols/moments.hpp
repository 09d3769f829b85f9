#pragma once

#include <vector>

#include "fastols/options.hpp"
#include "fastols/table.hpp"

namespace fastols {

/// The unevaluated sum hi + lo: about 32 digits.
struct DoubleDouble {
  double hi = 0.0;
  double lo = 0.0;

  DoubleDouble() = default;
  constexpr DoubleDouble(double high, double low = 0.0) : hi(high), lo(low) {}
  explicit constexpr operator double() const { return hi; }
};

/// All that least squares needs of the data [X y]. Every category level is a column here.
struct Moments {
  std::vector<Index> levels;  ///< Column::levels of each column of the table's x
  Index targets = 0;
  Index rows = 0;         ///< complete rows of positive weight
  Index missingRows = 0;  ///< incomplete rows that were left out
  DoubleDouble weight;
  double logWeight = 0.0;  ///< Σ log w, for the likelihood
  std::vector<DoubleDouble> mean;
  std::vector<DoubleDouble> products;  ///< centred; the upper triangle, column by column
  std::vector<double> error;           ///< product(i, j) is within √(errorᵢ errorⱼ) of the truth
  double roundoff = 0.0;               ///< the relative error of the coarsest pass merged in
  std::vector<double> epsilon;         ///< the relative rounding of each column's own type

  Index size() const { return static_cast<Index>(mean.size()); }
  Index features() const { return size() - targets; }
  static Index slot(Index i, Index j) { return i <= j ? j * (j + 1) / 2 + i : slot(j, i); }
  const DoubleDouble& product(Index i, Index j) const { return products[slot(i, j)]; }

  /// Become the moments of both sets of rows.
  void merge(const Moments& other);

  /// The same rows with more category levels: column i moves to position[i], and the rest are 0.
  Moments widened(std::vector<Index> newLevels, const std::vector<Index>& position) const;

  /// Throw unless the parts fit together, as they may not when read from a file.
  void validate() const;
};

/// The moments of a batch, in twice the precision, since a stream cannot be read again.
Moments momentsOf(const Table& data, const Options& options = {});

/// R² = 1 − Σw(y − ŷ)² / Σw(y − ȳ)², averaged over the targets; data.x holds the predictions.
/// For a constant y it is 1 if the predictions are exact, and 0 otherwise.
double r2Score(const Table& data, const Options& options = {});

/// The same from the moments of such a table.
double r2Score(const Moments& moments);

}  // namespace fastols
