#include "inference/clusterings.hpp"

#include <bitset>
#include <utility>

#include "moments/sums_by_code.hpp"

namespace fastols {
namespace {

constexpr std::size_t kMostWays = 6;  // each doubles the work

/// A batch of a long stream has few of all clusters. Number those from 0, and give what they were.
std::vector<Index> renumberIfFew(Codes& clusters, Workers& workers) {
  if (clusters.end() <= clusters.rows()) return {};
  PairNumbering numbering;
  std::vector<std::int32_t> codes(clusters.rows());
  for (Index r = 0; r < clusters.rows(); ++r)
    codes[r] = static_cast<std::int32_t>(clusters[r] < 0 ? -1 : numbering(0, clusters[r]));
  clusters = Codes(std::move(codes), workers);
  std::vector<Index> numbers;
  for (Index code = 0; code < numbering.size(); ++code) numbers.push_back(numbering.second(code));
  return numbers;
}

/// One thread's work on a batch.
class Scorer {
 public:
  Scorer(const std::vector<Codes>& sets, const Forms& toResidual, SumsByCode& sums)
      : sets_(sets),
        toResidual_(toResidual),
        sums_(sums),
        residuals_(kBlockRows, 1),
        scores_(kBlockRows, sums.tables.front().width()),
        cells_(sets.size()) {}

  void add(const Block& block) {
    const Panel z = block.z(), scores = scores_.panel();
    const Rows rows = block.source();
    const double* const e = residuals_.hi(0);
    toResidual_.apply(block, residuals_.panel());
    for (const Codes& clusters : sets_) {
      for (Index r = 0; clusters.hasMissing() && r < rows.count; ++r) {
        if (clusters[rows[r]] < 0 && z.hi[r] != 0)
          refuse("groups has a missing value in a row that was fitted; fill it in.");
      }
    }
    kernels().scaleRows(slice(z, 0, scores.columns - 1), e, block.rows(), scores);
    std::copy_n(z.hi, block.rows(), scores_.hi(scores.columns - 1));
    sums_.add(rows, scores, block.prefetch());
    for (std::size_t set = 0; block.entries().rows > 0 && set < sets_.size(); ++set) {
      forEachEntry(block.entries(), [&](Index r, Index column, double value) {
        if (z.hi[r] == 0) return;
        cells_[set].push_back({sets_[set].data()[rows[r]], static_cast<std::int32_t>(column),
                               e[r] * z.hi[r] * value});
      });
    }
  }

  void commit(std::vector<ClusterScores>& batch) {
    sums_.commit();
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      batch[set].add(cells_[set]);
      cells_[set].clear();
    }
  }

 private:
  const std::vector<Codes>& sets_;
  const Forms& toResidual_;
  SumsByCode::Part sums_;
  Packed residuals_, scores_;
  std::vector<std::vector<ClusterScores::Cell>> cells_;
};

}  // namespace

/// After each way come the earlier sets crossed with it.
void Clusterings::addCrossings(std::vector<Codes>& sets, Workers& workers) {
  for (const Codes& way : std::exchange(sets, {})) {
    const std::size_t earlier = sets.size();
    sets.push_back(way);
    for (std::size_t set = 0; set < earlier; ++set) {
      PairNumbering& numbering = numberings_[sets.size()];
      std::vector<std::int32_t> pairs(way.rows());
      for (Index r = 0; r < way.rows(); ++r) {
        const Index other = sets[set][r];
        pairs[r] =
            static_cast<std::int32_t>(other < 0 || way[r] < 0 ? -1 : numbering(other, way[r]));
      }
      sets.emplace_back(std::move(pairs), workers);
    }
  }
}

Fingerprint Clusterings::add(const ScorePass& pass, std::vector<Codes> sets) {
  if (sets.empty() || sets.size() > kMostWays)
    refuse("Cluster in 1 to ", kMostWays, " ways, not ", sets.size(), ".");
  const std::size_t count = (std::size_t{1} << sets.size()) - 1;
  if (!scores_.empty() && scores_.size() != count)
    refuse("All batches must be clustered in as many ways.");
  numberings_.resize(count);
  addCrossings(sets, pass.workers);

  const Index width = pass.layout.packedWidth() - pass.model.moments().targets + 1;
  std::vector<Index> ends, levels;
  std::vector<std::vector<Index>> numbers;
  std::vector<ClusterScores> batch;
  for (Codes& clusters : sets) {
    ends.push_back(clusters.end());
    numbers.push_back(scores_.empty() ? std::vector<Index>()
                                      : renumberIfFew(clusters, pass.workers));
    levels.push_back(clusters.end());
    batch.emplace_back(pass.layout, levels.back(), width);
  }
  SumsByCode sums(sets, levels, width);
  const Forms toResidual(pass.layout, pass.whitening.fromRow.rightCols(1));
  Fingerprint fingerprint =
      pass.run([&] { return Scorer(sets, toResidual, sums); }, std::mem_fn(&Scorer::add),
               [&](Scorer& scorer) { scorer.commit(batch); }, sums.partLength());
  for (std::size_t set = 0; set < count; ++set) batch[set].setPacked(std::move(sums.tables[set]));
  for (std::size_t set = 0; set < scores_.size(); ++set)
    scores_[set].makeRoomFor(batch[set], ends[set]);
  for (std::size_t set = 0; set < scores_.size(); ++set)
    scores_[set].merge(batch[set], numbers[set]);
  if (scores_.empty()) scores_ = std::move(batch);
  return fingerprint;
}

Index Clusterings::fewest(Workers& workers) const {
  Index fewest = scores_.front().count(workers);
  for (std::size_t mask = 2; mask <= scores_.size(); mask *= 2)
    fewest = std::min(fewest, scores_[mask - 1].count(workers));
  return fewest;
}

Meat Clusterings::meat(const Whitening& whitening, Workers& workers) const {
  Meat meat = scores_.front().meat(whitening, workers);
  for (std::size_t mask = 2; mask <= scores_.size(); ++mask) {
    const bool isOdd = std::bitset<kMostWays>(mask).count() % 2 == 1;
    meat.add(scores_[mask - 1].meat(whitening, workers), isOdd ? 1.0 : -1.0);
  }
  return meat;
}

}  // namespace fastols
