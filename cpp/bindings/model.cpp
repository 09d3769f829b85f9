#include "bindings.hpp"
#include "fastols/linear_regression.hpp"
#include "fastols/within.hpp"

namespace fastols::python {
namespace {

/// Those of Solution::columns. They are read-only, since writing to them would not change the
/// predictions.
py::array_t<double> coefficients(const LinearRegression& model, bool flat) {
  const Solution& solution = model.solution();
  const Index targets = model.moments().targets,
              columns = static_cast<Index>(solution.columns.size());
  auto result =
      flat && targets == 1 ? py::array_t<double>(columns) : py::array_t<double>({targets, columns});
  double* out = result.mutable_data();
  for (Index t = 0; t < targets; ++t) {
    for (Index column : solution.columns)
      *out++ = solution.coef[t * model.moments().features() + column];
  }
  py::detail::array_proxy(result.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return result;
}

}  // namespace

// The GIL may be released during any of these, so a model that threads share must not be changed:
// Python changes a copy, and then puts that in its place.
void bindModel(py::module_& module) {
  using Released = py::call_guard<ReleaseFor>;
  py::class_<LinearRegression>(module, "LinearRegression")
      .def(py::init<Options>())
      .def("copy", [](const LinearRegression& model) { return model; })
      .def("fit",
           [](LinearRegression& model, const PinnedTable& data) {
             const ReleaseFor release(model.options().isDirect() ? data.work() : HUGE_VAL);
             model.fit(data);
           })
      .def(
          "fit", [](LinearRegression& model, const Moments& moments) { model.fit(moments); },
          Released())
      .def("partial_fit",
           [](LinearRegression& model, const PinnedTable& data) {
             const ReleaseFor release(data.work());
             model.partialFit(data);
           })
      .def("merge",
           [](LinearRegression& model, const Moments& more) {
             const ReleaseFor release(100.0 * static_cast<double>(more.products.size()));
             model.merge(more);
           })
      .def("restore", &LinearRegression::restore)
      .def("set_options", &LinearRegression::setOptions)
      .def(
          "solve", [](const LinearRegression& model) { model.solution(); }, Released())
      .def_property_readonly("solves_on_demand", &LinearRegression::solvesOnDemand)
      .def_property_readonly("is_solved", &LinearRegression::isSolved)
      .def_property_readonly("moments", &LinearRegression::moments)
      .def_property_readonly("solution", &LinearRegression::solution)
      .def("coef", &coefficients)
      .def("fixed_effects",
           [](const LinearRegression& model, Index factor, Index target) {
             return toArray(fixedEffects(model, factor, target));
           })
      .def("predict", [](const LinearRegression& model, const PinnedTable& data, bool flat) {
        const Index rows = data.rows(), targets = model.moments().targets;
        auto result =
            flat && targets == 1 ? py::array_t<double>(rows) : py::array_t<double>({rows, targets});
        double* out = result.mutable_data();
        {
          const ReleaseFor release(10.0 * static_cast<double>(rows * model.moments().size()));
          model.predictInto(data, out);
        }
        return result;
      });

  module.def("r2_score", [](const PinnedTable& data, const Options& options) {
    const ReleaseFor release(data.work());
    return r2Score(data, options);
  });
  module.def("r2_of_moments", py::overload_cast<const Moments&>(&r2Score));
}

}  // namespace fastols::python
