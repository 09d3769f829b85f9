// Which columns of Z = [1 X y] a pass packs, with a value for every row, and which it scatters: it
// reads only their entries, and sums those by column. The levels of a category are scattered, and
// so are most columns of a sparse matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "data/columns.hpp"

namespace fastols {

struct Layout {
  /// Which columns of a sparse matrix are packed.
  enum class Packs {
    WhatPays,  ///< those that have a shift, and all of a matrix that is hardly sparse
    AllNumbers,
  };

  struct Source {
    const Column* column;
    Index inZ;  ///< its first column there
  };

  /// `shift` has an entry for each column of Z, and must be 0 for the first and for levels.
  Layout(const Table& data, const std::vector<double>& shift, Packs packs = Packs::WhatPays);

  const Table& data;
  const std::vector<double>& shift;
  /// In the order of Z. The first holds the weights, if there are any. There is no Column for ones,
  /// nor for a part of a sparse matrix.
  std::vector<Source> packed;
  std::vector<Index> scattered;  ///< their columns in Z, in order
  std::vector<Source> stored;    ///< the categories and the sparse matrices
  double entriesPerRow = 0.0;    ///< that those have on average
  Index rowsWorthSearching = 0;  ///< see sparse.hpp

  Index packedWidth() const { return static_cast<Index>(packed.size()); }
  Index scatteredWidth() const { return static_cast<Index>(scattered.size()); }
  std::vector<Index> packedColumns() const;  ///< in Z
  bool packsSparse() const { return packsSparse_; }

  /// The position p of a column of Z among the packed ones, or ~p among the scattered ones.
  Index placeOf(Index inZ) const { return places_.empty() ? inZ : places_[inZ]; }

 private:
  std::vector<std::int32_t> places_;  // none if nothing is stored
  bool packsSparse_ = false;
};

}  // namespace fastols
