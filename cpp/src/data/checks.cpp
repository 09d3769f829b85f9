#include "data/checks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "data/computed.hpp"
#include "data/sparse.hpp"
#include "fastols/errors.hpp"
#include "fastols/within.hpp"

namespace fastols {
namespace {

struct Input {
  const Column* column;
  const char* role;
  Index position;  // −1 if it is the only column of its role

  /// For a sparse matrix, that of one of its columns.
  std::string place(Index within) const {
    if (!column->name.empty()) return text("column '", column->name, "'");
    return position < 0 ? role : text("column ", position + (column->sparse ? within : 0));
  }
};

std::vector<Input> inputsOf(const Table& data) {
  std::vector<Input> inputs;
  Index position = 0;
  for (const Column& x : data.x)
    inputs.push_back({&x, "X", std::exchange(position, position + termsOf(x))});
  for (const Column& factor : data.absorbed) inputs.push_back({&factor, "X", position++});
  for (const Column& y : data.y) {
    inputs.push_back({&y, "y", data.y.size() > 1 ? &y - data.y.data() : -1});
  }
  if (data.weights) inputs.push_back({&*data.weights, "sample_weight", -1});
  return inputs;
}

/// For each row NaN, or else infinity, if the sparse matrix has that there, and in which column.
void findWorst(const Column& matrix, Rows rows, double* values, Index* columns) {
  std::fill_n(values, rows.count, 0.0);
  forEachStored(matrix, rows, [&](Index r, Index j, double value) {
    if (std::isnan(value) ? std::isnan(values[r]) : std::isfinite(value) || values[r] != 0) return;
    values[r] = value;
    columns[r] = j;
  });
}

/// A sentence that counts the missing values in each column, the most first.
std::string describeGaps(const std::vector<Input>& inputs, Index firstRow) {
  const Rows all{0, inputs.front().column->rows()};
  std::vector<std::pair<Index, std::string>> gaps;
  for (const Input& input : inputs) {
    const Column& column = *input.column;
    std::map<Index, Index> counts;  // for a sparse matrix, by its columns
    if (column.sparse) {
      forEachStored(column, all, [&](Index, Index j, double value) {
        if (std::isnan(value)) ++counts[j];
      });
    }
    for (Index first = 0; !column.sparse && !column.isInteraction() && first < all.count;
         first += kBlockRows) {
      BlockValues values(all.from(first, kBlockRows).count);
      decode(column, all.from(first, kBlockRows), values.data());
      counts[0] +=
          column.isCategory() ? values.size() - (values >= 0).count() : values.isNaN().count();
    }
    for (const auto& [j, count] : counts) {
      if (count > 0) gaps.emplace_back(count, input.place(j));
    }
  }
  std::stable_sort(gaps.begin(), gaps.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  constexpr std::size_t kMostListed = 8;
  std::string list;
  for (std::size_t k = 0; k < std::min(kMostListed, gaps.size()); ++k)
    list += text(k > 0 ? ", " : "", gaps[k].first, " in ", gaps[k].second);
  if (gaps.size() > kMostListed) list += text(", and some in ", gaps.size() - kMostListed, " more");
  return text("Missing values in rows ", firstRow, " to ", firstRow + all.count - 1, ": ", list,
              ".");
}

std::string describe(const std::vector<Dependency>& examples, Index count, bool repeatsIntercept) {
  std::string message = "X'X is singular: ";
  for (const auto& [column, on, rounding] : examples) {
    message += text("column ", column, on.empty() ? " is constant" : " depends on column(s)");
    for (Index other : on) message += text(' ', other);
    message += rounding > 0 ? ", to the rounding of its type; " : "; ";
  }
  if (examples.empty()) message += "there are more columns than rows. ";
  return text(message, examples.empty() ? "" : text(count, " in all. "), "Set ",
              repeatsIntercept ? "Options::fitIntercept = false."
                               : "Options::singular = Singular::Drop, or a ridge penalty.");
}

}  // namespace

SingularMatrixError::SingularMatrixError(std::vector<Dependency> firstFew, Index dependentCount,
                                         bool onesColumn, Index rowCount, Index coefficientCount)
    : std::invalid_argument(describe(firstFew, dependentCount, onesColumn)),
      examples(std::move(firstFew)),
      count(dependentCount),
      repeatsIntercept(onesColumn),
      rows(rowCount),
      coefficients(coefficientCount) {}

UnderIdentifiedError::UnderIdentifiedError(std::vector<Index> endogenousColumns,
                                           std::vector<Index> instrumentColumns)
    : std::invalid_argument(
          text("The model is under-identified: ", instrumentColumns.size(),
               " independent instrument(s) do not determine ", endogenousColumns.size(),
               " endogenous column(s). Give each an instrument that predicts it.")),
      endogenous(std::move(endogenousColumns)),
      instruments(std::move(instrumentColumns)) {}

OptionError::OptionError(const std::string& option, const std::string& range,
                         const std::string& value)
    : std::invalid_argument(option + " must be " + range + ", not " + value + "."), wanted(range) {}

MissingValueError::MissingValueError(const std::string& whatAndWhere)
    : std::invalid_argument(whatAndWhere +
                            " Fill them in, or set Options::missing = Missing::Drop."),
      cause(whatAndWhere) {}

DivergenceError::DivergenceError(double rate, double largestStableRate)
    : std::invalid_argument(text("Gradient descent diverges on these data with a learning rate of ",
                                 rate, ". The largest stable rate is ", largestStableRate, ".")),
      stableRate(largestStableRate) {}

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
      moments.design.pairsBefore(moments.features()) <
              kMostProducts - moments.targets * (moments.features() + 1)
          ? "Use partial_fit (partialFit in C++) from the first batch on, which always keeps them."
          : "They would be too many to keep, so fit all rows at once.");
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

void checkNotEmpty(const Moments& moments) {
  if (moments.rows > 0) return;
  if (moments.within && moments.within->singletons > 0) {
    refuse("No rows are left: all ", moments.within->singletons,
           " are singletons, alone in a level of an absorbed "
           "factor. Absorb only factors whose levels have several rows.");
  }
  if (moments.missingRows > 0) {
    refuse("No rows are left: all ", moments.missingRows, " have a missing value. Leave out the ",
           "columns that are mostly missing.");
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

void checkValues(const Table& data, Rows rows, Missing missing) {
  const std::vector<Input> inputs = inputsOf(data);
  const Index step =
      std::min(rows.count, std::max<Index>(64, (1 << 18) / static_cast<Index>(inputs.size())));
  std::vector<double> values(inputs.size() * step);
  std::vector<Index> columns(values.size());
  for (Index first = 0; first < rows.count; first += step) {
    const Rows some = rows.from(first, step);
    for (std::size_t j = 0; j < inputs.size(); ++j) {
      const Column& column = *inputs[j].column;
      if (column.isInteraction()) continue;  // its factors are checked
      column.sparse ? findWorst(column, some, &values[j * step], &columns[j * step])
                    : decode(column, some, &values[j * step]);
    }
    for (Index r = 0; r < some.count; ++r) {
      const auto at = [&](std::size_t j) {
        const double value = values[j * step + r];
        return inputs[j].column->isCategory() && value < 0 ? NAN : value;
      };
      bool dropped = false;
      for (std::size_t j = 0; missing == Missing::Drop && j < inputs.size(); ++j) {
        dropped |= std::isnan(at(j));
      }
      for (std::size_t j = 0; !dropped && j < inputs.size(); ++j) {
        const bool negativeWeight = data.weights && j + 1 == inputs.size() && at(j) < 0;
        if (std::isfinite(at(j)) && !negativeWeight) continue;
        const Input& input = inputs[j];
        std::string place = input.place(columns[j * step + r]);
        place = place == input.role ? "" : place + ", ";
        const std::string where = text(" in ", place, "row ", data.firstRow + some[r]);
        if (std::isnan(at(j))) {
          throw MissingValueError(text("Input ", input.role, " contains NaN or a missing value",
                                       where, ". ", describeGaps(inputs, data.firstRow)));
        }
        if (input.column->derivation && !negativeWeight) {
          refuse("There is no value for ",
                 input.column->name.empty() ? input.place(0)
                                            : text("the term '", input.column->name, "'"),
                 " in row ", data.firstRow + some[r], ": it takes ",
                 whyUndefined(*input.column, some.from(r, 1)),
                 ". Correct or remove such rows, or change the term.");
        }
        refuse("Input ", input.role, " contains ",
               negativeWeight ? "a negative weight" : "infinity", where,
               ". Correct or remove that row.");
      }
    }
  }
}

void refuseMagnitude(const Table& data, Index index, bool tooLarge) {
  const std::vector<Input> inputs = inputsOf(data);
  auto input = inputs.begin();
  for (; index >= input->column->width(); ++input) index -= input->column->width();
  refuse("The values of ", input->place(index), " are too ", tooLarge ? "large" : "small",
         ": their weighted sum of squares must lie between 1e-250 and 1e250. Rescale it",
         data.weights ? ", or the weights." : ".");
}

}  // namespace fastols
