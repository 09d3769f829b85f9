#include "data/category.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/checks.hpp"

namespace fastols {

void Category::decode(Rows rows, double* codes) const {
  fastols::decode(column_, rows, codes);
  const auto levels = static_cast<double>(column_.levels);
  std::optional<double> unseen;
  for (double* code = codes; code < codes + rows.count; ++code) {
    if (!(*code >= 0)) {
      *code = NAN;
    } else if (*code >= levels || (reading_.fitted && share(static_cast<Index>(*code)) <= 0)) {
      if (!unseen) unseen = codeOfUnseen(*code);
      *code = *unseen;
    }
  }
}

double Category::codeOfUnseen(double code) const {
  if (!reading_.fitted) {
    refuse("A category column has the code ", code, ", but only ", column_.levels, " levels.");
  }
  if (reading_.unseen == Unseen::Raise) {
    refuse("A category column has the code ", code, ", which no fitted row had. Set ",
           "Options::unseen = Unseen::Mean to give it the mean effect of the others.");
  }
  if (reading_.unseen == Unseen::NotANumber) return NAN;
  if (reading_.unseen == Unseen::Mean) return static_cast<double>(column_.levels);
  const Design& design = reading_.fitted->design;
  return static_cast<double>(design.baselineOf(design.termOf(first_), reading_.fitted->hasRows()));
}

void Category::addEffects(const double* codes, Index rows, const double* coef, double* out) const {
  double mean = 0.0;
  for (Index level = 0; reading_.unseen == Unseen::Mean && level < column_.levels; ++level) {
    mean += share(level) * coef[first_ + level];
  }
  for (Index r = 0; r < rows; ++r) {
    const bool isLevel = codes[r] < static_cast<double>(column_.levels);
    out[r] += isLevel                ? coef[first_ + static_cast<Index>(codes[r])]
              : std::isnan(codes[r]) ? NAN
                                     : mean;
  }
}

}  // namespace fastols
