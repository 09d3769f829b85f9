#include "fastols/design.hpp"

#include <algorithm>

#include "data/checks.hpp"

namespace fastols {

Design::Design(const std::vector<Column>& columns) {
  Index count = 0;
  for (const Column& column : columns) count += termsOf(column);
  terms_.reserve(count);
  for (const Column& column : columns) {
    for (Index k = 0; k < termsOf(column); ++k) add(column.levels);
  }
  countPairs();
}

Design::Design(const std::vector<Index>& levels) {
  for (Index count : levels) add(count);
  countPairs();
}

void Design::add(Index levels) {
  if (levels < 0) refuse("A category cannot have ", levels, " levels.");
  checkWidth(levels);
  hasCategories_ |= levels > 0;
  terms_.push_back(levels > 0 ? Term{Term::Kind::Category, width(), levels}
                              : Term{Term::Kind::Number, width(), 1});
}

void Design::countPairs() {
  if (!hasCategories_) return;
  pairsBefore_.reserve(width() + 1);
  pairsBefore_.push_back(0);
  for (const Term& term : terms_) {
    for (Index k = 0; k < term.width; ++k)
      pairsBefore_.push_back(pairsBefore_.back() + term.first + 1);
  }
}

std::vector<Index> Design::levels() const {
  std::vector<Index> counts;
  for (const Term& term : terms_)
    counts.push_back(term.kind == Term::Kind::Category ? term.width : 0);
  return counts;
}

bool Design::operator==(const Design& other) const {
  const auto same = [](const Term& a, const Term& b) {
    return a.kind == b.kind && a.width == b.width;
  };
  return std::equal(terms_.begin(), terms_.end(), other.terms_.begin(), other.terms_.end(), same);
}

bool Design::fits(const std::vector<Column>& columns) const {
  Index at = 0;
  for (const Column& column : columns) {
    const Index end = at + termsOf(column);
    if (end > static_cast<Index>(terms_.size())) return false;
    if (!hasCategories_ && !column.isCategory()) at = end;
    for (; at < end; ++at) {
      const Term& term = terms_[at];
      if ((term.kind == Term::Kind::Category ? term.width : 0) != column.levels) return false;
    }
  }
  return at == static_cast<Index>(terms_.size());
}

Index Design::termOf(Index column) const {
  const auto isBefore = [](Index at, const Term& term) { return at < term.first; };
  return std::upper_bound(terms_.begin(), terms_.end(), column, isBefore) - terms_.begin() - 1;
}

bool Design::isNumber(Index column) const {
  return !hasCategories_ || terms_[termOf(column)].kind == Term::Kind::Number;
}

std::vector<Index> Design::columnsToFit(const std::function<bool(Index)>& hasRows, bool intercept,
                                        bool penalised) const {
  std::vector<Index> columns;
  columns.reserve(width() + 1);
  bool hasConstant = intercept;
  for (const Term& term : terms_) {
    if (term.kind == Term::Kind::Number) {
      columns.push_back(term.first);
      continue;
    }
    bool needsBaseline = hasConstant && !penalised;
    for (Index column = term.first; column < term.first + term.width; ++column) {
      if (!hasRows(column)) continue;
      if (!needsBaseline) columns.push_back(column);
      needsBaseline = false;
    }
    hasConstant = true;
  }
  return columns;
}

std::vector<Index> Design::inEliminationOrder(std::vector<Index> columns) const {
  if (!hasCategories_) return columns;
  std::vector<Index> levelsInUse(terms_.size()), term(width());
  for (Index column : columns) levelsInUse[term[column] = termOf(column)] += !isNumber(column);
  std::stable_sort(columns.begin(), columns.end(),
                   [&](Index a, Index b) { return levelsInUse[term[a]] > levelsInUse[term[b]]; });
  return columns;
}

}  // namespace fastols
