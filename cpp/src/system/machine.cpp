#include "system/machine.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <new>
#include <thread>

#include "fastols/options.hpp"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace fastols {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();
constexpr char kMembership[] = "/proc/self/cgroup", kCgroupRoot[] = "/sys/fs/cgroup";

/// The number at a position in a file. "max", −1 and a missing file all mean no limit.
double limitIn(const std::string& path, int position = 0) {
  std::ifstream file(path);
  double value = 0.0;
  for (int i = 0; i <= position; ++i) file >> value;
  return file && value > 0 ? value : kUnlimited;
}

/// The least limit(folder) over the process's cgroups and their ancestors, version 1 or 2.
template <class Limit>
double tightest(const std::string& membership, const std::string& root, Limit limit) {
  double least = kUnlimited;
  std::ifstream file(membership);
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    for (;; path.erase(path.rfind('/'))) {
      least = std::fmin(least, limit(root + "/" + controllers + path + "/"));
      if (path.find('/') == std::string::npos) break;
    }
  }
  return least;
}

}  // namespace

double cgroupCpus(const std::string& membership, const std::string& root) {
  return std::ceil(tightest(membership, root, [](const std::string& folder) {
    // With no quota the ratio is infinite or NaN, and fmin passes over both.
    return std::fmin(limitIn(folder + "cpu.max") / limitIn(folder + "cpu.max", 1),
                     limitIn(folder + "cpu.cfs_quota_us") / limitIn(folder + "cpu.cfs_period_us"));
  }));
}

int defaultThreads() {
  static const double fixedLimit = [] {
    const char* variable = std::getenv("OMP_NUM_THREADS");
    const double asked = variable ? std::strtod(variable, nullptr) : 0.0;
    return std::min(asked >= 1 ? asked : kUnlimited, cgroupCpus(kMembership, kCgroupRoot));
  }();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<int>(std::clamp<double>(CPU_COUNT(&allowed), 1, fixedLimit));
  }
#endif
  return static_cast<int>(std::clamp<double>(std::thread::hardware_concurrency(), 1, fixedLimit));
}

void requireMemory([[maybe_unused]] double bytes) {
#ifdef __linux__
  if (bytes < 0x1p27) return;  // not worth reading files for
  const double allowed = tightest(kMembership, kCgroupRoot, [](const std::string& folder) {
    return std::min(limitIn(folder + "memory.max"), limitIn(folder + "memory.limit_in_bytes"));
  });
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (bytes > std::min(allowed, installed)) throw std::bad_alloc();
#endif
}

void moveOffThisCpu([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof others,
                         &others);  // fails if there are none
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

void adviseHugePages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kHugePage = 1 << 21;
  if (bytes < 2 * kHugePage) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % kHugePage;
  madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

}  // namespace fastols
