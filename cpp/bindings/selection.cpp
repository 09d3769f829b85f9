// Cross-validation. The folds are a table with a number or with pairs of rows, or else their
// moments.
#include "bindings.hpp"
#include "fastols/elastic_net_cv.hpp"
#include "fastols/linear_regression.hpp"

namespace fastols::python {
namespace {

std::vector<Split> splitsOf(py::handle pairs, Index rows) {
  std::vector<Split> splits;
  for (py::handle pair : pairs) {
    Split split{toVector<Index>(pair[py::int_(0)]), toVector<Index>(pair[py::int_(1)])};
    // Training rows that go without saying are not kept: for leave-one-out they would be n².
    if (isComplementary(split, rows)) split = {{}, std::move(split.test), true};
    splits.push_back(std::move(split));
  }
  return splits;
}

/// select(the folds, in the arguments that the library takes), without the GIL.
template <class Select>
auto withFolds(const PinnedTable* data, py::handle folds, Select select) {
  if (!data) {
    const auto moments = folds.cast<std::vector<Moments>>();
    return released([&] { return select(moments); });
  }
  if (py::isinstance<py::int_>(folds))
    return released([&, count = folds.cast<Index>()] { return select(*data, count); });
  std::vector<Split> splits = splitsOf(folds, data->rows());
  return released([&] { return select(*data, std::move(splits)); });
}

py::tuple ridge(const PinnedTable* data, py::handle folds, const std::vector<double>& ridges,
                const Options& options) {
  const RidgeSelection found = withFolds(data, folds, [&](auto&&... given) {
    return selectRidge(std::forward<decltype(given)>(given)..., ridges, options);
  });
  return py::make_tuple(LinearRegression(found.model), found.model.options().ridge,
                        toArray(found.ridges), toArray(found.mse));
}

py::tuple elasticNet(const PinnedTable* data, py::handle folds, const Grid& grid,
                     const Options& options) {
  const ElasticNetSelection found = withFolds(data, folds, [&](auto&&... given) {
    return selectElasticNet(std::forward<decltype(given)>(given)..., grid, options);
  });
  py::list paths;
  for (const auto& [columns, coef] : found.paths)
    paths.append(py::make_tuple(toArray(columns), toArray(coef)));
  const Options& best = found.model.options();
  return py::make_tuple(LinearRegression(found.model), best.alpha, best.l1Ratio,
                        toArray(found.alphas), toArray(found.mse), paths);
}

}  // namespace

void bindSelection(py::module_& module) {
  py::class_<Grid>(module, "Grid")
      .def(py::init<std::vector<double>, std::vector<double>, Index, double>());
  module.def("fold_starts", &foldStarts);
  module.def("select_ridge", &ridge);
  module.def("select_elastic_net", &elasticNet);
}

}  // namespace fastols::python
