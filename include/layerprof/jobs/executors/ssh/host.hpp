#pragma once

// The device's side: layerprof-runner answers one request, and ends. A job that it starts is a
// local one there, which owes nothing to the connection.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>

#include <layerprof/jobs/executors/local.hpp>
#include <layerprof/jobs/executors/ssh/devices.hpp>
#include <layerprof/jobs/executors/ssh/messages.hpp>
#include <layerprof/jobs/store/home.hpp>
#include <layerprof/support/folders.hpp>

namespace layerprof::detail::ssh {

class Host {
 public:
  /// `command` is the layerprof command here. Throws InputError.
  explicit Host(std::string command)
      : command_(std::move(command)),
        home_(jobs::open_home(jobs::home_or_default({}) / "guests")) {}

  /// The request's files are read from `input`.
  [[nodiscard]] Reply answer(const Request& request, std::istream& input) const {
    if (request.verb == Verb::describe) return describe();
    if (request.verb == Verb::look) return look(request.model);
    if (request.verb == Verb::fetch) return {.files = files_of(folder_of(request.jobs.at(0)))};
    if (request.verb == Verb::start) start(request, input);
    if (request.verb == Verb::forget) {
      for (const std::string& id : request.jobs) forget(folder_of(id));
    }
    return {};
  }

 private:
  [[nodiscard]] std::filesystem::path place_of(const char* kind, const std::string& id) const {
    if (!is_plain_word(id)) throw InputError("'{}' is no id.", id);
    return home_ / kind / id;
  }

  [[nodiscard]] jobs::JobFolder folder_of(const std::string& id) const {
    return {place_of("jobs", id)};
  }

  [[nodiscard]] std::int64_t free_bytes() const {
    return static_cast<std::int64_t>(space(home_).available);
  }

  [[nodiscard]] Reply describe() const {
    const ProgramResult started = jobs::run_subprocess({command_, "--version"});
    if (started.status != 0)
      throw InputError("'{}' does not start: {}", command_, trim(started.err));
    JobDevice own = jobs::LocalExecutor().devices().devices.front();
    own.attributes.front() = "kind:ssh";
    return {.description = own.description, .attributes = own.attributes};
  }

  /// The lock is tried first: once that is free, no outcome can follow.
  [[nodiscard]] RemoteJob standing_of(const jobs::JobFolder& job) const {
    if (jobs::is_locked(job.lock()) && !job.has_ended())
      return {job.id(), job.has("start") ? JobState::running : JobState::queued};
    return {job.id(), JobState::failed,
            free_bytes() < block_bytes
                ? fmt::format("the device's disk is full, at '{}'.", home_.string())
                : "its processes were killed, or the device went down."};
  }

  [[nodiscard]] Reply look(const std::string& model) const {
    Reply reply{.home = home_.string(),
                .command = command_,
                .has_model = !model.empty() && exists(place_of("models", model)),
                .free_bytes = free_bytes()};
    for (const std::filesystem::path& path : entries_with(home_ / "jobs", "")) {
      const jobs::JobFolder job{path};
      job.has("order") ? reply.jobs.push_back(standing_of(job)) : remove_tree(path);
    }
    return reply;
  }

  static void receive(const SentFile& file, const std::filesystem::path& path,
                      std::istream& input) {
    create_directories(path.parent_path());
    const jobs::Descriptor to(path, O_WRONLY | O_CREAT | O_EXCL);
    if (to.number() < 0) report::fail_to_write(path, errno_text(to.error()));
    std::string block(block_bytes, '\0');
    for (std::int64_t left = file.size; left > 0; left -= input.gcount()) {
      if (!input.read(block.data(), std::min(left, block_bytes)))
        throw InputError("'{}' came only in part.", file.name);
      for (std::string_view rest(block.data(), input.gcount()); !rest.empty();) {
        const ssize_t count = write(to.number(), rest.data(), rest.size());
        if (count < 0) report::fail_to_write(path, errno_text(errno));
        rest.remove_prefix(count);
      }
    }
  }

  /// Returns false if another request was quicker.
  static bool move_in(const jobs::Draft& draft, const std::filesystem::path& place) {
    try {
      draft.move_to(place);
      return true;
    } catch (const std::filesystem::filesystem_error&) {
      if (exists(place)) return false;
      throw;
    }
  }

  /// A model or a job appears whole, or not at all.
  void start(const Request& request, std::istream& input) const {
    const jobs::JobOrder& order = request.order.value();
    const jobs::JobFolder folder = folder_of(order.job.id);
    const jobs::Draft job(home_ / "drafts");
    const jobs::Draft model(home_ / "drafts");
    bool has_model = false;
    for (const SentFile& file : request.files) {
      const std::filesystem::path name = std::filesystem::path(file.name).lexically_normal();
      const bool of_model = *name.begin() == "model";
      has_model |= of_model;
      receive(file, (of_model ? model : job).path() / name.lexically_relative(*name.begin()),
              input);
    }
    if (has_model) move_in(model, place_of("models", order.job.model));
    jobs::JobFolder{job.path()}.write_order(order);
    if (move_in(job, folder.path)) jobs::LocalExecutor().submit(order, {}, folder, job.lock());
  }

  /// The outcome is looked for first, and sent last, so that all else is whole if it is there.
  static std::vector<SentFile> files_of(const jobs::JobFolder& job) {
    const bool ended = job.has("outcome");
    std::vector<SentFile> files;
    const auto add = [&](const std::string& name, std::int64_t most = INT64_MAX) {
      if (is_regular_file(job.path / name)) files.push_back(to_send(name, job.path / name, most));
    };
    add("start.json");
    add("log.txt", 16 * block_bytes);
    if (!ended) return files;
    add("target.json");
    for (const std::filesystem::path& path : entries_with(job.output(), ""))
      add("output/" + path.filename().string());
    add("outcome.json");
    return files;
  }

  /// Its runner stops when the order is gone. This needs no room on the disk.
  static void forget(const jobs::JobFolder& job) {
    remove_tree(job.path / "order.json");
    remove_tree(job.path);
  }

  std::string command_;
  std::filesystem::path home_;
};

/// Reads a request from standard input, and writes the reply to standard output.
inline void serve(std::string_view wanted_protocol, const std::string& command) {
  Reply reply;
  try {
    if (wanted_protocol != protocol) {
      throw InputError(
          "its layerprof, {}, is too {}. Install the same release on both machines.", version,
          parse_number<int>(wanted_protocol) > parse_number<int>(protocol) ? "old" : "new");
    }
    std::string line;
    std::getline(std::cin, line);
    reply = Host(command).answer(parse_message<Request>(line), std::cin);
  } catch (const std::exception& error) {
    const bool full = contains(error.what(), errno_text(ENOSPC));
    reply = {.error = (full ? "the disk is full: " : "") + std::string(error.what())};
  }
  const auto print = [](std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size();
  };
  if (print(std::string(reply_mark) + line_of(reply))) send_files(reply.files, print);
}

}  // namespace layerprof::detail::ssh
