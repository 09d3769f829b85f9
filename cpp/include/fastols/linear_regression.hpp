// The front door: linear regression on Eigen matrices.
//
//   fastols::LinearRegression model;
//   model.fit(X, y);                       // closed form
//   model.fit(X, y, 0.01);                 // or textbook gradient descent
//   Eigen::VectorXd yPred = model.predict(X);
//
// Everything here is inline, so Eigen objects are made and freed under the caller's own flags.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <stdexcept>

#include "fastols/model.hpp"

namespace fastols {

/// ŷ = XW + b
struct Theta {
  Eigen::VectorXd W;
  double b = 0.0;
};

namespace detail {

/// The argument itself if its entries lie in memory; for an expression, its value.
template <class Derived>
decltype(auto) inMemory(const Eigen::DenseBase<Derived>& matrix) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return matrix.derived();
  } else {
    return typename Derived::PlainObject(matrix);
  }
}

/// A view of a compressed sparse matrix. One that is not compressed, or an expression, is copied.
template <class Derived>
auto inMemory(const Eigen::SparseMatrixBase<Derived>& matrix) {
  using Stored = std::conditional_t<sizeof(typename Derived::StorageIndex) == 8,
                                    typename Derived::StorageIndex, std::int32_t>;
  constexpr int order = Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor;
  using Plain = Eigen::SparseMatrix<typename Derived::Scalar, order, Stored>;
  return Eigen::Ref<const Plain, Eigen::StandardCompressedFormat>(matrix.derived());
}

}  // namespace detail

/// Views of the columns of a matrix, map or block, which must outlive them.
template <class Matrix>
std::vector<Column> columnsOf(const Eigen::DenseBase<Matrix>& dense) {
  using Scalar = typename Matrix::Scalar;
  const Matrix& matrix = dense.derived();
  std::vector<Column> columns;
  columns.reserve(static_cast<std::size_t>(matrix.cols()));
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    columns.emplace_back(typeOf<Scalar>(), matrix.data() + j * matrix.colStride(), matrix.rows(),
                         matrix.rowStride() * static_cast<Index>(sizeof(Scalar)));
  }
  return columns;
}

/// The same for a sparse matrix, all of whose columns make one Column.
template <class Matrix>
std::vector<Column> columnsOf(const Eigen::SparseCompressedBase<Matrix>& matrix) {
  constexpr std::size_t bytes = sizeof(typename Matrix::StorageIndex);
  static_assert(bytes == 4 || bytes == 8, "fastols reads sparse indices of 32 or 64 bits");
  if (!matrix.isCompressed() || !matrix.outerIndexPtr()) {
    throw std::invalid_argument("A table needs a SparseMatrix after makeCompressed().");
  }
  return {Column(typeOf<typename Matrix::Scalar>(),
                 Sparse{matrix.rows(), matrix.cols(), Matrix::IsRowMajor != 0, bytes == 8,
                        matrix.outerIndexPtr(), matrix.innerIndexPtr(), matrix.valuePtr()})};
}

/// A view of X and y, and of row weights if given. All must outlive it.
template <class X, class Y, class... Weights>
Table tableOf(const X& x, const Y& y, const Weights&... weights) {
  Table table;
  table.x = columnsOf(x);
  table.y = columnsOf(y);
  if (((weights.cols() != 1) || ...)) throw std::invalid_argument("Weights must be one column.");
  ((table.weights = columnsOf(weights).front()), ...);
  return table;
}

class LinearRegression : public Model {
  template <class Derived>
  using Dense = Eigen::DenseBase<Derived>;
  template <class Derived>
  using DenseOrSparse = Eigen::EigenBase<Derived>;

 public:
  LinearRegression() = default;
  explicit LinearRegression(Options options) : Model(std::move(options)) {}
  explicit LinearRegression(Model fitted) : Model(std::move(fitted)) {}

  using Model::fit;
  using Model::merge;
  using Model::partialFit;

  /// Fit by Options::solver, or by the one given. Each column of y is a target.
  template <class X, class Y>
  void fit(const DenseOrSparse<X>& x, const Dense<Y>& y, const std::optional<Solver>& solver = {}) {
    fit(tableOf(detail::inMemory(x.derived()), detail::inMemory(y)), solver);
  }

  /// The same with a weight for each row.
  template <class X, class Y, class W>
  void fit(const DenseOrSparse<X>& x, const Dense<Y>& y, const Dense<W>& weights,
           const std::optional<Solver>& solver = {}) {
    fit(tableOf(detail::inMemory(x.derived()), detail::inMemory(y), detail::inMemory(weights)),
        solver);
  }

  /// Textbook gradient descent with the learning rate alpha.
  template <class X, class Y>
  void fit(const DenseOrSparse<X>& x, const Dense<Y>& y, double alpha, Index epochs = 5000,
           double tol = 0.0) {
    fit(x, y, Descent{alpha, epochs, tol});
  }

  /// Add a batch of rows, with weights if given.
  template <class X, class Y, class... W>
  void partialFit(const DenseOrSparse<X>& x, const Dense<Y>& y, const Dense<W>&... weights) {
    partialFit(
        tableOf(detail::inMemory(x.derived()), detail::inMemory(y), detail::inMemory(weights)...));
  }

  /// Add the rows that another model has seen.
  void merge(const Model& other) { merge(other.moments()); }

  Theta getParams(Index target = 0) const {
    const Solution& fitted = solution();
    const Index features = moments().features();
    if (target < 0 || target >= moments().targets)
      throw std::invalid_argument("There is no such target.");
    const double b = fitted.intercept[static_cast<std::size_t>(target)];
    return {Eigen::VectorXd::Map(fitted.coef.data() + target * features, features), b};
  }

  template <class X>
  Eigen::VectorXd predict(const DenseOrSparse<X>& x) const {
    if (moments().targets != 1) {
      throw std::invalid_argument("This model has several targets; call predictAll.");
    }
    return predictAs<Eigen::VectorXd>(detail::inMemory(x.derived()));
  }

  /// One column for each target.
  template <class X>
  Eigen::MatrixXd predictAll(const DenseOrSparse<X>& x) const {
    using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return predictAs<RowMajor>(detail::inMemory(x.derived()));
  }

  /// R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)², with weights if given.
  template <class P, class Y, class... W>
  double score(const Dense<P>& yPred, const Dense<Y>& yTrue, const Dense<W>&... weights) const {
    return r2Score(
        tableOf(detail::inMemory(yPred), detail::inMemory(yTrue), detail::inMemory(weights)...),
        options());
  }

 private:
  template <class Result, class X>
  Result predictAs(const X& x) const {
    Table table;
    table.x = columnsOf(x);
    Result result(x.rows(), moments().targets);
    predictInto(table, result.data());
    return result;
  }
};

}  // namespace fastols
