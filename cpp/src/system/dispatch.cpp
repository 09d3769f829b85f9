// Chooses the kernels at run time.
#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "fastols/options.hpp"
#include "kernels/kernels.hpp"

#if defined(FASTOLS_X86) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace fastols {

// clang-format off
namespace baseline { extern const Kernels table; }
namespace avx2 { extern const Kernels table; }
namespace avx512 { extern const Kernels table; }
// clang-format on

namespace {

/// What the CPU and the operating system both support, from the narrowest vectors up.
std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> sets{&baseline::table};
#ifdef FASTOLS_X86
#ifdef _MSC_VER
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto has = [](auto bits, unsigned wanted) { return (bits & wanted) == wanted; };
  const auto savedState = has(basic[2], 1u << 27) ? _xgetbv(0) : 0;
  const bool hasAvx2 = has(savedState, 0x6) && has(basic[2], 1u << 12) && has(extended[1], 1u << 5);
  const bool hasAvx512 = has(savedState, 0xe6) && has(extended[1], 0xd0030000);  // F DQ CD BW VL
#else
  __builtin_cpu_init();
  const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool hasAvx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl");
#endif
  if (hasAvx2) sets.push_back(&avx2::table);
  if (hasAvx2 && hasAvx512) sets.push_back(&avx512::table);
#endif
  return sets;
}

const Kernels& choose() {
  const std::vector<const Kernels*> sets = supported();
  const char* variable = std::getenv("FASTOLS_ISA");
  const std::string wanted = variable && *variable ? variable : "avx512";
  const char* const names[] = {"baseline", "avx2", "avx512"};
  const auto level = std::find(std::begin(names), std::end(names), wanted);
  if (level == std::end(names)) {
    throw std::invalid_argument("FASTOLS_ISA is '" + wanted +
                                "'. Set it to baseline, avx2 or avx512, or unset it.");
  }
  return *sets[std::min<std::size_t>(level - std::begin(names), sets.size() - 1)];
}

}  // namespace

const Kernels& kernels() {
  static const Kernels& chosen = choose();
  return chosen;
}

const char* instructionSet() { return kernels().name; }

}  // namespace fastols
