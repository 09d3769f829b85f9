#include "system/helpers.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "system/machine.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace fastols {

using namespace std::chrono_literals;

struct Helper {
  enum class State { Idle, Asked, Working };

  std::atomic<State> state{State::Idle};
  const std::function<void()>* work = nullptr;
  std::mutex mutex;
  std::condition_variable changed;

  void set(State next) {
    {
      const std::lock_guard lock(mutex);
      state = next;
    }
    changed.notify_all();
  }

  /// Whether the state became `wanted` in time. Waking a thread takes tens of microseconds, so it
  /// first spins for about as long as the steps between two parallel parts of a fit take.
  bool await(State wanted, std::chrono::milliseconds patience) {
    const auto end = std::chrono::steady_clock::now() + 150us;
    while (state != wanted && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    if (state == wanted) return true;
    std::unique_lock lock(mutex);
    return changed.wait_for(lock, patience, [&] { return state == wanted; });
  }
};

namespace {

constexpr auto kLinger = 50ms;

/// The helpers that nobody is using.
struct Idle {
  std::mutex mutex;
  std::vector<std::shared_ptr<Helper>> helpers;
};

/// It is never destroyed, since a helper may outlast the program's destructors. In a forked child
/// the threads are gone and the mutex may be locked for ever, so the child takes a new one.
Idle& idle() {
  static Idle* current = [] {
#ifndef _WIN32
    pthread_atfork(nullptr, nullptr, [] { current = new Idle; });
#endif
    return new Idle;
  }();
  return *current;
}

/// Leave the idle ones, unless a caller has just taken this helper.
bool retire(const std::shared_ptr<Helper>& helper) {
  const std::lock_guard lock(idle().mutex);
  auto& helpers = idle().helpers;
  const auto found = std::find(helpers.begin(), helpers.end(), helper);
  if (found == helpers.end()) return false;
  helpers.erase(found);
  return true;
}

void serve(const std::shared_ptr<Helper>& helper) {
  for (;;) {
    if (!helper->await(Helper::State::Asked, kLinger)) {
      if (retire(helper)) return;
    } else if (auto asked = Helper::State::Asked;
               helper->state.compare_exchange_strong(asked, Helper::State::Working)) {
      (*helper->work)();
      helper->set(Helper::State::Idle);
    }
  }
}

std::shared_ptr<Helper> takeHelper() {
  if (const std::lock_guard lock(idle().mutex); !idle().helpers.empty()) {
    std::shared_ptr<Helper> helper = std::move(idle().helpers.back());
    idle().helpers.pop_back();
    return helper;
  }
  const auto helper = std::make_shared<Helper>();
  std::thread thread(serve, helper);
  moveOffThisCpu(thread);
  thread.detach();
  return helper;
}

}  // namespace

Helpers::Helpers(int count, std::function<void()> work) : work_(std::move(work)) {
  helpers_.reserve(count);
  try {
    while (static_cast<int>(helpers_.size()) < count) {
      Helper& helper = *helpers_.emplace_back(takeHelper());
      helper.work = &work_;
      helper.set(Helper::State::Asked);
    }
  } catch (const std::exception&) {
    // The system has no more threads to give; those that there are do all the work.
  }
}

Helpers::~Helpers() {
  for (std::shared_ptr<Helper>& helper : helpers_) {
    auto asked = Helper::State::Asked;
    if (!helper->state.compare_exchange_strong(asked, Helper::State::Idle)) {
      while (!helper->await(Helper::State::Idle, kLinger)) continue;
    }
    const std::lock_guard lock(idle().mutex);
    idle().helpers.push_back(std::move(helper));
  }
}

}  // namespace fastols
