// An estimator's parameters, by name, as the library's Options.
#include "bindings.hpp"
#include "fastols/errors.hpp"

namespace fastols::python {
namespace {

/// Reads parameters into options. One that is not given keeps the library's default.
class Reader {
 public:
  Reader(const py::dict& parameters, const Options& options)
      : parameters_(parameters), options_(options) {}

  void flag(const char* name, bool& field) const {
    read(name, "True or False", [&](py::handle value) { field = strictly<bool>(value); });
  }

  void number(const char* name, double& field) const {
    read(name, "a number", [&](py::handle value) { field = numberOf<double>(value); });
  }

  void integer(const char* name, Index& field) const {
    read(name, "an integer", [&](py::handle value) { field = numberOf<Index>(value); });
  }

  template <class T>
  void choice(const char* name, T& field,
              const std::vector<std::pair<const char*, T>>& choices) const {
    std::string wanted;
    for (const auto& each : choices)
      wanted += (wanted.empty() ? "'" : " or '") + (each.first + std::string("'"));
    read(name, wanted, [&](py::handle value) {
      for (const auto& [word, meaning] : choices) {
        if (isWord(value, word)) return void(field = meaning);
      }
      throw py::cast_error();
    });
  }

  /// convert(value) stores it, or throws py::cast_error if it is not of the `wanted` kind. The
  /// library then checks its range.
  template <class Convert>
  void read(const char* name, std::string wanted, Convert convert) const {
    if (!parameters_.contains(name)) return;
    const py::object value = parameters_[name];
    try {
      convert(value);
      return checkOptions(options_);
    } catch (const OptionError& error) {
      wanted = error.wanted;
    } catch (const py::cast_error&) {
    }
    const py::str message("The {!r} parameter must be {}. Got {!r} instead.");
    throw py::value_error(message.format(name, wanted, value));
  }

  static bool isWord(py::handle value, const char* word) {
    return py::isinstance<py::str>(value) && value.equal(py::str(word));
  }

  /// Python's and NumPy's numbers, but not True or False, nor an array of one.
  template <class T>
  static T numberOf(py::handle value) {
    const py::object kind =
        py::module_::import("numbers").attr(std::is_integral_v<T> ? "Integral" : "Real");
    if (!py::isinstance(value, kind) || py::isinstance<py::bool_>(value)) throw py::cast_error();
    return value.cast<T>();
  }

 private:
  template <class T>
  static T strictly(py::handle value) {
    py::detail::make_caster<T> caster;
    if (!caster.load(value, false)) throw py::cast_error();
    return caster;
  }

  const py::dict& parameters_;
  const Options& options_;
};

void checkSignals() {
  const HoldGil gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void printLoss(Index epoch, double loss) {
  const HoldGil gil;
  py::print(py::str("epoch {}: loss {:.6g}").format(epoch, loss));
}

/// On a terminal, or if it is asked for.
void printDigits(Index step, double digits, bool isAsked) {
  const HoldGil gil;
  const py::object stream = py::module_::import("sys").attr("stderr");
  if (stream.is_none() || !(isAsked || stream.attr("isatty")().cast<bool>())) return;
  py::print(py::str("Absorbing the effects: {:.0f} of 10 digits after {:,} steps")
                .format(std::min(digits, 10.0), step),
            py::arg("file") = stream);
}

Options optionsOf(const py::dict& parameters,
                  const std::vector<std::tuple<double, double, Index>>& bounds) {
  Options options;
  options.poll = checkSignals;
  const Reader in(parameters, options);
  in.number("ridge", options.ridge);
  in.number("alpha", options.alpha);
  in.number("l1_ratio", options.l1Ratio);
  in.flag("standardize", options.standardize);
  bool isPositive = false;
  in.flag("positive", isPositive);
  if (isPositive) options.bounds.push_back({0.0, HUGE_VAL});
  for (const auto& [low, high, column] : bounds) options.bounds.push_back({low, high, column});
  in.flag("fit_intercept", options.fitIntercept);
  in.choice(
      "singular", options.singular,
      {{"raise", Singular::Raise}, {"drop", Singular::Drop}, {"min_norm", Singular::MinNorm}});
  in.choice("missing", options.missing, {{"raise", Missing::Raise}, {"drop", Missing::Drop}});
  in.choice("unseen", options.unseen,
            {{"raise", Unseen::Raise},
             {"mean", Unseen::Mean},
             {"baseline", Unseen::Baseline},
             {"nan", Unseen::NotANumber}});
  in.read("verbose", "True or False", [&](py::handle value) {
    if (value.cast<bool>()) options.progress = printLoss;
  });
  options.progressOfEffects = [isAsked = bool(options.progress)](Index step, double digits) {
    printDigits(step, digits, isAsked);
  };
  in.read("n_threads", "None or a positive integer", [&](py::handle value) {
    if (value.is_none()) return;
    if (Reader::numberOf<int>(value) < 1) throw py::cast_error();
    options.threads = value.cast<int>();
  });

  // The settings of descent are checked even if it is not the solver.
  Descent& descent = options.solver.emplace<Descent>();
  in.read("learning_rate", "'auto' or a positive number", [&](py::handle value) {
    if (!Reader::isWord(value, "auto")) descent.learningRate = Reader::numberOf<double>(value);
  });
  in.integer("epochs", descent.epochs);
  in.number("tol", descent.tol);
  Solver solver;
  in.choice("solver", solver, {{"ldlt", ClosedForm{}}, {"gd", descent}});
  options.solver = solver;
  return options;
}

}  // namespace

void bindOptions(py::module_& module) {
  using namespace py::literals;
  py::class_<Options>(module, "Options")
      .def(py::init(&optionsOf), "parameters"_a, "bounds"_a = py::list());
  const Descent usual;
  module.attr("DESCENT_DEFAULTS") =
      py::dict("learning_rate"_a = "auto", "epochs"_a = usual.epochs, "tol"_a = usual.tol);
}

}  // namespace fastols::python
