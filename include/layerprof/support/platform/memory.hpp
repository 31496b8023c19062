#pragma once

// This process's memory, as the operating system counts it.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>

#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/machine.hpp>

#ifdef LAYERPROF_HAS_LINUX
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef LAYERPROF_HAS_GLIBC
#include <malloc.h>
#endif

namespace layerprof::detail::inline support {

/// The bytes on a line such as "VmRSS:  1234 kB".
inline std::optional<std::int64_t> system_bytes(const char* path, std::string_view key) {
  const auto kib = parse_number<std::int64_t>(split(system_value(path, key), " ").front());
  return kib ? std::optional(*kib * 1024) : std::nullopt;
}

/// The bytes that this process could still use, where the system says.
inline std::optional<std::int64_t> available_memory() {
  const std::optional<std::int64_t> free =
      system_bytes(linux_path("/proc/meminfo"), "MemAvailable");
  const auto limit = number_in(linux_path("/sys/fs/cgroup/memory.max"));
  return free && limit ? std::min(free, limit) : free;
}

/// 0 where the system does not say.
inline std::int64_t resident_memory() {
  return system_bytes(linux_path("/proc/self/status"), "VmRSS").value_or(0);
}

/// The most that was resident since the last restart_peak_memory.
inline std::int64_t peak_memory() {
  if (const auto bytes = system_bytes(linux_path("/proc/self/status"), "VmHWM")) return *bytes;
  throw Error("this system does not tell a process's peak memory: /proc has no VmHWM.");
}

/// Gives the heap's free pages back to the system.
inline void trim_heap() {
#ifdef LAYERPROF_HAS_GLIBC
  malloc_trim(0);
#endif
}

/// Trims the heap first, and returns what is resident then.
inline std::int64_t restart_peak_memory() {
  trim_heap();
  std::ofstream(linux_path("/proc/self/clear_refs")) << '5';
  return peak_memory();
}

/// How many times the process has touched a page that was new to it. Without `uses_linux` it
/// stays 0, which must not pass for a count.
inline std::int64_t page_faults() {
#ifdef LAYERPROF_HAS_LINUX
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0) return usage.ru_minflt;
#endif
  return 0;
}

#ifdef LAYERPROF_HAS_LINUX

/// Takes over what mmap returned. Null if that failed.
inline std::shared_ptr<void> own_pages(void* pages, std::size_t bytes) {
  if (pages == MAP_FAILED) return nullptr;
  return {pages, [bytes](void* start) { munmap(start, bytes); }};
}

/// Untouched pages, or null. The allocator might give a block that has been used.
inline std::shared_ptr<void> fresh_pages(std::size_t bytes) {
  return own_pages(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                   bytes);
}

/// Address space that takes memory only where it is written, or null.
inline std::shared_ptr<void> reserved_pages(std::size_t bytes) {
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return own_pages(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), bytes);
}

/// The first `bytes` of a file, to read, or null.
inline std::shared_ptr<void> mapped_file(const std::filesystem::path& path, std::size_t bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* pages = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return own_pages(pages, bytes);
}

#else

inline std::shared_ptr<void> fresh_pages(std::size_t /*bytes*/) { return nullptr; }
inline std::shared_ptr<void> reserved_pages(std::size_t /*bytes*/) { return nullptr; }
inline std::shared_ptr<void> mapped_file(const std::filesystem::path& /*path*/,
                                         std::size_t /*bytes*/) {
  return nullptr;
}

#endif

}  // namespace layerprof::detail::inline support
