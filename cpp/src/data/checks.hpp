// Refusing bad input, with a message that names the cause. All throw std::invalid_argument.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "data/columns.hpp"
#include "fastols/model.hpp"

namespace fastols {

/// Sums of squares and penalties lie between this and its inverse. That leaves a double room for
/// pivots of 1e-30 of such a sum, and for the second half of a double-double.
constexpr double kWidestRange = 1e250;

constexpr Index kMostProducts = kMaxColumns * (kMaxColumns + 1) / 2;

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(text(parts...));
}

/// Whether the positions differ, and none is negative.
bool areDistinct(const std::vector<Index>& positions);

/// All rows of a table whose columns agree in length, and are not too many.
Rows checkedRows(const Table& data);

/// The same for a table with targets.
Rows checkedRowsToFit(const Table& data);

/// That data.x has the columns that the moments were made of, and the table as many factors.
void checkSameColumns(const Table& data, const Moments& moments);

/// How many products the moments of a table have.
Index productsOf(const Table& data);
Index productsOf(const Design& design, Index targets);

/// That two sets of moments are of the same columns.
void checkMergeable(const Moments& first, const Moments& second);

/// That more rows could be added to a fit that absorbs so many factors.
void checkCanGrow(std::size_t factors);

/// That there is a row to fit. Given their table, the message counts its gaps.
void checkNotEmpty(const Moments& moments, const Table* data = nullptr);

/// A sentence that counts the missing values in each column, the most first.
std::string describeGaps(const Table& data);

/// That a stored solution belongs to these moments.
void checkSolution(const Solution& solution, const Moments& moments);

/// Find the first NaN, infinity or negative weight. The passes do not look for them: they show in
/// the sums, and only then is this slow search made.
void checkValues(const Table& data, Rows rows, Missing missing);

/// Refuse column `index` of [X y weights], counted with categories expanded, as too large or too
/// small.
[[noreturn]] void refuseMagnitude(const Table& data, Index index, bool tooLarge);

}  // namespace fastols
