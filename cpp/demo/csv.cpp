#include "csv.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <stdexcept>

namespace {

/// Reads rows whose fields may be quoted, and whose lines end in LF, CR LF or CR.
class RowReader {
 public:
  explicit RowReader(std::istream& stream) : stream_(stream) {}

  std::size_t line = 1;  ///< on which the last row began

  /// The fields, less their padding; none at the end of the file.
  std::vector<std::string> next() {
    if (stream_.peek() == EOF) return {};
    line = nextLine_;
    std::vector<std::string> fields(1);
    bool isQuoted = false;
    for (char c; stream_.get(c);) {
      if (c == '\r' && stream_.peek() == '\n') continue;
      const bool endsLine = c == '\r' || c == '\n';
      nextLine_ += endsLine;
      if (endsLine && !isQuoted) break;
      std::string& field = fields.back();
      if (c == '"' && isQuoted && stream_.peek() == '"') {
        field += static_cast<char>(stream_.get());
      } else if (c == '"' && (isQuoted || field.find_first_not_of(' ') == field.npos)) {
        isQuoted = !isQuoted;
      } else if (c == ',' && !isQuoted) {
        fields.emplace_back();
      } else {
        field += static_cast<unsigned char>(c) < ' ' ? ' ' : c;  // a terminal would obey it
      }
    }
    for (std::string& field : fields) {
      field.erase(field.find_last_not_of(' ') + 1);
      field.erase(0, field.find_first_not_of(' '));
    }
    return fields;
  }

 private:
  std::istream& stream_;
  std::size_t nextLine_ = 1;
};

std::optional<double> numberIn(const std::string& field) {
  char* end = nullptr;
  const double value = std::strtod(field.c_str(), &end);
  const bool whole = !field.empty() && end == field.c_str() + field.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

Dataset readCsv(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("Cannot open " + path + ".");
  Dataset data;
  std::vector<double> values;
  for (const int byte : {0xEF, 0xBB, 0xBF}) {  // UTF-8's byte order mark
    if (file.peek() == byte) file.get();
  }
  RowReader reader(file);
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error(path + ", line " + std::to_string(reader.line) + ": " + cause +
                             ". This demo reads a header and numbers, separated by commas; "
                             "`fastols fit` reads other files.");
  };
  for (std::vector<std::string> fields; !(fields = reader.next()).empty();) {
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
  if (file.bad()) throw std::runtime_error("Cannot read " + path + ".");
  if (values.empty()) refuse("there are no rows");
  const auto columns = static_cast<Eigen::Index>(data.names.size());
  const auto rows = static_cast<Eigen::Index>(values.size()) / columns;
  data.values = Eigen::MatrixXd::Map(values.data(), columns, rows).transpose();
  return data;
}
