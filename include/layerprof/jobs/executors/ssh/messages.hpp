#pragma once

// What a store and a device say to each other. One connection has one request and one reply. Each
// is a line of JSON, followed by the bytes of the files that it lists.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/jobs/store/job_folder.hpp>

namespace layerprof::detail::ssh {

/// Raise it when a message, or a JobOrder, gains something that the other side must not ignore.
inline constexpr std::string_view protocol = "1";

/// It comes before a reply, since a login script may print first.
inline constexpr std::string_view reply_mark = "\nlayerprof replies: ";

enum class Verb : std::uint8_t {
  describe,  ///< The machine, after a check that its command starts.
  look,      ///< Its jobs, its free space, and whether it has `model`.
  start,     ///< Takes `order` and its files. For a job that is there already, it does nothing.
  fetch,     ///< What the first of `jobs` has written.
  forget,    ///< Stops `jobs`, and removes their files.
};

constexpr Choices<Verb> choices_of(Verb /*any*/) {
  return {"request", "describe look start fetch forget"};
}

struct SentFile {
  std::string name{};
  std::int64_t size = 0;
  std::filesystem::path path{};  ///< Where the sender reads it. This and the next are not sent.
  std::int64_t offset = 0;
};

struct Request {
  Verb verb = Verb::look;
  std::string model{};
  std::vector<std::string> jobs{};
  std::optional<jobs::JobOrder> order{};
  std::vector<SentFile> files{};  ///< Each is under "job/" or "model/".
};

struct RemoteJob {
  std::string id{};
  JobState state = JobState::queued;  ///< `failed` stands for any end.
  std::string message{};
};

struct Reply {
  std::string error{};
  std::string description{};
  std::vector<std::string> attributes{};
  std::string home{};
  std::string command{};
  bool has_model = false;
  std::int64_t free_bytes = 0;
  std::vector<RemoteJob> jobs{};
  std::vector<SentFile> files{};
};

using report::Is;
LAYERPROF_FIELDS(SentFile, name, size)
LAYERPROF_FIELDS(Request, verb, model, jobs, order, files)
LAYERPROF_FIELDS(RemoteJob, id, state, message)
LAYERPROF_FIELDS(Reply, error, description, attributes, home, command, has_model, free_bytes, jobs,
                 files)

std::string line_of(const auto& message) {
  return report::dump_line(report::document_of("message", message)) + "\n";
}

/// Throws InputError.
template <class Message>
Message parse_message(std::string_view line) {
  auto message = report::read_document<Message>(report::parse_object(line), "message");
  std::int64_t room = INT64_MAX / 2;  // Sums of the sizes must not overflow.
  for (const SentFile& file : message.files) {
    if (file.size < 0 || file.size > room ||
        leaves_folder(std::filesystem::path(file.name).lexically_normal()))
      throw InputError("a message lists the impossible file '{}'.", file.name);
    room -= file.size;
  }
  return message;
}

/// The last `most` bytes of a file. Throws InputError.
inline SentFile to_send(const std::string& name, const std::filesystem::path& path,
                        std::int64_t most = INT64_MAX) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(file_size(path, error));
  if (error) throw InputError("cannot read '{}': {}.", path.string(), error.message());
  return {name, std::min(size, most), path, size - std::min(size, most)};
}

inline std::int64_t bytes_of(const std::vector<SentFile>& files) {
  std::int64_t bytes = 0;
  for (const SentFile& file : files) bytes += file.size;
  return bytes;
}

inline constexpr std::int64_t block_bytes = 1 << 20;

/// Stops short when a file cannot be read, or `write` returns false. The receiver notices that.
inline void send_files(const std::vector<SentFile>& files,
                       const std::function<bool(std::string_view)>& write) {
  std::string block(block_bytes, '\0');
  for (const SentFile& file : files) {
    const jobs::Descriptor from(file.path, O_RDONLY);
    for (std::int64_t sent = 0; sent < file.size;) {
      const ssize_t count = pread(from.number(), block.data(),
                                  std::min(file.size - sent, block_bytes), file.offset + sent);
      if (count <= 0 || !write({block.data(), static_cast<std::size_t>(count)})) return;
      sent += count;
    }
  }
}

}  // namespace layerprof::detail::ssh
