// The library's errors that Python words itself, with its own names for columns and arguments.
#include "fastols/errors.hpp"

#include "bindings.hpp"

namespace fastols::python {
namespace {

// Never released: the translator may run until the interpreter is gone.
py::handle singularError, underIdentifiedError, wordMissingValue, wordDivergence;

void raise(const py::object& error) { py::set_error(py::type::of(error), error); }

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const SingularMatrixError& error) {
    py::set_error(singularError, py::make_tuple(error.examples, error.count, error.repeatsIntercept,
                                                error.rows, error.coefficients));
  } catch (const UnderIdentifiedError& error) {
    py::set_error(underIdentifiedError, py::make_tuple(error.endogenous, error.instruments));
  } catch (const MissingValueError& error) {
    raise(wordMissingValue(error.cause));
  } catch (const DivergenceError& error) {
    raise(wordDivergence(error.what(), error.stableRate));
  } catch (const std::bad_alloc&) {
    py::set_error(
        PyExc_MemoryError,
        "Not enough memory: the moments of d columns need about 32·d² bytes, counting "
        "the levels of all categories but the largest. Use fewer columns or levels. Many fits and "
        "HAC errors also need memory for each group or row.");
  }
}

}  // namespace

void bindErrors(py::module_& module) {
  // These need the names of the columns, so whoever holds them catches them.
  singularError =
      py::exception<SingularMatrixError>(module, "Singular", PyExc_ValueError).release();
  underIdentifiedError =
      py::exception<UnderIdentifiedError>(module, "UnderIdentified", PyExc_ValueError).release();
  py::class_<Dependency>(module, "Dependency")
      .def_readonly("column", &Dependency::column)
      .def_readonly("on", &Dependency::on)
      .def_readonly("rounding", &Dependency::rounding);
  module.def(
      "word_errors",
      [](py::function missingValue, py::function divergence) {
        wordMissingValue = missingValue.release();
        wordDivergence = divergence.release();
      },
      py::arg("missing_value"), py::arg("divergence"));
  py::register_local_exception_translator(translate);
}

}  // namespace fastols::python
