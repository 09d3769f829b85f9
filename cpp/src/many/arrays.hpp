// Large arrays that are written before they are read.
#pragma once

#include "fastols/many_fits.hpp"
#include "system/machine.hpp"

namespace fastols {

/// Give it this size. What it held is lost.
template <class T>
void makeRoom(Array<T>& array, Index count) {
  const auto size = static_cast<std::size_t>(count);
  array.clear();
  if (size > array.capacity()) {
    if (count > Index{1} << 24) requireMemory(static_cast<double>(count) * sizeof(T));
    array.reserve(size);
    adviseHugePages(array.data(), size * sizeof(T));
  }
  array.resize(size);
}

}  // namespace fastols
