// Moments and solutions, and their fields as the dictionaries that saved models hold.
#include "bindings.hpp"
#include "fastols/within.hpp"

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
  visit("within", m.within);
}

template <class Visit>
void forEachField(Within& w, Visit visit) {
  visit("moments", w.moments);
  visit("factors", w.factors);
  visit("shift", w.shift);
  visit("error", w.error);
  visit("singletons", w.singletons);
}

template <class Visit>
void forEachField(Factor& f, Visit visit) {
  visit("rows", f.rows);
  visit("effects", f.effects);
  visit("remainders", f.remainders);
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
py::dict stateOf(const T& record);
template <class T>
T ofState(py::handle fields);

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
py::object toPython(const Design& design) { return stateOfDesign(design); }
py::object toPython(Precision precision) { return py::cast(roundoffOf(precision)); }
py::object toPython(const DoubleDouble& value) { return py::array_t<double>(2, &value.hi); }
py::object toPython(const std::vector<DoubleDouble>& values) {
  return py::array_t<double>({values.size(), std::size_t{2}},
                             reinterpret_cast<const double*>(values.data()));
}

py::object toPython(const LevelTable& table) {
  return py::array_t<double>({table.levels(), table.width()}, {8 * table.stride(), Index{8}},
                             table[0]);
}
py::object toPython(const Moments& moments) { return stateOf(moments); }
py::object toPython(const std::vector<Factor>& factors) {
  py::list states;
  for (const Factor& factor : factors) states.append(stateOf(factor));
  return std::move(states);
}
py::object toPython(const std::shared_ptr<const Within>& within) {
  return within ? py::object(stateOf(*within)) : py::none();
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

void fromPython(py::handle source, LevelTable& table) {
  const auto array = source.cast<py::array_t<double, py::array::c_style | py::array::forcecast>>();
  table = LevelTable(array.shape(0), array.shape(1));
  for (Index level = 0; level < table.levels(); ++level)
    std::copy_n(array.data() + level * table.width(), table.width(), table[level]);
}
void fromPython(py::handle source, Moments& moments) { moments = ofState<Moments>(source); }
void fromPython(py::handle source, std::vector<Factor>& factors) {
  for (py::handle state : source) factors.push_back(ofState<Factor>(state));
}
void fromPython(py::handle source, std::shared_ptr<const Within>& within) {
  if (!source.is_none()) within = std::make_shared<Within>(ofState<Within>(source));
}

template <class T>
py::dict stateOf(const T& record) {
  py::dict fields;
  forEachField(const_cast<T&>(record),
               [&](const char* key, const auto& field) { fields[key] = toPython(field); });
  return fields;
}

template <class T>
T ofState(py::handle fields) {
  T record;
  forEachField(record, [&](const char* key, auto& field) { fromPython(fields[key], field); });
  if constexpr (std::is_same_v<T, Moments>) record.validate();
  return record;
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
  const auto restore = +[](const py::dict& fields) { return ofState<T>(fields); };
  return bound.def(py::init(restore))
      .def("state", &stateOf<T>)
      .def(py::pickle(&stateOf<T>, restore));
}

const Factor& factorOf(const Moments& moments, std::size_t factor) {
  if (!moments.within) throw std::out_of_range("These moments have no absorbed factor.");
  return moments.within->factors.at(factor);
}

}  // namespace

py::object stateOfDesign(const Design& design) {
  using namespace py::literals;
  const auto& [factors, unfitted, roles, late] = design.structure();
  std::map<Role, std::vector<Index>> byRole;
  for (const auto& [term, role] : roles) byRole[role].push_back(term);
  return py::dict("levels"_a = design.levels(),
                  "interactions"_a = std::vector<Factors>(factors.begin(), factors.end()),
                  "unfitted"_a = std::vector<Index>(unfitted.begin(), unfitted.end()),
                  "endogenous"_a = byRole[Role::Endogenous],
                  "instruments"_a = byRole[Role::Instrument]);
}

Design designOf(py::handle source) {
  const auto factors = source["interactions"].cast<std::vector<Factors>>();
  const auto unfitted = source["unfitted"].cast<std::vector<Index>>();
  Structure structure{{factors.begin(), factors.end()}, {unfitted.begin(), unfitted.end()}};
  for (py::handle term : source["endogenous"])
    structure.roles[term.cast<Index>()] = Role::Endogenous;
  for (py::handle term : source["instruments"])
    structure.roles[term.cast<Index>()] = Role::Instrument;
  return Design(toVector<Index>(source["levels"]), std::move(structure));
}

void bindState(py::module_& module) {
  py::class_<Placement>(module, "Placement")
      .def(py::init<Index, std::vector<Index>>(), py::arg("term"), py::arg("columns"));
  bindFields<Solution>(module, "Solution").def_property_readonly("rank", &Solution::rank);
  bindFields<Moments>(module, "Moments")
      .def("rearranged",
           [](const Moments& self, const py::dict& design, const std::vector<Placement>& placements,
              const std::vector<Index>& targetOrder, py::handle levels) {
             return self.rearranged(designOf(design), placements, targetOrder,
                                    toVector<Index>(levels));
           })
      .def("check_has_products", &checkHasProducts)
      .def_property_readonly(
          "singletons",
          [](const Moments& self) { return self.within ? self.within->singletons : 0; })
      .def("fitted_levels",
           [](const Moments& self, std::size_t factor) {
             return factorOf(self, factor).fittedLevels();
           })
      .def("are_fitted",
           [](const Moments& self, std::size_t factor, const py::array_t<std::int32_t>& codes) {
             const Factor& own = factorOf(self, factor);
             return py::vectorize([&](std::int32_t code) {
               return 0 <= code && code < own.effects.levels() && own.isFitted(code);
             })(codes);
           })
      .def("spreads",
           [](const Moments& self, bool ofIndicators) {  // of each column of X, or else 1
             std::vector<double> spreads(self.features(), 1.0);
             for (Index j = 0; j < self.features(); ++j) {
               if (ofIndicators || !self.design.isIndicator(j))
                 spreads[j] = std::sqrt(self.product(j, j).hi / self.weight.hi);
             }
             return toArray(spreads);
           })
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
