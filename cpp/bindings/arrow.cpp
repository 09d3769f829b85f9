// Polars and PyArrow columns, read in place through Arrow's C stream interface.
#include <cstring>
#include <deque>

#include "bindings.hpp"

namespace fastols::python {
namespace {

// The layouts of these three are fixed by the interface's specification.
struct Schema {
  const char *format, *name, *metadata;
  std::int64_t flags, childCount;
  Schema **children, *dictionary;
  void (*release)(Schema*);
  void* owner;
};

struct Array {
  std::int64_t length, nullCount, offset, bufferCount, childCount;
  const void** buffers;
  Array **children, *dictionary;
  void (*release)(Array*);
  void* owner;
};

struct Stream {
  int (*getSchema)(Stream*, Schema*);
  int (*getNext)(Stream*, Array*);
  const char* (*lastError)(Stream*);
  void (*release)(Stream*);
  void* owner;
};

template <class Exported>
struct Owned : Exported {
  Owned() : Exported{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->release) this->release(this);
  }
};

/// The column, or nothing if its values are not plain numbers or booleans.
std::optional<PinnedColumn> importColumn(py::handle source) {
  const py::capsule capsule = source.attr("__arrow_c_stream__")();
  auto* stream = capsule.get_pointer<Stream>();
  const auto check = [](int status) {
    if (status != 0) throw std::invalid_argument("An Arrow column could not be read.");
  };
  Owned<Schema> schema;
  check(stream->getSchema(stream, &schema));
  constexpr char kFormats[] = "gfecsilCSILb";  // in the order of Type
  constexpr Index kSizes[] = {8, 4, 2, 1, 2, 4, 8, 1, 2, 4, 8, 0};
  const char* format = std::strchr(kFormats, schema.format[0]);
  if (!format || std::strlen(schema.format) != 1 || schema.dictionary) return std::nullopt;

  const auto arrays = std::make_shared<std::deque<Owned<Array>>>();
  Column column;
  column.type = static_cast<Type>(format - kFormats);
  for (;;) {
    Array& array = arrays->emplace_back();
    check(stream->getNext(stream, &array));
    if (!array.release) return PinnedColumn{std::move(column), arrays};
    if (array.length == 0) continue;
    Chunk chunk{column.rows() + array.length};
    chunk.stride = kSizes[format - kFormats];
    chunk.data = static_cast<const char*>(array.buffers[1]) + array.offset * chunk.stride;
    if (array.nullCount != 0) chunk.valid = static_cast<const std::uint8_t*>(array.buffers[0]);
    chunk.firstBit = array.offset;
    column.chunks.push_back(chunk);
  }
}

}  // namespace

void bindArrow(py::module_& module) {
  py::class_<PinnedColumn>(module, "Column");
  module.def("arrow_column", &importColumn);
}

}  // namespace fastols::python
