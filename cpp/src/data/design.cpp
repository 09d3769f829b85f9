#include "fastols/design.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "fastols/derived.hpp"

namespace fastols {

Index cellsOf(const std::vector<Index>& levels) {
  const auto numbers = std::count(levels.begin(), levels.end(), 0);
  if (levels.size() < 2 || numbers > 1)
    refuse("An interaction has two factors or more, of which at most one is a number.");
  Index cells = 1;
  for (Index count : levels) checkWidth(cells *= std::clamp<Index>(count, 1, kMaxWidth + 1));
  return cells;
}

Design::Design(const std::vector<Column>& columns) {
  Index count = 0;
  for (const Column& column : columns) count += termsOf(column);
  terms_.reserve(count);
  for (const Column& column : columns) {
    if (column.isInteraction())
      structure_.factors[static_cast<Index>(terms_.size())] = column.derivation->terms;
    for (Index k = 0; k < termsOf(column); ++k) {
      if (!column.isFitted) structure_.unfitted.insert(static_cast<Index>(terms_.size()));
      if (column.role != Role::Exogenous)
        structure_.roles[static_cast<Index>(terms_.size())] = column.role;
      add(column.levels);
    }
    if (column.isInteraction() && column.cells != terms_.back().width)
      refuse("An interaction's factors must stay where they were in X.");
  }
  countPairs();
}

Design::Design(const std::vector<Index>& levels, Structure structure)
    : structure_(std::move(structure)) {
  for (Index count : levels) add(count);
  countPairs();
}

void Design::add(Index levels) {
  if (levels < 0) refuse("A category cannot have ", levels, " levels.");
  checkWidth(levels);
  const auto position = static_cast<Index>(terms_.size());
  if (const auto found = structure_.factors.find(position); found != structure_.factors.end()) {
    std::vector<Index> counts;
    for (Index factor : found->second) {
      if (factor < 0 || factor >= position || terms_[factor].kind == Term::Kind::Interaction) {
        refuse("An interaction must come after its factors, which are categories and a number.");
      }
      counts.push_back(terms_[factor].kind == Term::Kind::Category ? terms_[factor].width : 0);
    }
    return terms_.push_back({Term::Kind::Interaction, width(), cellsOf(counts)});
  }
  hasCategories_ |= levels > 0;
  terms_.push_back(levels > 0 ? Term{Term::Kind::Category, width(), levels}
                              : Term{Term::Kind::Number, width(), 1});
}

void Design::countPairs() {
  if (!hasCategories_) return;
  pairsBefore_.reserve(width() + 1);
  pairsBefore_.push_back(0);
  for (const Term& term : terms_) {
    for (Index k = 0; k < term.width; ++k) {
      const Index before = term.first + (term.kind == Term::Kind::Category ? 0 : k);
      pairsBefore_.push_back(pairsBefore_.back() + before + 1);
    }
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
  return std::equal(terms_.begin(), terms_.end(), other.terms_.begin(), other.terms_.end(), same) &&
         structure_.factors == other.structure_.factors &&
         structure_.unfitted == other.structure_.unfitted &&
         structure_.roles == other.structure_.roles;
}

bool Design::fits(const std::vector<Column>& columns) const {
  if (!structure_.factors.empty() || !structure_.unfitted.empty() || hasInstruments())
    return *this == Design(columns);
  Index at = 0;
  for (const Column& column : columns) {
    if (column.isInteraction() || !column.isFitted || column.role != Role::Exogenous) return false;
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
  return !hasCategories_ || terms_[termOf(column)].kind != Term::Kind::Category;
}

bool Design::isIndicator(Index column) const {
  if (!isNumber(column)) return true;
  const Index term = termOf(column);
  const auto factors = structure_.factors.find(term);
  return factors != structure_.factors.end() && factors->second.size() == categoriesOf(term).size();
}

Role Design::roleOf(Index column) const {
  if (!hasInstruments()) return Role::Exogenous;
  const auto found = structure_.roles.find(termOf(column));
  return found == structure_.roles.end() ? Role::Exogenous : found->second;
}

std::vector<Index> Design::categoriesOf(Index term) const {
  const auto found = structure_.factors.find(term);
  std::vector<Index> all = found == structure_.factors.end() ? std::vector{term} : found->second;
  const auto isOther = [&](Index k) { return terms_[k].kind != Term::Kind::Category; };
  all.erase(std::remove_if(all.begin(), all.end(), isOther), all.end());
  return all;
}

std::vector<Index> Design::levelsAt(Index term, Index place) const {
  std::vector<Index> levels = categoriesOf(term);
  for (Index& entry : levels) {
    const Index count = terms_[entry].width;
    entry = place % count;
    place /= count;
  }
  return levels;
}

std::vector<Index> Design::positionsIn(const Design& wider,
                                       const std::vector<Placement>& placements) const {
  std::vector<Index> position;
  Index placed = 0;
  for (const auto& [term, columns] : placements) {
    const auto own = placed++;
    const Index first = wider.terms().at(term).first;
    if (!structure_.factors.count(own)) {
      for (Index column : columns) position.push_back(first + column);
      continue;
    }
    const std::vector<Index> categories = categoriesOf(own);
    for (Index cell = 0; cell < terms_[own].width; ++cell) {
      const std::vector<Index> levels = levelsAt(own, cell);
      Index moved = 0;
      for (std::size_t k = levels.size(); k-- > 0;) {
        const Placement& factor = placements[categories[k]];
        moved = moved * wider.terms()[factor.term].width + factor.columns.at(levels[k]);
      }
      position.push_back(first + moved);
    }
  }
  const auto outside = [&](Index p) { return p < 0 || p >= wider.width(); };
  if (static_cast<Index>(position.size()) != width() ||
      std::any_of(position.begin(), position.end(), outside) || !areDistinct(position)) {
    refuse("Each column of X needs one position among the ", wider.width(), " new ones.");
  }
  return position;
}

/// The position of the number among its factors, or −1.
Index Design::numberOf(Index term) const {
  if (terms_[term].kind == Term::Kind::Category) return -1;
  for (Index factor : structure_.factors.at(term)) {
    if (terms_[factor].kind == Term::Kind::Number) return factor;
  }
  return -1;
}

Index Design::baselineOf(Index term, const std::function<bool(Index)>& hasRows) const {
  Index level = 0;
  while (level + 1 < terms_[term].width && !hasRows(terms_[term].first + level)) ++level;
  return level;
}

std::vector<Index> Design::columnsToFit(const std::function<bool(Index)>& hasRows, bool intercept,
                                        bool penalised, Role without) const {
  std::vector<Index> columns;
  columns.reserve(width() + 1);
  std::multimap<Index, std::vector<Index>> earlier;  // the categories of each term, by its number
  if (intercept) earlier.emplace(-1, std::vector<Index>());
  for (Index at = 0; at < static_cast<Index>(terms_.size()); ++at) {
    const auto [kind, first, cells] = terms_[at];
    if (structure_.unfitted.count(at) || roleOf(first) == without) continue;
    if (kind == Term::Kind::Number) {
      columns.push_back(first);
      if (!structure_.factors.empty()) earlier.emplace(at, std::vector<Index>());
      continue;
    }
    const std::vector<Index> categories = categoriesOf(at);
    std::vector<Index> baselines, beyond;
    for (Index category : categories) baselines.push_back(baselineOf(category, hasRows));
    const auto hasAllBeyond = [&](const auto& term) {
      return std::all_of(beyond.begin(), beyond.end(), [&](Index category) {
        return std::find(term.second.begin(), term.second.end(), category) != term.second.end();
      });
    };
    const auto [begin, end] = earlier.equal_range(numberOf(at));
    for (Index cell = 0; cell < cells; ++cell) {
      const std::vector<Index> levels = levelsAt(at, cell);
      bool isUsed = true;
      beyond.clear();
      for (std::size_t k = 0; k < levels.size(); ++k) {
        isUsed &= hasRows(terms_[categories[k]].first + levels[k]);
        if (levels[k] != baselines[k]) beyond.push_back(categories[k]);
      }
      if (isUsed && (penalised || std::none_of(begin, end, hasAllBeyond)))
        columns.push_back(first + cell);
    }
    earlier.emplace(numberOf(at), categories);
  }
  return columns;
}

std::vector<Index> Design::inEliminationOrder(std::vector<Index> columns) const {
  if (!structure_.late.empty())
    std::stable_partition(columns.begin(), columns.end(),
                          [&](Index j) { return !structure_.late.count(termOf(j)); });
  if (!hasCategories_) return columns;
  std::vector<Index> levelsInUse(terms_.size()), term(width());
  for (Index column : columns) levelsInUse[term[column] = termOf(column)] += !isNumber(column);
  std::stable_sort(columns.begin(), columns.end(),
                   [&](Index a, Index b) { return levelsInUse[term[a]] > levelsInUse[term[b]]; });
  return columns;
}

}  // namespace fastols
