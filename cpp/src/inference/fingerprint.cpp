#include "inference/fingerprint.hpp"

#include <utility>

#include "data/checks.hpp"

namespace fastols {

void Fingerprint::check(const Moments& moments, const Whitening& whitening, Index target) const {
  const std::vector<double>& shift = whitening.shift;
  const auto slack = [&](Index j) { return whitening.slack.empty() ? 0.0 : whitening.slack[j]; };
  if (rows != moments.rows) refuseOtherData(text(rows, " usable rows against ", moments.rows));
  const auto expected = [&](Index i, Index j) {
    const auto offset = [&](Index k) { return k == 0 ? 1.0 : (moments.mean[k - 1] - shift[k]).hi; };
    const double centred = i == 0 || j == 0 ? 0.0 : moments.product(i - 1, j - 1).hi;
    return centred + moments.weight.hi * offset(i) * offset(j);
  };
  const Index y = 1 + moments.features() + target;
  for (Index k = 0; k < 2; ++k) {
    for (Index j = 0; j < sums.rows(); ++j) {
      if (k == 1 && j > moments.features() && j != y) continue;  // another target
      const double own = std::sqrt(expected(j, j)), other = std::sqrt(expected(k * y, k * y));
      const double ofEffects = slack(j) * (other + slack(k * y)) + slack(k * y) * own;
      const double error =
          k == 1 && j > 0 ? std::sqrt(moments.error[j - 1]) * std::sqrt(moments.error[y - 1]) : 0;
      if (!(std::abs(sums(j, k) - expected(j, k * y)) <= 1e-10 * own * other + error + ofEffects)) {
        refuseOtherData("their sums differ");
      }
    }
  }
}

void Fingerprinter::add(const Block& block, Index usedRows) {
  rows_ += usedRows;
  const Panel z = block.z(), onesAndY{z.hi, nullptr, nullptr, y_ * z.stride, 2};
  addProducts(z, onesAndY, block.rows(), kNoDiagonal, packed_.panel());
  scattered_.add(block.entries(), block.roots(), onesAndY);
}

void Fingerprinter::moveInto(Fingerprint& total) {
  total.rows += std::exchange(rows_, 0);
  for (Index k = 0; k < 2; ++k) {
    for (Index j = 0; j < total.sums.rows(); ++j) {
      const Index p = layout_.placeOf(j);
      total.sums(j, k) += p < 0 ? scattered_(~p, k).hi : std::exchange(packed_.hi(k)[p], 0.0);
    }
  }
  scattered_.clear();
}

void refuseOtherData(const std::string& evidence) {
  refuse("These are not the data that the model was fitted on: ", evidence,
         ". This needs the same X, y and weights.");
}

}  // namespace fastols
