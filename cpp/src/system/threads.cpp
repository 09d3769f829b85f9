#include "system/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

#include "system/helpers.hpp"

namespace fastols {

Workers Workers::alone() {
  static const Options options = [] {
    Options one;
    one.threads = 1;
    return one;
  }();
  return Workers(options);
}

int Workers::threadsFor(Index tasks, double cycles) const {
  constexpr double kCyclesPerThread = 4e4;  // several times the cost of a hand-over to a helper
  const double useful = std::min(static_cast<double>(tasks), cycles / kCyclesPerThread);
  if (useful < 2) return 1;
  const int allowed = options_.threads > 0 ? options_.threads : defaultThreads();
  return static_cast<int>(std::min<double>(useful, allowed));
}

void Workers::run(Index tasks, int threads, const std::function<void(Index)>& work) {
  if (threads == 1) {
    for (Index i = 0; i < tasks; ++i) {
      work(i);
      poll();
    }
    return;
  }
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
  {
    const Helpers helpers(threads - 1, [&] { takeTasks(false); });
    takeTasks(true);
  }
  if (failure) std::rethrow_exception(failure);
}

void Workers::forEachLong(Index tasks, double cycles,
                          const std::function<void(Index, Workers&)>& work) {
  struct Abandoned {};
  std::atomic<bool> failed{false};
  Options inner;
  inner.threads = 1;
  inner.poll = [&, caller = std::this_thread::get_id()] {
    if (failed) throw Abandoned();
    if (std::this_thread::get_id() == caller) poll();
  };
  forEach(tasks, cycles, [&](Index i) {
    Workers own(inner);
    try {
      work(i, own);
    } catch (const Abandoned&) {
    } catch (...) {
      failed = true;
      throw;
    }
  });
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
