// Row by row, as in Davis 2006, "Direct Methods for Sparse Linear Systems", chapter 4.
#include "linalg/sparse_ldlt.hpp"

#include <Eigen/OrderingMethods>
#include <algorithm>
#include <numeric>
#include <utility>

#include "linalg/double_double.hpp"
#include "linalg/level_table.hpp"

namespace fastols {

/// Row k of L has an entry at each node of the tree on the way up from an entry of A to k.
template <class Visit>
void SparseLdlt::forEachInRow(std::int32_t k, std::vector<std::int32_t>& marks, Visit visit) {
  marks[k] = k;
  for (SparseTriangle::InnerIterator entry(upper_, k); entry; ++entry) {
    for (std::int32_t j = entry.index(); marks[j] != k; j = parents_[j]) {
      if (parents_[j] < 0) parents_[j] = k;
      marks[j] = k;
      visit(j);
    }
  }
}

SparseLdlt::SparseLdlt(const SparseTriangle& lower, Workers& workers)
    : parents_(lower.cols(), -1), starts_(lower.cols() + 1) {
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, std::int32_t> order, places;
  Eigen::AMDOrdering<std::int32_t>()(lower.selfadjointView<Eigen::Lower>(), order);
  unknowns_.assign(order.indices().begin(), order.indices().end());
  places = order.inverse();
  upper_.resize(lower.rows(), lower.cols());
  upper_.selfadjointView<Eigen::Upper>() = lower.selfadjointView<Eigen::Lower>().twistedBy(places);
  std::vector<std::int32_t> marks(unknowns_.size(), -1);
  for (std::int32_t k = 0; k < lower.cols(); ++k) {
    forEachInRow(k, marks, [&](std::int32_t j) { ++starts_[j + 1]; });
    if (k % 256 == 0) workers.poll();
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

double SparseLdlt::multiplications() const {
  double count = 0.0;
  for (std::size_t j = 0; j < unknowns_.size(); ++j)
    count += square(static_cast<double>(starts_[j + 1] - starts_[j])) / 2;
  return count;
}

void SparseLdlt::factor(const Eigen::ArrayXd& scales, Workers& workers) {
  rows_.resize(entries());
  values_.resize(entries());
  std::vector<Index> ends(starts_.begin(), starts_.end() - 1);
  std::vector<std::int32_t> marks(unknowns_.size(), -1), pattern;
  std::vector<double> row(unknowns_.size());
  for (std::int32_t k = 0; k < upper_.cols(); ++k) {
    pattern.clear();
    forEachInRow(k, marks, [&](std::int32_t j) { pattern.push_back(j); });
    std::sort(pattern.begin(), pattern.end());
    for (SparseTriangle::InnerIterator entry(upper_, k); entry; ++entry)
      row[entry.index()] = entry.value();
    double pivot = std::exchange(row[k], 0.0);
    for (const std::int32_t j : pattern) {
      const double reduced = std::exchange(row[j], 0.0), entry = reduced * inversePivots_[j];
      for (Index at = starts_[j]; at < ends[j]; ++at) row[rows_[at]] -= values_[at] * reduced;
      pivot -= entry * reduced;
      rows_[ends[j]] = k;
      values_[ends[j]++] = entry;
    }
    const double scale = scales[unknowns_[k]];
    inversePivots_.push_back(1 / (pivot > kLeastPivot * scale ? pivot : scale));
    if (k % 16 == 0) workers.poll();
  }
  for (std::int32_t& at : rows_) at = unknowns_[at];
}

void SparseLdlt::solve(LevelTable& x) const {
  const auto size = static_cast<Index>(unknowns_.size());
  for (Index c = 0; c < x.stride(); c += LevelTable::kStep) {
    for (Index j = 0; j < size; ++j) {
      const Step done = stepAt(x[unknowns_[j]], c);
      for (Index at = starts_[j]; at < starts_[j + 1]; ++at)
        stepAt(x[rows_[at]], c) -= values_[at] * done;
    }
    for (Index j = size - 1; j >= 0; --j) {
      Step sum = stepAt(x[unknowns_[j]], c) * inversePivots_[j];
      for (Index at = starts_[j]; at < starts_[j + 1]; ++at)
        sum -= values_[at] * stepAt(x[rows_[at]], c);
      stepAt(x[unknowns_[j]], c) = sum;
    }
  }
}

}  // namespace fastols
