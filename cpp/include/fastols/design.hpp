// How the columns of a table become the columns of the matrix X. Once the rows are gone, this
// is what knows their widths, their places and which of them are baselines.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

/// What one column of a table stands for: a number, an indicator for each level of a category, or a
/// number for each cell of an interaction. Each column of a sparse matrix is a number of its own.
struct Term {
  enum class Kind { Number, Category, Interaction };

  Kind kind;
  Index first;  ///< its first column in X
  Index width;
};

/// How the terms are related, by their positions.
struct Structure {
  std::map<Index, std::vector<Index>> factors;  ///< of each interaction
  std::set<Index> unfitted;                     ///< see Column::isFitted
  std::map<Index, Role> roles = {};             ///< of those that are not exogenous
  std::set<Index> late = {};                    ///< numbers that are eliminated after all others
};

/// Where a term goes among the terms of another design, and where each of its columns goes in it.
/// An interaction needs no `columns`, since its cells follow its factors.
struct Placement {
  Index term;
  std::vector<Index> columns;
};

/// The cells of an interaction whose factors have so many levels, with 0 for the number. It throws
/// if they make no interaction, or one of too many cells.
Index cellsOf(const std::vector<Index>& levels);

class Design {
 public:
  Design() = default;
  explicit Design(const std::vector<Column>& columns);
  /// From the Column::levels of each term.
  explicit Design(const std::vector<Index>& levels, Structure structure = {});

  const std::vector<Term>& terms() const { return terms_; }
  const Structure& structure() const { return structure_; }
  std::vector<Index> levels() const;
  Index width() const { return terms_.empty() ? 0 : terms_.back().first + terms_.back().width; }
  bool hasInstruments() const { return !structure_.roles.empty(); }
  bool hasCategories() const { return hasCategories_; }
  bool operator==(const Design& other) const;
  bool fits(const std::vector<Column>& columns) const;  ///< whether they have this design

  /// The position among terms() of the one that a column of X belongs to.
  Index termOf(Index column) const;
  bool isNumber(Index column) const;     ///< as opposed to the indicator of a category's level
  bool isIndicator(Index column) const;  ///< of a level, or of a cell that has no number

  Role roleOf(Index column) const;

  /// The categories of a term, by their positions: an interaction's, or the category itself.
  std::vector<Index> categoriesOf(Index term) const;
  /// The level that each of them has in the term's column at this place.
  std::vector<Index> levelsAt(Index term, Index place) const;

  /// Where each column of X goes in another design, given a placement for each term.
  std::vector<Index> positionsIn(const Design& wider,
                                 const std::vector<Placement>& placements) const;

  /// The pairs of columns i ≤ j, with j before this one, that can both be non-zero in a row. Two
  /// levels of one category cannot.
  Index pairsBefore(Index column) const {
    return hasCategories_ ? pairsBefore_[column] : column * (column + 1) / 2;
  }

  /// The first level of a category that has rows.
  Index baselineOf(Index term, const std::function<bool(Index column)>& hasRows) const;

  /// The columns that get a coefficient, which a level with no rows does not. A penalty shrinks all
  /// the levels alike, and so keeps them all. Without one the first level of each category is its
  /// baseline and is left out, except that with no intercept the first category keeps it, as in R.
  /// In general a cell is left out if an earlier term, or the intercept, has the same number and
  /// all the categories that are not at their baseline in it. What is left has full rank, and is
  /// R's coding wherever that has. The terms of the role `without` count as not there.
  std::vector<Index> columnsToFit(const std::function<bool(Index column)>& hasRows, bool intercept,
                                  bool penalised, Role without = Role::Instrument) const;

  /// Those columns in the order in which they are eliminated: the categories, from the one with the
  /// most levels, and then the numbers. A dependent column is the last of those involved, so what a
  /// category determines is dropped, and never one of its own levels in exchange.
  std::vector<Index> inEliminationOrder(std::vector<Index> columns) const;

 private:
  void add(Index levels);
  void countPairs();
  Index numberOf(Index term) const;

  std::vector<Term> terms_;
  Structure structure_;
  bool hasCategories_ = false;
  std::vector<Index> pairsBefore_;  // only if it has categories
};

}  // namespace fastols
