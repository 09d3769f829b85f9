// Fits by group and in windows.
#include "fastols/many_fits.hpp"

#include "bindings.hpp"

namespace fastols::python {
namespace {

using namespace py::literals;

Column columnIn(py::handle source) { return columnsIn(source).at(0); }

Statistics statisticsOf(bool wanted) { return wanted ? Statistics::Classical : Statistics::None; }

/// A view, which keeps its owner alive.
template <class T>
py::array_t<T> viewOf(const T* data, std::vector<Index> shape, py::handle owner) {
  return py::array_t<T>(std::move(shape), data, owner);
}

/// The arrays by name. Those of the statistics are there only if they were asked for.
py::dict arraysOf(const py::object& self) {
  const Fits& fits = self.cast<const Fits&>();
  const Index count = fits.size();
  py::dict arrays("coef"_a = viewOf(fits.coef.data(), {count, fits.terms()}, self),
                  "n_obs"_a = viewOf(fits.observations.data(), {count}, self),
                  "status"_a = viewOf(reinterpret_cast<const std::uint8_t*>(fits.status.data()),
                                      {count}, self));
  if (fits.r2.empty()) return arrays;
  arrays["stderr"] = viewOf(fits.standardError.data(), {count, fits.terms()}, self);
  arrays["sigma"] = viewOf(fits.sigma.data(), {count}, self);
  arrays["r2"] = viewOf(fits.r2.data(), {count}, self);
  return arrays;
}

// The keys are part of the file format.
py::dict stateOf(const GroupMoments& self) {
  const py::array_t<double> records(static_cast<py::ssize_t>(self.records.size()),
                                    self.records.data());
  return py::dict("design"_a = stateOfDesign(self.design), "groups"_a = self.groups,
                  "epsilon"_a = toArray(self.epsilon), "records"_a = records);
}

GroupMoments ofState(const py::dict& state) {
  const std::vector<double> records = toVector<double>(state["records"]);
  GroupMoments moments{designOf(state["design"]),
                       state["groups"].cast<Index>(),
                       toVector<double>(state["epsilon"]),
                       {records.begin(), records.end()}};
  moments.validate();
  return moments;
}

using Span = std::optional<std::pair<double, bool>>;  // its value, and whether that is time

std::optional<Length> lengthOf(const Span& span) {
  if (!span) return std::nullopt;
  return Length{span->first, span->second ? Length::Unit::Time : Length::Unit::Rows};
}

}  // namespace

void bindManyFits(py::module_& module) {
  py::class_<Fits>(module, "Fits")
      .def_readonly("has_intercept", &Fits::hasIntercept)
      .def_readonly("columns", &Fits::columns)
      .def("shares",
           [](const Fits& self, const py::dict& design, Index term) {
             const Term found = designOf(design).terms().at(term);
             return toArray(std::vector(&self.shares.at(found.first),
                                        &self.shares.at(found.first + found.width - 1) + 1));
           })
      .def("arrays", &arraysOf);
  py::class_<GroupMoments>(module, "GroupMoments")
      .def(
          py::init([](const PinnedTable& data, const PinnedColumn& groups, const Options& options) {
            const ReleaseFor release(10 * data.work());
            return momentsByGroup(data, groups.column, options);
          }))
      .def(py::init(&ofState))
      .def_property_readonly("rows", &GroupMoments::rows)
      .def("state", &stateOf)
      .def(py::pickle(&stateOf, &ofState))
      .def("merged",
           [](const GroupMoments& self, const GroupMoments& other, py::handle codes) {
             const std::vector<Index> places = toVector<Index>(codes);
             return released([&] { return self.merged(other, places); });
           })
      .def("rearranged", [](const GroupMoments& self, const py::dict& design,
                            const std::vector<Placement>& placements) {
        return self.rearranged(designOf(design), placements);
      });
  py::class_<GroupFits, Fits>(module, "GroupFits")
      .def(py::init([](const PinnedTable& data, const PinnedColumn& groups, const Options& options,
                       bool stats) {
        const ReleaseFor release(10 * data.work());
        return fitBy(data, groups.column, options, statisticsOf(stats));
      }))
      .def(py::init([](const GroupMoments& moments, const Options& options, bool stats) {
        return released([&] { return fitBy(moments, options, statisticsOf(stats)); });
      }))
      .def_readonly("moments", &GroupFits::moments)
      .def("predict", [](const GroupFits& self, const PinnedTable& data, const PinnedColumn& groups,
                         const Options& options) {
        py::array_t<double> result(data.rows());
        double* const out = result.mutable_data();
        released([&] { self.predictInto(data, groups.column, out, options); });
        return result;
      });
  module.def("rolling", [](const PinnedTable& data, const Span& length, const Span& halflife,
                           py::handle time, py::handle series, std::optional<Index> leastRows,
                           const Options& options, bool stats) {
    Window window{lengthOf(length), lengthOf(halflife), {}, {}, leastRows};
    if (!time.is_none()) window.time = columnIn(time);
    if (!series.is_none()) window.series = columnIn(series);
    const ReleaseFor release(100 * data.work());
    return rolling(data, window, options, statisticsOf(stats));
  });
}

}  // namespace fastols::python
