#include <cstdio>
#include <fastols/options.hpp>

#include "check.hpp"

std::vector<std::pair<const char*, void (*)()>>& allTests() {
  static std::vector<std::pair<const char*, void (*)()>> tests;
  return tests;
}

int main() {
  std::size_t failed = 0;
  for (const auto& [name, test] : allTests()) {
    try {
      test();
    } catch (const std::exception& error) {
      std::printf("%s: %s\n", name, error.what());
      ++failed;
    }
  }
  std::printf("%s: %zu passed, %zu failed\n", fastols::instructionSet(), allTests().size() - failed,
              failed);
  return failed > 0;
}
