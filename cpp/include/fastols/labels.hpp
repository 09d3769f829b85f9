// From labels, which are whole numbers or text, to the codes that factors and clusters need.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "fastols/options.hpp"

namespace fastols {

/// Rows of UTF-8 in one of Arrow's three layouts.
struct TextChunk {
  enum class Layout { Offsets32, Offsets64, Views };

  Layout layout;
  Index rows;
  const void* entries;                  ///< the offsets or the views, from the first row on
  const void* const* buffers;           ///< of the bytes; only views have more than one
  const std::uint8_t* valid = nullptr;  ///< as in Chunk
  Index firstBit = 0;
};

/// Distinct labels, each at its code. A missing label has the code −1.
class Labels {
 public:
  /// Those of a column, whose rows' codes are written to `codes`. Nothing, unless all its values
  /// are whole and within 63 bits. Times count by their ticks.
  static std::optional<Labels> of(const Column& column, std::int32_t* codes,
                                  const Options& options = {});
  static Labels of(const std::vector<TextChunk>& text, std::int32_t* codes,
                   const Options& options = {});

  explicit Labels(bool isText = false) : isText_(isText) {}

  bool isText() const { return isText_; }
  Index size() const { return static_cast<Index>(keys_.size()); }
  std::int64_t number(Index code) const { return static_cast<std::int64_t>(keys_[code]); }
  std::string text(Index code) const;

  /// Whether no text has a byte beyond ASCII, or white space at an end.
  bool arePlain() const;

  /// The code of a label, which is added if it is new.
  std::int32_t add(std::int64_t label);
  std::int32_t add(std::string_view label);

  /// The code of each of the others, which are of the same kind. One that is new is added, or
  /// without `adds` gets size(). The first search builds an index, so this is not const.
  std::vector<std::int32_t> codesOf(const Labels& others, bool adds);

 private:
  struct Slot {
    std::uint64_t key;
    std::int32_t code = -1;
  };
  struct Label;

  template <class Read>
  static Labels hashed(bool isText, Index rows, std::int32_t* codes, const Options& options,
                       Read read);
  void findAll(const Label* labels, Index count, bool adds, std::int32_t* codes);
  std::int32_t find(std::uint64_t key, std::string_view longText, bool adds);
  std::string_view longText(Index code) const;
  std::size_t placeOf(std::uint64_t key) const;
  void makeRoom(Index more);

  bool isText_;
  /// A number; text of up to 7 bytes, with its length; or a hash of longer text.
  std::vector<std::uint64_t> keys_;
  std::string bytes_;        // of the longer texts
  std::vector<Index> ends_;  // in bytes_, for each label up to the last long one
  std::vector<Slot> slots_;  // an open hash table
  int bits_ = 0;
};

/// For each of so many codes a row that has it, or −1 if none does.
std::vector<Index> rowsWith(const std::int32_t* codes, Index rows, Index levels);

/// codes[r] = table[codes[r]], where that is not missing.
void recode(std::int32_t* codes, Index rows, const std::vector<std::int32_t>& table);

}  // namespace fastols
