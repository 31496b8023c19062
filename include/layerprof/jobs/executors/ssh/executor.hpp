#pragma once

// Jobs on machines that are reached by SSH, and share no folder with the store. Every request may
// be repeated, so whoever polls next carries on where a killed process or a cut connection left
// off.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/executors/ssh/link.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::ssh {

/// Asks the machine what it is, and keeps it only if that works. Throws InputError.
inline JobDevice add_device(const DeviceFiles& files, Device device) {
  files.require_free(device.name);
  const Answer answer = ask(device, {Verb::describe});
  device.description = answer.description;
  device.attributes = answer.attributes;
  files.add(device);
  return device.listed();
}

/// The order with the device's own paths, and the files that it needs there. Throws InputError.
inline Request start_request(const jobs::JobFolder& folder, const Reply& there) {
  namespace fs = std::filesystem;
  Request request{.verb = Verb::start, .order = folder.order()};
  jobs::JobOrder& order = *request.order;
  JobOptions& options = order.job.options;
  const auto add = [&](const std::string& name, const fs::path& path) {
    request.files.push_back(to_send(name, path));
  };
  std::vector<std::string> own = mapped(options.inputs, &InputSpec::file);
  own.insert(own.end(), options.calibration.begin(), options.calibration.end());
  own.push_back(options.source);
  std::erase(own, "");
  for (const std::string& name : own) add("job/" + name, folder.path / name);
  const auto add_library = [&](std::string& library) {
    const fs::path name =
        fs::path(fmt::format("library{}", request.files.size())) / fs::path(library).filename();
    add("job/" + name.string(), library);
    library = fs::path(there.home) / "jobs" / order.job.id / name;
  };
  for (std::string& library : options.libraries) add_library(library);
  if (options.provider.starts_with('/')) add_library(options.provider);
  order.command = there.command;
  if (order.model_file.empty()) return request;

  const fs::path model = order.model_file;
  order.model_file = fs::path(there.home) / "models" / order.job.model / model.filename();
  if (there.has_model) return request;
  if (!exists(model)) throw InputError("the store has lost the model '{}'.", order.job.model);
  for (const fs::path& path : paths_under(model.parent_path())) {
    const fs::path name = path.lexically_relative(model.parent_path());
    if (is_regular_file(path) && name != jobs::Draft::lock_name)
      add("model/" + name.string(), path);
  }
  return request;
}

class SshExecutor : public jobs::Executor {
 public:
  /// `home` is the store's.
  explicit SshExecutor(const std::filesystem::path& home) : files_(home) {}

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::ssh; }
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] jobs::DeviceList devices() const override { return files_.list(); }

  /// If the second of its two connections is cut, the job stays queued, and a poll sends it again.
  void submit(const jobs::JobOrder& order, const jobs::DeviceChoice& device,
              const jobs::JobFolder& folder, const jobs::Descriptor& /*lock*/) const override {
    const Device machine = files_.named(device.name);
    deliver(machine, folder, look(machine, folder, order.job.model));
  }

  [[nodiscard]] std::vector<jobs::Standing> poll(
      const std::vector<jobs::JobFolder>& folders) const override {
    std::map<std::string, Reply> seen;  // By device. One that is not reached has an `error`.
    return mapped(folders, [&](const jobs::JobFolder& folder) -> jobs::Standing {
      try {
        const Job job = folder.order().job;
        const auto [entry, is_new] = seen.try_emplace(job.device);
        if (is_new) entry->second = try_to_look(job.device, folder);
        return standing_of(job, folder, entry->second);
      } catch (const InputError& error) {
        return {JobState::failed, error.what(), false};
      }
    });
  }

  /// The device keeps a job's files until its outcome is safe in the store.
  void fetch(const jobs::JobFolder& job) const override {
    if (job.has_ended() || !job.has("delivered")) return;
    const Device device = files_.named(job.order().job.device);
    const Answer answer = ask(device, {.verb = Verb::fetch, .jobs = {job.id()}});
    std::string_view rest = answer.bytes;
    for (const SentFile& file : answer.files) {
      if (!job.has_ended()) keep(job, file.name, rest.substr(0, file.size));
      rest.remove_prefix(file.size);
    }
    forget_if_ended(device, job);
  }

  [[nodiscard]] std::string cancel(const jobs::JobFolder& job) const override {
    try {
      ask(files_.named(job.order().job.device), {.verb = Verb::forget, .jobs = {job.id()}});
      return {};
    } catch (const InputError& error) {
      return "The device runs it until it is next reached, or until its time limit: " +
             std::string(error.what());
    }
  }

 private:
  static bool is_given_up(const Job& job) {
    constexpr double week_s = 7 * 24 * 3600;
    return jobs::seconds_since_1970() > job.submitted_s + job.options.time_limit_seconds + week_s;
  }

  /// If this fails, the next look does it.
  static void forget_if_ended(const Device& device, const jobs::JobFolder& job) {
    if (job.has("outcome"))
      if_possible([&] { return ask(device, {.verb = Verb::forget, .jobs = {job.id()}}); });
  }

  static void mark_delivered(const jobs::JobFolder& job) {
    if (!job.has("delivered"))
      jobs::publish(job.path / "delivered.json", report::dump(report::json_header("delivered")));
  }

  /// Also clears the device of the jobs that have ended in the store, as by a cancel that it
  /// missed.
  static Reply look(const Device& device, const jobs::JobFolder& any_job,
                    const std::string& model) {
    Reply reply = ask(device, {.verb = Verb::look, .model = model});
    Request forget{Verb::forget};
    for (const RemoteJob& job : reply.jobs) {
      if (jobs::JobFolder{any_job.path.parent_path() / job.id}.has("outcome"))
        forget.jobs.push_back(job.id);
    }
    if (!forget.jobs.empty()) ask(device, forget);
    return reply;
  }

  [[nodiscard]] Reply try_to_look(const std::string& device, const jobs::JobFolder& any_job) const {
    try {
      return look(files_.named(device), any_job, "");
    } catch (const InputError& error) {
      return {.error = error.what()};
    }
  }

  /// Returns why it is not known to have arrived, or "". Throws InputError if the device refuses.
  static std::string deliver(const Device& device, const jobs::JobFolder& job, const Reply& there) {
    const Request request = start_request(job, there);
    if (const std::int64_t needed = bytes_of(request.files) + block_bytes;
        needed > there.free_bytes) {
      throw InputError("the disk of {} is full: the job needs {}, and '{}' has {} free.",
                       device.destination, format_bytes(needed), there.home,
                       format_bytes(there.free_bytes));
    }
    try {
      ask(device, request);
    } catch (const NoReply& error) {
      return error.what();
    }
    mark_delivered(job);
    forget_if_ended(device, job);  // It may have been cancelled during the copy.
    return {};
  }

  /// A job stays open while its device is not reached, since its result may be waiting there.
  static jobs::Standing out_of_reach(const Job& job, const std::string& cause) {
    if (cause.empty() || !is_given_up(job)) return {JobState::queued, cause};
    return {JobState::failed, "it is a week past its time limit, and " + cause, false};
  }

  static std::optional<jobs::Standing> standing_in(const Reply& there, const jobs::JobFolder& job) {
    const auto found = std::ranges::find(there.jobs, job.id(), &RemoteJob::id);
    if (found == there.jobs.end()) return std::nullopt;
    mark_delivered(job);
    const bool waits = found->state == JobState::queued;
    return {{found->state, waits ? "it waits for its turn on the device." : found->message}};
  }

  [[nodiscard]] jobs::Standing standing_of(const Job& job, const jobs::JobFolder& folder,
                                           const Reply& seen) const {
    if (!seen.error.empty()) return out_of_reach(job, seen.error);
    if (auto standing = standing_in(seen, folder)) return *std::move(standing);
    // Another process may have sent the job since that look, or be sending it now.
    const jobs::Descriptor lock = jobs::lock_file(folder.lock());
    try {
      const Device device = files_.named(job.device);
      const Reply there = look(device, folder, job.model);
      if (auto standing = standing_in(there, folder)) return *std::move(standing);
      if (folder.has("delivered") || folder.has_ended())
        return {JobState::failed, "the device no longer has it, and it left no result."};
      return out_of_reach(job, deliver(device, folder, there));
    } catch (const NoReply& error) {
      return out_of_reach(job, error.what());
    }
  }

  static void keep(const jobs::JobFolder& job, const std::string& name, std::string_view content) {
    const std::filesystem::path path = (job.path / name).lexically_normal();
    if (name == "log.txt") {
      write_file(path, content);
    } else if (path.parent_path() == job.output() ||
               is_one_of(name, "start.json target.json outcome.json")) {
      std::error_code ignored;
      create_directories(path.parent_path(), ignored);
      jobs::publish(path, content);
    }
  }

  DeviceFiles files_;
};

}  // namespace layerprof::detail::ssh
