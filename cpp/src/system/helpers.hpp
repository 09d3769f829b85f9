// Threads that stay for a moment after their work, since starting one takes as long as a fit of ten
// thousand rows. They end by themselves, and a forked child starts with none.
#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace fastols {

struct Helper;

/// Runs `work`, which must not throw, on up to `count` other threads. The destructor waits for
/// those that have begun it, and calls off the rest; so the caller must be able to do all of it
/// alone.
class Helpers {
 public:
  Helpers(int count, std::function<void()> work);
  Helpers(const Helpers&) = delete;
  ~Helpers();

 private:
  std::function<void()> work_;
  std::vector<std::shared_ptr<Helper>> helpers_;
};

}  // namespace fastols
