#include <Eigen/Cholesky>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "check.hpp"
#include "linalg/ldlt.hpp"
#include "system/machine.hpp"

using namespace fastols;

template <class Scalar>
static void checkLdlt(Index size) {
  const Eigen::MatrixXd X = Eigen::MatrixXd::Random(2 * size, size + 1);
  const Eigen::MatrixXd augmented = X.leftCols(size).transpose() * X;
  const Eigen::MatrixXd A = augmented.leftCols(size);
  Options options;
  options.threads = 3;
  Workers workers(options);
  const Ldlt<Scalar> ldlt(
      {augmented.cast<Scalar>()}, [](const auto&, Index, double) { return false; }, workers);
  const Eigen::VectorXd expected = A.ldlt().solve(augmented.col(size));
  CHECK(ldlt.regress(size).template cast<double>().isApprox(expected, 1e-11));
  Eigen::VectorXd x = augmented.col(size);
  ldlt.applyInverse(x);
  CHECK(x.isApprox(expected, 1e-11));
  ldlt.apply(x);
  CHECK(x.isApprox(augmented.col(size), 1e-11));
}

TEST(ldltAgreesWithEigen) {
  for (Index size : {1, 15, 16, 17, 33, 100, 290}) {
    checkLdlt<double>(size);
    checkLdlt<DoubleDouble>(size);
  }
}

TEST(reduceCommitsInOrderAndPassesErrorsOn) {
  const Options options;
  Workers workers(options);
  std::vector<Index> order, expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  const auto run = [&](Index failing) {
    workers.reduce(
        500, 5, [] { return Index{}; },
        [&](Index& state, Index i) { state = i == failing ? throw std::bad_alloc() : i; },
        [&](Index state) { order.push_back(state); });
  };
  run(-1);
  CHECK(order == expected);
  CHECK(throws<std::bad_alloc>("", [&] { run(123); }));
}

TEST(cgroupQuotas) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::temp_directory_path() / ("fastols" + std::to_string(std::random_device()()));
  const auto write = [&](const char* name, const char* text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto cpusFor = [&](const char* membership) {
    write("membership", membership);
    return cgroupCpus((root / "membership").string(), root.string());
  };
  write("pod/cpu.max", "250000 100000\n");
  write("pod/job/cpu.max", "max 100000\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const double second = cpusFor("0::/pod/job\n"), none = cpusFor("0::/\n");
  const double first = cpusFor("5:memory:/a\n4:cpu,cpuacct:/docker/abc\n");
  fs::remove_all(root);
  CHECK(second == 3 && first == 1 && std::isinf(none));
}

#ifdef __linux__
TEST(moreMemoryThanThereIs) {
  CHECK(throws<std::bad_alloc>("", [] { requireMemory(1e15); }));
}
#endif
