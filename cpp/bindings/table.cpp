// NumPy arrays and sparse matrices as column views.
#include "bindings.hpp"
#include "fastols/derived.hpp"

namespace fastols::python {
namespace {

Type typeOf(const py::dtype& dtype) {
  const char kind = dtype.kind();
  const auto size = static_cast<std::size_t>(dtype.itemsize());
  if (kind == 'i' || kind == 'u' || kind == 'b') return integerType(size, kind == 'i');
  if (kind != 'f' || size > 8) throw py::type_error("Only real numbers of up to 64 bits are read.");
  return size == 8 ? Type::Float64 : size == 4 ? Type::Float32 : Type::Float16;
}

py::array borrowArray(py::handle source) {
  if (!py::isinstance<py::array>(source)) throw py::type_error("Expected a NumPy array.");
  return py::reinterpret_borrow<py::array>(source);
}

void appendArray(const py::array& array, std::vector<Column>& columns) {
  const py::dtype dtype = array.dtype();
  const Type type = typeOf(dtype);
  const bool swapped = dtype.byteorder() == (PY_LITTLE_ENDIAN ? '>' : '<');
  const bool flat = array.ndim() == 1;
  const py::ssize_t count = flat ? 1 : array.shape(1), step = flat ? 0 : array.strides(1);
  checkWidth(count);
  if (columns.empty()) columns.reserve(count);
  for (py::ssize_t j = 0; j < count; ++j) {
    const char* first = static_cast<const char*>(array.data()) + j * step;
    columns.emplace_back(type, first, array.shape(0), array.strides(0)).byteSwapped = swapped;
  }
}

/// An array of one dimension, with what the array itself cannot say.
PinnedColumn makeColumn(const py::array& values, const std::optional<py::array>& mask, Index levels,
                        Index ticksPerDay) {
  std::vector<Column> columns;
  appendArray(values, columns);
  Column& column = columns.front();
  column.levels = levels;
  column.ticksPerDay = ticksPerDay;
  if (mask) {
    column.chunks[0].masked = static_cast<const std::uint8_t*>(mask->data());
    column.chunks[0].maskStride = mask->strides(0);
  }
  return {std::move(column), std::make_shared<py::tuple>(py::make_tuple(values, mask))};
}

/// A source is an array of one or two dimensions, a PinnedColumn, or a list of sources.
void append(py::handle source, std::vector<Column>& columns) {
  if (py::isinstance<py::array>(source)) return appendArray(borrowArray(source), columns);
  if (py::isinstance<py::list>(source)) {
    for (py::handle item : source) append(item, columns);
  } else if (!source.is_none()) {
    columns.push_back(source.cast<const PinnedColumn&>().column);
  }
}

/// A matrix in canonical CSR or CSC form. The library checks the indices, and this their number.
PinnedColumn sparseMatrix(const py::array& values, const py::array& indices,
                          const py::array& starts, std::pair<Index, Index> shape, bool byRows) {
  const auto isOf = [](const py::array& array, auto type) {
    return py::array_t<decltype(type), py::array::c_style>::check_(array);
  };
  const bool isLong = isOf(indices, std::int64_t{}) && isOf(starts, std::int64_t{});
  const Index lines = byRows ? shape.first : shape.second;
  const auto last = [&] {
    return isLong ? *static_cast<const std::int64_t*>(starts.data(lines))
                  : *static_cast<const std::int32_t*>(starts.data(lines));
  };
  if (!(isLong || (isOf(indices, std::int32_t{}) && isOf(starts, std::int32_t{}))) ||
      !(values.flags() & py::array::c_style) || starts.size() != lines + 1 ||
      last() > std::min(values.size(), indices.size())) {
    throw py::value_error("The arrays of the sparse matrix do not fit together. Build it again.");
  }
  const Sparse matrix{shape.first,   shape.second,   byRows,       isLong,
                      starts.data(), indices.data(), values.data()};
  return {Column(typeOf(values.dtype()), matrix),
          std::make_shared<py::tuple>(py::make_tuple(values, indices, starts))};
}

bool sameValues(py::handle first, py::handle second) {
  std::vector<Column> pair;
  append(first, pair);
  append(second, pair);
  return haveSameValues(pair.at(0), pair.at(1));
}

PinnedColumn computedColumn(Operation operation, const py::list& sources) {
  std::vector<Column> operands;
  append(sources, operands);
  return {computed(operation, std::move(operands)), std::make_shared<py::tuple>(sources)};
}

bool isTime(const Column& column) {
  if (!column.derivation) return column.ticksPerDay > 0;
  return std::any_of(column.derivation->operands.begin(), column.derivation->operands.end(),
                     isTime);
}

/// Add the interactions, each in place of the column that holds its position.
void relate(PinnedTable& table, const std::map<Index, std::vector<Index>>& interactions,
            const std::vector<Index>& unfitted, const std::vector<Index>& endogenous,
            const std::vector<Index>& instruments) {
  for (const auto& [position, factors] : interactions) {
    std::string name = table.x.at(position).name;
    (table.x[position] = interactionOf(table.x, factors)).name = std::move(name);
  }
  for (Index position : unfitted) table.x.at(position).isFitted = false;
  for (Index position : endogenous) table.x.at(position).role = Role::Endogenous;
  for (Index position : instruments) table.x.at(position).role = Role::Instrument;
}

void name(std::vector<Column>& columns, py::handle names) {
  if (names.is_none()) return;
  std::size_t j = 0;
  for (py::handle text : names) columns.at(j++).name = text.cast<std::string>();
}

void absorb(PinnedTable& table, const py::list& factors, py::handle names) {
  table.owners = py::make_tuple(table.owners, factors);
  append(factors, table.absorbed);
  name(table.absorbed, names);
}

PinnedTable makeTable(py::handle x, py::handle y, py::handle weights, py::handle xNames,
                      py::handle yNames, Index firstRow) {
  PinnedTable table;
  table.owners = py::make_tuple(x, y, weights);
  table.firstRow = firstRow;
  std::vector<Column> weightColumns;
  append(x, table.x);
  append(y, table.y);
  append(weights, weightColumns);
  name(table.x, xNames);
  name(table.y, yNames);
  if (!weightColumns.empty()) table.weights = std::move(weightColumns.front());
  return table;
}

}  // namespace

std::vector<Column> columnsIn(py::handle source) {
  std::vector<Column> columns;
  append(source, columns);
  return columns;
}

double PinnedTable::work() const {
  if (absorbed.size() > 1) return HUGE_VAL;  // an iteration
  double width = 4;                          // for the packing, and the column of ones
  for (const Column& column : x) width += static_cast<double>(column.width());
  width += static_cast<double>(y.size());
  return (static_cast<double>(rows()) + width) * width * width;
}

void bindTable(py::module_& module) {
  using namespace py::literals;
  py::class_<PinnedColumn>(module, "Column")
      .def(py::init(&makeColumn), "values"_a, py::kw_only(), "mask"_a = py::none(), "levels"_a = 0,
           "ticks_per_day"_a = 0)
      .def_property_readonly("ticks_per_day",
                             [](const PinnedColumn& self) { return self.column.ticksPerDay; })
      .def_property_readonly("is_time",
                             [](const PinnedColumn& self) { return isTime(self.column); });
  py::native_enum<Operation>(module, "Operation", "enum.Enum")
      .value("add", Operation::Add)
      .value("subtract", Operation::Subtract)
      .value("multiply", Operation::Multiply)
      .value("divide", Operation::Divide)
      .value("power", Operation::Power)
      .value("less", Operation::Less)
      .value("less_equal", Operation::LessEqual)
      .value("equal", Operation::Equal)
      .value("not_equal", Operation::NotEqual)
      .value("log", Operation::Log)
      .value("log1p", Operation::Log1p)
      .value("exp", Operation::Exp)
      .value("sqrt", Operation::Sqrt)
      .value("abs", Operation::Abs)
      .value("sin", Operation::Sin)
      .value("cos", Operation::Cos)
      .finalize();
  module.def("computed", &computedColumn);
  module.def("values_of",
             [](py::handle source) { return toArray(decoded(columnsIn(source).at(0))); });
  module.def("same_values", &sameValues);
  module.attr("MAX_COLUMNS") = kMaxColumns;
  module.def("check_width", &checkWidth);
  module.def("check_all_pairs",
             [](Index columns) { checkProducts(columns, columns * (columns + 1) / 2); });
  module.def("sparse_matrix", &sparseMatrix, "values"_a, "indices"_a, "starts"_a, "shape"_a,
             "by_rows"_a);
  py::class_<PinnedTable>(module, "Table")
      .def(py::init(&makeTable))
      .def("relate", &relate)
      .def("absorb", &absorb)
      .def_property_readonly("rows", &PinnedTable::rows);
}

}  // namespace fastols::python
