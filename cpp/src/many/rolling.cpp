// A fit for each row's window. No row is ever subtracted, or an outlier would stay in the sums
// after it had left. Consecutive windows make a run, and each is the merge of three parts:
//
//   rows that leave during the run | rows that stay throughout | rows that enter during it
//
// The first is summed backwards and the last forwards, so a row costs the same whatever the window.
#include <algorithm>

#include "data/checks.hpp"
#include "data/dense_table.hpp"
#include "many/checks.hpp"
#include "many/fitting.hpp"
#include "many/series.hpp"
#include "many/stretches.hpp"
#include "moments/measure.hpp"

namespace fastols {
namespace {

struct Run {
  Rows rows;          // at which its windows end
  Index seriesFirst;  // the first row of their series
  Index firstStart;   // of its first window
  Rows staying;
};

/// The longest runs in which at most kLongestPiece rows enter and as many leave, and none does
/// both.
std::vector<Run> runsOf(const Series& series) {
  std::vector<Run> runs;
  for (const Rows each : series.all()) {
    for (Index done = 0; done < each.count; done += runs.back().rows.count) {
      const Index first = each[done], start = series.startOf(first, each.first);
      const Index latestStart = std::min(first, start + kLongestPiece);
      Index count = 1;
      for (Index step = kLongestPiece / 2; step > 0; step /= 2) {
        const Index last = first + count + step - 1;
        if (done + count + step <= each.count && series.startOf(last, each.first) <= latestStart)
          count += step;
      }
      const Index lastStart = series.startOf(first + count - 1, each.first);
      runs.push_back({{first, count}, each.first, start, {lastStart, first - lastStart}});
    }
  }
  return runs;
}

/// The records of the staying rows of some runs. All runs give cuts, since none is long.
Stretches stretchesFor(const std::vector<Run>& some, const std::vector<Run>& all,
                       const LaneRows& source, Workers& workers) {
  std::vector<Rows> wanted;
  std::vector<Index> cuts;
  for (const Run& run : some) {
    if (run.staying.count == 0) continue;
    wanted.push_back(run.staying);
    cuts.push_back(run.staying.first);
  }
  for (std::size_t k = 0; !wanted.empty() && k < all.size(); ++k) cuts.push_back(all[k].rows.first);
  std::inplace_merge(cuts.begin(), cuts.begin() + static_cast<Index>(wanted.size()), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return {source, std::move(cuts), wanted, workers};
}

/// What all threads share.
struct Job {
  const Series& series;
  LaneRows source;
  const LaneProblem& problem;
  double leastRows;
  double leastReach;  // a window that has fewer places than this is not fitted
};

/// One thread's work: a run in each lane.
class Slider {
 public:
  Slider(const Job& job, const Stretches& stretches, Index mostSteps)
      : job_(job),
        stretches_(stretches),
        lanes_(kernels().lanes),
        work_(job.source.shape, mostSteps),
        staying_(lanes_ * lengthOf(job.source.shape)),
        entering_(lanes_ * mostSteps),
        leaving_(entering_.size()),
        fits_(entering_.size()),
        leastRows_(entering_.size()) {}

  /// In twice the precision, only the windows that were declined are fitted.
  LaneReport slide(const Run* runs, Index count) {
    Index steps[kLine] = {};
    const double* staying[kLine];
    bool anyStay = false, anyLeave = false;
    for (Index lane = 0; lane < lanes_; ++lane) {
      staying[lane] = work_.empty();
      if (lane >= count) continue;
      const Run& run = runs[lane];
      steps[lane] = schedule(run, lane);
      anyLeave |= run.staying.first > run.firstStart;
      if (run.staying.count == 0) continue;
      anyStay = true;
      double* const record = &staying_[lane * lengthOf(job_.source.shape)];
      staying[lane] = record;
      work_.startMerge(record);
      stretches_.addTo(work_, run.staying);
    }
    work_.finishMerges();
    const Index most = *std::max_element(steps, steps + lanes_);
    for (Index lane = 0; lane < lanes_; ++lane) {
      for (Index step = steps[lane]; step < most; ++step) set(step * lanes_ + lane, kIdle, kIdle);
    }
    return kernels().slideWindows(
        job_.source, job_.problem,
        {most, anyStay ? staying : nullptr, entering_.data(), anyLeave ? leaving_.data() : nullptr,
         fits_.data(), leastRows_.data()},
        work_.room());
  }

 private:
  void set(Index at, Index entering, Index leaving, Index fit = kIdle,
           double leastRows = HUGE_VAL) {
    entering_[at] = entering;
    leaving_[at] = leaving;
    fits_[at] = fit;
    leastRows_[at] = leastRows;
  }

  /// Returns its steps. A row at which several leave takes one for each.
  Index schedule(const Run run, Index lane) {
    const Job job = job_;
    const Index lanes = lanes_;
    Index at = lane, start = run.firstStart;
    for (Index row = run.rows.first; row < run.rows.first + run.rows.count; ++row, at += lanes) {
      const Index next = job.series.startOf(row, run.seriesFirst);
      for (; start + 1 < next; at += lanes) set(at, kIdle, start++);
      const Index fit = job.series.originOf(row);
      const bool isWanted =
          job.source.precision == Precision::Double || job.problem.status[fit] == kDeclined;
      const bool isFull = static_cast<double>(row + 1 - next) >= job.leastReach;
      set(at, row, start < next ? start : kIdle, isWanted ? fit : kIdle,
          isFull && isWanted ? job.leastRows : HUGE_VAL);
      start = next;
    }
    return at / lanes;
  }

  const Job& job_;
  const Stretches& stretches_;
  Index lanes_;
  RecordWork work_;
  std::vector<double> staying_;
  Array<Index> entering_, leaving_, fits_;
  Array<double> leastRows_;
};

/// Returns the runs that have a declined window.
std::vector<Run> slideAll(const std::vector<Run>& runs, const Stretches& stretches, const Job& job,
                          bool& isSuspect, Workers& workers) {
  Index mostSteps = 1, allSteps = 0;
  for (const Run& run : runs) {
    mostSteps = std::max(mostSteps, run.rows.count + run.staying.first - run.firstStart);
    allSteps += run.rows.count;
  }
  const RecordShape shape = job.source.shape;
  const double cycles = cyclesPerStep(shape) * static_cast<double>(1 + shape.size / 8);
  const Index lanes = kernels().lanes, count = static_cast<Index>(runs.size());
  const Index length =
      lanes * (1 + static_cast<Index>(2e4 / (cycles * static_cast<double>(mostSteps))));
  const auto hasDeclined = [&](const Run& run) {
    for (Index r = 0; r < run.rows.count; ++r) {
      if (job.problem.status[job.series.originOf(run.rows[r])] == kDeclined) return true;
    }
    return false;
  };
  struct Part {
    Slider slider;
    bool isSuspect = false;
    std::vector<Run> declined = {};
  };
  std::vector<Run> declined;
  const Index tasks = piecesOf(count, length);
  workers.reduce(
      tasks, workers.threadsFor(tasks, cycles * static_cast<double>(allSteps)),
      [&] { return Part{Slider(job, stretches, mostSteps)}; },
      [&](Part& part, Index i) {
        for (Index at = i * length; at < std::min(count, (i + 1) * length); at += lanes) {
          const Run *const first = &runs[at], *const end = first + std::min(lanes, count - at);
          const LaneReport report = part.slider.slide(first, end - first);
          part.isSuspect |= report.isSuspect;
          if (report.hasDeclined)
            std::copy_if(first, end, std::back_inserter(part.declined), hasDeclined);
        }
      },
      [&](Part& part) {
        isSuspect |= part.isSuspect;
        declined.insert(declined.end(), part.declined.begin(), part.declined.end());
        part.declined.clear();
      });
  return declined;
}

std::vector<double> sharesOf(const Table& data, Rows rows, Workers& workers) {
  if (std::none_of(data.x.begin(), data.x.end(), std::mem_fn(&Column::isCategory))) return {};
  const Moments all =
      measure(data, rows, Precision::Double, Missing::Drop, workers, Products::None);
  return {all.mean.begin(), all.mean.end() - 1};
}

void leaveUnfitted(Fits& fits, Index fit) {
  fits.observations[fit] = 0;
  fits.status[fit] = FitStatus::TooFewRows;
  for (Array<double>* values : {&fits.coef, &fits.standardError, &fits.sigma, &fits.r2}) {
    const Index each = static_cast<Index>(values->size()) / fits.size();
    std::fill_n(values->begin() + fit * each, each, NAN);
  }
}

}  // namespace

Fits rolling(const Table& data, const Window& window, const Options& options,
             Statistics statistics) {
  checkOptionsOfMany(options);
  const Rows rows = checkedRowsOfMany(data, kMaxColumnsInWindows);
  if (rows.count == 0) checkNotEmpty(Moments());
  Workers workers(options);
  const Series series(window, rows, data.firstRow, workers);
  DenseTable dense(data);
  Fitting fitting(rows.count, Design(data.x), sharesOf(data, series.inAny(), workers),
                  epsilonsOf(dense.table), bool(window.halflife), options, statistics);
  Fits& fits = fitting.fits;
  std::vector<Column> fitted;
  for (Index j : fits.columns) fitted.push_back(std::move(dense.table.x[j]));
  dense.table.x = std::move(fitted);
  LaneTable table(dense.table);
  table.load(rows, series.places(), workers);

  const bool isOfRows = window.length && window.length->unit == Length::Unit::Rows;
  const Index leastRows = window.leastRows.value_or(options.isPenalised() ? 1 : fits.terms());
  const std::vector<Run> all = runsOf(series);
  std::vector<Run> left = all;
  bool isSuspect = false;
  for (const Precision precision : {Precision::Double, Precision::Twice}) {
    if (left.empty()) break;
    const Job job{series, table.rows(precision, series.fading()), fitting.problem,
                  static_cast<double>(leastRows),
                  isOfRows && !window.leastRows ? window.length->value : 0.0};
    left = slideAll(left, stretchesFor(left, all, job.source, workers), job, isSuspect, workers);
  }
  if (isSuspect) checkValues(data, series.inAny(), Missing::Drop);
  for (Index r = 0; r < series.inNone().count; ++r) leaveUnfitted(fits, series.originOf(r));
  return std::move(fits);
}

}  // namespace fastols
