#pragma once

// Locks and files that stay sound when their process is killed. POSIX only.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include <layerprof/report/write_file.hpp>
#include <layerprof/support/folders.hpp>
#include <layerprof/support/platform/process.hpp>

namespace layerprof::detail::jobs {

inline double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Ten hexadecimal digits.
inline std::string random_name() {
  std::random_device source;
  return fmt::format("{:08x}{:02x}", source(), source() & 0xffU);
}

class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)), error_(errno) {}
  explicit Descriptor(int opened) : number_(opened), error_(0) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), error_(other.error_) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  /// Negative if the file did not open.
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] int error() const { return error_; }

 private:
  int number_;
  int error_;
};

/// Waits for the lock on a file. The system releases it when the last process that has the
/// descriptor closes it or dies. Throws InputError.
inline Descriptor lock_file(const std::filesystem::path& path, int kind = LOCK_EX) {
  Descriptor own(path, O_RDWR | O_CREAT | O_NOFOLLOW);
  // Another user may have made it.
  Descriptor file = own.number() >= 0 ? std::move(own) : Descriptor(path, O_RDONLY | O_NOFOLLOW);
  int error = file.number() < 0 ? file.error() : EINTR;
  while (error == EINTR) error = flock(file.number(), kind) == 0 ? 0 : errno;
  if (error == 0) return file;
  throw InputError("cannot lock '{}': {}.", path.string(), errno_text(error));
}

inline bool is_locked(const std::filesystem::path& path) {
  const Descriptor file(path, O_RDONLY);
  return file.number() >= 0 ? flock(file.number(), LOCK_SH | LOCK_NB) != 0 : file.error() != ENOENT;
}

/// The end of a log, which may be of any length.
inline std::string read_tail(const std::filesystem::path& path, std::size_t most) {
  return read_end(Descriptor(path, O_RDONLY).number(), most);
}

/// Makes a file's content, or a folder's list of entries, survive a power cut.
inline void flush_to_disk(const std::filesystem::path& path) {
  const Descriptor file(path, O_RDONLY);
  if (file.number() >= 0) fsync(file.number());
}

/// Makes a file appear whole, unless it exists: of several writers the first wins. Returns whether
/// this one did. Throws InputError.
inline bool publish(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = path.string() + "." + random_name();
  write_file(draft, content);
  flush_to_disk(draft);
  int error = link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
  if (error == EPERM || error == EOPNOTSUPP) {  // The file system has no hard links.
    const bool moved =
        renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0;
    error = moved ? 0 : errno;
  }
  unlink(draft.c_str());
  if (error != 0 && error != EEXIST) report::fail_to_write(path, errno_text(error));
  flush_to_disk(path.parent_path());
  return error == 0;
}

/// A folder that is filled out of sight, and then moved to its place or removed.
class Draft {
 public:
  static constexpr const char* lock_name = "alive.lock";

  /// Making one also clears away the drafts of processes that were killed.
  explicit Draft(const std::filesystem::path& parent)
      : path_(make_in(parent)), lock_(lock_file(path_ / lock_name)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { remove_tree(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Descriptor& lock() const { return lock_; }

  void move_to(const std::filesystem::path& place) const {
    for (const std::filesystem::path& path : paths_under(path_)) flush_to_disk(path);
    rename(path_, place);
    flush_to_disk(place.parent_path());
  }

 private:
  static std::filesystem::path make_in(const std::filesystem::path& parent) {
    namespace fs = std::filesystem;
    const auto long_ago = fs::file_time_type::clock::now() - std::chrono::minutes(10);
    for (const auto& entry : fs::directory_iterator(parent)) {
      std::error_code gone;
      if (entry.last_write_time(gone) < long_ago && !gone && !is_locked(entry.path() / lock_name))
        remove_tree(entry);
    }
    fs::path path = parent / random_name();
    fs::create_directory(path);
    return path;
  }

  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace layerprof::detail::jobs
