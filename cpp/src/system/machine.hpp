// What the operating system lets this process have.
#pragma once

#include <cstddef>
#include <string>
#include <thread>

namespace fastols {

/// The CPUs that the cgroups of a process allow, rounded up, or infinity. The arguments are the
/// paths of /proc/self/cgroup and /sys/fs/cgroup.
double cgroupCpus(const std::string& membership, const std::string& root);

/// Throw std::bad_alloc if the machine or container has fewer bytes than this. Linux would grant
/// the memory, and kill the process once it was touched.
void requireMemory(double bytes);

/// Move a running thread off the caller's CPU. Linux may queue a new one there, and take longer to
/// notice than a fit takes.
void moveOffThisCpu(std::thread& thread);

/// Ask for huge pages under a large allocation that is not yet touched: far fewer page faults.
void adviseHugePages(void* data, std::size_t bytes);

}  // namespace fastols
