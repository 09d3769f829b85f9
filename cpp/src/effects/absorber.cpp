#include "effects/absorber.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "data/checks.hpp"
#include "linalg/level_table.hpp"
#include "moments/measure.hpp"
#include "moments/shift.hpp"
#include "moments/sums_by_code.hpp"
#include "moments/within.hpp"

namespace fastols {
namespace {

// The errors to aim for, as shares of what is left of a column. They enter the slopes squared, and
// robust errors as they are.
constexpr double kFirstTolerance = 1e-10, kFinestTolerance = 0x1p-42;

/// Each level's sums become its means, but for the weight in the first column. That goes to `rows`
/// too, if they are given. Returns whether all are finite.
bool divideByWeights(LevelTable& sums, Workers& workers, Index* rows = nullptr) {
  std::atomic<bool> areFinite{true};
  forEachRun(sums, workers, [&](Index first, Index end) {
    Step probe = Step::Zero();
    for (Index level = first; level < end; ++level) {
      const double weight = sums[level][0];
      if (rows) rows[level] = static_cast<Index>(weight);
      if (weight == 0) continue;
      for (Index j = 0; j < sums.stride(); j += LevelTable::kStep)
        probe += 0 * (stepAt(sums[level], j) /= weight);
      sums[level][0] = weight;
    }
    if (!probe.allFinite()) areFinite = false;
  });
  return areFinite;
}

/// The most that summing by level can round, as a share of the sums' size. Repeated values come
/// near to it.
double roundoffOfSums(const std::vector<Factor>& factors) {
  Index most = 0;
  for (const Factor& factor : factors)
    most = std::max(most, *std::max_element(factor.rows.begin(), factor.rows.end()));
  return 0x1p-54 * static_cast<double>(most);
}

}  // namespace

Absorber::Absorber(const Table& data, const Options& options, Workers& workers)
    : data_(data),
      options_(options),
      workers_(workers),
      dense_(data),
      shifts_{std::vector<double>(widthOfZ(data)), codesOfFactors(data, false, workers)} {
  dense_.table.rowShifts = &shifts_;
  for (const Column& column : data.absorbed)
    factors_.push_back({std::vector<Index>(column.levels), {}, {}});
  // One factor needs no count before its sums, and those show whether a value is missing.
  if (isSingle() && !data.weights && !shifts_.codes.front().hasMissing()) {
    chooseShifts();
    if (takeMeans(sum(), factors_.front().rows.data())) return;
    shifts_.effects.clear();
  }
  leaveOutRows();
  chooseShifts();
  Sums sums = sum();
  checkSums(sums);
  if (isSingle()) {
    takeMeans(std::move(sums));
  } else {
    prepareSolver(sums);
    solveUntil(kFirstTolerance, std::move(sums));
  }
}

void Absorber::leaveOutRows() {
  leftOut_ = leaveOutUnusable(dense_.table, shifts_, workers_);
  if (leftOut_.missing > 0 && options_.missing == Missing::Raise)
    checkValues(data_, checkedRows(data_), Missing::Raise);
  countRows(shifts_, factors_, workers_);
  if (!isSingle()) within_->singletons = leaveOutSingletons(shifts_, factors_);
}

/// Those of twice the precision, which are 0 unless subtracting them is exact.
void Absorber::chooseShifts() {
  const Index rows = shifts_.codes.front().rows();
  std::vector<Index> sample;
  for (Index row = 0; row < rows; ++row) {
    if (!shifts_.leavesOut(row)) sample.push_back(std::exchange(row, row + rows / 64));
  }
  within_->shift = shifts_.shift =
      chooseShift(data_, {0, static_cast<Index>(sample.size()), sample.data()}, Precision::Twice);
}

Absorber::Sums Absorber::sum() {
  const Rows all{0, shifts_.codes.front().rows()};
  const Layout layout(dense_.table, shifts_.shift);
  const Index width = layout.packedWidth();
  std::vector<Index> levels;
  for (const Column& column : data_.absorbed) levels.push_back(column.levels);
  SumsByCode sums(shifts_.codes, levels, width, workers_);
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(sums.tables.front().stride());
  struct Part {
    Block block;
    SumsByCode::Part sums;
    Eigen::ArrayXd squares;
  };
  const Index length = sums.partLength(), parts = piecesOf(all.count, length);
  workers_.reduce(
      parts, workers_.threadsFor(parts, 2.0 * static_cast<double>(all.count * width)),
      [&] {
        return Part{Block(layout, {}, all.count), SumsByCode::Part(sums),
                    Eigen::ArrayXd(squares.size())};
      },
      [&](Part& part, Index i) {
        part.squares = 0.0;
        for (Block& block = part.block.start(all.from(i * length, length)); block.hasMore();) {
          block.read();
          const Panel z = block.z();
          for (Index j = 1; !isSingle() && j < width; ++j)
            part.squares[j] += valuesOf(z, j, block.rows()).square().sum();
          if (data_.weights) {  // from √w·z to w·z, the roots last
            kernels().scaleRows(slice(z, 1, width), z.hi, block.rows(), slice(z, 1, width));
            kernels().scaleRows(slice(z, 0, 1), z.hi, block.rows(), z);
          }
          part.sums.add(block.source(), z, block.prefetch());
        }
      },
      [&](Part& part) {
        part.sums.commit();
        squares += part.squares;
      });
  return {std::move(sums.tables), squares};
}

void Absorber::checkSums(const Sums& sums) const {
  const LevelTable& fewest =
      *std::min_element(sums.ofLevels.begin(), sums.ofLevels.end(),
                        [](const auto& a, const auto& b) { return a.levels() < b.levels(); });
  const Eigen::ArrayXd totals = arrayOf(fewest).rowwise().sum();
  for (Index j = 0, width = widthOfZ(data_); j < width; ++j) {
    if (std::isfinite(totals[j]) && sums.squares[j] <= kWidestRange) continue;
    checkValues(data_, checkedRows(data_), options_.missing);
    refuseMagnitude(dense_.table, j > 0 ? j - 1 : width - 1, true);
  }
}

bool Absorber::takeMeans(Sums sums, Index* rows) {
  const bool areFinite =
      divideByWeights(factors_.front().effects = std::move(sums.ofLevels.front()), workers_, rows);
  shifts_.effects = {&factors_.front().effects};
  roundoff_ = kRoundoffOfEffects + roundoffOfSums(factors_);
  return areFinite;
}

void Absorber::prepareSolver(const Sums& sums) {
  bySize_.resize(factors_.size());
  std::iota(bySize_.begin(), bySize_.end(), 0);
  std::stable_sort(bySize_.begin(), bySize_.end(), [&](std::size_t a, std::size_t b) {
    return factors_[a].rows.size() > factors_[b].rows.size();
  });
  system_.emplace(shifts_, data_.weights, bySize_, factors_[bySize_.front()].rows, sums.ofLevels,
                  workers_);
  solver_.emplace(*system_, options_, workers_);
  totals_ = arrayOf(sums.ofLevels[bySize_.back()]).rowwise().sum();
  squares_ = sums.squares;
}

// With a = the means of the groups and s the sums of the other levels, S·v = s − BᵀWA·a, and then
// the effects of the groups are a less the means of B·v.
void Absorber::solveRound(Sums sums, double tolerance) {
  LevelTable& ofGroups = sums.ofLevels[bySize_.front()];
  const Index stride = ofGroups.stride();
  divideByWeights(ofGroups, workers_);
  const Eigen::ArrayXd between =
      Spread(ofGroups, factors_[bySize_.front()].rows, 1, workers_).lengths();
  lengths_ = {sums.squares.sqrt(), (sums.squares - between.square()).max(0.0).sqrt()};

  LevelTable right(system_->size(), stride);
  const auto forEachOther = [&](auto visit) {
    for (std::size_t other = 0; other + 1 < factors_.size(); ++other)
      visit(sums.ofLevels[bySize_[1 + other]], system_->firstOf(other));
  };
  forEachOther([&](const LevelTable& own, Index first) {
    arrayOf(right).middleCols(first, own.levels()) = arrayOf(own);
  });
  system_->subtractSpread(ofGroups, right);
  const LevelTable v = solver_->solve(std::move(right), tolerance, lengths_);
  system_->subtractMeans(v, ofGroups);
  forEachOther([&](LevelTable& own, Index first) {
    arrayOf(own).bottomRows(stride - 1) = arrayOf(v).block(1, first, stride - 1, own.levels());
  });
  const Eigen::ArrayXd explained = (sums.squares - lengths_.left.square()).max(0.0).sqrt();
  lengths_.error += roundoffOfSums(factors_) * explained;

  for (std::size_t f = 0; f < factors_.size(); ++f) {
    if (shifts_.effects.size() == f) {
      shifts_.effects.push_back(&(factors_[f].effects = std::move(sums.ofLevels[f])));
    } else {
      arrayOf(factors_[f].effects).bottomRows(stride - 1) +=
          arrayOf(sums.ofLevels[f]).bottomRows(stride - 1);
    }
  }
}

/// What is lost in storing the effects as doubles.
Eigen::ArrayXd Absorber::floorOfErrors() const {
  Eigen::ArrayXd lengths = Eigen::ArrayXd::Zero(squares_.size());
  for (const Factor& factor : factors_) lengths += spreadOf(factor, workers_).lengths();
  return kRoundoffOfEffects * lengths;
}

void Absorber::solveUntil(double tolerance, Sums sums) {
  constexpr int kMostRounds = 6;
  Eigen::ArrayXd before = Eigen::ArrayXd::Constant(squares_.size(), HUGE_VAL);
  for (int round = 1;; ++round, before = lengths_.error, sums = sum()) {
    solveRound(std::move(sums), tolerance / 2);
    const auto isShort = (lengths_.error > tolerance * lengths_.left).eval();
    if (!isShort.any() || round == kMostRounds) return;
    if (!(isShort && lengths_.error > floorOfErrors() && lengths_.error < before / 4).any()) return;
  }
}

void Absorber::refine() {
  if (!isSingle()) return solveUntil(kFinestTolerance, sum());
  Factor& factor = factors_.front();
  divideByWeights(factor.remainders = std::move(sum().ofLevels.front()), workers_);
  for (Index level = 0; level < factor.effects.levels(); ++level) {
    for (Index j = 1; j < factor.effects.width(); ++j) {
      const auto [mean, remainder] =
          exactSum(factor.effects[level][j], factor.remainders[level][j]);
      factor.effects[level][j] = mean;
      factor.remainders[level][j] = remainder;
    }
  }
  roundoff_ = kRoundoffOfEffects;
}

Moments Absorber::measureLeft(const RowShifts& shifts, Precision precision) {
  Table table = dense_.table;
  table.rowShifts = &shifts;
  const Missing missing = leftOut_.missing > 0 ? Missing::Drop : Missing::Raise;  // for its errors
  Moments moments =
      fastols::measure(table, {0, shifts.codes.front().rows()}, precision, missing, workers_);
  uncentre(moments);
  moments.missingRows = leftOut_.missing;
  return moments;
}

// Singletons stay among the levels, since a merge may bring them company.
Moments Absorber::ofOneFactor(Precision precision) {
  RowShifts shifts = shifts_;
  leaveOutUnfitted(shifts, factors_);
  within_->moments = measureLeft(shifts, precision);
  within_->moments.logWeight = leftOut_.logWeight;
  Moments all = described(within_, Design(data_.x), workers_);
  within_->error.clear();
  for (Index j = 0; j < all.size(); ++j)
    within_->error.push_back(roundoff_ * all.lengthAbout(j, shifts_.shift[1 + j]));
  return all;
}

Moments Absorber::ofSeveralFactors(Precision precision) {
  within_->moments = measureLeft(shifts_, precision);
  const Index size = within_->moments.size();
  const Eigen::ArrayXd errors = lengths_.error + floorOfErrors();
  within_->error.assign(errors.begin() + 1, errors.begin() + 1 + size);
  std::vector<DoubleDouble> means(size), squares(size);
  for (Index j = 0; totals_[0] > 0 && j < size; ++j) {
    const double offset = totals_[1 + j] / totals_[0];
    means[j] = DoubleDouble(offset) + shifts_.shift[1 + j];
    squares[j] = std::max(0.0, squares_[1 + j] - offset * totals_[1 + j]);
  }
  return described(within_, Design(data_.x), means, squares);
}

Moments Absorber::measure(Precision precision) {
  const Moments all = isSingle() ? ofOneFactor(precision) : ofSeveralFactors(precision);
  Moments& left = within_->moments;
  for (Index j = 0; j < all.size(); ++j) {
    if (!(square(all.lengthAbout(j, 0.0)) <= kWidestRange)) refuseMagnitude(dense_.table, j, true);
    left.sourceLengths.push_back(all.lengthAbout(j, 0.0));
  }
  findExactColumns(dense_.table, checkedRows(data_), precision, left);
  left.sourceLengths.clear();
  return all;
}

}  // namespace fastols
