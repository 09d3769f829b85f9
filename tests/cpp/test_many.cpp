// Fits by group and in windows, against plain Eigen.
#include <fastols/many_fits.hpp>

#include "check.hpp"
#include "problem.hpp"

namespace {

VectorXd coefOf(const fastols::Fits& fits, int fit) {
  return VectorXd::Map(&fits.coef[fit * fits.terms()], fits.terms());
}

fastols::Column groupsOf(const Eigen::VectorXi& codes, int levels) {
  fastols::Column groups(fastols::Type::Int32, codes.data(), codes.size(), sizeof(int));
  groups.levels = levels;
  return groups;
}

}  // namespace

TEST(eachGroupIsFittedFromRowsOrFromMoments) {
  for (const int columns : {1, 3, 9}) {
    Problem problem(20003, columns);
    Eigen::VectorXi codes(20003);
    for (int r = 0; r < codes.size(); ++r) codes[r] = r < 1000 ? r / 250 : r % 21 - 1;
    for (int r = 0; r < codes.size(); ++r) problem.X(r, 0) = codes[r] == 5 ? 0.1 : problem.X(r, 0);
    const VectorXd weights = VectorXd::Random(20003).cwiseAbs();
    const fastols::Table table = fastols::tableOf(problem.X, problem.y, weights);
    const fastols::Column groups = groupsOf(codes, 21);
    const fastols::GroupMoments moments = fastols::momentsByGroup(table, groups);
    for (const auto& fits :
         {fastols::fitBy(table, groups), fastols::fitBy(moments.merged(moments))}) {
      for (const int g : {0, 3, 19})
        CHECK(isClose(coefOf(fits, g), problem.solve(0, (codes.array() == g).select(weights, 0))));
      CHECK(fits.status[5] == fastols::FitStatus::Singular && std::isnan(coefOf(fits, 5)[1]));
      CHECK(fits.status[20] == fastols::FitStatus::TooFewRows);
      VectorXd predictions(20003);
      fits.predictInto(table, groups, predictions.data());
      CHECK(std::abs(predictions[0] - problem.design().row(0).dot(coefOf(fits, 0))) < 1e-12);
    }
  }
}

TEST(eachWindowIsFittedAsItsRowsAre) {
  for (const int columns : {1, 5}) {
    Problem problem(3000, columns);
    problem.y[100] = 1e12;
    for (const int length : {20, 700}) {
      fastols::Window window;
      window.length = {static_cast<double>(length)};
      if (columns == 5) window.halflife = {50.0};
      const fastols::Fits fits = fastols::rolling(fastols::tableOf(problem.X, problem.y), window,
                                                  {}, fastols::Statistics::Classical);
      CHECK(fits.status[length - 2] == fastols::FitStatus::TooFewRows);
      for (const int last : {100 + length, 2048, 2999}) {
        VectorXd weights = VectorXd::Zero(3000);
        for (int age = 0; age < length; ++age)
          weights[last - age] = window.halflife ? std::exp2(-age / 50.0) : 1.0;
        CHECK(isClose(coefOf(fits, last), problem.solve(0, weights)) && fits.sigma[last] < 0.3);
      }
    }
  }
}

TEST(manyFitsRefuseWhatTheyCannotDo) {
  const Problem problem(10, 1);
  const fastols::Table table = fastols::tableOf(problem.X, problem.y);
  const Eigen::VectorXi codes = Eigen::VectorXi::Constant(10, 4);
  fastols::Table withCategory = table;
  withCategory.x.push_back(groupsOf(codes, 2));
  CHECK(throws<std::invalid_argument>("beyond its 2 levels",
                                      [&] { fastols::fitBy(withCategory, groupsOf(codes, 5)); }));
  Options lasso;
  lasso.alpha = 1;
  CHECK(throws<std::invalid_argument>("only 4 levels",
                                      [&] { fastols::fitBy(table, groupsOf(codes, 4)); }));
  CHECK(throws<std::invalid_argument>("plain ridge", [&] { fastols::rolling(table, {}, lasso); }));
}
