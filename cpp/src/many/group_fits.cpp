// From the moments of groups to their fits.
#include "many/fitting.hpp"
#include "many/group_records.hpp"

namespace fastols {
namespace {

std::vector<double> sharesOf(const GroupMoments& moments) {
  if (!moments.design.hasCategories()) return {};
  std::vector<double> shares(moments.design.width());
  double weight = 0.0;
  for (Index g = 0; g < moments.groups; ++g) {
    const double* const record = recordOf(moments, g);
    weight += record[kWeightAt];
    for (Index j = 0; j < moments.design.width(); ++j)
      shares[j] += record[kWeightAt] * record[meanAt(j)];
  }
  for (double& share : shares) share = weight > 0 ? share / weight : 0.0;
  return shares;
}

}  // namespace

Fits fitBy(const GroupMoments& moments, const Options& options, Statistics statistics) {
  checkOptionsOfMany(options);
  moments.validate();
  Fitting fitting(moments.groups, moments.design, sharesOf(moments), moments.epsilon, false,
                  options, statistics);
  const FittedRecords fitted(moments, fitting.fits.columns);

  const RecordShape shape = fitting.problem.shape;
  const double cycles = cyclesPerStep(shape) * static_cast<double>(4 + shape.size);
  const Index lanes = kernels().lanes, length = lanes * (1 + static_cast<Index>(2e4 / cycles));
  const auto solve = [&](Index i) {
    const RecordWork work(shape);
    const Rows groups = Rows{0, moments.groups}.from(i * length, length);
    std::vector<double> room[kLine];
    for (Index first = 0; first < groups.count; first += lanes) {
      const double* records[kLine];
      Index fits[kLine];
      for (Index lane = 0; lane < lanes; ++lane) {
        fits[lane] = first + lane < groups.count ? groups[first + lane] : kIdle;
        records[lane] = fits[lane] == kIdle ? work.empty() : fitted.of(fits[lane], room[lane]);
      }
      kernels().solveRecords(fitting.problem, records, fits, work.room());
    }
  };
  Workers(options).forEach(piecesOf(moments.groups, length),
                           cycles * static_cast<double>(moments.groups), solve);
  return std::move(fitting.fits);
}

}  // namespace fastols
