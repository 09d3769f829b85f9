// Each row's prediction by the fit of its group.
#include <algorithm>
#include <utility>

#include "data/checks.hpp"
#include "data/dense_table.hpp"
#include "fastols/inference.hpp"
#include "many/checks.hpp"
#include "many/group_records.hpp"
#include "many/ordered_columns.hpp"

namespace fastols {
namespace {

class Predictor {
 public:
  Predictor(const GroupFits& fits, const Table& features)
      : moments_(fits.moments),
        fits_(fits),
        features_(features),
        dense_(features),
        fitted_(fits.moments, fits.columns) {
    for (Index j : fits.columns) columns.push_back(&dense_.table.x.at(j));
  }

  /// 0 for each row that can be predicted, and NaN for one that is incomplete or has a new level.
  void screen(Rows rows, double* out) const {
    std::fill_n(out, rows.count, 0.0);
    forEachColumn(features_, [&](const Column& column, Index first) {
      if (!column.isCategory()) return;
      std::vector<double> codes(rows.count);
      decode(column, rows, codes.data());
      for (Index r = 0; r < rows.count; ++r) {
        const bool isLevel = codes[r] >= 0 && codes[r] < static_cast<double>(column.levels);
        if (!isLevel || fits_.shares.at(first + static_cast<Index>(codes[r])) == 0) out[r] = NAN;
      }
    });
  }

  /// ŷ = ȳ + (x − x̄)·W, so that an offset in x costs no digits.
  double predict(Index group, const Values* x, Index r) const {
    const double* const coef = &fits_.coef[group * fits_.terms() + fits_.hasIntercept];
    double sum = 0.0;
    for (std::size_t j = 0; j < columns.size(); ++j)
      sum += coef[j] * less(x[j], r, centreOf(group, fits_.columns[j]));
    return sum + centreOf(group, moments_.design.width()).hi;
  }

  /// A group that lacks coefficients still determines the rows that keep to its columns' relations.
  /// A single fit of its moments tells which those are.
  void predictAlone(Index group, Rows rows, double* out) const {
    std::vector<double> room;
    Moments moments = momentsOfRecord(
        fitted_.of(group, room), {static_cast<Index>(columns.size()) + 1, false}, fitted_.epsilon);
    OrderedColumns given(columns);
    Workers workers = Workers::alone();
    given.load(rows, nullptr, workers);
    Eigen::MatrixXd x(rows.count, moments.features());
    Table table;
    for (Index j = 0; j < x.cols(); ++j) {
      // Values that a double may not hold are shifted before they are rounded.
      const double shift = given.values()[j].lo ? centreOf(group, fits_.columns[j]).hi : 0.0;
      moments.mean[j] -= shift;
      for (Index r = 0; r < rows.count; ++r) x(r, j) = less(given.values()[j], r, shift);
      table.x.emplace_back(Type::Float64, &x(0, j), rows.count, sizeof(double));
    }
    Options options;
    options.ridge = fits_.ridge;
    options.fitIntercept = fits_.hasIntercept;
    options.singular = Singular::Drop;
    options.threads = 1;
    Model model(options);
    model.fit(std::move(moments));
    std::vector<double> predictions(rows.count);
    model.predictInto(table, predictions.data());
    const auto isEstimable = std::make_unique<bool[]>(rows.count);
    Estimability(model).check(table, isEstimable.get());
    for (Index r = 0; r < rows.count; ++r) out[rows[r]] = isEstimable[r] ? predictions[r] : NAN;
  }

  std::vector<const Column*> columns;  ///< those that are fitted

 private:
  DoubleDouble centreOf(Index group, Index column) const {
    const double* const mean = recordOf(moments_, group) + meanAt(column);
    return fits_.hasIntercept ? DoubleDouble(mean[0], mean[lowPartsAt(shapeOf(moments_))]) : 0.0;
  }

  static double less(const Values& x, Index r, DoubleDouble centre) {
    return (x.hi[r * x.stride] - centre.hi) + ((x.lo ? x.lo[r * x.stride] : 0.0) - centre.lo);
  }

  const GroupMoments& moments_;
  const GroupFits& fits_;
  const Table& features_;
  const DenseTable dense_;
  FittedRecords fitted_;
};

}  // namespace

void GroupFits::predictInto(const Table& data, const Column& groups, double* out,
                            const Options& options) const {
  const Table features{data.x, {}, std::nullopt, data.firstRow};
  const Rows rows = checkedRows(features);
  if (!moments.design.fits(data.x)) refuse("X must have the columns that were fitted.");
  Workers workers(options);
  const Codes codes(checkedGroups(groups, rows), workers);
  const Predictor predictor(*this, features);

  struct Part {
    OrderedColumns columns;
    Rows rows = {};
    bool hasInfinity = false;
    std::vector<Index> lacking = {};  // the rows whose groups lack coefficients
  };
  const auto predict = [&](Part& part, Index i) {
    const Rows some = part.rows = rows.from(i * Codes::kStretch, Codes::kStretch);
    Workers own = Workers::alone();
    part.columns.load(some, nullptr, own);
    const Values* const x = part.columns.values();
    double* const values = out + some.first;
    predictor.screen(some, values);
    for (std::size_t j = 0; j < predictor.columns.size(); ++j) {
      for (Index r = 0; r < some.count; ++r) values[r] += 0 * x[j].hi[r * x[j].stride];
    }
    for (Index r = 0; r < some.count; ++r) {
      const Index g = codes[some[r]];
      const bool isComplete = values[r] == 0;
      for (std::size_t j = 0; !isComplete && j < predictor.columns.size(); ++j)
        part.hasInfinity |= std::isinf(x[j].hi[r * x[j].stride]);
      values[r] = NAN;
      if (!isComplete || g < 0 || g >= size() || observations[g] == 0) continue;
      if (status[g] == FitStatus::Ok) {
        values[r] = predictor.predict(g, x, r);
      } else if (status[g] != FitStatus::OutOfRange) {
        part.lacking.push_back(some[r]);
      }
    }
  };
  std::vector<Index> lacking;
  const Index parts = piecesOf(rows.count, Codes::kStretch);
  workers.reduce(
      parts, workers.threadsFor(parts, 8.0 * static_cast<double>(rows.count * terms())),
      [&] { return Part{OrderedColumns(predictor.columns)}; }, predict,
      [&](Part& part) {
        if (std::exchange(part.hasInfinity, false)) checkValues(features, part.rows, Missing::Drop);
        lacking.insert(lacking.end(), part.lacking.begin(), part.lacking.end());
        part.lacking.clear();
      });

  const auto byGroup = [&](Index a, Index b) { return codes[a] < codes[b]; };
  std::stable_sort(lacking.begin(), lacking.end(), byGroup);
  for (auto first = lacking.begin(); first < lacking.end(); workers.poll()) {
    const auto end = std::upper_bound(first, lacking.end(), *first, byGroup);
    predictor.predictAlone(codes[*first], {0, end - first, &*first}, out);
    first = end;
  }
}

}  // namespace fastols
