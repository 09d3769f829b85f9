#include "moments/within.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "linalg/level_table.hpp"
#include "moments/measure.hpp"

namespace fastols {
namespace {

DoubleDouble meanOf(const Within& within, Index level, Index j) {
  const Factor& factor = within.factors.front();
  const double remainder = factor.remainders.levels() > 0 ? factor.remainders[level][j] : 0.0;
  return DoubleDouble(factor.effects[level][j]) + remainder;
}

/// Move the levels of `total` to the means of the rows of both. For each level that both have, give
/// a row of WₐWᵦ/W and the differences δ of their means.
LevelTable mergeLevels(Within& total, const Within& more, Index& common) {
  Factor& ours = total.factors.front();
  const Factor& theirs = more.factors.front();
  const Index levels = std::max(ours.effects.levels(), theirs.effects.levels()),
              width = ours.effects.width();
  ours.rows.resize(levels);
  ours.effects = ours.effects.resized(levels);
  ours.remainders =
      ours.remainders.levels() > 0 ? ours.remainders.resized(levels) : LevelTable(levels, width);
  LevelTable differences(theirs.effects.levels(), width);
  for (Index level = 0; level < theirs.effects.levels(); ++level) {
    if (theirs.rows[level] == 0) continue;
    const double before = ours.effects[level][0], added = theirs.effects[level][0];
    const DoubleDouble weight = DoubleDouble(before) + added, share = added / weight;
    double* const difference = differences[common];
    common += ours.rows[level] > 0;
    difference[0] = before * share.hi;
    for (Index j = 1; j < width; ++j) {
      const DoubleDouble own = meanOf(total, level, j);
      const DoubleDouble delta =
          meanOf(more, level, j) + (DoubleDouble(more.shift[j]) - total.shift[j]) - own;
      const DoubleDouble mean = own + delta * share;
      ours.effects[level][j] = mean.hi;
      ours.remainders[level][j] = mean.lo;
      difference[j] = delta.hi;
    }
    ours.effects[level][0] = weight.hi;
    ours.rows[level] += theirs.rows[level];
  }
  return differences;
}

Moments momentsOfRows(const LevelTable& rows, Index count, Index targets, Workers& workers) {
  Table table;
  for (Index j = 0; j < rows.width(); ++j) {
    Column column(Type::Float64, rows[0] + j, count, rows.stride() * Index{sizeof(double)});
    if (j == 0) {
      table.weights = std::move(column);
    } else {
      (j < rows.width() - targets ? table.x : table.y).push_back(std::move(column));
    }
  }
  return measure(table, {0, count}, Precision::Twice, Missing::Raise, workers);
}

// As in Moments::merge, but level by level: C = Cₐ + Cᵦ + Σ δδᵀ · WₐWᵦ/W.
void mergeFactor(Within& total, const Within& more) {
  const auto isRough = [](const Within& side) {
    return side.factors.front().remainders.levels() == 0;
  };
  const bool areRough = isRough(total) || isRough(more);
  Index common = 0;
  const LevelTable differences = mergeLevels(total, more, common);
  Moments& sum = total.moments;
  Workers workers = Workers::alone();
  Moments between = momentsOfRows(differences, common, sum.targets, workers);
  uncentre(between);
  for (std::size_t at = 0; at < sum.products.size(); ++at)
    sum.products[at] += more.moments.products[at] + between.products[at];
  const Eigen::ArrayXd lengths = spreadOf(total.factors.front(), workers).lengths();
  for (Index j = 0; j < sum.size(); ++j) {
    total.error[j] = std::max({total.error[j], more.error[j], kRoundoffOfEffects * lengths[1 + j]});
    sum.error[j] += more.moments.error[j] + between.error[j];
    // Means without their remainders put their error into δ.
    if (areRough) sum.error[j] += 2 * total.error[j] * between.lengthAbout(j, 0.0);
    sum.epsilon[j] = std::max(sum.epsilon[j], more.moments.epsilon[j]);
  }
  sum.missingRows += more.moments.missingRows;
  sum.logWeight += more.moments.logWeight;
  if (more.moments.precision == Precision::Double) sum.precision = Precision::Double;
}

}  // namespace

Index Factor::fittedLevels() const {
  return std::count_if(rows.begin(), rows.end(), [](Index count) { return count >= kFewestRows; });
}

double Within::errorOfResiduals(const Solution& solution, Index target) const {
  const Index features = moments.features();
  double length = error[features + target];
  for (Index j = 0; j < features; ++j)
    length += std::abs(solution.coef[target * features + j]) * error[j];
  return length;
}

Index Within::parameters() const {
  Index count = !factors.empty();
  for (const Factor& factor : factors) count += factor.fittedLevels() - 1;
  return count;
}

bool hasEffectsOrInstruments(const Table& data) {
  const auto hasRole = [](const Column& column) { return column.role != Role::Exogenous; };
  return !data.absorbed.empty() || std::any_of(data.x.begin(), data.x.end(), hasRole);
}

void uncentre(Moments& moments) {
  for (Index j = 0; j < moments.size(); ++j) {
    for (Index k = 0, last = moments.heightOf(j) - 1; k <= last; ++k) {
      moments.products[moments.startOf(j) + k] +=
          moments.weight * moments.mean[k < last ? k : j] * moments.mean[j];
    }
    moments.error[j] +=
        roundoffOf(Precision::Twice) * moments.weight.hi * square(moments.mean[j].hi);
  }
  moments.mean.assign(moments.mean.size(), 0.0);
}

Moments described(std::shared_ptr<Within> within, Design design) {
  Workers workers = Workers::alone();
  return described(std::move(within), std::move(design), workers);
}

// The sum of squares is that within the levels, and that between their means.
Moments described(std::shared_ptr<Within> shared, Design design, Workers& workers) {
  Within& within = *shared;
  Moments& inner = within.moments;
  std::vector<DoubleDouble> means = inner.mean, squares;
  for (Index j = 0; j < inner.size(); ++j) squares.push_back(inner.product(j, j));
  if (within.factors.empty())
    return described(std::move(shared), std::move(design), means, squares);

  const Factor& factor = within.factors.front();
  double logWeightOfSingletons = 0.0;
  Index rows = 0, singletons = 0;
  for (std::size_t level = 0; level < factor.rows.size(); ++level) {
    rows += factor.rows[level];
    if (factor.rows[level] != 1) continue;
    ++singletons;
    logWeightOfSingletons += std::log(factor.effects[level][0]);
  }
  const Spread between = spreadOf(factor, workers);
  within.singletons = singletons;
  inner.rows = rows - singletons;
  inner.weight = between.weight;
  for (Index j = 0; j < inner.size(); ++j) {
    means[j] = DoubleDouble(between.mean[1 + j]) + within.shift[1 + j];
    squares[j] += between.squares[1 + j];
  }
  Moments all = described(std::move(shared), std::move(design), means, squares);
  all.logWeight -= logWeightOfSingletons;
  return all;
}

Moments described(std::shared_ptr<const Within> within, Design design,
                  std::vector<DoubleDouble> means, std::vector<DoubleDouble> squares) {
  const Moments& inner = within->moments;
  Moments all{std::move(design), inner.targets,      inner.rows,
              inner.missingRows, inner.weight,       inner.logWeight,
              std::move(means),  std::move(squares), false,
              inner.error,       inner.precision,    inner.epsilon};
  all.within = std::move(within);
  return all;
}

Moments mergedWithin(const Moments& first, const Moments& second) {
  const auto isEmpty = [](const Moments& side) {
    return side.rows + (side.within ? side.within->singletons : 0) == 0;
  };
  if (isEmpty(first) || isEmpty(second)) {
    Moments other = isEmpty(first) ? second : first;
    other.missingRows = first.missingRows + second.missingRows;
    if (!other.within) return other;
    auto within = std::make_shared<Within>(*other.within);
    within->moments.missingRows = other.missingRows;
    other.within = std::move(within);
    return other;
  }
  checkMergeable(first, second);
  Within total = *first.within;
  total.factors.empty() ? total.moments.merge(second.within->moments)
                        : mergeFactor(total, *second.within);
  return described(std::make_shared<Within>(std::move(total)), first.design);
}

Within rearrangedWithin(const Within& within, Moments moved, const std::vector<Index>& position,
                        const std::vector<Index>& levels) {
  const Index width = 1 + moved.size();
  Within wide{std::move(moved), {}, {}, std::vector<double>(width - 1)};
  if (within.factors.empty()) return wide;
  const Factor& from = within.factors.front();
  const auto count = static_cast<Index>(from.rows.size());
  if (!levels.empty() && (static_cast<Index>(levels.size()) != count || !areDistinct(levels)))
    refuse("Each of the ", count, " absorbed levels needs one new code.");
  const Index all = levels.empty() ? count : 1 + *std::max_element(levels.begin(), levels.end());
  const bool hasRemainders = from.remainders.levels() > 0;
  Factor& to = wide.factors.emplace_back(
      Factor{std::vector<Index>(all), {all, width}, {hasRemainders ? all : 0, width}});
  wide.shift.resize(width);
  for (std::size_t j = 0; j < position.size(); ++j) {
    wide.shift[1 + position[j]] = within.shift[1 + j];
    wide.error[position[j]] = within.error[j];
  }
  for (Index level = 0; level < count; ++level) {
    const Index code = levels.empty() ? level : levels[level];
    to.rows[code] = from.rows[level];
    to.effects[code][0] = from.effects[level][0];
    for (std::size_t j = 0; j < position.size(); ++j) {
      to.effects[code][1 + position[j]] = from.effects[level][1 + j];
      if (hasRemainders) to.remainders[code][1 + position[j]] = from.remainders[level][1 + j];
    }
  }
  return wide;
}

void validateWithin(const Moments& moments) {
  const Within& within = *moments.within;
  within.moments.validate();
  const auto width = static_cast<std::size_t>(1 + moments.size());
  const auto isSound = [&](const Factor& factor) {
    const auto fits = [&](const LevelTable& table) {
      return table.width() == 1 + moments.size() &&
             table.levels() == static_cast<Index>(factor.rows.size());
    };
    return !factor.rows.empty() && fits(factor.effects) &&
           (factor.remainders.levels() == 0 || fits(factor.remainders));
  };
  const bool sound = within.moments.size() == moments.size() &&
                     within.moments.targets == moments.targets && within.moments.hasProducts &&
                     !within.moments.design.hasCategories() && within.error.size() == width - 1 &&
                     (within.factors.empty() || within.shift.size() == width) &&
                     std::all_of(within.factors.begin(), within.factors.end(), isSound);
  if (!sound) refuse("The absorbed effects do not belong to these moments.");
}

}  // namespace fastols
