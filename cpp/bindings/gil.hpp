// Giving up the GIL and taking it back, in a way that a daemon thread survives.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

namespace fastols::python {

/// This thread's state while it has given up the GIL.
inline thread_local PyThreadState* releasedState = nullptr;

inline void releaseGil() { releasedState = PyEval_SaveThread(); }

/// Once the interpreter is exiting, Python before 3.14 ends a thread that asks for the GIL by
/// unwinding its stack, which aborts in a destructor. Such a thread waits here for the exit
/// instead.
inline void takeGil() {
  try {
    PyEval_RestoreThread(std::exchange(releasedState, nullptr));
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Releases the GIL, unless the work is so short that handing the GIL over would cost more.
/// Work is counted in multiplications, a million of which take about 20 microseconds.
class ReleaseFor {
 public:
  explicit ReleaseFor(double work = HUGE_VAL) : releases_(work > 1e6) {
    if (releases_) releaseGil();
  }
  ReleaseFor(const ReleaseFor&) = delete;
  ~ReleaseFor() {
    if (releases_) takeGil();
  }

 private:
  bool releases_;
};

/// work(), without the GIL.
template <class Work>
auto released(Work work) {
  const ReleaseFor release;
  return work();
}

/// Holds the GIL during a call back from the library.
class HoldGil {
 public:
  HoldGil() : takes_(releasedState != nullptr) {
    if (takes_) takeGil();
  }
  HoldGil(const HoldGil&) = delete;
  ~HoldGil() {
    if (takes_) releaseGil();
  }

 private:
  bool takes_;
};

}  // namespace fastols::python
