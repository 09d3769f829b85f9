#include "residuals/predict.hpp"

#include <algorithm>
#include <cmath>

#include "data/checks.hpp"
#include "data/joint_rows.hpp"
#include "data/sparse.hpp"
#include "linalg/packed.hpp"
#include "residuals/from_moments.hpp"

namespace fastols {
namespace {

// Long enough for the CPU's own prefetcher to follow each column; the sums stay in L1. Not a
// power of two, so that streams a fraction of it apart fall in different cache sets.
constexpr Index kStretch = 2040;

/// Evaluates offset + Σⱼ coefⱼ (xⱼ − shiftⱼ) on a stretch of rows, with columns numbered as in
/// Moments. A category costs one look-up a row, and a sparse matrix one product for each entry.
class Evaluator {
 public:
  Evaluator(const std::vector<Column>& columns, const std::vector<double>& shift,
            const Solution& solution, const Reading& reading)
      : columns_(columns), solution_(solution), reading_(reading), shift_(shift) {}

  /// Sparse matrices are multiplied for a whole part at once, since that may take a search in each
  /// of their columns.
  void startPart(Rows part) {
    part_ = part;
    ofSparse_.resize(0, 0);
    for (std::size_t j = 0, at = 0; j < columns_.size(); at += columns_[j++].width()) {
      if (!columns_[j].isSparse()) continue;
      if (ofSparse_.size() == 0) ofSparse_.setZero(part.count, solution_.intercept.size());
      for (Index t = 0; t < ofSparse_.cols(); ++t) {
        addSparseProducts(columns_[j], part, reading_, coefOf(t) + at, &shift_[at],
                          &ofSparse_(0, t));
      }
    }
  }

  void moveTo(Rows rows) {
    rows_ = rows;
    strips_.resize(columns_.size());
    leftToShift_.resize(columns_.size());
    for (std::size_t j = 0, at = 0; j < columns_.size(); at += columns_[j++].width()) {
      const Column& column = columns_[j];
      if (column.isSparse()) continue;
      leftToShift_[j] = shift_[at];
      const bool exactly = needsExactShift(column, shift_[at]);
      strips_[j] = exactly ? Strip{} : stripInPlace(column, rows);
      if (strips_[j].data) continue;
      decoded_.resize(columns_.size());
      decoded_[j].resize(rows.count);
      if (column.isCategory()) {
        Category(column, at, reading_).decode(rows, decoded_[j].data());
        continue;
      }
      if (exactly) {
        decodeShifted(column, rows, shift_[at], decoded_[j].data());
        leftToShift_[j] = 0.0;
      } else {
        decode(column, rows, decoded_[j].data());
      }
      strips_[j] = stripOf(decoded_[j].data());
    }
  }

  /// For the first `count` of the table's columns, which are those of X.
  void evaluate(Index target, std::size_t count, double offset, double* out) {
    const double *coef = coefOf(target), *ofStrips = coef;
    if (count != solution_.centre.size()) {  // some stand for several columns of X
      leading_.clear();
      for (std::size_t j = 0, at = 0; j < count; at += columns_[j++].width()) {
        leading_.push_back(columns_[j].isDense() ? coef[at] : 0.0);
      }
      ofStrips = leading_.data();
    }
    auto values = Eigen::ArrayXd::Map(out, rows_.count);
    values = offset;
    if (ofSparse_.size() > 0)
      values += ofSparse_.col(target).segment(rows_.first - part_.first, rows_.count);
    kernels().dot(strips_.data(), leftToShift_.data(), ofStrips, static_cast<Index>(count),
                  rows_.count, out);
    for (std::size_t j = 0, at = 0; j < decoded_.size(); at += columns_[j++].width()) {
      if (!columns_[j].isCategory()) continue;
      Category(columns_[j], at, reading_).addEffects(decoded_[j].data(), rows_.count, coef, out);
    }
  }

  /// out −= the table's column j, less its shift.
  void subtract(std::size_t j, double* out) const {
    const double factor = -1.0;
    kernels().dot(&strips_[j], &leftToShift_[j], &factor, 1, rows_.count, out);
  }

 private:
  const double* coefOf(Index target) const {
    return &solution_.coef[target * solution_.centre.size()];
  }

  const std::vector<Column>& columns_;
  const Solution& solution_;
  const Reading& reading_;
  const std::vector<double>& shift_;
  // For each of the table's columns:
  std::vector<double> leftToShift_, leading_;
  std::vector<Strip> strips_;
  std::vector<std::vector<double>> decoded_;
  Eigen::ArrayXXd ofSparse_;  // the part's rows × targets
  Rows part_, rows_;
};

/// Call visit(evaluator, stretch, total) for all stretches, and commit(total) for each part.
template <class Total, class Visit, class Commit>
void forEachStretch(const std::vector<Column>& columns, const std::vector<double>& shift,
                    const Solution& solution, const Reading& reading, Rows rows, Workers& workers,
                    Total zero, Visit visit, Commit commit) {
  // Parts are long, so that two threads seldom wait on the same fresh page of the output.
  Index cells = 0, fewest = rowsWorthSearching(columns);
  for (const Column& column : columns) {
    cells += column.isSparse() ? 1 + 3 * entriesOf(column) / (1 + column.rows()) : 1;
    cells += column.derivation ? 20 : 0;  // as much as a log takes
    if (column.isSparse())
      fewest = std::max(fewest, column.width() / 4);  // each part reads the shifts
  }
  cells *= static_cast<Index>(solution.intercept.size());
  const Index usual =
      std::clamp<Index>(std::min(rows.count / 16, (1 << 24) / cells) / kStretch, 1, 128);
  const Index length = kStretch * std::max(usual, fewest / kStretch);
  const Index parts = piecesOf(rows.count, length);
  workers.reduce(
      parts, workers.threadsFor(parts, 0.7 * static_cast<double>(rows.count * (cells + 1))),
      [&] { return std::pair(Evaluator(columns, shift, solution, reading), zero); },
      [&](auto& state, Index i) {
        const Rows part = rows.from(i * length, length);
        state.second = zero;
        state.first.startPart(part);
        for (Index r = 0; r < part.count; r += kStretch) {
          state.first.moveTo(part.from(r, kStretch));
          visit(state.first, part.from(r, kStretch), state.second);
        }
      },
      [&](auto& state) { commit(state.second); });
}

}  // namespace

void predict(const Table& data, Rows rows, const Solution& solution, const Reading& reading,
             Workers& workers, double* out) {
  const auto targets = static_cast<Index>(solution.intercept.size());
  // A NaN or infinity shows in its row's prediction. Such stretches are searched in order, so that
  // the first bad row is the one named.
  forEachStretch(
      data.x, solution.centre, solution, reading, rows, workers, std::vector<Rows>(),
      [&](Evaluator& evaluator, Rows stretch, std::vector<Rows>& suspects) {
        double buffer[kStretch];
        double* const first = out + stretch.first * targets;
        for (Index t = 0; t < targets; ++t) {
          evaluator.evaluate(t, data.x.size(), solution.atCentre[t].hi,
                             targets == 1 ? first : buffer);
          for (Index r = 0; targets > 1 && r < stretch.count; ++r) {
            first[r * targets + t] = buffer[r];
          }
        }
        const double sum = Eigen::ArrayXd::Map(first, stretch.count * targets).sum();
        if (!std::isfinite(sum)) suspects.push_back(stretch);
      },
      [&](const std::vector<Rows>& suspects) {
        for (Rows stretch : suspects) {
          for (Index r = 0; r < stretch.count; ++r) {
            if (Eigen::ArrayXd::Map(out + stretch[r] * targets, targets).allFinite()) continue;
            checkValues(data, stretch.from(r, 1), reading.missing);
          }
        }
      });
}

std::vector<double> sumSquaredResiduals(const Table& data, Rows rows, const Moments& moments,
                                        const Solution& solution, Workers& workers) {
  // The residual is a form of [X y]. Numbers are taken from their means, so offsets cost no digits.
  std::vector<Column> columns = data.x;
  columns.insert(columns.end(), data.y.begin(), data.y.end());
  const Index features = moments.features(), targets = moments.targets;
  const std::vector<double> shift = moments.meansOfNumbers();
  std::vector<double> offset;
  for (Index t = 0; t < targets; ++t) {
    offset.push_back((predictionAt(shift.data(), solution, t) - shift[features + t]).hi);
  }

  const JointRows joint(data, rows, missingRuleOf(moments));
  const std::optional<Column>& weights = joint.table().weights;
  std::vector<double> rss(targets);
  forEachStretch(
      columns, shift, solution, {}, rows, workers, rss,
      [&](Evaluator& evaluator, Rows stretch, std::vector<double>& sums) {
        Eigen::Array<double, Eigen::Dynamic, 1, 0, kStretch> e(stretch.count), w(stretch.count);
        if (weights) decode(*weights, stretch, w.data());
        for (Index t = 0; t < targets; ++t) {
          evaluator.evaluate(t, data.x.size(), offset[t], e.data());
          evaluator.subtract(data.x.size() + t, e.data());
          if (weights) e *= w.sqrt();
          // The fit refused every other way to NaN: these rows are incomplete or weigh nothing.
          const double sum = e.square().sum();
          sums[t] += std::isnan(sum) ? e.isNaN().select(0.0, e).square().sum() : sum;
        }
      },
      [&](const std::vector<double>& sums) {
        for (Index t = 0; t < targets; ++t) rss[t] += sums[t];
      });
  return rss;
}

}  // namespace fastols
