// Polars and PyArrow columns, read in place through Arrow's C stream interface.
#include <cstring>
#include <deque>
#include <string_view>
#include <utility>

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

/// Whether the field's metadata names an extension type, whose storage need not be its meaning.
bool isExtension(const Schema& schema) {
  const char* next = schema.metadata;  // a count of pairs, then each key and value after its length
  const auto number = [&next] {
    std::int32_t value;
    std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
    return value;
  };
  const auto text = [&] {
    const std::int32_t length = number();
    return std::string_view(std::exchange(next, next + length), length);
  };
  for (std::int32_t pairs = next ? number() : 0; pairs > 0; --pairs, text()) {
    if (text() == "ARROW:extension:name") return true;
  }
  return false;
}

/// An empty column of the format's type, if that is a number, a boolean, a date or a time.
std::optional<Column> columnOfFormat(std::string_view format) {
  constexpr std::string_view kNumbers = "gfecsilCSILb";  // in the order of Type
  Column column;
  if (format.size() == 1 && kNumbers.find(format[0]) != kNumbers.npos) {
    column.type = static_cast<Type>(kNumbers.find(format[0]));
    return column;
  }
  // "t", then d(ate), t(ime of day), s(tamp) or D(uration), then the unit.
  if (format.size() < 3 || format[0] != 't' || format[1] == 'i') return std::nullopt;
  constexpr std::string_view kUnits = "Dsmun";
  constexpr Index kTicksPerDay[] = {1, 86'400, 86'400'000, 86'400'000'000, 86'400'000'000'000};
  column.ticksPerDay = kTicksPerDay[kUnits.find(format[2])];
  column.type = format == "tdD" || format == "tts" || format == "ttm" ? Type::Int32 : Type::Int64;
  return column;
}

/// The stream of one column.
class Import {
 public:
  explicit Import(py::handle source)
      : capsule_(source.attr("__arrow_c_stream__")()), stream_(capsule_.get_pointer<Stream>()) {
    check(stream_->getSchema(stream_, &schema_));
  }

  /// Empty for a dictionary or an extension type.
  std::string_view format() const {
    return schema_.dictionary || isExtension(schema_) ? "" : schema_.format;
  }

  /// Call visit(array, its mask) for each that has rows, and give what owns them.
  template <class Visit>
  std::shared_ptr<void> read(Visit visit) {
    const auto arrays = std::make_shared<std::deque<Owned<Array>>>();
    for (;;) {
      Array& array = arrays->emplace_back();
      check(stream_->getNext(stream_, &array));
      if (!array.release) return arrays;
      if (array.length > 0)
        visit(array,
              static_cast<const std::uint8_t*>(array.nullCount != 0 ? array.buffers[0] : nullptr));
    }
  }

 private:
  static void check(int status) {
    if (status != 0) throw std::invalid_argument("An Arrow column could not be read.");
  }

  py::capsule capsule_;
  Stream* stream_;
  Owned<Schema> schema_;
};

/// The column, or nothing if the core does not read its type.
std::optional<PinnedColumn> importColumn(py::handle source) {
  Import from(source);
  std::optional<Column> column = columnOfFormat(from.format());
  if (!column) return std::nullopt;
  constexpr Index kSizes[] = {8, 4, 2, 1, 2, 4, 8, 1, 2, 4, 8, 0};  // in the order of Type
  const auto owner = from.read([&](const Array& array, const std::uint8_t* valid) {
    Chunk chunk{column->rows() + array.length};
    chunk.stride = kSizes[static_cast<int>(column->type)];
    chunk.data = static_cast<const char*>(array.buffers[1]) + array.offset * chunk.stride;
    chunk.valid = valid;
    chunk.firstBit = array.offset;
    column->chunks.push_back(chunk);
  });
  return PinnedColumn{std::move(*column), owner};
}

/// The same for text.
std::optional<PinnedText> importText(py::handle source) {
  using Layout = TextChunk::Layout;
  Import from(source);
  const std::string_view format = from.format();
  if (format != "u" && format != "U" && format != "vu") return std::nullopt;
  const Layout layout = format == "u"   ? Layout::Offsets32
                        : format == "U" ? Layout::Offsets64
                                        : Layout::Views;
  const Index size = format == "u" ? 4 : format == "U" ? 8 : 16;
  PinnedText text;
  text.owner = from.read([&](const Array& array, const std::uint8_t* valid) {
    text.chunks.push_back({layout, array.length,
                           static_cast<const char*>(array.buffers[1]) + array.offset * size,
                           array.buffers + 2, valid, array.offset});
  });
  return text;
}

}  // namespace

void bindArrow(py::module_& module) {
  const py::class_<PinnedText> text(module, "Text");
  module.def("arrow_column", &importColumn);
  module.def("arrow_text", &importText);
}

}  // namespace fastols::python
