#pragma once

// The methods of JobStore.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/api/jobs.hpp>
#include <layerprof/jobs/submit.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/report/job_formats.hpp>
#include <layerprof/report/json.hpp>

namespace layerprof {
namespace detail::jobs {

inline std::vector<Job> submit_to(JobStore& store, const Tracker& tracker,
                                  const std::filesystem::path& command, JobRequest request) {
  const auto find_or_upload = [&](const std::string& reference) {
    const bool is_id = (reference.starts_with('m') || reference.starts_with('j')) &&
                       reference.size() > 8 &&
                       reference.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
    return is_id ? store.model(reference) : store.upload(reference);
  };
  return submit(tracker, std::move(request), command, find_or_upload);
}

}  // namespace detail::jobs

// NOLINTBEGIN(misc-definitions-in-headers): they are inline or weak.
LAYERPROF_LIFETIME JobStore::JobStore(const JobStoreOptions& options)
    : JobStore(options, detail::jobs::all_executors(options.home)) {}

LAYERPROF_LIFETIME JobStore::JobStore(const JobStoreOptions& options,
                                      detail::jobs::Executors executors)
    : tracker_(std::make_shared<detail::jobs::Tracker>(
          detail::jobs::StoreFolder(options.home, options.on_rebuild), std::move(executors))),
      command_(options.command) {}
// NOLINTEND(misc-definitions-in-headers)

inline const std::filesystem::path& JobStore::home() const { return tracker_->store().home(); }

inline StoredModel JobStore::upload(const std::filesystem::path& file,
                                    const UploadOptions& options) {
  for (const InputSpec& input : options.inputs) {
    if (!input.file.empty()) throw UsageError("give a file of values to a job, not to a model.");
  }
  const detail::jobs::Draft files = tracker_->store().draft();
  StoredModel stored = detail::jobs::copy_model(file.string(), files.path());
  if (!options.name.empty()) stored.name = options.name;
  stored.inputs = options.inputs;
  tracker_->store().change([&](const auto& records) {
    tracker_->store().keep_model(records, stored, files, !options.name.empty());
  });
  return model(stored.id);
}

inline StoredModel JobStore::model(const std::string& id) {
  if (tracker_->store().use([&](const auto& records) { return records.job(id); })) {
    const Job maker = status(id);
    if (!maker.compiled_model.empty()) {
      // Jobs at other sizes may have made the very same file.
      StoredModel made = model(maker.compiled_model);
      made.inputs = tracker_->store().job_folder(id).outcome().compiled_inputs;
      return made;
    }
    throw InputError("the job '{}' has made no model: it is a {} job, and {}{}", id,
                     to_string(maker.kind), to_string(maker.state),
                     maker.message.empty() ? "." : ": " + maker.message);
  }
  const std::vector<StoredModel> found =
      tracker_->store().use([&](const auto& records) { return records.models(id); });
  if (!found.empty()) return found.front();
  throw InputError("the store has no model '{}'. It may have been removed.", id);
}

inline std::vector<StoredModel> JobStore::models() {
  tracker_->refresh_all();
  return tracker_->store().use([](const auto& records) { return records.models(); });
}

inline void JobStore::download_model(const std::string& id, const std::filesystem::path& file) {
  const StoredModel stored = model(id);
  detail::jobs::export_model_files(tracker_->store().model_folder(stored.id), stored.format, file);
}

inline void JobStore::remove_model(const std::string& id) {
  const std::string own = model(id).id;
  tracker_->refresh_all();
  tracker_->store().remove_model(own);
}

inline JobDevice JobStore::add_device(const std::string& name, const std::string& destination,
                                      const DeviceOptions& options) const {
  return detail::ssh::add_device(detail::ssh::DeviceFiles(home()),
                                 detail::ssh::described_device(name, destination, options.command));
}

inline void JobStore::remove_device(const std::string& name) const {
  detail::ssh::DeviceFiles(home()).remove(name);
}

inline std::vector<JobDevice> JobStore::devices(const std::string& selector) const {
  return detail::jobs::devices_matching(tracker_->executors(), selector);
}

inline std::vector<Job> JobStore::submit_profile(const std::string& model,
                                                 const std::vector<std::string>& devices,
                                                 const JobOptions& options) {
  return detail::jobs::submit_to(*this, *tracker_, command_,
                                 {JobKind::profile, model, devices, options});
}

inline std::vector<Job> JobStore::submit_compile(const std::string& model, CompileFormat format,
                                                 const std::vector<std::string>& devices,
                                                 const JobOptions& options) {
  return detail::jobs::submit_to(*this, *tracker_, command_,
                                 {JobKind::compile, model, devices, options, format});
}

inline std::vector<Job> JobStore::submit_calibration(const std::vector<std::string>& devices,
                                                     const JobOptions& options) {
  return detail::jobs::submit_to(*this, *tracker_, command_,
                                 {JobKind::calibrate, "", devices, options});
}

inline std::vector<Job> JobStore::rerun(const std::string& id,
                                        const std::vector<std::string>& devices) {
  const Job old = status(id);
  const detail::jobs::JobFolder folder = tracker_->store().job_folder(id);
  const std::string same = old.estimated() ? folder.target().string() : old.device;
  return detail::jobs::submit_to(
      *this, *tracker_, command_,
      {old.kind, old.model, devices.empty() ? std::vector{same} : devices, old.options,
       old.compile_to, folder.path});
}

inline Job JobStore::status(const std::string& id) { return tracker_->status(id); }

inline Job JobStore::job(const std::string& id) {
  Job found = status(id);
  if (found.state == JobState::success)
    static_cast<JobResult&>(found) = tracker_->store().job_folder(id).outcome();
  return found;
}

inline std::vector<Job> JobStore::jobs(const JobFilter& filter) {
  tracker_->refresh_all();
  return tracker_->store().use([&](const auto& records) { return records.jobs(filter); });
}

inline Job JobStore::wait(const std::string& id, std::optional<double> timeout_seconds) {
  using detail::measure::steady_ms;
  const double deadline_ms = steady_ms() + 1000 * timeout_seconds.value_or(0);
  const auto patient = [&] { return !timeout_seconds || steady_ms() < deadline_ms; };
  // The folder is checked every 50 ms. The database and the executor cost more, so they are asked
  // ever more rarely, down to every 5 s.
  const detail::jobs::JobFolder folder =
      tracker_->store().job_folder(tracker_->store().recorded(id).id);
  for (int looks = 2;; looks = std::min(2 * looks, 100)) {
    const bool ended = folder.has_ended();
    if (status(id).finished() || ended || !patient()) return job(id);
    for (int look = 0; look < looks && !folder.has_ended() && patient(); ++look)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

inline Job JobStore::cancel(const std::string& id) {
  Job before = status(id);
  if (before.finished()) return before;
  tracker_->store().job_folder(id).end(JobState::cancelled, "it was cancelled.");
  const std::string trouble = executor_of(tracker_->executors(), before.device_kind)
                                  .cancel(tracker_->store().job_folder(id));
  Job after = status(id);
  if (!trouble.empty()) after.message += " " + trouble;
  return after;
}

inline std::string JobStore::log(const std::string& id) const {
  return detail::jobs::read_tail(
      tracker_->store().job_folder(tracker_->store().recorded(id).id).log(), std::size_t{1} << 24U);
}

inline Target JobStore::target(const std::string& id) {
  const Job found = status(id);
  if (found.kind == JobKind::calibrate && found.state == JobState::success)
    return load_target(tracker_->store().job_folder(id).target().string());
  throw InputError("the job '{}' has made no target: it is a {} job, and {}.", id,
                   to_string(found.kind), to_string(found.state));
}

inline void JobStore::download_result(const std::string& id, const std::filesystem::path& file) {
  const Job done = job(id);
  if (done.state != JobState::success)
    throw InputError("the job '{}' has no result: its state is {}.", id, to_string(done.state));
  if (done.kind == JobKind::compile) {
    download_model(id, file);
  } else if (done.kind == JobKind::calibrate) {
    write_file(file, format_json(target(id)));
  } else {
    std::vector<Estimate> estimates;
    if (done.estimate) estimates.push_back(*done.estimate);
    write_file(file, format_json(done.profile.value(), estimates));
  }
}

inline void JobStore::remove_job(const std::string& id) {
  if (!status(id).finished() && !tracker_->store().job_folder(id).has_ended())
    throw InputError("the job '{}' has not finished. Cancel it first.", id);
  tracker_->store().remove_job(id);
}

}  // namespace layerprof
