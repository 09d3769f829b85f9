// Labels and their codes.
#include "bindings.hpp"

namespace fastols::python {
namespace {

using CodeArray = py::array_t<std::int32_t, py::array::c_style>;

py::object numbered(py::handle source, const Options& options) {
  const PinnedText* const text =
      py::isinstance<PinnedText>(source) ? source.cast<const PinnedText*>() : nullptr;
  const Column column = text ? Column() : columnsIn(source).at(0);
  Index rows = column.rows();
  for (std::size_t k = 0; text && k < text->chunks.size(); ++k) rows += text->chunks[k].rows;
  CodeArray codes(rows);
  std::int32_t* const out = codes.mutable_data();
  std::optional<Labels> labels;
  {
    const ReleaseFor release(100.0 * static_cast<double>(rows));
    labels = text ? Labels::of(text->chunks, out, options) : Labels::of(column, out, options);
  }
  return labels ? py::object(py::make_tuple(std::move(*labels), codes)) : py::none();
}

py::object valuesOf(const Labels& labels) {
  if (labels.isText()) {
    py::list texts;
    for (Index code = 0; code < labels.size(); ++code) texts.append(labels.text(code));
    return std::move(texts);
  }
  py::array_t<std::int64_t> numbers(labels.size());
  for (Index code = 0; code < labels.size(); ++code)
    numbers.mutable_data()[code] = labels.number(code);
  return std::move(numbers);
}

/// The distinct ones of a list of strings or an array of integers, and the code of each.
py::tuple ofValues(py::handle values) {
  Labels labels(py::isinstance<py::list>(values));
  std::vector<std::int32_t> codes;
  if (labels.isText()) {
    for (py::handle text : values) codes.push_back(labels.add(text.cast<std::string_view>()));
  } else {
    for (const std::int64_t number : toVector<std::int64_t>(values))
      codes.push_back(labels.add(number));
  }
  return py::make_tuple(std::move(labels), toArray(codes));
}

}  // namespace

// Searches hold the GIL, since the first one builds an index.
void bindLabels(py::module_& module) {
  py::class_<Labels>(module, "Labels")
      .def(py::init<>())
      .def("__len__", &Labels::size)
      .def("copy", [](const Labels& self) { return self; })
      .def_property_readonly("is_text", &Labels::isText)
      .def("are_plain", &Labels::arePlain)
      .def("values", &valuesOf)
      .def("codes_of", [](Labels& self, const Labels& others, bool adds) {
        return toArray(self.codesOf(others, adds));
      });
  module.def("numbered", &numbered);
  module.def("labels_of", &ofValues);
  module.def("rows_with", [](const CodeArray& codes, Index levels) {
    return toArray(rowsWith(codes.data(), codes.size(), levels));
  });
  module.def(
      "recode",
      [](CodeArray codes, py::handle table) {
        recode(codes.mutable_data(), codes.size(), toVector<std::int32_t>(table));
        return codes;
      },
      py::arg("codes").noconvert(), py::arg("table"));
}

}  // namespace fastols::python
