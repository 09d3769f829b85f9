#include "data/checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/sparse.hpp"
#include "fastols/errors.hpp"
#include "fastols/within.hpp"

namespace fastols {

void checkOptions(const Options& options) {
  const auto require = [](bool holds, const char* option, const char* wanted, auto value) {
    if (!holds) throw OptionError(option, wanted, text(value));
  };
  require(options.ridge >= 0 && options.ridge <= kWidestRange, "ridge", "a number from 0 to 1e250",
          options.ridge);
  require(options.alpha >= 0 && options.alpha <= kWidestRange, "alpha", "a number from 0 to 1e250",
          options.alpha);
  require(options.l1Ratio >= 0 && options.l1Ratio <= 1, "l1Ratio", "a number from 0 to 1",
          options.l1Ratio);
  for (const auto& [low, high, column] : options.bounds) {
    if (!(low <= high && low < HUGE_VAL && high > -HUGE_VAL))
      throw OptionError("A bound", "a range with low ≤ high", text("(", low, ", ", high, ")"));
  }
  require(options.threads >= 0, "threads", "0 or more", options.threads);
  if (const auto* descent = std::get_if<Descent>(&options.solver)) {
    const double rate = descent->learningRate.value_or(1.0);
    require(rate > 0 && std::isfinite(rate), "The learning rate", "positive and finite", rate);
    require(descent->epochs >= 1, "epochs", "at least 1", descent->epochs);
    require(descent->tol >= 0 && std::isfinite(descent->tol), "tol", "a finite number, 0 or more",
            descent->tol);
  }
}

void checkWidth(Index width) {
  if (width <= kMaxWidth) return;
  refuse("The data have ", width, " columns, counting targets and category levels; the limit is ",
         kMaxWidth, ". If X is transposed, give one row per observation; otherwise use fewer ",
         "columns or levels.");
}

Index productsOf(const Table& data) {
  Index products = 0, first = 0;
  for (const Column& column : data.x) {
    const Index width = column.width();
    products += width * first + (column.isCategory() ? width : width * (width + 1) / 2);
    first += width;
  }
  return products + static_cast<Index>(data.y.size()) * (first + 1);
}

Index productsOf(const Design& design, Index targets) {
  return design.pairsBefore(design.width()) + targets * (design.width() + 1);
}

void checkProducts(Index columns, Index products) {
  if (products <= kMostProducts) return;
  refuse(
      "The data have ", columns, " columns, counting targets and category levels, and this fit ",
      "needs the products of all pairs; the limit is ", kMaxColumns, " columns, or as many pairs. ",
      "If X is transposed, give one row per observation. Otherwise absorb the largest categories, "
      "as in 'y ~ x | firm + year' (Table::absorbed in C++), use fewer columns, or ",
      "fit a ridge penalty by the closed form, with all rows in memory. With up to ", kMaxColumns,
      " rows, ", "the minimum-norm fit and the cross-validation of ridge take more columns too.");
}

void checkMergeable(const Moments& first, const Moments& second) {
  if (absorbedFactors(first) != absorbedFactors(second))
    refuse("Cannot merge a fit that absorbs effects with one that does not.");
  if (first.design == second.design && first.targets == second.targets) return;
  refuse("Cannot merge fits of different columns: one has ", first.features(), " features and ",
         first.targets, " targets, the other ", second.features(), " and ", second.targets, ".");
}

void checkCanGrow(std::size_t factors) {
  if (factors < 2) return;
  refuse(
      "Two or more factors can be absorbed only with all rows at once. Collect the rows in memory "
      "and fit them, or absorb the largest factor and make categories of the others.");
}

void checkHasProducts(const Moments& moments) {
  if (moments.within) return checkCanGrow(moments.within->factors.size());
  if (moments.hasProducts) return;
  refuse(
      "Rows cannot be added to this model: X was so wide that it was fitted without the sums of ",
      "products that this needs. ",
      productsOf(moments.design, moments.targets) <= kMostProducts
          ? "Use partial_fit (partialFit in C++) from the first batch on, which always keeps them."
          : "They would be too many to keep, so fit all rows at once.");
}

bool areDistinct(const std::vector<Index>& positions) {
  std::vector<bool> isTaken;
  for (const Index at : positions) {
    if (at >= static_cast<Index>(isTaken.size())) isTaken.resize(2 * at + 1);
    if (at < 0 || isTaken[at]) return false;
    isTaken[at] = true;
  }
  return true;
}

Rows checkedRows(const Table& data) {
  if (widthOf(data.x) == 0) refuse("X has no columns; at least one is required.");
  checkWidth(widthOf(data.x) + widthOf(data.y));
  const Index rows = data.x.front().rows();
  const auto check = [rows](const Column& column, const char* role) {
    if (column.rows() == rows) return;
    refuse("Found input variables with inconsistent numbers of samples: X has ", rows,
           " rows, but ", role, " has ", column.rows(), ".");
  };
  for (const Column& x : data.x) check(x, "another of its columns");
  for (const Column& factor : data.absorbed) check(factor, "an absorbed factor");
  for (const Column& y : data.y) check(y, "y");
  if (data.weights) check(*data.weights, "sample_weight");
  if (data.weights && data.weights->isSparse()) refuse("The weights cannot be sparse.");
  for (const Column& x : data.x) {
    if (x.sparse) checkSparse(x);
  }
  return {0, rows};
}

Rows checkedRowsToFit(const Table& data) {
  if (data.y.empty()) refuse("y has no columns; at least one target is required.");
  if (!std::all_of(data.y.begin(), data.y.end(), std::mem_fn(&Column::isDense)))
    refuse("y must be numeric, and not sparse.");
  return checkedRows(data);
}

void checkSameColumns(const Table& data, const Moments& moments) {
  if (const Index factors = absorbedFactors(moments);
      static_cast<Index>(data.absorbed.size()) != factors)
    refuse("The table has ", data.absorbed.size(), " absorbed factor(s), but the model has ",
           factors, ".");
  const Design& design = moments.design;
  if (design.fits(data.x)) return;
  const std::vector<Index> found = Design(data.x).levels(), fitted = design.levels();
  if (found.size() != fitted.size()) {
    refuse("X has ", found.size(), " features, but the model is expecting ", fitted.size(),
           " features as input.");
  }
  const auto [ours, theirs] = std::mismatch(found.begin(), found.end(), fitted.begin());
  if (ours == found.end())
    refuse("X has other interactions or instruments than the model was fitted with.");
  refuse("Column ", ours - found.begin(), " has ", *ours, " levels, but was fitted with ", *theirs,
         ".");
}

void checkNotEmpty(const Moments& moments, const Table* data) {
  if (moments.rows > 0) return;
  if (moments.within && moments.within->singletons > 0) {
    refuse("No rows are left: all ", moments.within->singletons,
           " are singletons, alone in a level of an absorbed "
           "factor. Absorb only factors whose levels have several rows.");
  }
  if (moments.missingRows > 0) {
    refuse("No rows are left: all ", moments.missingRows, " have a missing value. Leave out the ",
           "columns that are mostly missing.", data ? " " + describeGaps(*data) : "");
  }
  refuse("Found 0 sample(s) while a minimum of 1 is required: there are no rows, or every weight ",
         "is zero.");
}

void checkSolution(const Solution& solution, const Moments& moments) {
  const auto targets = static_cast<std::size_t>(moments.targets);
  const auto isSubset = [](const std::vector<Index>& some, const std::vector<Index>& all) {
    return std::is_sorted(some.begin(), some.end()) &&
           std::includes(all.begin(), all.end(), some.begin(), some.end());
  };
  std::vector<Index> columns(moments.features());
  std::iota(columns.begin(), columns.end(), 0);
  if (solution.coef.size() != columns.size() * targets || solution.intercept.size() != targets ||
      solution.centre.size() != columns.size() || solution.atCentre.size() != targets ||
      solution.rss.size() != targets || solution.rssError.size() != targets ||
      solution.unnamedDependent < 0 || !isSubset(solution.columns, columns) ||
      !isSubset(solution.dependent, solution.columns)) {
    refuse("This solution does not belong to these moments.");
  }
}

}  // namespace fastols
