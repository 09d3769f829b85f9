#include "bindings.hpp"
#include "fastols/linear_regression.hpp"
#include "fastols/ridge_cv.hpp"

namespace fastols::python {
namespace {

Options makeOptions(double ridge, bool fitIntercept, int singular, bool dropMissing, int unseen,
                    int threads, bool verbose) {
  Options options;
  options.ridge = ridge;
  options.fitIntercept = fitIntercept;
  options.singular = static_cast<Singular>(singular);
  options.missing = dropMissing ? Missing::Drop : Missing::Raise;
  options.unseen = static_cast<Unseen>(unseen);
  options.threads = threads;
  options.poll = [] {
    const HoldGil gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  if (!verbose) return options;
  options.progress = [](Index epoch, double loss) {
    const HoldGil gil;
    py::print(py::str("epoch {}: loss {:.6g}").format(epoch, loss));
  };
  return options;
}

/// The errors that Python words itself, with column names and its own argument names.
void bindErrors(py::module_& module) {
  static const py::handle singular =
      py::exception<SingularMatrixError>(module, "Singular", PyExc_ValueError).release();
  static const py::handle diverges =
      py::exception<DivergenceError>(module, "Diverges", PyExc_ValueError).release();
  static py::handle wordMissingValue;  // never released: the module outlives the interpreter
  module.def("word_missing_values_by",
             [](py::function word) { wordMissingValue = word.release(); });
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const SingularMatrixError& error) {
      py::set_error(singular, py::make_tuple(error.examples, error.count, error.repeatsIntercept,
                                             error.rows));
    } catch (const MissingValueError& error) {
      py::set_error(PyExc_ValueError, wordMissingValue(error.cause));
    } catch (const DivergenceError& error) {
      py::set_error(diverges, py::make_tuple(error.what(), error.stableRate));
    } catch (const std::bad_alloc&) {
      py::set_error(PyExc_MemoryError,
                    "Not enough memory: a fit of d columns, category levels included, needs about "
                    "32·d² bytes. Use fewer columns or levels.");
    }
  });
}

/// Read-only, since writing to it would not change the predictions.
py::array_t<double> coefficientsOfTerms(const LinearRegression& model, bool flat) {
  const Solution& solution = model.solution();
  const Index targets = model.moments().targets, terms = static_cast<Index>(solution.terms.size());
  auto result =
      flat && targets == 1 ? py::array_t<double>(terms) : py::array_t<double>({targets, terms});
  double* out = result.mutable_data();
  for (Index t = 0; t < targets; ++t) {
    for (Index term : solution.terms) *out++ = solution.coef[t * model.moments().features() + term];
  }
  py::detail::array_proxy(result.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return result;
}

template <class Folds>
py::tuple select(const PinnedTable& data, const Folds& folds, std::vector<double> ridges,
                 const Options& options) {
  RidgeSelection found = [&] {
    const ReleaseFor release;
    return selectRidge(data, folds, std::move(ridges), options);
  }();
  return py::make_tuple(LinearRegression(found.model), found.model.options().ridge,
                        toArray(found.ridges), toArray(found.mse));
}

}  // namespace

void bindModel(py::module_& module) {
  using Released = py::call_guard<ReleaseFor>;
  bindErrors(module);
  py::class_<Dependency>(module, "Dependency")
      .def_readonly("column", &Dependency::column)
      .def_readonly("on", &Dependency::on)
      .def_readonly("rounding", &Dependency::rounding);
  py::class_<Options>(module, "Options").def(py::init(&makeOptions));
  py::class_<Descent>(module, "Descent").def(py::init<std::optional<double>, Index, double>());

  py::class_<LinearRegression>(module, "LinearRegression")
      .def(py::init([](const Options& options, const PinnedTable& data,
                       const std::optional<Descent>& descent) {
        const ReleaseFor release(descent ? HUGE_VAL : data.work());
        LinearRegression model(options);
        model.fit(data, descent);
        return model;
      }))
      .def_static(
          "of_moments",
          [](const Options& options, Moments moments, std::optional<Solution> solution,
             const std::optional<Descent>& descent) {
            LinearRegression model(options);
            model.restore(std::move(moments), std::move(solution), descent);
            model.solution();
            return model;
          },
          Released())
      .def_property_readonly("moments", &LinearRegression::moments)
      .def_property_readonly("solution", &LinearRegression::solution)
      .def("coef", &coefficientsOfTerms)
      .def("predict", [](const LinearRegression& model, const PinnedTable& data,
                         const Options& reading, bool flat) {
        const Index rows = data.rows(), targets = model.moments().targets;
        auto result =
            flat && targets == 1 ? py::array_t<double>(rows) : py::array_t<double>({rows, targets});
        double* out = result.mutable_data();
        {
          const ReleaseFor release(10.0 * static_cast<double>(rows * model.moments().size()));
          model.predictInto(data, out, reading);
        }
        return result;
      });

  module.def("moments_of", [](const PinnedTable& data, const Options& options) {
    const ReleaseFor release(data.work());
    return momentsOf(data, options);
  });
  module.def("r2_score", [](const PinnedTable& data, const Options& options) {
    const ReleaseFor release(data.work());
    return r2Score(data, options);
  });
  module.def("r2_of_moments", py::overload_cast<const Moments&>(&r2Score));
  module.def("select_ridge", &select<Index>);
  module.def("select_ridge", [](const PinnedTable& data, const py::iterator& pairs,
                                std::vector<double> ridges, const Options& options) {
    std::vector<Split> splits;
    for (py::handle pair : pairs) {
      Split split{toVector<Index>(pair[py::int_(0)]), toVector<Index>(pair[py::int_(1)])};
      // Training rows that go without saying are not kept: for leave-one-out they would be n².
      if (isComplementary(split, data.rows())) split = {{}, std::move(split.test), true};
      splits.push_back(std::move(split));
    }
    return select(data, splits, std::move(ridges), options);
  });
}

}  // namespace fastols::python
