// The sums that stand in for the rows.
#pragma once

#include <algorithm>
#include <vector>

#include "fastols/design.hpp"
#include "fastols/options.hpp"
#include "fastols/precision.hpp"
#include "fastols/table.hpp"

namespace fastols {

struct Within;

/// All that least squares needs of the data [X y]. Every category level is a column here.
struct Moments {
  Design design;
  Index targets = 0;
  Index rows = 0;         ///< complete rows of positive weight
  Index missingRows = 0;  ///< incomplete rows that were left out
  DoubleDouble weight;
  double logWeight = 0.0;  ///< Σ log w, for the likelihood
  std::vector<DoubleDouble> mean;
  std::vector<DoubleDouble> products;  ///< centred; see startOf()
  /// If not, there is only each column's product with itself. Such moments come from a fit of very
  /// wide data. They describe its rows, but can be neither merged nor solved.
  bool hasProducts = true;
  std::vector<double> error;  ///< product(i, j) is within √(errorᵢ errorⱼ) of the truth
  Precision precision = Precision::Twice;  ///< of the coarsest pass merged in
  std::vector<double> epsilon;  ///< the relative rounding of each column's values; 0 if exact
  /// Set if the table had absorbed factors or instruments. The products are then there and not
  /// here.
  std::shared_ptr<const Within> within = {};
  /// If the columns are what effects have left of others: the lengths of those, to which `epsilon`
  /// applies.
  std::vector<double> sourceLengths = {};

  Index size() const { return static_cast<Index>(mean.size()); }
  Index features() const { return size() - targets; }
  bool isNumber(Index j) const { return j >= features() || design.isNumber(j); }
  /// For Design: whether the level of a column has rows.
  auto hasRows() const {
    return [this](Index column) { return mean[column].hi > 0; };
  }

  /// The products lie column by column: those with the columns before its term, and then that with
  /// itself. No model needs those between targets, so there are none. Nor are there any between the
  /// levels of a category, which follow from the levels' shares of the weight.
  Index startOf(Index j) const {
    if (!hasProducts) return j;
    const Index inX = std::min(j, features());
    return design.pairsBefore(inX) + (j - inX) * (inX + 1);
  }
  Index heightOf(Index j) const { return startOf(j + 1) - startOf(j); }
  /// Where the product of a stored pair lies.
  Index slot(Index i, Index j) const {
    return i == j ? startOf(j + 1) - 1 : startOf(std::max(i, j)) + std::min(i, j);
  }
  DoubleDouble product(Index i, Index j) const {
    const bool isStored = i == j || std::min(i, j) < heightOf(std::max(i, j)) - 1;
    return isStored ? products[slot(i, j)] : productOfLevels(i, j);
  }

  /// √Σw(zⱼ − origin)²
  double lengthAbout(Index j, double origin) const;

  /// The length of which `epsilon` is a share.
  double roundedLength(Index j) const {
    return sourceLengths.empty() ? lengthAbout(j, 0.0) : sourceLengths[j];
  }

  /// For each column its mean, or 0 if it is an indicator, which is never shifted.
  std::vector<double> meansOfNumbers() const;

  /// Become the moments of both sets of rows.
  void merge(const Moments& other);

  /// The same rows in a design with the terms in another order, or with more levels, which no row
  /// has. There is a placement for each term, and a new position for each target. With one absorbed
  /// factor, `levels` may give a new code for each of its levels.
  Moments rearranged(Design wider, const std::vector<Placement>& placements,
                     const std::vector<Index>& targetOrder,
                     const std::vector<Index>& levels = {}) const;

  /// Throw unless the parts fit together, as they may not when read from a file.
  void validate() const;

 private:
  DoubleDouble productOfLevels(Index i, Index j) const;
  Moments movedTo(Design wider, const std::vector<Index>& position) const;
};

/// Throw std::invalid_argument, with the way out, unless Moments::hasProducts.
void checkHasProducts(const Moments& moments);

/// The moments of a batch, in twice the precision, since a stream cannot be read again.
Moments momentsOf(const Table& data, const Options& options = {});

/// R² = 1 − Σw(y − ŷ)² / Σw(y − ȳ)², averaged over the targets; data.x holds the predictions.
/// For a constant y it is 1 if the predictions are exact, and 0 otherwise.
double r2Score(const Table& data, const Options& options = {});

/// The same from the moments of such a table.
double r2Score(const Moments& moments);

}  // namespace fastols
