#include "equations.hpp"

#include <algorithm>

namespace fastols {

std::vector<Index> termsOf(const Moments& moments, bool intercept) {
  std::vector<Index> terms;
  terms.reserve(moments.size());
  bool needsBaseline = intercept;
  Index column = 0;
  for (Index levels : moments.levels) {
    if (levels == 0) terms.push_back(column++);
    bool skip = needsBaseline;
    for (Index level = 0; level < levels; ++level, ++column) {
      if (moments.mean[column].hi <= 0) continue;
      if (!skip) terms.push_back(column);
      skip = false;
      needsBaseline = true;
    }
  }
  return terms;
}

Equations::Equations(const Moments& data, std::vector<Index> terms, bool hasIntercept,
                     double penalty)
    : moments(data),
      intercept(hasIntercept),
      ridge(penalty),
      size_(static_cast<Index>(terms.size())),
      columns_(std::move(terms)),
      norms_(size_ + targets()),
      noise_(size_ + targets()) {
  for (Index t = 0; t < targets(); ++t) columns_.push_back(moments.features() + t);
  for (Index i = 0; i < norms_.size(); ++i) {
    const double uncentring = intercept ? 0.0 : moments.weight.hi * square(mean(i).hi);
    norms_[i] = std::sqrt(entry(i, i).hi);
    noise_[i] = std::sqrt(moments.error[columns_[i]] + moments.roundoff * uncentring);
  }
}

double sumOfSquaredErrors(const Moments& moments, const double* coef, double b, Index target) {
  const Index y = moments.features() + target;
  DoubleDouble centred = moments.product(y, y), bias = moments.mean[y] - b;
  for (Index j = 0; j < moments.features(); ++j) {
    if (coef[j] == 0.0) continue;
    DoubleDouble half = moments.product(j, j) * (0.5 * coef[j]) - moments.product(j, y);
    for (Index i = 0; i < j; ++i) half += moments.product(i, j) * coef[i];
    centred += half * (2.0 * coef[j]);
    bias -= moments.mean[j] * coef[j];
  }
  return std::max(0.0, centred.hi) + moments.weight.hi * square(bias.hi);
}

}  // namespace fastols
