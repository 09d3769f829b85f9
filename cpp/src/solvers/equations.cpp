#include "solvers/equations.hpp"

#include <algorithm>
#include <iterator>

namespace fastols {

std::vector<Index> columnsToFit(const Moments& moments, bool intercept, bool penalised) {
  const auto hasRows = [&moments](Index column) { return moments.mean[column].hi > 0; };
  return moments.design.columnsToFit(hasRows, intercept, penalised);
}

std::vector<Index> independentTerms(const Solution& solution) {
  std::vector<Index> terms;
  std::set_difference(solution.terms.begin(), solution.terms.end(), solution.dependent.begin(),
                      solution.dependent.end(), std::back_inserter(terms));
  return terms;
}

Equations::Equations(const Moments& data, std::vector<Index> terms, bool hasIntercept,
                     double penalty, Precision arithmetic)
    : moments(data),
      intercept(hasIntercept),
      ridge(penalty),
      size_(static_cast<Index>(terms.size())),
      columns_(std::move(terms)),
      norms_(size_ + targets()),
      noise_(size_ + targets()) {
  for (Index t = 0; t < targets(); ++t) columns_.push_back(moments.features() + t);
  const double roundoff = roundoffOf(arithmetic);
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
  if (ridge == 0 || !intercept || !moments.design.hasCategories()) return result;
  // With nₗ the weight of level l, 1/Σ(1/nₗ) is the penalty that has length 1 in unit scale.
  result.anchors_.resize(moments.design.terms().size());
  for (Index i = 0; i < size_; ++i) {
    result.terms_.push_back(moments.design.termOf(column(i)));
    if (moments.design.isNumber(column(i))) continue;
    result.anchors_[result.terms_[i]] += 1 / (moments.weight.hi * mean(i).hi);
  }
  for (double& anchor : result.anchors_) anchor = anchor > 0 ? 1 / anchor : 0.0;
  for (Index i = 0; i < size_; ++i) result.norms_[i] = std::sqrt(result.entry(i, i).hi);
  return result;
}

double lengthOfTerms(const Moments& moments, const Solution& solution, Index target) {
  double length = 0.0;
  for (Index j = 0; j < moments.features(); ++j) {
    length += std::abs(solution.coef[target * moments.features() + j]) *
              moments.lengthAbout(j, solution.centre[j]);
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
