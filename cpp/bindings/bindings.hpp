// fastols._core converts and forwards; it does no arithmetic.
#pragma once

#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <vector>

#include "fastols/design.hpp"
#include "fastols/labels.hpp"
#include "fastols/options.hpp"
#include "fastols/table.hpp"
#include "gil.hpp"

namespace fastols::python {

namespace py = pybind11;

/// A Column, with whatever owns the memory that it looks into.
struct PinnedColumn {
  Column column;
  std::shared_ptr<void> owner;
};

/// A Table, with the Python objects that it looks into.
struct PinnedTable : Table {
  py::object owners;

  Index rows() const { return x.empty() ? 0 : x.front().rows(); }
  double work() const;  ///< roughly the products in a pass over it
};

template <class T>
py::array_t<T> toArray(const std::vector<T>& values) {
  return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

template <class T>
std::vector<T> toVector(py::handle values) {
  const auto array = values.cast<py::array_t<T, py::array::c_style | py::array::forcecast>>();
  return {array.data(), array.data() + array.size()};
}

/// Views of an array of one or two dimensions, a PinnedColumn, or a list of such sources.
std::vector<Column> columnsIn(py::handle source);

/// A design as docs/file-format.md has it, and back.
py::object stateOfDesign(const Design& design);
Design designOf(py::handle state);

/// The chunks of a column of text, with what owns their memory.
struct PinnedText {
  std::vector<TextChunk> chunks;
  std::shared_ptr<void> owner;
};

void bindArrow(py::module_& module);
void bindTable(py::module_& module);
void bindLabels(py::module_& module);
void bindState(py::module_& module);
void bindOptions(py::module_& module);
void bindErrors(py::module_& module);
void bindModel(py::module_& module);
void bindSelection(py::module_& module);
void bindInference(py::module_& module);
void bindManyFits(py::module_& module);

}  // namespace fastols::python
