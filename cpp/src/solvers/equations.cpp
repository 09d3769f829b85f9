#include "solvers/equations.hpp"

#include <algorithm>
#include <iterator>

namespace fastols {

namespace {

/// For each term, the column of X whose level it is, or −1. Empty if X has no categories.
std::vector<Index> categoriesOf(const std::vector<Index>& terms, const std::vector<Index>& levels) {
  if (*std::max_element(levels.begin(), levels.end()) == 0) return {};
  std::vector<Index> ofColumn, ofTerm;
  for (const Index& count : levels) {
    ofColumn.insert(ofColumn.end(), std::max<Index>(count, 1), count ? &count - levels.data() : -1);
  }
  for (Index column : terms) ofTerm.push_back(ofColumn[column]);
  return ofTerm;
}

}  // namespace

std::vector<Index> termsOf(const Moments& moments, bool intercept, bool penalised) {
  std::vector<Index> terms;
  terms.reserve(moments.size());
  bool needsBaseline = intercept;
  Index column = 0;
  for (Index levels : moments.levels) {
    if (levels == 0) terms.push_back(column++);
    bool skip = needsBaseline && !penalised;
    for (Index level = 0; level < levels; ++level, ++column) {
      if (moments.mean[column].hi <= 0) continue;
      if (!skip) terms.push_back(column);
      skip = false;
      needsBaseline = true;
    }
  }
  return terms;
}

std::vector<Index> inEliminationOrder(std::vector<Index> terms, const Moments& moments) {
  const std::vector<Index> categories = categoriesOf(terms, moments.levels);
  if (categories.empty()) return terms;
  std::vector<Index> termsInCategory(moments.levels.size()), priority(moments.features());
  for (Index category : categories) {
    if (category >= 0) ++termsInCategory[category];
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (categories[i] >= 0) priority[terms[i]] = termsInCategory[categories[i]];
  }
  std::stable_sort(terms.begin(), terms.end(),
                   [&](Index a, Index b) { return priority[a] > priority[b]; });
  return terms;
}

std::vector<Index> independentTerms(const Solution& solution) {
  std::vector<Index> terms;
  std::set_difference(solution.terms.begin(), solution.terms.end(), solution.dependent.begin(),
                      solution.dependent.end(), std::back_inserter(terms));
  return terms;
}

std::vector<double> meansOfNumbers(const Moments& moments) {
  std::vector<double> means;
  for (const DoubleDouble& mean : moments.mean) means.push_back(mean.hi);
  auto next = means.begin();
  for (Index levels : moments.levels) next = levels ? std::fill_n(next, levels, 0.0) : next + 1;
  return means;
}

Equations::Equations(const Moments& data, std::vector<Index> terms, bool hasIntercept,
                     double penalty, double roundoff)
    : moments(data),
      intercept(hasIntercept),
      ridge(penalty),
      size_(static_cast<Index>(terms.size())),
      columns_(std::move(terms)),
      categories_(categoriesOf(columns_, data.levels)),
      norms_(size_ + targets()),
      noise_(size_ + targets()) {
  for (Index t = 0; t < targets(); ++t) columns_.push_back(moments.features() + t);
  for (Index i = 0; i < norms_.size(); ++i) {
    const double uncentring = intercept ? 0.0 : moments.weight.hi * square(mean(i).hi);
    norms_[i] = std::sqrt(entry(i, i).hi);
    const double centred = moments.product(columns_[i], columns_[i]).hi;
    noise_[i] =
        std::sqrt(std::max(moments.error[columns_[i]], roundoff * centred) + roundoff * uncentring);
  }
}

Equations Equations::anchored() const {
  Equations result = *this;
  if (ridge == 0 || !intercept || categories_.empty()) return result;
  // With nₗ the weight of level l, 1/Σ(1/nₗ) is the penalty that has length 1 in unit scale.
  result.anchors_.resize(moments.levels.size());
  for (Index i = 0; i < size_; ++i) {
    if (!isNumeric(i)) result.anchors_[categories_[i]] += 1 / (moments.weight.hi * mean(i).hi);
  }
  for (double& anchor : result.anchors_) anchor = anchor > 0 ? 1 / anchor : 0.0;
  for (Index i = 0; i < size_; ++i) result.norms_[i] = std::sqrt(result.entry(i, i).hi);
  return result;
}

double lengthOfTerms(const Moments& moments, const Solution& solution, Index target) {
  double length = 0.0;
  for (Index j = 0; j < moments.features(); ++j) {
    length += std::abs(solution.coef[target * moments.features() + j]) *
              lengthAbout(moments, j, solution.centre[j]);
  }
  return length;
}

double sumOfSquaredErrors(const Moments& moments, const Solution& solution, Index target) {
  const Index y = moments.features() + target;
  const double* coef = &solution.coef[target * moments.features()];
  const DoubleDouble bias = moments.mean[y] - predictionAt(moments.mean.data(), solution, target);
  DoubleDouble centred = moments.product(y, y);
  for (Index j = 0; j < moments.features(); ++j) {
    if (coef[j] == 0.0) continue;
    DoubleDouble half = moments.product(j, j) * (0.5 * coef[j]) - moments.product(j, y);
    for (Index i = 0; i < j; ++i) half += moments.product(i, j) * coef[i];
    centred += half * (2.0 * coef[j]);
  }
  return std::max(0.0, centred.hi) + moments.weight.hi * square(bias.hi);
}

}  // namespace fastols
