#include "solvers/iteration.hpp"

#include "residuals/curvature.hpp"
#include "residuals/residual_pass.hpp"
#include "solvers/coefficients.hpp"
#include "solvers/error_estimate.hpp"

namespace fastols {
namespace {

/// 1/(‖x‖² + λ) for each column of X, or 0 if it does not vary. With more columns than rows most
/// eigenvalues are λ, and dividing by different numbers would spread them. So no ‖x‖² counts as
/// less than the typical other eigenvalue: the trace for each row, less the columns that are above
/// it.
Eigen::VectorXd preconditionerOf(const Equations& equations) {
  const Eigen::ArrayXd squares = Eigen::ArrayXd::NullaryExpr(
      equations.size(), [&](Index i) { return equations.product(i, i).hi; });
  const Index rows = equations.moments.rows;
  double least = (squares > 0).count() > rows ? HUGE_VAL : 0.0;
  for (int step = 0; least > 0 && step < 4; ++step) {
    least = (squares < least).select(squares, 0.0).sum() /
            static_cast<double>(std::max<Index>(1, rows - (squares >= least).count()));
  }
  Eigen::VectorXd scale = Eigen::VectorXd::Zero(equations.moments.features());
  for (Index i = 0; i < equations.size(); ++i) {
    if (squares[i] > 0)
      scale[equations.column(i)] = 1 / (std::max(squares[i], least) + equations.ridge);
  }
  return scale;
}

/// Vectors have an entry for each column of X.
class Iteration {
 public:
  Iteration(const Table& data, const Equations& equations, Workers& workers)
      : data_(data),
        equations_(equations),
        workers_(workers),
        curvature_(data, equations.moments, equations.intercept, workers),
        scale_(preconditionerOf(equations)) {}

  struct Result {
    Vector<DoubleDouble> w;
    double rss, digits;
  };

  /// Iterative refinement: each round solves for the correction that the exact gradient asks for.
  /// W is kept in twice the precision, since rounding it would show in g by the factor κ².
  std::optional<Result> solve(Index target, Index stepsLeft) {
    Vector<DoubleDouble> w = Vector<DoubleDouble>::Zero(scale_.size());
    if (equations_.norms()[equations_.size() + target] == 0) return Result{w, 0.0, kMostDigits};
    for (double before = HUGE_VAL;;) {
      const Eigen::VectorXd rounded = w.cast<double>();
      const ResidualSums::Centred sums = residualsOf(rounded, target);
      Eigen::VectorXd g = (sums.products - w * DoubleDouble(equations_.ridge)).cast<double>();
      if (const Eigen::VectorXd low = (w - rounded.cast<DoubleDouble>()).cast<double>();
          !low.isZero(0.0)) {
        curvature_.multiply(low, image_);
        g -= image_;
      }
      g = (scale_.array() > 0).select(g, 0.0);
      const double error = g.stableNorm() / equations_.ridge,
                   digits = digitsOf(error, rounded.stableNorm());
      if (digits >= kPromisedDigits)
        return Result{std::move(w), std::max(0.0, sums.squares.hi), digits};
      const double progress = g.cwiseProduct(scale_.cwiseSqrt()).stableNorm();
      if (!(progress < before / 2) || stepsLeft <= 0) return std::nullopt;
      before = progress;
      w += correction(std::move(g), rounded, stepsLeft).cast<DoubleDouble>();
    }
  }

 private:
  ResidualSums::Centred residualsOf(const Eigen::VectorXd& w, Index target) const {
    const Moments& moments = equations_.moments;
    Eigen::VectorXd line(1 + w.size());
    line << 0.0, w;
    if (equations_.intercept) {  // roughly: what is left goes with the centring
      line[0] = moments.mean[w.size() + target].hi -
                Vector<DoubleDouble>::Map(moments.mean.data(), w.size()).cast<double>().dot(w);
    }
    const Rows rows{0, data_.x.front().rows()};
    return sumResiduals(data_, rows, moments, {target}, line, workers_)
        .centred(0, moments, equations_.intercept);
  }

  /// The steps of conjugate_gradients.cpp on Aδ = r, until W + δ would pass, or doubles can do no
  /// more.
  Eigen::VectorXd correction(Eigen::VectorXd r, const Eigen::VectorXd& w, Index& stepsLeft) {
    const double wanted = 0.5 * std::pow(10.0, -kPromisedDigits) * equations_.ridge;
    const double first = r.cwiseProduct(scale_).dot(r);
    Eigen::VectorXd step = Eigen::VectorXd::Zero(r.size()), direction = r.cwiseProduct(scale_);
    for (double rho = first; rho > 1e-30 * first && stepsLeft > 0; --stepsLeft) {
      curvature_.multiply(direction, image_);
      image_ += equations_.ridge * direction;
      const double alpha = rho / direction.dot(image_);
      step += alpha * direction;
      r -= alpha * image_;
      if ((r * (1 / wanted)).norm() <= (w + step).norm()) break;
      const double before = std::exchange(rho, r.cwiseProduct(scale_).dot(r));
      direction = r.cwiseProduct(scale_) + (rho / before) * direction;
    }
    return step;
  }

  const Table& data_;
  const Equations& equations_;
  Workers& workers_;
  Curvature curvature_;
  Eigen::VectorXd scale_;
  Eigen::VectorXd image_;
};

}  // namespace

std::optional<Fit> fitByIteration(const Table& data, const Moments& moments, const Options& options,
                                  Index mostSteps, Workers& workers) {
  Solution solution;
  solution.columns = columnsToFit(moments, options.fitIntercept, true);
  solution.condition = NAN;
  solution.digits = kMostDigits;
  const Equations equations(moments, solution.columns, options.fitIntercept, options.ridge);
  Iteration iteration(data, equations, workers);
  Matrix<DoubleDouble> coef(equations.size(), moments.targets);
  for (Index t = 0; t < moments.targets; ++t) {
    const auto result = iteration.solve(t, mostSteps);
    if (!result) return std::nullopt;
    coef.col(t) = result->w(solution.columns);
    solution.digits = std::min(solution.digits, result->digits);
    solution.rss.push_back(result->rss);
    solution.rssError.push_back(0.0);
  }
  setCoefficients(coef, bestIntercepts(coef, equations), equations, solution);
  return Fit{moments, std::move(solution)};
}

}  // namespace fastols
