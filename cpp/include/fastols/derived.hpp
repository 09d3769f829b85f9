// Columns that are made from others, a block of rows at a time, and are never stored whole.
//
//   table.x.push_back(computed(Operation::Log, {income}));
//   table.x.push_back(interactionOf(table.x, {0, 2}));
#pragma once

#include "fastols/table.hpp"

namespace fastols {

/// Those up to NotEqual take two operands, and the rest one. A comparison gives 0 or 1.
enum class Operation {
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,
  IsLevel,  ///< whether a code equals a constant; missing if it is negative
  Less,
  LessEqual,
  Equal,
  NotEqual,
  Log,
  Log1p,
  Exp,
  Sqrt,
  Abs,
  Sin,
  Cos,
};

struct Derivation {
  Operation operation;
  std::vector<Column> operands;
  std::vector<Index> terms = {};  ///< of an interaction: where its operands are in the Design
};

/// The operation on numeric columns; a constant is one with the stride 0. A row is missing if an
/// operand is. Any other row whose result is not finite, such as a log of 0, is an error in a fit.
Column computed(Operation operation, std::vector<Column> operands);

/// The product of these columns of X, which are categories and at most one number. It stands for a
/// column for each cell, or combination of levels, with the first category changing fastest. It
/// must come after its factors in X. Design::columnsToFit says which cells get a coefficient.
Column interactionOf(const std::vector<Column>& x, const std::vector<Index>& positions);

}  // namespace fastols
