// Moments and solutions, and their fields as the dictionaries that saved models hold.
#include "bindings.hpp"
#include "fastols/model.hpp"

namespace fastols::python {
namespace {

using Factors = std::pair<Index, std::vector<Index>>;  // of the interaction at a position

// The keys are part of the file format.
template <class Visit>
void forEachField(Moments& m, Visit visit) {
  visit("design", m.design);
  visit("targets", m.targets);
  visit("rows", m.rows);
  visit("missing_rows", m.missingRows);
  visit("weight", m.weight);
  visit("log_weight", m.logWeight);
  visit("mean", m.mean);
  visit("products", m.products);
  visit("has_products", m.hasProducts);
  visit("error", m.error);
  visit("roundoff", m.precision);
  visit("epsilon", m.epsilon);
}

template <class Visit>
void forEachField(Solution& s, Visit visit) {
  visit("kind", s.kind);
  visit("has_intercept", s.hasIntercept);
  visit("coef", s.coef);
  visit("intercept", s.intercept);
  visit("centre", s.centre);
  visit("at_centre", s.atCentre);
  visit("rss", s.rss);
  visit("rss_error", s.rssError);
  visit("terms", s.columns);
  visit("dependent", s.dependent);
  visit("unnamed_dependent", s.unnamedDependent);
  visit("condition", s.condition);
  visit("digits", s.digits);
  visit("loss", s.loss);
  visit("converged", s.converged);
  visit("distance", s.distance);
}

constexpr std::pair<Solution::Kind, const char*> kKinds[] = {
    {Solution::Kind::Penalised, "penalised"},
    {Solution::Kind::LeastSquares, "least_squares"},
    {Solution::Kind::MinimumNorm, "minimum_norm"},
    {Solution::Kind::StoppedShort, "stopped_short"},
};

template <class T>
py::object toPython(const T& value) {
  return py::cast(value);
}
template <class T>
py::object toPython(const std::vector<T>& values) {
  return toArray(values);
}
py::object toPython(Solution::Kind kind) {
  for (const auto& [each, name] : kKinds) {
    if (each == kind) return py::str(name);
  }
  throw std::logic_error("This kind of solution has no name to be stored under.");
}
py::object toPython(const Design& design) {
  using namespace py::literals;
  const auto& [factors, unfitted] = design.structure();
  return py::dict("levels"_a = design.levels(),
                  "interactions"_a = std::vector<Factors>(factors.begin(), factors.end()),
                  "unfitted"_a = std::vector<Index>(unfitted.begin(), unfitted.end()));
}
py::object toPython(Precision precision) { return py::cast(roundoffOf(precision)); }
py::object toPython(const DoubleDouble& value) { return py::array_t<double>(2, &value.hi); }
py::object toPython(const std::vector<DoubleDouble>& values) {
  return py::array_t<double>({values.size(), std::size_t{2}},
                             reinterpret_cast<const double*>(values.data()));
}

template <class T>
void fromPython(py::handle source, T& value) {
  value = source.cast<T>();
}
template <class T>
void fromPython(py::handle source, std::vector<T>& values) {
  values = toVector<T>(source);
}
void fromPython(py::handle source, Solution::Kind& kind) {
  for (const auto& [each, name] : kKinds) {
    if (source.equal(py::str(name))) return void(kind = each);
  }
  throw std::invalid_argument("There is no such kind of solution.");
}
Design designOf(py::handle source) {
  const auto factors = source["interactions"].cast<std::vector<Factors>>();
  const auto unfitted = source["unfitted"].cast<std::vector<Index>>();
  return Design(toVector<Index>(source["levels"]),
                {{factors.begin(), factors.end()}, {unfitted.begin(), unfitted.end()}});
}
void fromPython(py::handle source, Design& design) { design = designOf(source); }
void fromPython(py::handle source, Precision& precision) {
  const bool isCoarse = source.cast<double>() > roundoffOf(Precision::Twice);
  precision = isCoarse ? Precision::Double : Precision::Twice;
}
void fromPython(py::handle source, DoubleDouble& value) {
  const std::vector<double> parts = toVector<double>(source);
  value = {parts.at(0), parts.at(1)};
}
void fromPython(py::handle source, std::vector<DoubleDouble>& values) {
  const std::vector<double> parts = toVector<double>(source);
  for (std::size_t i = 1; i < parts.size(); i += 2) values.emplace_back(parts[i - 1], parts[i]);
}

/// A class with each field as an attribute, and all of them as `state()`.
template <class T>
py::class_<T> bindFields(py::module_& module, const char* name) {
  py::class_<T> bound(module, name);
  T example;
  forEachField(example, [&](const char* key, auto&) {
    bound.def_property_readonly(key, [key](T& self) {
      py::object result;
      forEachField(self, [&](const char* other, auto& field) {
        if (std::string_view(other) == key) result = toPython(field);
      });
      return result;
    });
  });
  const auto state = [](T& self) {
    py::dict fields;
    forEachField(self, [&](const char* key, auto& field) { fields[key] = toPython(field); });
    return fields;
  };
  const auto restore = [](const py::dict& fields) {
    T self;
    forEachField(self, [&](const char* key, auto& field) { fromPython(fields[key], field); });
    if constexpr (std::is_same_v<T, Moments>) self.validate();
    return self;
  };
  return bound.def(py::init(restore)).def("state", state).def(py::pickle(+state, +restore));
}

}  // namespace

void bindState(py::module_& module) {
  py::class_<Placement>(module, "Placement")
      .def(py::init<Index, std::vector<Index>>(), py::arg("term"), py::arg("columns"));
  bindFields<Solution>(module, "Solution").def_property_readonly("rank", &Solution::rank);
  bindFields<Moments>(module, "Moments")
      .def("rearranged",
           [](const Moments& self, const py::dict& design, const std::vector<Placement>& placements,
              const std::vector<Index>& targetOrder) {
             return self.rearranged(designOf(design), placements, targetOrder);
           })
      .def("check_has_products", &checkHasProducts)
      .def("shares", [](const Moments& self, Index term) {  // of the weight, for each level
        const auto [kind, first, width] = self.design.terms().at(term);
        std::vector<double> shares;
        for (Index j = first; j < first + width; ++j) shares.push_back(self.mean[j].hi);
        return toArray(shares);
      });
  // For each column of X its term, and the level of each of that term's categories.
  module.def("origins", [](const py::dict& source) {
    const Design design = designOf(source);
    std::vector<std::pair<Index, std::vector<Index>>> origins;
    for (Index j = 0; j < design.width(); ++j) {
      const Index term = design.termOf(j);
      origins.emplace_back(term, design.levelsAt(term, j - design.terms()[term].first));
    }
    return origins;
  });
}

}  // namespace fastols::python
