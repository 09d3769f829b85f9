#include "csv.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace {

std::vector<std::string> fieldsOf(const std::string& line) {
  constexpr char kPadding[] = " \t\r\"";
  std::vector<std::string> fields;
  std::istringstream stream(line + ',');
  for (std::string field; std::getline(stream, field, ',');) {
    field.erase(field.find_last_not_of(kPadding) + 1);
    fields.push_back(field.erase(0, field.find_first_not_of(kPadding)));
  }
  return fields;
}

std::optional<double> numberIn(const std::string& field) {
  char* end = nullptr;
  const double value = std::strtod(field.c_str(), &end);
  const bool whole = !field.empty() && end == field.c_str() + field.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

Dataset readCsv(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("Cannot open " + path + ".");
  Dataset data;
  std::vector<double> values;
  std::size_t number = 0;
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error(path + ", line " + std::to_string(std::max<std::size_t>(number, 1)) +
                             ": " + cause +
                             ". This demo reads a header and numbers, separated by commas; "
                             "`fastols fit` reads other files.");
  };
  for (std::string line; std::getline(file, line);) {
    if (++number == 1 && line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);
    const std::vector<std::string> fields = fieldsOf(line);
    const auto empties = std::count(fields.begin(), fields.end(), "");
    if (static_cast<std::size_t>(empties) == fields.size()) continue;
    if (data.names.empty()) {
      if (fields.size() < 2) refuse("the header needs at least two columns");
      if (empties > 0) refuse("a column has no name");
      if (std::all_of(fields.begin(), fields.end(), numberIn)) refuse("the header is missing");
      data.names = fields;
      continue;
    }
    if (fields.size() != data.names.size()) {
      refuse(std::to_string(fields.size()) + " fields, where the header has " +
             std::to_string(data.names.size()));
    }
    for (const std::string& field : fields) {
      const std::optional<double> value = numberIn(field);
      if (!value) refuse("'" + field + "' is not a finite number");
      values.push_back(*value);
    }
  }
  if (values.empty()) refuse("there are no rows");
  const auto columns = static_cast<Eigen::Index>(data.names.size());
  const auto rows = static_cast<Eigen::Index>(values.size()) / columns;
  data.values = Eigen::MatrixXd::Map(values.data(), columns, rows).transpose();
  return data;
}
