#include "solvers/equations.hpp"

#include <algorithm>

#include "moments/times.hpp"
#include "system/machine.hpp"

namespace fastols {

std::vector<Index> columnsToFit(const Moments& moments, bool intercept, bool penalised) {
  return moments.design.columnsToFit(moments.hasRows(), intercept, penalised);
}

Equations::Equations(const Moments& data, std::vector<Index> unknowns, bool hasIntercept,
                     double penalty, Precision arithmetic)
    : moments(data),
      intercept(hasIntercept),
      ridge(penalty),
      size_(static_cast<Index>(unknowns.size())),
      columns_(std::move(unknowns)),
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

Index Equations::leadingLevels() const {
  if (size_ == 0 || moments.design.isNumber(column(0))) return 0;
  const Term& term = moments.design.terms()[moments.design.termOf(column(0))];
  const auto isOutside = [&](Index j) { return j < term.first || j >= term.first + term.width; };
  return std::find_if(columns_.begin(), columns_.end(), isOutside) - columns_.begin();
}

template <class Scalar>
Augmented<Scalar> Equations::augmented(Workers& workers, Index extra) const {
  const Index levels = leadingLevels(), width = size_ + targets() - levels;
  Augmented<Scalar> matrix{Matrix<Scalar>(size_, width + extra), Corner<Scalar>(levels)};
  // With the shares m, the levels' block is Σw · diag(m) + λI − Σw · mmᵀ + α·11ᵀ.
  Corner<Scalar>& corner = matrix.corner;
  for (Index i = 0; i < levels; ++i) {
    corner.diagonal[i] = static_cast<Scalar>(moments.weight * mean(i) + ridge);
    corner.v.col(i) << static_cast<Scalar>(mean(i)), Scalar(1.0);
  }
  if (intercept) corner.s(0, 0) = static_cast<Scalar>(-moments.weight);
  if (levels > 0 && !anchors_.empty()) corner.s(1, 1) = anchors_[terms_[0]];

  adviseHugePages(matrix.columns.data(), matrix.columns.size() * sizeof(Scalar));
  constexpr Index kStripe = 128;
  workers.forEach(1 + width / kStripe, 4.0 * static_cast<double>(size_ * width), [&](Index stripe) {
    for (Index k = stripe * kStripe; k < std::min(width, (stripe + 1) * kStripe); ++k) {
      // With an intercept, the entries for earlier terms are the stored products as they are.
      const Index j = levels + k, plain = intercept ? moments.heightOf(column(j)) - 1 : 0;
      const DoubleDouble* const stored = &moments.products[moments.startOf(column(j))];
      Scalar* const out = matrix.columns.data() + k * size_;
      for (Index i = 0; i < size_ && i <= j; ++i) {
        out[i] = static_cast<Scalar>(column(i) < plain ? stored[column(i)] : entry(i, j));
      }
    }
  });
  return matrix;
}

template Augmented<double> Equations::augmented(Workers&, Index) const;
template Augmented<DoubleDouble> Equations::augmented(Workers&, Index) const;

void Equations::anchorCategories() {
  if (ridge == 0 || !intercept || !moments.design.hasCategories()) return;
  // With nₗ the weight of level l, 1/Σ(1/nₗ) is the penalty that has length 1 in unit scale.
  anchors_.resize(moments.design.terms().size());
  for (Index i = 0; i < size_; ++i) {
    terms_.push_back(moments.design.termOf(column(i)));
    if (moments.design.isNumber(column(i))) continue;
    anchors_[terms_[i]] += 1 / (moments.weight.hi * mean(i).hi);
  }
  for (double& anchor : anchors_) anchor = anchor > 0 ? 1 / anchor : 0.0;
  for (Index i = 0; i < size_; ++i) norms_[i] = std::sqrt(entry(i, i).hi);
}

Vector<DoubleDouble> Equations::productsTimes(const Vector<DoubleDouble>& w,
                                              Workers& workers) const {
  Vector<DoubleDouble> all = Vector<DoubleDouble>::Zero(moments.features()), image(size_);
  DoubleDouble total;  // Σw·x̄·W, which centring takes away
  for (Index i = 0; i < size_; ++i) {
    all[column(i)] = w[i];
    if (!intercept) total += moments.weight * mean(i) * w[i];
  }
  all = fastols::productsTimes(moments, all, workers);
  for (Index i = 0; i < size_; ++i) image[i] = all[column(i)] + mean(i) * total;
  return image;
}

Vector<DoubleDouble> Equations::anchorsTimes(const Vector<DoubleDouble>& w) const {
  Vector<DoubleDouble> image = Vector<DoubleDouble>::Zero(size_);
  if (anchors_.empty()) return image;
  std::vector<DoubleDouble> sums(anchors_.size());
  for (Index i = 0; i < size_; ++i) sums[terms_[i]] += w[i];
  for (Index i = 0; i < size_; ++i) image[i] = sums[terms_[i]] * anchors_[terms_[i]];
  return image;
}

}  // namespace fastols
