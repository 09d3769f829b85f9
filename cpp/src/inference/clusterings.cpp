#include "inference/clusterings.hpp"

#include <bitset>
#include <utility>

#include "moments/sums_by_code.hpp"

namespace fastols {
namespace {

constexpr std::size_t kMostWays = 6;  // each doubles the work

/// The labels that keyOf(row) gives, and their codes.
template <class KeyOf>
std::pair<Labels, std::vector<std::int32_t>> numbered(const ScorePass& pass, KeyOf keyOf) {
  const Index rows = pass.rows.count;
  std::vector<std::int64_t> keys(rows);
  for (Index r = 0; r < rows; ++r) keys[r] = keyOf(r);
  std::vector<std::int32_t> codes(rows);
  Labels labels = *Labels::of({Type::Int64, keys.data(), rows, sizeof(std::int64_t)}, codes.data(),
                              pass.model.options());
  return {std::move(labels), std::move(codes)};
}

/// A batch of a long stream has few of all clusters. Number those from 0, and give what they were.
std::vector<Index> renumberIfFew(Codes& clusters, const ScorePass& pass) {
  if (clusters.end() <= clusters.rows()) return {};
  auto [labels, codes] =
      numbered(pass, [&](Index r) { return clusters[r] < 0 ? kNoLabel : clusters[r]; });
  clusters = Codes(std::move(codes), pass.workers);
  std::vector<Index> numbers;
  for (Index code = 0; code < labels.size(); ++code) numbers.push_back(labels.number(code));
  return numbers;
}

/// One thread's work on a batch, for one stage.
class Scorer {
 public:
  Scorer(const ScorePass& pass, const std::vector<Codes>& sets, SumsByCode& sums)
      : sets_(sets),
        shape_(pass.layout, pass.whitening),
        forms_(pass.layout, pass.whitening.fromRow.rightCols(shape_.isWhitened ? shape_.width : 1)),
        sums_(sums),
        formed_(kBlockRows, forms_.size()),
        scores_(kBlockRows, sums.tables.front().width()),
        cells_(sets.size()) {}

  void add(const Block& block, Prefetch prefetch) {
    const Panel z = block.z(), scores = scores_.panel();
    const Rows rows = block.source();
    const double* const e = formed_.hi(forms_.size() - 1);
    forms_.apply(block, formed_.panel());
    for (const Codes& clusters : sets_) {
      for (Index r = 0; clusters.hasMissing() && r < rows.count; ++r) {
        if (clusters[rows[r]] < 0 && z.hi[r] != 0)
          refuse("groups has a missing value in a row that was fitted; fill it in.");
      }
    }
    kernels().scaleRows(slice(shape_.isWhitened ? formed_.panel() : z, 0, scores.columns - 1), e,
                        block.rows(), scores);
    std::copy_n(z.hi, block.rows(), scores_.hi(scores.columns - 1));
    sums_.add(rows, scores, prefetch);
    for (std::size_t set = 0; block.entries().rows > 0 && set < sets_.size(); ++set) {
      forEachEntry(block.entries(), [&](Index r, Index column, double value) {
        if (z.hi[r] == 0) return;
        cells_[set].push_back({sets_[set].data()[rows[r]], static_cast<std::int32_t>(column),
                               e[r] * z.hi[r] * value});
      });
    }
  }

  /// To one of those for each set.
  void commit(ClusterScores* scores) {
    sums_.commit();
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      scores[set].add(cells_[set]);
      cells_[set].clear();
    }
  }

 private:
  const std::vector<Codes>& sets_;
  ClusterScores::Shape shape_;
  Forms forms_;  // the residual is the last
  SumsByCode::Part sums_;
  Packed formed_, scores_;
  std::vector<std::vector<ClusterScores::Cell>> cells_;
};

/// For each stage, those of each set.
Fingerprint score(const std::vector<ScorePass>& stages, const std::vector<Codes>& sets,
                  std::vector<ClusterScores>& scores) {
  const ScorePass& pass = stages.front();
  std::vector<Index> levels;
  for (const Codes& clusters : sets) levels.push_back(clusters.end());
  std::vector<SumsByCode> sums;
  for (const ScorePass& stage : stages) {
    const ClusterScores::Shape shape(pass.layout, stage.whitening);
    sums.emplace_back(sets, levels, shape.width, pass.workers);
    for (Index count : levels) scores.emplace_back(pass.layout, shape, count);
  }
  Fingerprint fingerprint = pass.run(
      [&] {
        std::vector<Scorer> scorers;
        for (std::size_t at = 0; at < stages.size(); ++at)
          scorers.emplace_back(stages[at], sets, sums[at]);
        return scorers;
      },
      [](std::vector<Scorer>& scorers, const Block& block) {
        for (Scorer& scorer : scorers)
          scorer.add(block, &scorer == scorers.data() ? block.prefetch() : Prefetch{});
      },
      [&](std::vector<Scorer>& scorers) {
        for (std::size_t at = 0; at < stages.size(); ++at)
          scorers[at].commit(&scores[at * sets.size()]);
      },
      sums.front().partLength());
  for (std::size_t at = 0; at < scores.size(); ++at)
    scores[at].setPacked(std::move(sums[at / sets.size()].tables[at % sets.size()]));
  return fingerprint;
}

}  // namespace

/// After each way come the earlier sets crossed with it.
void Clusterings::addCrossings(std::vector<Codes>& sets, const ScorePass& pass) {
  for (const Codes& way : std::exchange(sets, {})) {
    const std::size_t earlier = sets.size();
    sets.push_back(way);
    for (std::size_t set = 0; set < earlier; ++set) {
      auto [labels, codes] = numbered(pass, [&other = sets[set], &way](Index r) {
        return other[r] < 0 || way[r] < 0 ? kNoLabel : other[r] << 32 | way[r];
      });
      Labels& known = numberings_[sets.size()];
      if (known.size() == 0) {
        known = std::move(labels);
      } else {
        recode(codes.data(), way.rows(), known.codesOf(labels, true));
      }
      sets.emplace_back(std::move(codes), pass.workers);
    }
  }
}

Fingerprint Clusterings::add(const std::vector<ScorePass>& stages, std::vector<Codes> sets) {
  if (sets.empty() || sets.size() > kMostWays)
    refuse("Cluster in 1 to ", kMostWays, " ways, not ", sets.size(), ".");
  const std::size_t count = (std::size_t{1} << sets.size()) - 1;
  if (!scores_.empty() && numberings_.size() != count)
    refuse("All batches must be clustered in as many ways.");
  numberings_.resize(count);
  addCrossings(sets, stages.front());
  std::vector<Index> ends;
  std::vector<std::vector<Index>> numbers(count);
  for (std::size_t set = 0; set < count; ++set) {
    ends.push_back(sets[set].end());
    if (!scores_.empty()) numbers[set] = renumberIfFew(sets[set], stages.front());
  }
  std::vector<ClusterScores> batch;
  Fingerprint fingerprint = score(stages, sets, batch);
  for (std::size_t at = 0; at < scores_.size(); ++at)
    scores_[at].makeRoomFor(batch[at], ends[at % count]);
  for (std::size_t at = 0; at < scores_.size(); ++at)
    scores_[at].merge(batch[at], numbers[at % count]);
  if (scores_.empty()) scores_ = std::move(batch);
  return fingerprint;
}

Index Clusterings::fewest(Workers& workers) const {
  Index fewest = scores_.front().count(workers);
  for (std::size_t mask = 2; mask <= numberings_.size(); mask *= 2)
    fewest = std::min(fewest, scores_[mask - 1].count(workers));
  return fewest;
}

Meat Clusterings::meat(std::size_t stage, const Whitening& whitening, Workers& workers) const {
  const ClusterScores* const scores = &scores_[stage * numberings_.size()];
  Meat meat = scores[0].meat(whitening, workers);
  for (std::size_t mask = 2; mask <= numberings_.size(); ++mask) {
    const bool isOdd = std::bitset<kMostWays>(mask).count() % 2 == 1;
    meat.add(scores[mask - 1].meat(whitening, workers), isOdd ? 1.0 : -1.0);
  }
  return meat;
}

}  // namespace fastols
