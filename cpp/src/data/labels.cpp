// The index of Labels, and the numbering of a column through it.
#include "fastols/labels.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>

#include "data/checks.hpp"
#include "data/label_reading.hpp"
#include "linalg/packed.hpp"
#include "system/threads.hpp"

namespace fastols {
namespace {

constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;  // 2⁶⁴ over the golden ratio
constexpr std::uint64_t kLong = std::uint64_t{1} << 63;
constexpr std::size_t kMostInKey = 7;

template <class Word>
std::uint64_t wordAt(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// On the little-endian machines that fastols supports, byte i of short text is byte i of its key.
EIGEN_ALWAYS_INLINE std::uint64_t keyOf(Text text) {
  const std::size_t size = text.bytes.size();
  const char* const bytes = text.bytes.data();
  std::uint64_t key = std::uint64_t{size} << 56;
  if (size > kMostInKey) {
    for (std::size_t at = 0; at < size; at += 8) {
      key = (key ^ wordAt<std::uint64_t>(bytes + std::min(at, size - 8))) * kGolden;
      key ^= key >> 32;
    }
    return key | kLong;
  }
  if (text.isPadded)
    return key | (wordAt<std::uint64_t>(bytes) & ((std::uint64_t{1} << 8 * size) - 1));
  for (std::size_t at = 0; at < size; ++at) key |= wordAt<std::uint8_t>(bytes + at) << 8 * at;
  return key;
}

/// Call visit(stretch, labels) for all rows of a column of whole numbers. Returns whether it is
/// one.
template <class Visit>
bool forEachStretch(const Column& column, Workers& workers, Visit visit) {
  constexpr Index kStretch = 16 * kBlockRows;
  const Rows all{0, column.rows()};
  std::atomic<bool> areWhole{true};
  workers.forEach(piecesOf(all.count, 8 * kStretch), 2.0 * static_cast<double>(all.count),
                  [&](Index i) {
                    const Rows part = all.from(i * 8 * kStretch, 8 * kStretch);
                    for (Index first = 0; areWhole && first < part.count; first += kStretch) {
                      std::int64_t room[kStretch];
                      const Rows some = part.from(first, kStretch);
                      const std::int64_t* const labels = readWhole(column, some, room);
                      labels ? visit(some, labels) : void(areWhole = false);
                    }
                  });
  return areWhole;
}

}  // namespace

struct Labels::Label {
  std::uint64_t key;
  std::string_view longText;
  bool isMissing;
};

std::string_view Labels::longText(Index code) const {
  if (!isText_ || keys_[code] < kLong) return {};
  const Index first = code > 0 ? ends_[code - 1] : 0;
  return {bytes_.data() + first, static_cast<std::size_t>(ends_[code] - first)};
}

std::string Labels::text(Index code) const {
  if (keys_[code] >= kLong) return std::string(longText(code));
  return {reinterpret_cast<const char*>(&keys_[code]), static_cast<std::size_t>(keys_[code] >> 56)};
}

bool Labels::arePlain() const {
  const auto isOdd = [](char byte) { return static_cast<signed char>(byte) <= ' '; };
  for (Index code = 0; isText_ && code < size(); ++code) {
    std::string_view text = longText(code);
    if (text.empty()) text = {reinterpret_cast<const char*>(&keys_[code]), keys_[code] >> 56};
    if (!text.empty() && (isOdd(text.front()) || isOdd(text.back()))) return false;
    if (keys_[code] < kLong && (keys_[code] & 0x8080808080808080) != 0) return false;
  }
  return std::none_of(bytes_.begin(), bytes_.end(), [](char byte) { return (byte & 0x80) != 0; });
}

// The second round spreads keys that differ only in their high bytes, as text does.
std::size_t Labels::placeOf(std::uint64_t key) const {
  key *= kGolden;
  return (key ^ key >> 32) * kGolden >> (64 - bits_);
}

void Labels::makeRoom(Index more) {
  if (2 * (size() + more) < static_cast<Index>(slots_.size())) return;
  if (size() + more >= std::numeric_limits<std::int32_t>::max())
    refuse("A column has 2³¹ different labels, which is too many. Use a coarser one.");
  // Small tables grow fourfold, which spares most of the moves.
  while ((Index{1} << bits_) <= (size() < 1 << 16 ? 6 : 2) * (size() + more)) ++bits_;
  slots_ = decltype(slots_)();  // `= {}` would keep the memory
  slots_.reserve(std::size_t{1} << bits_);
  adviseHugePages(slots_.data(), slots_.capacity() * sizeof(Slot));
  slots_.resize(std::size_t{1} << bits_);
  for (Index code = 0; code < size(); ++code) {
    std::size_t at = placeOf(keys_[code]);
    while (slots_[at].code >= 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = {keys_[code], static_cast<std::int32_t>(code)};
  }
}

/// There must be room.
inline std::int32_t Labels::find(std::uint64_t key, std::string_view text, bool adds) {
  std::size_t at = placeOf(key);
  for (; slots_[at].code >= 0; at = (at + 1) & (slots_.size() - 1)) {
    if (slots_[at].key == key && (text.empty() || text == longText(slots_[at].code)))
      return slots_[at].code;
  }
  const auto code = static_cast<std::int32_t>(size());
  if (!adds) return code;
  if (!text.empty()) {
    ends_.resize(size(), static_cast<Index>(bytes_.size()));
    ends_.push_back(static_cast<Index>(bytes_.append(text).size()));
  }
  keys_.push_back(key);
  slots_[at] = {key, code};
  return code;
}

void Labels::findAll(const Label* labels, Index count, bool adds, std::int32_t* codes) {
  makeRoom(count);
  constexpr Index kAhead = 48;
  const Slot* const slots = slots_.data();
  const std::size_t last = slots_.size() - 1;
  std::size_t places[kBlockRows];
  for (Index r = 0; r < count; ++r) places[r] = placeOf(labels[r].key);
  for (Index r = 0; r < std::min(kAhead, count); ++r) Eigen::internal::prefetch(slots + places[r]);
  for (Index r = 0; r < count; ++r) {
    if (r + kAhead < count) Eigen::internal::prefetch(slots + places[r + kAhead]);
    // Nearly every key is in its own slot or the next, which is chosen without a branch.
    const std::size_t own = places[r];
    const Slot& slot = slots[(own + (slots[own].key != labels[r].key)) & last];
    const auto& [key, text, isMissing] = labels[r];
    const bool isThere = slot.key == key && slot.code >= 0 && text.empty();
    codes[r] = isMissing ? -1 : isThere ? slot.code : find(key, text, adds);
  }
}

std::int32_t Labels::add(std::int64_t label) {
  makeRoom(1);
  return find(static_cast<std::uint64_t>(label), {}, true);
}

std::int32_t Labels::add(std::string_view label) {
  makeRoom(1);
  return find(keyOf({label}), label.size() > kMostInKey ? label : std::string_view(), true);
}

std::vector<std::int32_t> Labels::codesOf(const Labels& others, bool adds) {
  if (others.isText_ != isText_ && size() > 0 && others.size() > 0)
    refuse("Labels that are text cannot be matched with numbers.");
  if (size() == 0) isText_ = others.isText_;
  std::vector<std::int32_t> codes(others.size());
  Label labels[kBlockRows];
  for (Index first = 0; first < others.size(); first += kBlockRows) {
    const Rows some = Rows{0, others.size()}.from(first, kBlockRows);
    for (Index r = 0; r < some.count; ++r)
      labels[r] = {others.keys_[some[r]], others.longText(some[r]), false};
    findAll(labels, some.count, adds, &codes[first]);
  }
  return codes;
}

/// Each thread numbers a part, and the parts are merged in order. So labels come in the order in
/// which they are met, however many parts there are.
template <class Read>
Labels Labels::hashed(bool isText, Index rows, std::int32_t* codes, const Options& options,
                      Read read) {
  Workers workers(options);
  const int threads =
      workers.threadsFor(std::min<Index>(8, rows >> 15), 20.0 * static_cast<double>(rows));
  const Index length = piecesOf(rows, threads);
  std::vector<Labels> parts(threads, Labels(isText));
  workers.run(threads, threads, [&](Index i) {
    const Rows part = Rows{0, rows}.from(i * length, length);
    Labels own(isText);  // not in `parts`, whose cache lines the threads would share
    Label labels[kBlockRows];
    for (Index first = 0; first < part.count; first += kBlockRows) {
      const Rows some = part.from(first, kBlockRows);
      read(some, labels);
      own.findAll(labels, some.count, true, codes + some.first);
    }
    parts[i] = std::move(own);
  });
  for (Index i = 1; i < threads; ++i) {
    const std::vector<std::int32_t> table = parts[0].codesOf(parts[i], true);
    const Rows part = Rows{0, rows}.from(i * length, length);
    workers.run(threads, threads, [&](Index k) {
      const Index first = k * part.count / threads;
      recode(codes + part.first + first, (k + 1) * part.count / threads - first, table);
    });
  }
  parts[0].slots_ = decltype(slots_)();
  parts[0].bits_ = 0;
  return std::move(parts[0]);
}

Labels Labels::of(const std::vector<TextChunk>& text, std::int32_t* codes, const Options& options) {
  std::vector<Index> starts{0};
  for (const TextChunk& chunk : text) starts.push_back(starts.back() + chunk.rows);
  return hashed(true, starts.back(), codes, options, [&](Rows some, Label* labels) {
    forEachText(text, starts, some, [&](Index r, Text label, bool isMissing) {
      const bool isLong = label.bytes.size() > kMostInKey;
      labels[r] = {keyOf(label), isLong ? label.bytes : std::string_view(), isMissing};
    });
  });
}

// Numbers that lie close together need no hashing: each has its place in a table.
std::optional<Labels> Labels::of(const Column& column, std::int32_t* codes,
                                 const Options& options) {
  if (column.isSparse()) return std::nullopt;
  Workers workers(options);
  std::mutex mutex;
  std::int64_t least = std::numeric_limits<std::int64_t>::max(), greatest = kNoLabel;
  const bool areWhole = forEachStretch(column, workers, [&](Rows some, const std::int64_t* labels) {
    const LabelBounds bounds = kernels().boundLabels(labels, some.count);
    const std::lock_guard lock(mutex);
    least = std::min(least, bounds.least);
    greatest = std::max(greatest, bounds.greatest);
  });
  if (!areWhole) return std::nullopt;
  if (greatest == kNoLabel) least = greatest = 0;
  const std::uint64_t span =
      static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (span > static_cast<std::uint64_t>(std::min<Index>(column.rows(), 1 << 30))) {
    return hashed(false, column.rows(), codes, options, [&](Rows some, Label* labels) {
      std::int64_t room[kBlockRows];
      const std::int64_t* const values = readWhole(column, some, room);
      for (Index r = 0; r < some.count; ++r)
        labels[r] = {static_cast<std::uint64_t>(values[r]), {}, values[r] == kNoLabel};
    });
  }
  std::vector<std::atomic<bool>> isUsed(span + 2);  // the first is for missing labels
  forEachStretch(column, workers, [&](Rows some, const std::int64_t* labels) {
    std::int32_t* const places = codes + some.first;
    kernels().placeLabels(labels, some.count, least, places);
    std::atomic<bool>* const marks = isUsed.data() + 1;
    for (Index r = 0; r < some.count; ++r) {
      // Threads that only read a cache line can share it.
      if (!marks[places[r]].load(std::memory_order_relaxed))
        marks[places[r]].store(true, std::memory_order_relaxed);
    }
  });
  Labels labels;
  std::vector<std::int32_t> table(span + 1);
  for (std::size_t place = 0; place <= span; ++place) {
    table[place] = static_cast<std::int32_t>(labels.size());
    if (isUsed[place + 1].load(std::memory_order_relaxed))
      labels.keys_.push_back(static_cast<std::uint64_t>(least) + place);
  }
  if (labels.keys_.size() <= span) recode(codes, column.rows(), table);
  return labels;
}

// A few rows usually have them all, if those are spread over the column.
std::vector<Index> rowsWith(const std::int32_t* codes, Index rows, Index levels) {
  std::vector<Index> found(levels, -1);
  Index lacking = levels;
  for (const Index step : {rows / (2 * levels + 1) + 1, Index{1}}) {
    for (Index r = 0; lacking > 0 && r < rows; r += step) {
      if (codes[r] < 0 || codes[r] >= levels || found[codes[r]] >= 0) continue;
      found[codes[r]] = r;
      --lacking;
    }
  }
  return found;
}

void recode(std::int32_t* codes, Index rows, const std::vector<std::int32_t>& table) {
  for (Index r = 0; r < rows; ++r) codes[r] = codes[r] < 0 ? -1 : table[codes[r]];
}

}  // namespace fastols
