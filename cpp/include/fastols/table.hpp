// The one input type: views of columns that stay where their owner keeps them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace fastols {

using Index = std::int64_t;

/// The side of the largest square matrix that a fit forms. Moments may have as many products as
/// those of so many numeric columns, targets included. Rows have no limit.
constexpr Index kMaxColumns = 20000;

/// The most columns, category levels included, of a fit that needs no such matrix.
constexpr Index kMaxWidth = 50'000'000;

/// Throw std::invalid_argument for more than kMaxWidth columns.
void checkWidth(Index columns);

/// The same if the moments of so many columns would have too many products, so many of them being
/// stored.
void checkProducts(Index columns, Index products);

enum class Type : std::uint8_t {
  Float64,
  Float32,
  Float16,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Bit,  ///< Arrow's booleans, eight to a byte
};

constexpr Type integerType(std::size_t bytes, bool isSigned) {
  const int step = bytes == 1 ? 0 : bytes == 2 ? 1 : bytes == 4 ? 2 : 3;
  return static_cast<Type>(static_cast<int>(isSigned ? Type::Int8 : Type::UInt8) + step);
}

template <class T>
constexpr Type typeOf() {
  static_assert(std::is_integral_v<T> || std::is_same_v<T, double> || std::is_same_v<T, float>,
                "fastols reads double, float and integer data; cast anything else to double");
  if (std::is_integral_v<T>) return integerType(sizeof(T), std::is_signed_v<T>);
  return std::is_same_v<T, double> ? Type::Float64 : Type::Float32;
}

/// Evenly spaced values. They need no alignment, and the stride may be zero or negative.
struct Chunk {
  Index end = 0;  ///< one past its last row, counted from the top of the column
  const void* data = nullptr;
  Index stride = 0;                      ///< in bytes
  const std::uint8_t* masked = nullptr;  ///< NumPy's mask: a byte a row, set where missing
  Index maskStride = 0;
  const std::uint8_t* valid = nullptr;  ///< Arrow's mask: a bit a row, clear where missing
  Index firstBit = 0;                   ///< where `valid`, and the data of Type::Bit, begin
};

/// A compressed sparse matrix, as SciPy and Eigen keep it. Line k, a row or a column, has the
/// entries from starts[k] up to starts[k + 1], whose indices ascend strictly.
struct Sparse {
  Index rows = 0, columns = 0;
  bool byRows = true;           ///< CSR, or else CSC
  bool hasLongIndices = false;  ///< `starts` and `indices` are of 64 bits, or else of 32
  const void* starts = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;  ///< adjacent, of the Column's type, which is not Float16 or Bit
};

struct Derivation;
struct RowShifts;

/// What a column of X is in two-stage least squares.
enum class Role {
  Exogenous,   ///< its own instrument, as every column is in least squares
  Endogenous,  ///< replaced by its fit on the instruments and the exogenous columns
  Instrument,  ///< it gets no coefficient
};

struct Column {
  Type type = Type::Float64;
  std::vector<Chunk> chunks;
  bool byteSwapped = false;
  /// If set, this stands for all the columns of a sparse matrix, and has no chunks. Only X can.
  std::optional<Sparse> sparse;
  /// If positive, the values are codes in [0, levels), negative where missing, and the column
  /// stands for that many indicator columns. After a fit, a larger code is an unseen level.
  Index levels = 0;
  /// If positive, the values are Int32 or Int64 ticks of a clock, and count as days. The least
  /// value of the type is missing, as in NumPy, and ± the greatest are infinite, as in DuckDB.
  Index ticksPerDay = 0;
  std::string name;  ///< for error messages
  /// If set, the values come from other columns as they are read: see derived.hpp.
  std::shared_ptr<const Derivation> derivation;
  Index cells = 0;  ///< if positive, this is an interaction, which stands for so many columns
  /// If not, it gets no coefficients. It is there as a factor of an interaction.
  bool isFitted = true;
  Role role = Role::Exogenous;

  Column() = default;
  Column(Type valueType, const void* data, Index rows, Index strideInBytes)
      : type(valueType), chunks{Chunk{rows, data, strideInBytes}} {}
  Column(Type valueType, const Sparse& matrix) : type(valueType), sparse(matrix) {}

  Index rows() const { return sparse ? sparse->rows : chunks.empty() ? 0 : chunks.back().end; }
  bool isCategory() const { return levels > 0; }
  bool isInteraction() const { return cells > 0; }
  bool isSparse() const { return sparse || isInteraction(); }    ///< numbers, most of which are 0
  bool isDense() const { return !isCategory() && !isSparse(); }  ///< one number for each row
  Index width() const { return sparse ? sparse->columns : std::max({levels, cells, Index{1}}); }
};

/// The values of a numeric column, NaN where they are missing.
std::vector<double> decoded(const Column& column);

/// Whether two numeric columns are equal in every row where both have a value, and one such exists.
bool haveSameValues(const Column& first, const Column& second);

struct Table {
  std::vector<Column> x;
  std::vector<Column> y;
  std::optional<Column> weights;
  Index firstRow = 0;  ///< what error messages call the top row, for a batch of a longer stream
  /// Categories whose effects are absorbed: fitted, but kept out of the equations. See within.hpp.
  std::vector<Column> absorbed = {};
  const RowShifts* rowShifts = nullptr;  ///< for the library's own use
};

}  // namespace fastols
