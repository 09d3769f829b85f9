// The search for a value that cannot be fitted, and its message.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "data/checks.hpp"
#include "data/computed.hpp"
#include "data/sparse.hpp"
#include "fastols/errors.hpp"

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

}  // namespace

std::string describeGaps(const Table& data) {
  const std::vector<Input> inputs = inputsOf(data);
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
  return text("Missing values in rows ", data.firstRow, " to ", data.firstRow + all.count - 1, ": ",
              list, ".");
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
                                       where, ". ", describeGaps(data)));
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
