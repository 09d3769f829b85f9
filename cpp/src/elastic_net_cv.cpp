#include "fastols/elastic_net_cv.hpp"

#include <atomic>

#include "data/checks.hpp"
#include "solvers/cross_validation.hpp"
#include "solvers/paths.hpp"
#include "solvers/wide.hpp"

namespace fastols {
namespace {

constexpr Index kMostAlphas = 100'000;

void checkGrid(const Grid& grid, Options options) {
  if (grid.l1Ratios.empty()) refuse("There is no l1_ratio to try. Give at least one.");
  for (double ratio : grid.l1Ratios) {
    options.l1Ratio = ratio;
    checkOptions(options);
    if (ratio == 0 && grid.alphas.empty())
      refuse(
          "With an l1_ratio of 0 no alpha sets all coefficients to 0, so give the alphas to try.");
  }
  for (double alpha : grid.alphas) {
    options.alpha = alpha;
    checkOptions(options);
  }
  if (grid.count < 1 || grid.count > kMostAlphas)
    throw OptionError("The number of alphas", text("from 1 to ", kMostAlphas), text(grid.count));
  if (!(grid.eps > 0 && grid.eps <= 1))
    throw OptionError("eps", "above 0 and at most 1", text(grid.eps));
}

/// The work that is alike for moments and for columns.
template <class Scalar>
class Search {
 public:
  /// `all` is of all rows.
  Search(const Quadratic<Scalar>& all, const Grid& grid, const Options& options)
      : all_(all), grid_(grid), options_(options) {
    double pull = 0.0;
    for (Index t = 0; t < targets(); ++t) pull = std::max(pull, all.greatestPull(t));
    std::vector<double> given = grid.alphas;
    std::sort(given.rbegin(), given.rend());
    alphas_.resize(given.empty() ? grid.count : static_cast<Index>(given.size()),
                   static_cast<Index>(grid.l1Ratios.size()));
    for (Index r = 0; r < alphas_.cols(); ++r) {
      // Where nothing pulls at a coefficient, any penalty will do.
      const double first = pull > 0 ? pull / all.weight / grid.l1Ratios[r] : 1.0,
                   steps = static_cast<double>(std::max<Index>(1, grid.count - 1));
      for (Index k = 0; k < alphas_.rows(); ++k)
        alphas_(k, r) =
            given.empty() ? first * std::pow(grid.eps, static_cast<double>(k) / steps) : given[k];
    }
  }

  Index targets() const { return all_.targetNorms.size(); }
  bool isDoubtful() const { return isDoubtful_; }

  /// alphas × ratios, given errorsOf(solutions, target).
  template <class Errors>
  Eigen::ArrayXXd errors(const Quadratic<Scalar>& train, Workers& workers, Errors errorsOf) {
    Eigen::ArrayXXd mean = Eigen::ArrayXXd::Zero(alphas_.rows(), alphas_.cols());
    for (Index r = 0; r < alphas_.cols(); ++r) {
      for (Index t = 0; t < targets(); ++t)
        mean.col(r) +=
            errorsOf(solutionsOf(train, r, t, workers), t) / static_cast<double>(targets());
    }
    return mean;
  }

  /// Run errorsOf(split, workers) for so many. One that lacks rows gives an empty array. With the
  /// first of them runs the path of all rows, if there is only one ratio to take it for.
  template <class Errors>
  void addSplits(Index count, double cycles, Workers& workers, Errors errorsOf) {
    const bool withPath = alphas_.cols() == 1 && paths_.empty();
    std::vector<Eigen::ArrayXXd> found(count);
    workers.forEachLong(
        count + withPath, cycles * static_cast<double>(count * alphas_.size() * targets()),
        [&](Index task, Workers& own) {
          task < withPath ? followAllRows(0, own)
                          : void(found[task - withPath] = errorsOf(task - withPath, own));
        });
    std::copy_if(found.begin(), found.end(), std::back_inserter(mse_),
                 [](const auto& errors) { return errors.size() > 0; });
  }

  /// The options with the least mean error, and that error. This completes the paths.
  std::pair<Options, double> best(Workers& workers) {
    if (mse_.empty()) refuseUnusableSplits();
    Eigen::ArrayXXd sum = mse_.front();
    for (std::size_t split = 1; split < mse_.size(); ++split) sum += mse_[split];
    const Index at = std::min_element(sum.data(), sum.data() + sum.size()) - sum.data();
    Options options = optionsOf(at / sum.rows());
    if (paths_.empty()) followAllRows(at / sum.rows(), workers);
    options.alpha = alphas_.data()[at];
    return {options, sum.data()[at] / static_cast<double>(mse_.size())};
  }

  ElasticNetSelection selection(Fit fit, const Options& chosen, const Equations& equations) {
    ElasticNetSelection result{
        {alphas_.data(), alphas_.data() + alphas_.size()}, {}, std::move(paths_), Model(chosen)};
    for (Index at = 0; at < alphas_.size(); ++at) {
      for (const Eigen::ArrayXXd& split : mse_) result.mse.push_back(split.data()[at]);
    }
    for (Path& path : result.paths) {
      for (Index& member : path.columns) member = equations.column(member);
    }
    result.model.restore(std::move(fit.moments), std::move(fit.solution));
    return result;
  }

 private:
  Options optionsOf(Index ratio) const {
    Options options = options_;
    options.l1Ratio = grid_.l1Ratios[ratio];
    return options;
  }

  Solutions<Scalar> solutionsOf(const Quadratic<Scalar>& rows, Index ratio, Index target,
                                Workers& workers) {
    Solutions<Scalar> solutions =
        follow(rows, target, optionsOf(ratio), alphas_.col(ratio), workers);
    if (solutions.isDoubtful) isDoubtful_ = true;
    return solutions;
  }

  void followAllRows(Index ratio, Workers& workers) {
    for (Index t = 0; t < targets(); ++t) {
      const Solutions<Scalar> solutions = solutionsOf(all_, ratio, t, workers);
      const Eigen::MatrixXd coef = solutions.coef.template cast<double>();
      paths_.push_back({solutions.members, {coef.data(), coef.data() + coef.size()}});
    }
  }

  const Quadratic<Scalar>& all_;
  const Grid& grid_;
  const Options& options_;
  Eigen::ArrayXXd alphas_;
  std::vector<Eigen::ArrayXXd> mse_;
  std::vector<Path> paths_;  // whose columns are still the numbers of unknowns
  std::atomic<bool> isDoubtful_{false};
};

/// In doubles: nothing, unless the least error has 8 digits.
template <class Scalar>
std::optional<ElasticNetSelection> selectByMoments(const Validation& validation,
                                                   const FoldMoments& folds, const Grid& grid,
                                                   const Options& options, Workers& workers) {
  const std::vector<Index> unknowns = columnsToFit(folds.ofAllRows(), options.fitIntercept, true);
  const QuadraticOfMoments<Scalar> all(folds.ofAllRows(), unknowns, options);
  Search<Scalar> search(all, grid, options);
  std::vector<std::pair<Moments, Moments>> waiting;
  const auto workOff = [&] {
    const auto cycles = static_cast<double>(500 + 4 * unknowns.size() * unknowns.size());
    search.addSplits(
        static_cast<Index>(waiting.size()), cycles, workers, [&](Index split, Workers& own) {
          const QuadraticOfMoments<Scalar> train(waiting[split].first, unknowns, options);
          return search.errors(train, own, [&](const Solutions<Scalar>& solutions, Index target) {
            return heldOutErrors(solutions, train.equations, waiting[split].second, target);
          });
        });
    waiting.clear();
  };
  folds.forEach([&](const Moments& train, const Moments& test) {
    constexpr std::size_t kMostWaiting = 1 << 23;  // products
    if (train.rows > 0 && test.rows > 0) waiting.emplace_back(train, test);
    if (waiting.size() > 1 && waiting.size() * (train.products.size() + 4096) > kMostWaiting)
      workOff();
    return true;
  });
  workOff();
  const auto [chosen, least] = search.best(workers);
  const double doubt =
      all.equations.noise().tail(search.targets()).cwiseAbs2().maxCoeff() / all.weight;
  if (kPrecisionOf<Scalar> == Precision::Double &&
      (search.isDoubtful() || doubt > kHeldOutError * least))
    return std::nullopt;
  std::optional<Fit> fit = validation.fit(folds, chosen, workers);
  if (!fit) return std::nullopt;
  return search.selection(std::move(*fit), chosen, all.equations);
}

template <class Scalar>
std::optional<ElasticNetSelection> selectByColumns(const WideData& data, const Folds& folds,
                                                   const Grid& grid, const Options& options,
                                                   Workers& workers) {
  const QuadraticOfColumns<Scalar> all(data, Eigen::ArrayXd::Ones(folds.all.count), options,
                                       workers);
  Search<Scalar> search(all, grid, options);
  search.addSplits(static_cast<Index>(folds.test.size()), 1e6, workers,
                   [&](Index split, Workers& own) -> Eigen::ArrayXXd {
                     const Rows test = folds.test[split];
                     Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(folds.all.count);
                     for (Index row : folds.train(split)) counts[row] += all.rootOf(row) > 0;
                     bool canTest = false;
                     for (Index r = 0; r < test.count; ++r) canTest |= all.rootOf(test[r]) > 0;
                     if (!canTest || counts.sum() == 0) return {};
                     const QuadraticOfColumns<Scalar> train(data, counts, options, own);
                     return search.errors(train, own,
                                          [&](const Solutions<Scalar>& solutions, Index target) {
                                            return heldOutErrors(solutions, train, test, target);
                                          });
                   });
  const Options chosen = search.best(workers).first;
  if (search.isDoubtful()) return std::nullopt;
  return search.selection(data.fit(chosen, workers), chosen, data.equations);
}

ElasticNetSelection select(const Validation& validation, const Grid& grid, Options options) {
  checkGrid(grid, options);
  options.alpha = 1.0;  // which says that there is a penalty
  options.singular = Singular::Drop;
  Workers workers(options);
  if (validation.data && suitsColumns(*validation.data, validation.folds.all)) {
    const WideData data(*validation.data, options, workers);
    auto found = selectByColumns<double>(data, validation.folds, grid, options, workers);
    return found ? std::move(*found)
                 : *selectByColumns<DoubleDouble>(data, validation.folds, grid, options, workers);
  }
  return validation.run(options, workers, [&](const FoldMoments& folds, Precision precision) {
    auto found = selectByMoments<double>(validation, folds, grid, options, workers);
    return found || precision == Precision::Double
               ? found
               : selectByMoments<DoubleDouble>(validation, folds, grid, options, workers);
  });
}

}  // namespace

ElasticNetSelection selectElasticNet(const Table& data, Index folds, const Grid& grid,
                                     const Options& options) {
  return select({data, Folds(folds, checkedRowsToFit(data))}, grid, options);
}

ElasticNetSelection selectElasticNet(const Table& data, std::vector<Split> splits, const Grid& grid,
                                     const Options& options) {
  return select({data, Folds(splits, checkedRowsToFit(data))}, grid, options);
}

ElasticNetSelection selectElasticNet(const std::vector<Moments>& folds, const Grid& grid,
                                     const Options& options) {
  return select(Validation(folds), grid, options);
}

}  // namespace fastols
