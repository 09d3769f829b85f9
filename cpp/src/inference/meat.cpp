#include "inference/meat.hpp"

namespace fastols {

Meat::Meat(Eigen::MatrixXd denseBlock, Eigen::MatrixXd acrossBlock, Eigen::VectorXd diagonal)
    : dense(std::move(denseBlock)),
      across(std::move(acrossBlock)),
      ofGroups(std::move(diagonal)),
      sizes(ofGroups.size() + dense.cols()) {
  sizes.head(ofGroups.size()) = ofGroups;
  sizes.tail(dense.cols()) = dense.diagonal();
}

void Meat::add(Meat other, double sign) {
  dense += sign * other.dense;
  across += sign * other.across;
  ofGroups += sign * other.ofGroups;
  sizes += other.sizes;
  for (Links& more : other.links) links.emplace_back(std::move(more)).weights *= sign;
}

Eigen::VectorXd Meat::times(const Eigen::VectorXd& v) const {
  const Index groups = ofGroups.size(), size = dense.cols();
  Eigen::VectorXd image(v.size());
  image.head(groups) = ofGroups.cwiseProduct(v.head(groups)) + across * v.tail(size);
  image.tail(size) =
      dense.selfadjointView<Eigen::Upper>() * v.tail(size) + across.transpose() * v.head(groups);
  for (std::size_t k = 0; k < links.size() && !v.head(groups).isZero(0.0); ++k) {
    for (Index i = 0; i < links[k].weights.size(); ++i) {
      const EntryRows link = slice(links[k].vectors.all(), i, 1);
      double sum = 0.0;
      forEachEntry(link, [&](Index, Index g, double value) { sum += value * v[g]; });
      forEachEntry(link, [&](Index, Index g, double value) {
        image[g] += links[k].weights[i] * value * (sum - value * v[g]);
      });
    }
  }
  for (const auto& [group, ofGroup, score] : outliers) {
    const double sum = score.dot(v.tail(size)) + (groups > 0 ? ofGroup * v[group] : 0.0);
    image.tail(size) += sum * score;
    if (groups > 0) image[group] += sum * ofGroup;
  }
  return image;
}

Augmented<double> Meat::assembled(Workers& workers) const {
  const Index groups = ofGroups.size(), size = dense.cols(), formed = links.empty() ? 0 : groups;
  requireMemory(8.0 * static_cast<double>((groups + size) * (formed + size)));
  Augmented<double> matrix{Eigen::MatrixXd(groups + size, formed + size + 1),
                           Corner<double>(groups - formed)};
  adviseHugePages(matrix.columns.data(), matrix.columns.size() * sizeof(double));
  auto withDense = matrix.columns.block(0, formed, groups, size);
  auto ofDense = matrix.columns.block(groups, formed, size, size);
  withDense = across;
  ofDense = dense;
  Eigen::VectorXd diagonal = ofGroups;
  for (const auto& [group, ofGroup, score] : outliers) {
    ofDense.selfadjointView<Eigen::Upper>().rankUpdate(score);
    if (groups > 0) withDense.row(group) += ofGroup * score.transpose();
    if (groups > 0) diagonal[group] += square(ofGroup);
    workers.poll();
  }
  matrix.corner.diagonal = diagonal.head(groups - formed);
  matrix.corner.v.setZero();
  for (const Links& some : links) {
    const EntryRows vectors = some.vectors.all();
    const Entries byGroup = transposed(vectors, groups);
    const auto entries = static_cast<double>(vectors.starts[vectors.rows]);
    workers.forEach(groups, square(entries) / static_cast<double>(vectors.rows), [&](Index g) {
      auto column = matrix.columns.col(g).head(g + 1);
      if (&some == links.data()) column.setZero();
      forEachEntry(slice(byGroup.all(), g, 1), [&](Index, Index link, double value) {
        value *= some.weights[link];
        for (Index k = vectors.starts[link]; vectors.columns[k] < g; ++k)
          column[vectors.columns[k]] += value * vectors.values[k];
      });
      column[g] = diagonal[g];
    });
  }
  return matrix;
}

}  // namespace fastols
