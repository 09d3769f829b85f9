// Many fits in one call: one for each group of rows, or for each row's window.
//
// A table has one target, and no sparse matrix, absorbed factor or instrument. Incomplete rows are
// left out, and no fit throws for its rank. Of Options, these read ridge, fitIntercept, threads and
// poll, and refuse other solvers and penalties.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fastols/fit_status.hpp"
#include "fastols/moments.hpp"

namespace fastols {

/// The most columns of X, category levels included. Every fit in progress holds their square.
constexpr Index kMaxColumnsByGroup = 1000, kMaxColumnsInWindows = 128;

/// An allocator that leaves numbers unset, for the threads that write them to touch first.
template <class T>
struct Unset : std::allocator<T> {
  Unset() = default;
  template <class U>
  Unset(const Unset<U>&) {}
  template <class U>
  struct rebind {
    using other = Unset<U>;
  };
  void construct(T*) {}
  void construct(T* at, const T& value) { *at = value; }
};

template <class T>
using Array = std::vector<T, Unset<T>>;

/// Whatever the rows of a fit do not determine is NaN.
struct Fits {
  bool hasIntercept = true;
  std::vector<Index> columns;  ///< those of X that have a coefficient, as in Solution
  /// If X has categories: for each column that is a level, its share of the weight of all rows.
  std::vector<double> shares;
  Array<double> coef;         ///< fits × terms, one fit after the other; the intercept first
  Array<Index> observations;  ///< complete rows of positive weight
  Array<FitStatus> status;
  /// Only with Statistics::Classical. Under ridge there are no standardError and sigma.
  Array<double> standardError, sigma, r2;

  Index size() const { return static_cast<Index>(status.size()); }
  Index terms() const { return hasIntercept + static_cast<Index>(columns.size()); }
};

enum class Statistics { None, Classical };

/// The moments of each group. Those of batches merge, so a stream needs no memory for its rows.
struct GroupMoments {
  Design design;
  Index groups = 0;
  std::vector<double> epsilon;  ///< of each column's type
  Array<double> records;        ///< one for each group, as docs/file-format.md has them

  Index rows() const;  ///< that count, in all groups

  /// The moments of both sets of rows. The other's group g is group codes[g] here, which may be a
  /// new one; with no codes it is group g. A side with no rows may have other columns.
  GroupMoments merged(const GroupMoments& other, const std::vector<Index>& codes = {}) const;

  /// See Moments::rearranged.
  GroupMoments rearranged(Design wider, const std::vector<Placement>& placements) const;

  /// Throw unless the parts fit together, as they may not when read from a file.
  void validate() const;
};

/// `groups` is a category: each row's code, or a negative one for a row that is in none.
GroupMoments momentsByGroup(const Table& data, const Column& groups, const Options& options = {});

/// A fit for each group, in the order of their codes.
struct GroupFits : Fits {
  /// What predictions need. After a fit of rows in memory, a group's may have no more digits than
  /// that fit needed; to merge them or to fit other options, use momentsByGroup.
  GroupMoments moments;
  double ridge = 0.0;

  /// Write each row's prediction by the fit of its group to `out`. It is NaN if the row is
  /// incomplete, has no fitted group, or is not determined by that group's rows.
  void predictInto(const Table& data, const Column& groups, double* out,
                   const Options& options = {}) const;
};

GroupFits fitBy(const Table& data, const Column& groups, const Options& options = {},
                Statistics statistics = Statistics::None);
GroupFits fitBy(GroupMoments moments, const Options& options = {},
                Statistics statistics = Statistics::None);

/// A stretch of a series: so many rows, or so many of the units in which its time column is stored.
struct Length {
  enum class Unit { Rows, Time };

  double value;
  Unit unit = Unit::Rows;
};

/// A window ends at its own row. An incomplete row takes up a place in it, and is not counted.
struct Window {
  /// With none the window expands. One of time holds the rows that are less than so much older.
  std::optional<Length> length = {};
  /// A row's weight halves in this. Standard errors then use the effective number of rows.
  std::optional<Length> halflife = {};
  std::optional<Column> time = {};    ///< which must not descend within a series
  std::optional<Column> series = {};  ///< a category, each of whose levels has windows of its own
  /// A window with fewer counted rows is not fitted. By default it needs one for each term, or one
  /// under ridge, and a window of rows must reach back its whole length.
  std::optional<Index> leastRows = {};
};

/// A fit for each row, in the table's order.
Fits rolling(const Table& data, const Window& window, const Options& options = {},
             Statistics statistics = Statistics::None);

}  // namespace fastols
