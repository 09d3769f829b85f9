// Numbers pairs of small integers from 0, in the order in which they are met.
#pragma once

#include <cstdint>
#include <vector>

#include "fastols/table.hpp"

namespace fastols {

/// An open hash table. std::unordered_map takes five times as long for a million pairs.
class PairNumbering {
 public:
  /// Both must lie in [0, 2³¹).
  Index operator()(Index first, Index second) {
    if (2 * keys_.size() >= slots_.size()) reserve(keys_.size() + 1);
    const auto key = static_cast<std::uint64_t>(first << 32 | second);
    std::int32_t& slot = find(key);
    if (slot >= 0) return slot;
    keys_.push_back(key);
    return slot = static_cast<std::int32_t>(size() - 1);
  }

  Index size() const { return static_cast<Index>(keys_.size()); }
  Index first(Index number) const { return static_cast<Index>(keys_[number] >> 32); }
  Index second(Index number) const { return static_cast<Index>(keys_[number] & 0xFFFFFFFF); }

  void reserve(std::size_t pairs) {
    int bits = bits_;
    while ((std::size_t{1} << bits) <= 2 * pairs) ++bits;
    if (bits == bits_) return;
    slots_ = std::vector<std::int32_t>(std::size_t{1} << bits, -1);
    bits_ = bits;
    for (Index number = 0; number < size(); ++number)
      find(keys_[number]) = static_cast<std::int32_t>(number);
  }

 private:
  // Knuth's multiplicative hash, by 2⁶⁴ over the golden ratio.
  std::int32_t& find(std::uint64_t key) {
    std::size_t at = key * 0x9E3779B97F4A7C15 >> (64 - bits_);
    while (slots_[at] >= 0 && keys_[slots_[at]] != key) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  int bits_ = 0;
  std::vector<std::int32_t> slots_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace fastols
