// Giving up the GIL and taking it back.
#pragma once

#include <pybind11/pybind11.h>

#include <cmath>
#include <utility>

namespace fastols::python {

/// This thread's state while it has given up the GIL.
inline thread_local PyThreadState* releasedState = nullptr;

inline void releaseGil() { releasedState = PyEval_SaveThread(); }

inline void takeGil() { PyEval_RestoreThread(std::exchange(releasedState, nullptr)); }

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
