// Sums of packed columns for each level of some factors: the work of absorbed effects and of
// clusters. They are in doubles, and lighter than SumsByColumn by half.
#pragma once

#include <vector>

#include "data/codes.hpp"
#include "fastols/level_table.hpp"

namespace fastols {

/// Each part of the rows is summed by itself, over the range of codes that it has. So sorted rows
/// make many small parts, and shuffled ones few.
class SumsByCode {
 public:
  /// With so many levels for each factor.
  SumsByCode(const std::vector<Codes>& codes, const std::vector<Index>& levels, Index width,
             Workers& workers);

  Index partLength() const { return length_; }

  /// One thread's work.
  class Part {
   public:
    explicit Part(SumsByCode& total) : total_(total) {}

    /// Add the next rows of a part.
    void add(Rows rows, Panel z, Prefetch prefetch);

    /// Parts must be committed in order.
    void commit();

   private:
    void start(Rows rows);

    SumsByCode& total_;
    bool isFirst_ = false;  // which adds straight to the total, since none is committed before it
    std::vector<Codes::Range> ranges_;
    std::vector<LevelTable> sums_;
    std::vector<Codes::OfBlock> codes_;
    std::vector<RowsByLevel> targets_;
  };

  std::vector<LevelTable> tables;

 private:
  const std::vector<Codes>& codes_;
  Index length_;
};

}  // namespace fastols
