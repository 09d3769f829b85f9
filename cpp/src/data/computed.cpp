#include "data/computed.hpp"

#include <cmath>

#include "data/checks.hpp"

namespace fastols {
namespace {

bool isBinary(Operation operation) { return operation <= Operation::NotEqual; }

BlockValues apply(Operation operation, const BlockValues& a, const BlockValues& b) {
  // The standard library's functions are within an ulp, which Eigen's do not promise.
  const auto each = [&a](double (*function)(double)) { return a.unaryExpr(function); };
  switch (operation) {
    case Operation::Add:
      return a + b;
    case Operation::Subtract:
      return a - b;
    case Operation::Multiply:
      return a * b;
    case Operation::Divide:
      return a / b;
    case Operation::Power:
      if ((b == 2).all()) return a * a;
      return a.binaryExpr(b, [](double x, double y) { return std::pow(x, y); });
    case Operation::IsLevel:
      break;  // see indicate
    case Operation::Less:
      return (a < b).cast<double>();
    case Operation::LessEqual:
      return (a <= b).cast<double>();
    case Operation::Equal:
      return (a == b).cast<double>();
    case Operation::NotEqual:
      return (a != b).cast<double>();
    case Operation::Log:
      return each(std::log);
    case Operation::Log1p:
      return each(std::log1p);
    case Operation::Exp:
      return each(std::exp);
    case Operation::Sqrt:
      return a.sqrt();
    case Operation::Abs:
      return a.abs();
    case Operation::Sin:
      return each(std::sin);
    case Operation::Cos:
      return each(std::cos);
  }
  refuse("There is no such operation.");
}

bool isComparison(Operation operation) {
  return Operation::Less <= operation && isBinary(operation);
}

/// A constant is compared in the precision of the other operand, as in NumPy. Otherwise a float's
/// 0.1 would be greater than 0.1.
void roundConstant(const Column& constant, const Column& other, BlockValues& values) {
  if (constant.derivation || constant.chunks.size() != 1 || constant.chunks[0].stride != 0) return;
  const double value = values[0];  // it must be within the type's range
  if (other.type == Type::Float32 && std::abs(value) < 1e38) values = static_cast<float>(value);
  if (other.type == Type::Float16 && std::abs(value) < 6e4)
    values = static_cast<double>(Eigen::half(value));
}

/// For a difference or a comparison, time stamps and long integers are shifted alike before they
/// are rounded. The shift is the second operand, rounded.
void shiftLongOperands(const Derivation& derivation, Rows rows, BlockValues& a, BlockValues& b) {
  const auto& [operation, operands, terms] = derivation;
  const bool shifts = operation == Operation::Subtract || isComparison(operation);
  if (!shifts || std::none_of(operands.begin(), operands.end(), hasLongValues)) return;
  BlockValues low[2] = {BlockValues::Zero(rows.count), BlockValues::Zero(rows.count)};
  for (int k = 0; k < 2; ++k) {
    if (hasLongValues(operands[k]))
      decodeShifted(operands[k], rows, 0.0, (k ? b : a).data(), low[k].data());
  }
  const BlockValues shift = b.isFinite().select(b, 0.0);
  a = (a - shift) + low[0];
  b = (b - shift) + low[1];
}

/// A fit may have many of these, so they are spared the checks of the other operations.
void indicate(const Derivation& derivation, Rows rows, double* out) {
  BlockValues level(1);
  decode(derivation.operands.back(), {0, 1}, level.data());
  decode(derivation.operands.front(), rows, out);
  const double code = level[0];
  for (Index r = 0; r < rows.count; ++r)
    out[r] = (out[r] == code ? 1.0 : 0.0) + (out[r] >= 0 ? 0.0 : NAN);
}

}  // namespace

Column computed(Operation operation, std::vector<Column> operands) {
  if (operands.size() != (isBinary(operation) ? 2U : 1U))
    refuse("This operation takes another number of operands.");
  const Index rows = operands.front().rows();
  for (const Column& operand : operands) {
    if (!operand.isDense() || operand.rows() != rows)
      refuse("Operands must be numeric columns of one length.");
  }
  Column column(Type::Float64, nullptr, rows, 0);
  column.derivation = std::make_shared<Derivation>(Derivation{operation, std::move(operands)});
  return column;
}

void compute(const Derivation& derivation, Rows rows, double* out) {
  if (derivation.operation == Operation::IsLevel) return indicate(derivation, rows, out);
  for (Index first = 0; first < rows.count; first += kBlockRows) {
    const Rows some = rows.from(first, kBlockRows);
    BlockValues a(some.count), b(some.count);
    decode(derivation.operands.front(), some, a.data());
    isBinary(derivation.operation) ? decode(derivation.operands.back(), some, b.data())
                                   : void(b = 0.0);

    if (isComparison(derivation.operation)) {
      roundConstant(derivation.operands[0], derivation.operands[1], a);
      roundConstant(derivation.operands[1], derivation.operands[0], b);
    }
    shiftLongOperands(derivation, some, a, b);
    auto result = Eigen::ArrayXd::Map(out + first, some.count);
    // Products are the most frequent, and any flaw of their operands shows in them.
    if (derivation.operation == Operation::Multiply && std::isfinite((result = a * b).sum()))
      continue;
    result = apply(derivation.operation, a, b);
    if (std::isfinite((a + b + result).sum())) continue;
    result = (a.isFinite() && b.isFinite() && result.isFinite()).select(result, HUGE_VAL);
    result = (a.isNaN() || b.isNaN()).select(NAN, result);
  }
}

std::string whyUndefined(const Column& column, Rows row) {
  if (!column.derivation) return "an infinite value";
  std::vector<double> values;
  for (const Column& operand : column.derivation->operands) {
    decode(operand, row, &values.emplace_back());
    if (std::isinf(values.back())) return whyUndefined(operand, row);
  }
  const Operation operation = column.derivation->operation;
  if (operation == Operation::Log) return text("the log of ", values[0]);
  if (operation == Operation::Log1p) return text("the log of ", 1 + values[0]);
  if (operation == Operation::Sqrt) return text("the square root of ", values[0]);
  if (operation == Operation::Power) return text(values[0], " to the power ", values[1]);
  return operation == Operation::Divide && values[1] == 0 ? "a division by 0" : "an overflow";
}

}  // namespace fastols
