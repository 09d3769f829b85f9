#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

struct Dataset {
  std::vector<std::string> names;
  Eigen::MatrixXd values;  // the target is the last column
};

/// Read a plain CSV file: a header, then numbers, all separated by commas. Anything else throws
/// std::runtime_error with the line number.
Dataset readCsv(const std::string& path);
