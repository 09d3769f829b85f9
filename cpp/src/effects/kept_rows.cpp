#include "effects/kept_rows.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "data/block.hpp"
#include "data/checks.hpp"

namespace fastols {

std::vector<Codes> codesOfFactors(const Table& data, bool allowsUnseen, Workers& workers) {
  if (data.absorbed.size() > RowShifts::kMostFactors)
    refuse("At most ", RowShifts::kMostFactors, " factors can be absorbed, not ",
           data.absorbed.size(), ".");
  std::vector<Codes> codes;
  for (const Column& factor : data.absorbed) {
    if (!factor.isCategory()) refuse("An absorbed column must hold codes. Set its Column::levels.");
    const Index end = codes.emplace_back(factor, workers).end();
    if (!allowsUnseen && end > factor.levels)
      refuse("An absorbed column has the code ", end - 1, ", but only ", factor.levels, " levels.");
  }
  return codes;
}

LeftOut leaveOutUnusable(const Table& dense, RowShifts& shifts, Workers& workers) {
  const Rows all{0, shifts.codes.front().rows()};
  std::vector<std::uint8_t>& isLeftOut = shifts.isLeftOut;
  isLeftOut.assign(all.count, 0);
  for (const Codes& codes : shifts.codes) {
    for (Index r = 0; codes.hasMissing() && r < all.count; ++r) isLeftOut[r] |= codes[r] < 0;
  }
  LeftOut found{std::count(isLeftOut.begin(), isLeftOut.end(), 1)};
  const Layout layout(dense, shifts.shift);
  const Index parts = piecesOf(all.count, kLongestPart);
  Index used = 0;
  workers.reduce(
      parts, workers.threadsFor(parts, static_cast<double>(all.count * layout.packedWidth())),
      [&] { return std::pair(Block(layout, {Missing::Drop}, all.count), RowCounts()); },
      [&](auto& state, Index i) {
        for (Block& block = state.first.start(all.from(i * kLongestPart, kLongestPart));
             block.hasMore();) {
          const RowCounts counts = block.read();
          state.second += counts;
          // A negative weight has the root NaN. Its row stays, and is refused when it is summed.
          for (Index r = 0; counts.used < block.source().count && r < block.source().count; ++r)
            isLeftOut[block.source()[r]] = block.z().hi[r] == 0;
        }
      },
      [&](auto& state) {
        const RowCounts counts = std::exchange(state.second, {});
        used += counts.used;
        found.missing += counts.missing;
        found.logWeight += counts.logWeight;
      });
  if (used == all.count) isLeftOut = {};
  return found;
}

void countRows(const RowShifts& shifts, std::vector<Factor>& factors, Workers& workers) {
  const Index rows = shifts.codes.front().rows(), count = static_cast<Index>(factors.size());
  workers.forEach(count, 3.0 * static_cast<double>(rows * count), [&](Index f) {
    const std::int32_t* const codes = shifts.codes[f].data();
    Index* const counts = factors[f].rows.data();
    std::fill(factors[f].rows.begin(), factors[f].rows.end(), 0);
    const std::uint8_t* const isLeftOut =
        shifts.isLeftOut.empty() ? nullptr : shifts.isLeftOut.data();
    for (Index r = 0; r < rows; ++r) {
      if (!isLeftOut || !isLeftOut[r]) ++counts[codes[r]];
    }
  });
}

// Each level keeps the exclusive or of its row numbers. Once it has one row, that is the row.
Index leaveOutSingletons(RowShifts& shifts, std::vector<Factor>& factors) {
  std::vector<std::pair<std::size_t, Index>> waiting;
  for (std::size_t f = 0; f < factors.size(); ++f) {
    for (Index level = 0; level < static_cast<Index>(factors[f].rows.size()); ++level) {
      if (factors[f].rows[level] == 1) waiting.emplace_back(f, level);
    }
  }
  if (waiting.empty()) return 0;
  const Index rows = shifts.codes.front().rows();
  shifts.isLeftOut.resize(rows);
  std::vector<std::vector<Index>> mixed;
  for (std::size_t f = 0; f < factors.size(); ++f) {
    std::vector<Index>& ofLevels = mixed.emplace_back(factors[f].rows.size());
    for (Index r = 0; r < rows; ++r) {
      if (!shifts.isLeftOut[r]) ofLevels[shifts.codes[f][r]] ^= r;
    }
  }
  Index count = 0;
  while (!waiting.empty()) {
    const auto [own, single] = waiting.back();
    waiting.pop_back();
    if (factors[own].rows[single] != 1) continue;
    const Index row = mixed[own][single];
    shifts.isLeftOut[row] = true;
    ++count;
    for (std::size_t f = 0; f < factors.size(); ++f) {
      const Index level = shifts.codes[f][row];
      mixed[f][level] ^= row;
      if (--factors[f].rows[level] == 1) waiting.emplace_back(f, level);
    }
  }
  return count;
}

void leaveOutUnfitted(RowShifts& shifts, const std::vector<Factor>& factors) {
  for (std::size_t f = 0; f < factors.size(); ++f) {
    const Codes& codes = shifts.codes[f];
    const auto levels = static_cast<Index>(factors[f].rows.size());
    // A short batch is quicker to look through than the levels are.
    if (!codes.hasMissing() && codes.end() <= levels && codes.rows() >= levels &&
        factors[f].fittedLevels() == levels)
      continue;
    shifts.isLeftOut.resize(codes.rows());
    std::uint8_t* const isLeftOut = shifts.isLeftOut.data();
    const std::int32_t* const all = codes.data();
    const Index* const counts = factors[f].rows.data();
    for (Index r = 0, rows = codes.rows(); r < rows; ++r)
      isLeftOut[r] |= all[r] < 0 || all[r] >= levels || counts[all[r]] < Factor::kFewestRows;
  }
}

}  // namespace fastols
