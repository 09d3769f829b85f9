// Sharing work among threads. It is cut by its shape alone and summed in order, so their number
// never changes a result.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "fastols/options.hpp"

namespace fastols {

/// The threads of one call into the library. Only the calling thread may use it.
class Workers {
 public:
  explicit Workers(const Options& options) : options_(options) {}

  /// For work inside a task: one thread, which nothing interrupts.
  static Workers alone();

  /// How many threads pay for themselves on `tasks` tasks of about `cycles` CPU cycles in all.
  int threadsFor(Index tasks, double cycles) const;

  /// Call work(i) for each i < tasks, starting them in order. The first exception stops the rest.
  void run(Index tasks, int threads, const std::function<void(Index)>& work);

  template <class Work>
  void forEach(Index tasks, double cycles, Work work) {
    if (tasks == 1) return work(0);
    run(tasks, threadsFor(tasks, cycles), std::ref(work));
  }

  /// Call work(state, i) in parallel, and then commit(state) in the order of i. States come from
  /// make() and are used again once committed.
  template <class Make, class Work, class Commit>
  void reduce(Index tasks, int threads, Make make, Work work, Commit commit);

  /// forEach for long tasks. Each gets Workers of one thread, whose poll() lets it be interrupted.
  void forEachLong(Index tasks, double cycles, const std::function<void(Index, Workers&)>& work);

  /// Give the caller its chance to interrupt, if that is due.
  void poll();

 private:
  const Options& options_;
  std::optional<std::chrono::steady_clock::time_point> lastPoll_;
};

template <class Make, class Work, class Commit>
void Workers::reduce(Index tasks, int threads, Make make, Work work, Commit commit) {
  if (threads == 1) {
    auto state = make();
    for (Index i = 0; i < tasks; ++i) {
      if (i > 0) poll();
      work(state, i);
      commit(state);
    }
    return;
  }
  // A ring of states lets a thread run a few tasks ahead of a slower one, and no further.
  struct Slot {
    std::optional<decltype(make())> state;
    bool finished = false;
  };
  const Index slots = 2 * Index{threads};
  std::vector<Slot> ring(slots);
  std::mutex mutex;
  std::condition_variable progressed;
  Index committed = 0;
  bool failed = false;
  run(tasks, threads, [&](Index i) {
    Slot& slot = ring[i % slots];
    std::unique_lock lock(mutex);
    progressed.wait(lock, [&] { return failed || i < committed + slots; });
    if (failed) return;
    lock.unlock();
    try {
      if (!slot.state) slot.state.emplace(make());
      work(*slot.state, i);
      lock.lock();
      for (slot.finished = true; ring[committed % slots].finished; ++committed) {
        commit(*ring[committed % slots].state);
        ring[committed % slots].finished = false;
      }
    } catch (...) {
      if (!lock) lock.lock();
      failed = true;
      progressed.notify_all();
      throw;
    }
    progressed.notify_all();
  });
}

}  // namespace fastols
