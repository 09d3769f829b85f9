#include "data/codes.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "data/checks.hpp"
#include "linalg/packed.hpp"

namespace fastols {
namespace {

constexpr auto kBeyondCodes = std::numeric_limits<std::int32_t>::max();

std::vector<std::int32_t> copyOf(const Column& column, Workers& workers) {
  const Rows all{0, column.rows()};
  std::vector<std::int32_t> codes(all.count);
  workers.forEach(piecesOf(all.count, Codes::kStretch), 3.0 * static_cast<double>(all.count),
                  [&](Index i) {
                    const Rows some = all.from(i * Codes::kStretch, Codes::kStretch);
                    double values[Codes::kStretch];
                    decode(column, some, values);
                    for (Index r = 0; r < some.count; ++r) {
                      if (values[r] >= kBeyondCodes)
                        refuse("Number levels and clusters from 0, below 2³¹ − 1.");
                      codes[some[r]] = values[r] >= 0 ? static_cast<std::int32_t>(values[r]) : -1;
                    }
                  });
  return codes;
}

}  // namespace

Codes::Codes(const Column& column, Workers& workers) : rows_(column.rows()) {
  if (column.isSparse()) refuse("Codes cannot be sparse, or an interaction.");
  Column plain = column;
  plain.levels = 0;
  const Strip strip = rows_ > 0 ? stripInPlace(plain, {0, rows_}) : Strip{};
  data_ = static_cast<const std::int32_t*>(static_cast<const void*>(strip.data));
  if (!data_ || strip.type != Type::Int32 || strip.stride != 4 ||
      reinterpret_cast<std::uintptr_t>(strip.data) % 4 != 0) {
    copy_ = std::make_shared<std::vector<std::int32_t>>(copyOf(plain, workers));
    data_ = copy_->data();
  }
  findRanges(workers);
}

Codes::Codes(std::vector<std::int32_t> codes, Workers& workers)
    : copy_(std::make_shared<std::vector<std::int32_t>>(std::move(codes))),
      data_(copy_->data()),
      rows_(static_cast<Index>(copy_->size())) {
  findRanges(workers);
}

void Codes::findRanges(Workers& workers) {
  ranges_.resize(piecesOf(rows_, kStretch));
  std::atomic<bool> hasMissing{false};
  workers.forEach(static_cast<Index>(ranges_.size()), static_cast<double>(rows_), [&](Index i) {
    const Rows some = Rows{0, rows_}.from(i * kStretch, kStretch);
    const CodeBounds bounds = kernels().boundCodes(data_ + some.first, some.count);
    if (bounds.anyNegative) hasMissing = true;
    if (bounds.greatest >= 0) ranges_[i] = {bounds.least, Index{bounds.greatest} + 1};
  });
  hasMissing_ = hasMissing;
}

Codes::Range Codes::rangeOf(Rows rows) const {
  Range all{kBeyondCodes, 0};
  for (Index i = rows.first / kStretch; i < piecesOf(rows.first + rows.count, kStretch); ++i) {
    if (ranges_[i].size() > 0)
      all = {std::min(all.first, ranges_[i].first), std::max(all.end, ranges_[i].end)};
  }
  return all.end > 0 ? all : Range{0, 1};
}

void Codes::load(Rows rows, Range range, OfBlock& out) const {
  const Index count = std::min<Index>(out.size(), rows_ - rows.first);
  for (Index r = 2 * kBlockRows; r < std::min(3 * kBlockRows, rows_ - rows.first); r += 2 * kLine)
    Eigen::internal::prefetch(data_ + rows.first + r);
  kernels().clampCodes(data_ + rows.first, count, static_cast<std::int32_t>(range.first),
                       static_cast<std::int32_t>(range.end - 1), out.data());
  std::fill(out.begin() + count, out.end(), 0);
}

void checkCodes(const Table& data, Workers& workers) {
  for (const Column& column : data.x) {
    if (column.isCategory() && Codes(column, workers).end() > column.levels)
      refuse("A category column has a code beyond its ", column.levels, " levels.");
  }
}

}  // namespace fastols
