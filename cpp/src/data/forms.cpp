#include "data/forms.hpp"

namespace fastols {

Forms::Forms(const std::vector<Index>& packed, const std::vector<Index>& scattered,
             const Eigen::Ref<const Eigen::MatrixXd>& coef)
    : ofPacked_(coef(packed, Eigen::placeholders::all)),
      ofScattered_(coef(scattered, Eigen::placeholders::all).transpose()) {
  Index depth = 1;  // the weights always count, since a flaw shows in them
  for (Index k = 0; k < size(); ++k) {
    for (Index p = depth; p < ofPacked_.rows(); ++p) {
      if (ofPacked_(p, k) != 0) depth = p + 1;
    }
    depth_.push_back(depth);
  }
}

void Forms::apply(Panel z, const EntryRows& entries, const double* factors, Index rows,
                  Panel out) const {
  kernels().combine(z, ofPacked_.data(), depth_.data(), rows, slice(out, 0, size()));
  if (ofScattered_.size() == 0) return;
  forEachEntry(entries, [&](Index r, Index column, double value) {
    if (factors && factors[r] == 0) return;
    const double* const coef = &ofScattered_(0, column);
    const double weighted = factors ? value * factors[r] : value;
    for (Index k = 0; k < size(); ++k) out.hi[k * out.stride + r] += weighted * coef[k];
  });
}

}  // namespace fastols
