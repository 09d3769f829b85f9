#include "effects/reduced_system.hpp"

#include <algorithm>
#include <numeric>

#include "effects/forming.hpp"
#include "linalg/level_table.hpp"
#include "linalg/packed.hpp"

namespace fastols {

ReducedSystem::ReducedSystem(const RowShifts& shifts, const std::optional<Column>& weights,
                             const std::vector<std::size_t>& factors,
                             const std::vector<Index>& rowsOfGroups,
                             const std::vector<LevelTable>& sums, Workers& workers)
    : workers_(workers), stride_(sums.front().stride()), firsts_{0} {
  const auto others = static_cast<Index>(factors.size()) - 1,
             count = static_cast<Index>(rowsOfGroups.size());
  for (Index f = 0; f < others; ++f)
    firsts_.push_back(firsts_.back() + sums[factors[1 + f]].levels());
  weights_.resize(firsts_.back());
  for (Index f = 0; f < others; ++f)
    weights_.segment(firsts_[f], firsts_[f + 1] - firsts_[f]) =
        arrayOf(sums[factors[1 + f]]).row(0);
  weights_ = (weights_ > 0).select(weights_, 1.0);  // a level without rows has only zeros in S
  inverseDiagonal_ = weights_.inverse();
  for (Index g = 0; g < count; ++g)
    inverseWeights_.push_back(rowsOfGroups[g] > 0 ? 1 / sums[factors[0]][g][0] : 0.0);

  sortRows(shifts, weights, factors, rowsOfGroups);

  const Index rows = starts_.back();
  // Each part has sums of its own, which must cost little beside its rows.
  const Index parts = 2 * std::clamp<Index>(rows / (64 * size() + 20000), 1, 16);
  for (Index part = 0; part < parts; ++part) {
    parts_.push_back(std::lower_bound(starts_.begin(), starts_.end(), part * rows / parts) -
                     starts_.begin());
    if (part > 0) ofParts_.emplace_back(size(), stride_);
  }
  parts_.push_back(count);
}

// A counting sort, during which starts_[g + 1] is the next place of group g. Each thread goes
// through all rows, and places those of its own groups.
void ReducedSystem::sortRows(const RowShifts& shifts, const std::optional<Column>& weights,
                             const std::vector<std::size_t>& factors,
                             const std::vector<Index>& rowsOfGroups) {
  const auto others = static_cast<Index>(factors.size()) - 1,
             count = static_cast<Index>(rowsOfGroups.size());
  starts_.resize(count + 2);
  std::partial_sum(rowsOfGroups.begin(), rowsOfGroups.end(), starts_.begin() + 2);
  const Index rows = starts_.back();
  starts_.pop_back();
  levels_.resize(rows * others);
  adviseHugePages(levels_.data(), levels_.size() * sizeof(std::int32_t));
  rowWeights_.resize(weights ? rows : 0);
  const Codes& groupOf = shifts.codes[factors[0]];
  const int threads = workers_.threadsFor(4, 5.0 * static_cast<double>(rows));
  workers_.run(threads, threads, [&](Index part) {
    const Index least = part * count / threads, end = (part + 1) * count / threads;
    for (Index first = 0; first < groupOf.rows(); first += kBlockRows) {
      const Rows some = Rows{0, groupOf.rows()}.from(first, kBlockRows);
      if (const Codes::Range range = groupOf.rangeOf(some);
          range.end <= least || range.first >= end)
        continue;
      Index own[kBlockRows], places[kBlockRows], found = 0;
      for (Index r = 0; r < some.count; ++r) {
        own[found] = r;
        // One comparison for both ends, since a branch on shuffled rows would be a guess.
        const bool isOwn = static_cast<std::size_t>(groupOf[first + r] - least) <
                           static_cast<std::size_t>(end - least);
        found += !shifts.leavesOut(first + r) && isOwn;
      }
      for (Index k = 0; k < found; ++k)
        Eigen::internal::prefetch(&starts_[groupOf[first + own[k]] + 1]);
      for (Index k = 0; k < found; ++k) {
        places[k] = starts_[groupOf[first + own[k]] + 1]++;
        Eigen::internal::prefetch(&levels_[places[k] * others]);
      }
      for (Index f = 0; f < others; ++f) {
        const std::int32_t* const codes = shifts.codes[factors[1 + f]].data() + first;
        const auto offset = static_cast<std::int32_t>(firsts_[f]);
        for (Index k = 0; k < found; ++k) levels_[places[k] * others + f] = codes[own[k]] + offset;
      }
      if (!weights) continue;
      double values[kBlockRows];
      decode(*weights, some, values);
      for (Index k = 0; k < found; ++k) rowWeights_[places[k]] = values[own[k]];
    }
  });
}

/// All of them for a part of −1.
GroupedRows ReducedSystem::groups(Index part) const {
  const Index first = part < 0 ? 0 : parts_[part],
              end = part < 0 ? parts_.back() : parts_[part + 1];
  return {end - first,
          starts_.data() + first,
          inverseWeights_.data() + first,
          levels_.data(),
          static_cast<Index>(firsts_.size()) - 1,
          rowWeights_.size() == 0 ? nullptr : rowWeights_.data()};
}

void ReducedSystem::sweep(const double* in, double* ofGroups, LevelTable* out) {
  workers_.forEach(static_cast<Index>(parts_.size()) - 1,
                   static_cast<double>(levels_.size() * stride_), [&](Index part) {
                     LevelTable* const sums = out && part > 0 ? &ofParts_[part - 1] : out;
                     if (sums != out) arrayOf(*sums) = 0.0;
                     kernels().sweepGroups(groups(part), in,
                                           ofGroups ? ofGroups + parts_[part] * stride_ : nullptr,
                                           sums ? (*sums)[0] : nullptr, stride_);
                   });
  for (std::size_t part = 0; out && part < ofParts_.size(); ++part)
    arrayOf(*out) += arrayOf(ofParts_[part]);
}

void ReducedSystem::subtractSpread(const LevelTable& ofGroups, LevelTable& out) {
  sweep(nullptr, const_cast<double*>(ofGroups[0]), &out);
}

void ReducedSystem::subtractMeans(const LevelTable& v, LevelTable& ofGroups) {
  sweep(v[0], ofGroups[0], nullptr);
}

void ReducedSystem::multiply(const LevelTable& v, LevelTable& out) {
  arrayOf(out) = 0.0;
  if (!formed_) return sweep(v[0], nullptr, &out);
  for (Index c = 0; c < stride_; c += LevelTable::kStep) {
    for (Index j = 0; j < size(); ++j) {
      const Step own = stepAt(v[j], c);
      Step sum = Step::Zero();
      for (SparseTriangle::InnerIterator entry(*formed_, j); entry; ++entry) {
        sum += entry.value() * stepAt(v[entry.index()], c);
        if (entry.index() != j) stepAt(out[entry.index()], c) += entry.value() * own;
      }
      stepAt(out[j], c) += sum;
    }
  }
}

void ReducedSystem::precondition(LevelTable& residuals) const {
  if (isFactored_) return ldlt_->solve(residuals);
  for (Index level = 0; level < size(); ++level) {
    for (Index c = 0; c < stride_; c += LevelTable::kStep)
      stepAt(residuals[level], c) *= inverseDiagonal_[level];
  }
}

double ReducedSystem::cyclesOfStep() const {
  const Index entries = formed_ ? 2 * formed_->nonZeros() : static_cast<Index>(levels_.size());
  return static_cast<double>((entries + 4 * size()) * stride_);
}

double ReducedSystem::cyclesOfForming() const {
  double pairs = 0.0;
  for (std::size_t g = 1; g < starts_.size(); ++g)
    pairs += square(static_cast<double>(starts_[g] - starts_[g - 1]));
  return 3 * pairs * static_cast<double>(firsts_.size() - 1);
}

// The columns of a few levels that have many rows each, such as years, are quicker to get by
// sweeps.
std::optional<SparseTriangle> ReducedSystem::form(Index mostEntries) {
  constexpr Index kMostSwept = 32;
  std::vector<Index> firsts = firsts_;
  while (firsts.size() > 1 && size() - firsts.end()[-2] <= kMostSwept) firsts.pop_back();
  Eigen::MatrixXd last(size(), size() - firsts.back());
  for (Index first = 0; first < last.cols(); first += stride_) {
    const Index count = std::min(stride_, last.cols() - first);
    LevelTable units(size(), stride_), images = units;
    for (Index k = 0; k < count; ++k) units[firsts.back() + first + k][k] = 1.0;
    multiply(units, images);
    last.middleCols(first, count) = arrayOf(images).topRows(count).transpose();
  }
  return formedSystem(groups(-1), firsts, last, mostEntries, workers_);
}

// Neither S nor its factor may take much more memory than the rows do.
bool ReducedSystem::improveFor(double steps) {
  constexpr double kStepsWorthImproving = 60;
  const Index mostEntries = std::clamp<Index>(starts_.back(), 1 << 22, 1 << 28);
  const double ahead = steps * cyclesOfStep();
  if (steps < kStepsWorthImproving || isFactored_) return false;
  if (!triedToForm_ && ahead > cyclesOfForming()) {
    triedToForm_ = true;
    formed_ = form(mostEntries);
    if (!formed_) return false;
    for (Index j = 0; j < size(); ++j) {
      const double diagonal = SparseTriangle::InnerIterator(*formed_, j).value();
      if (diagonal > kLeastPivot * weights_[j]) inverseDiagonal_[j] = 1 / diagonal;
    }
    return true;
  }
  if (!formed_ || steps < 2 * kStepsWorthImproving) return false;
  if (!ldlt_) ldlt_.emplace(*formed_, workers_);
  if (ldlt_->entries() > 2 * mostEntries || ldlt_->multiplications() > ahead) return false;
  ldlt_->factor(weights_, workers_);
  return isFactored_ = true;
}

}  // namespace fastols
