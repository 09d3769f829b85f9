// v ↦ XᵀX·v from the rows themselves, in doubles and in one read: the fitted values of v, and their
// products with the columns.
#pragma once

#include <deque>

#include "data/block.hpp"
#include "data/joint_rows.hpp"

namespace fastols {

/// It keeps the rows' entries, which are a copy unless they are those of one CSR matrix of doubles.
class Curvature {
 public:
  /// The moments are those of all rows of the data, and need no products.
  Curvature(const Table& data, const Moments& moments, bool isCentred, Workers& workers);
  Curvature(const Curvature&) = delete;

  /// Both have an entry for each column of X.
  void multiply(const Eigen::VectorXd& v, Eigen::VectorXd& image);

 private:
  struct Part {
    Part(const Layout& layout, const Reading& reading, Rows rows, Index packed);

    Rows rows;
    EntryWindow window;
    Block block;
    Packed fitted, sums;
    std::vector<FactorAndSum> slots;
  };

  void multiply(Part& part, const Eigen::VectorXd& v) const;

  Workers& workers_;
  Reading reading_;
  JointRows joint_;
  std::vector<double> shift_;
  Layout layout_;
  Eigen::VectorXd offsets_;   // the means of the shifted columns; 0 unless they are to be centred
  Eigen::VectorXd ofPacked_;  // the factors of the ones and the packed columns
  std::deque<Part> parts_;
  double cycles_;
};

/// Roughly what one Curvature::multiply takes.
double cyclesOfCurvature(const Table& data);

}  // namespace fastols
