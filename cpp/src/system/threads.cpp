#include "system/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

#include "system/machine.hpp"

namespace fastols {

int Workers::threadsFor(Index tasks, double cycles) const {
  constexpr double kCyclesPerThread = 2.5e5;  // about twice the cost of starting one
  const double useful = std::min(static_cast<double>(tasks), cycles / kCyclesPerThread);
  if (useful < 2) return 1;
  const int allowed = options_.threads > 0 ? options_.threads : defaultThreads();
  return static_cast<int>(std::min<double>(useful, allowed));
}

void Workers::run(Index tasks, int threads, const std::function<void(Index)>& work) {
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto takeTasks = [&](bool isCaller) {
    try {
      for (Index i = 0; !failed && (i = next++) < tasks;) {
        work(i);
        if (isCaller) poll();
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::thread> helpers;
  helpers.reserve(threads - 1);
  std::mutex starting;
  try {
    const std::lock_guard lock(starting);
    for (int i = 1; i < threads; ++i) {
      moveOffThisCpu(helpers.emplace_back([&] {
        takeTasks(false);
        const std::lock_guard started(starting);  // a thread must not end before it is moved
      }));
    }
  } catch (const std::exception&) {
    // The system has no more threads to give; those that started do all the work.
  }
  takeTasks(true);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

void Workers::poll() {
  if (!options_.poll) return;
  const auto now = std::chrono::steady_clock::now();
  if (!lastPoll_) lastPoll_ = now;
  if (now - *lastPoll_ < std::chrono::milliseconds(50)) return;
  options_.poll();
  lastPoll_ = std::chrono::steady_clock::now();
}

}  // namespace fastols
