#pragma once

// The public face of the job store.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/jobs/check_options.hpp>
#include <layerprof/jobs/executors/devices.hpp>
#include <layerprof/jobs/executors/runner.hpp>
#include <layerprof/jobs/paths.hpp>
#include <layerprof/jobs/tracker.hpp>
#include <layerprof/report/job_formats.hpp>
#include <layerprof/report/json.hpp>

namespace layerprof {

struct JobStoreOptions {
  /// Unset: $LAYERPROF_HOME, or else ~/.local/share/layerprof.
  std::filesystem::path home{};
  /// The layerprof command, which has layerprof-runner beside it. Unset: $LAYERPROF_COMMAND, or the
  /// one beside this program or on the PATH.
  std::filesystem::path command{};
  /// Gets a sentence for the user when a lost or damaged store.sqlite has been rebuilt.
  std::function<void(const std::string&)> on_rebuild{};
};

struct UploadOptions {
  std::string name{};               ///< Unset, the file's.
  std::vector<InputSpec> inputs{};  ///< For jobs that give none. They cannot be files.
};

/// Any number of processes may use one store at once; each thread needs a JobStore of its own.
/// Every call throws InputError for an unknown id or a file that cannot be used.
///
///     layerprof::JobStore store;
///     for (const auto& job : store.submit_profile("model.pt2", {"local", "t4"}))
///       fmt::print("{}", layerprof::format_job(store.wait(job.id)));
class JobStore {
 public:
  explicit JobStore(const JobStoreOptions& options = {})
      : tracker_(detail::jobs::open_home(options.home), options.on_rebuild),
        command_(options.command) {}

  [[nodiscard]] const std::filesystem::path& home() const { return tracker_.home(); }

  /// Copies a model in, with the files that it names. The same content gets the same id.
  StoredModel upload(const std::filesystem::path& file, const UploadOptions& options = {}) {
    for (const InputSpec& input : options.inputs) {
      if (!input.file.empty()) throw UsageError("give a file of values to a job, not to a model.");
    }
    const detail::jobs::Draft files = tracker_.draft();
    StoredModel stored = detail::jobs::copy_model(file.string(), files.path());
    if (!options.name.empty()) stored.name = options.name;
    stored.inputs = options.inputs;
    ledger().change([&](const Records& records) {
      tracker_.keep_model(records, stored, files, !options.name.empty());
    });
    return model(stored.id);
  }

  /// By its id, or by that of the compile job that made it.
  [[nodiscard]] StoredModel model(const std::string& id) {
    if (ledger().use([&](const Records& records) { return records.job(id); })) {
      const Job maker = status(id);
      if (!maker.compiled_model.empty()) {
        // Jobs at other sizes may have made the very same file.
        StoredModel made = model(maker.compiled_model);
        made.inputs = tracker_.job_folder(id).outcome().compiled_inputs;
        return made;
      }
      throw InputError(fmt::format("the job '{}' has made no model: it is a {} job, and {}{}", id,
                                   to_string(maker.kind), to_string(maker.state),
                                   maker.message.empty() ? "." : ": " + maker.message));
    }
    const std::vector<StoredModel> found =
        ledger().use([&](const Records& records) { return records.models(id); });
    if (!found.empty()) return found.front();
    throw InputError(fmt::format("the store has no model '{}'. It may have been removed.", id));
  }

  /// The newest first.
  [[nodiscard]] std::vector<StoredModel> models() {
    tracker_.refresh(tracker_.unfinished_jobs());
    return ledger().use([](const Records& records) { return records.models(); });
  }

  /// Its other files go beside it.
  void download_model(const std::string& id, const std::filesystem::path& file) {
    const StoredModel stored = model(id);
    detail::jobs::export_model_files(tracker_.model_folder(stored.id), stored.format, file);
  }

  /// Its finished jobs stay. It is refused while one is unfinished.
  void remove_model(const std::string& id) {
    const std::string own = model(id).id;
    tracker_.refresh(tracker_.unfinished_jobs());
    const detail::jobs::Draft bin = tracker_.draft();
    ledger().change([&](const Records& records) {
      for (const Job& open : records.unfinished_jobs()) {
        if (open.model != own) continue;
        throw InputError(fmt::format("the job '{}' still needs the model '{}'.", open.id, own));
      }
      records.remove_model(own);
    });
    // Only now, so that no kill leaves a listed model without its files.
    ledger().change([&](const Records& records) {
      if (!records.models(own).empty()) return;
      std::error_code missing;
      rename(tracker_.model_folder(own), bin.path() / own, missing);
      remove(detail::jobs::card_of(tracker_.model_folder(own)), missing);
    });
  }

  // These make one job for each device, and return at once. A model is an id, or a file, which is
  // uploaded. A device is a name, attributes with + between them, or a target's file; without any
  // it is "local". They submit nothing if a device or an option is wrong.

  std::vector<Job> submit_profile(const std::string& model,
                                  const std::vector<std::string>& devices = {},
                                  const JobOptions& options = {}) {
    return submit(request(JobKind::profile, model, options), devices);
  }

  std::vector<Job> submit_compile(const std::string& model, CompileFormat format,
                                  const std::vector<std::string>& devices = {},
                                  const JobOptions& options = {}) {
    Job job = request(JobKind::compile, model, options);
    job.compile_to = format;
    return submit(std::move(job), devices);
  }

  std::vector<Job> submit_calibration(const std::vector<std::string>& devices = {},
                                      const JobOptions& options = {}) {
    return submit(request(JobKind::calibrate, "", options), devices);
  }

  /// A job's model and options once more; without `devices`, on the same one.
  std::vector<Job> rerun(const std::string& id, const std::vector<std::string>& devices = {}) {
    const Job old = status(id);
    const detail::jobs::JobFolder folder = tracker_.job_folder(id);
    Job job = request(old.kind, old.model, old.options);
    job.compile_to = old.compile_to;
    if (!devices.empty() && !detail::jobs::any_estimated(detail::jobs::choose_devices(devices)))
      job.options.precision.reset();  // It was for the estimate.
    const std::string same = old.estimated() ? folder.target().string() : old.device;
    return submit(std::move(job), devices.empty() ? std::vector{same} : devices, folder.path);
  }

  /// As it is now, without its result.
  [[nodiscard]] Job status(const std::string& id) {
    if (Job known = recorded(id); !known.finished()) tracker_.refresh({std::move(known)});
    return recorded(id);
  }

  /// As it is now, with its result if it has one.
  [[nodiscard]] Job job(const std::string& id) {
    Job found = status(id);
    if (found.state == JobState::success)
      static_cast<JobResult&>(found) = tracker_.job_folder(id).outcome();
    return found;
  }

  /// The newest first, without their results.
  [[nodiscard]] std::vector<Job> jobs(const JobFilter& filter = {}) {
    tracker_.refresh(tracker_.unfinished_jobs());
    return ledger().use([&](const Records& records) { return records.jobs(filter); });
  }

  /// Returns the job when it has finished, or as it is after `timeout_seconds`.
  Job wait(const std::string& id, std::optional<double> timeout_seconds = {}) {
    using Seconds = std::chrono::duration<double>;
    const auto start = std::chrono::steady_clock::now();
    const auto patient = [&] {
      return !timeout_seconds ||
             std::chrono::steady_clock::now() - start < Seconds(*timeout_seconds);
    };
    // The folder is watched closely, and all else ever more rarely.
    const detail::jobs::JobFolder folder = tracker_.job_folder(recorded(id).id);
    for (int looks = 2;; looks = std::min(2 * looks, 100)) {
      const bool ended = folder.has_ended();
      if (status(id).finished() || ended || !patient()) return job(id);
      for (int look = 0; look < looks && !folder.has_ended() && patient(); ++look)
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  /// One that has finished stays as it is.
  Job cancel(const std::string& id) {
    Job before = status(id);
    if (before.finished()) return before;
    tracker_.job_folder(id).end(JobState::cancelled, "it was cancelled.");
    if (before.device_kind == DeviceKind::slurm) detail::slurm::cancel(id);
    return status(id);
  }

  /// What its process printed: the last 16 MiB.
  [[nodiscard]] std::string log(const std::string& id) const {
    return detail::jobs::read_tail(tracker_.job_folder(recorded(id).id).log(),
                                   std::size_t{1} << 24U);
  }

  /// What a calibration job measured.
  [[nodiscard]] Target target(const std::string& id) {
    const Job found = status(id);
    if (found.kind == JobKind::calibrate && found.state == JobState::success)
      return load_target(tracker_.job_folder(id).target().string());
    throw InputError(fmt::format("the job '{}' has made no target: it is a {} job, and {}.", id,
                                 to_string(found.kind), to_string(found.state)));
  }

  /// Writes the profile, the compiled model or the target that a job made.
  void download_result(const std::string& id, const std::filesystem::path& file) {
    const Job done = job(id);
    if (done.state != JobState::success) {
      throw InputError(
          fmt::format("the job '{}' has no result: its state is {}.", id, to_string(done.state)));
    }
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

  /// It is refused while the job is unfinished. Its models stay.
  void remove_job(const std::string& id) {
    if (!status(id).finished() && !tracker_.job_folder(id).has_ended())
      throw InputError(fmt::format("the job '{}' has not finished. Cancel it first.", id));
    const detail::jobs::Draft bin = tracker_.draft();
    ledger().use([&](const Records& records) {
      records.remove_job(id);
      std::error_code missing;
      rename(tracker_.job_folder(id).path, bin.path() / id, missing);
    });
  }

 private:
  using Records = detail::jobs::Records;

  [[nodiscard]] const detail::jobs::Ledger& ledger() const { return tracker_.ledger(); }

  [[nodiscard]] Job recorded(const std::string& id) const {
    std::optional<Job> found =
        ledger().use([&](const Records& records) { return records.job(id); });
    if (found) return *std::move(found);
    throw InputError(fmt::format("the store has no job '{}'.", id));
  }

  static Job request(JobKind kind, const std::string& model, const JobOptions& options) {
    detail::jobs::check_job_options(options);
    Job job;
    job.kind = kind;
    job.model = model;
    job.options = options;
    return job;
  }

  StoredModel find_or_upload(const std::string& reference) {
    const bool is_id = (reference.starts_with('m') || reference.starts_with('j')) &&
                       reference.size() > 8 &&
                       reference.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
    return is_id ? model(reference) : upload(reference);
  }

  /// A rerun gives the `files` of its first job, and keeps its inputs even if those were none.
  std::vector<Job> submit(Job job, const std::vector<std::string>& devices,
                          const std::filesystem::path& files = {}) {
    const std::vector<detail::jobs::DeviceChoice> choices = detail::jobs::choose_devices(devices);
    detail::jobs::check_devices(job, choices);
    detail::jobs::JobOrder order{.job = std::move(job),
                                 .command = detail::jobs::find_command(command_).string(),
                                 .submit_host = detail::jobs::host_name()};
    const detail::jobs::Draft own_files = tracker_.draft();
    order.job.options = detail::jobs::with_own_files(order.job.options, files, own_files.path());
    if (order.job.kind != JobKind::calibrate) {
      const StoredModel stored = find_or_upload(order.job.model);
      detail::jobs::check_options_apply(order.job, stored.format);
      order.job.model = stored.id;
      order.job.model_name = stored.name;
      if (files.empty() && order.job.options.inputs.empty())
        order.job.options.inputs = stored.inputs;
      order.format = stored.format;
      order.model_file =
          tracker_.model_folder(stored.id) / detail::jobs::stored_file_name(stored.format);
    }
    std::vector<Job> submitted;
    submitted.reserve(choices.size());
    for (const detail::jobs::DeviceChoice& choice : choices)
      submitted.push_back(start(order, choice, own_files.path()));
    return submitted;
  }

  Job start(detail::jobs::JobOrder order, const detail::jobs::DeviceChoice& device,
            const std::filesystem::path& files) {
    Job& job = order.job;
    job.id = "j" + detail::jobs::random_name();
    job.device = device.name;
    job.device_kind = device.kind;
    if (!job.estimated()) job.options.precision.reset();
    job.submitted_s = detail::jobs::seconds_since_1970();
    const detail::jobs::Draft draft = tracker_.draft();
    job.options = detail::jobs::with_own_files(job.options, files, draft.path());
    const detail::jobs::JobFolder unseen{draft.path()};
    unseen.write_order(order);
    if (device.target) write_file(unseen.target(), format_json(*device.target));

    const detail::jobs::JobFolder folder = tracker_.job_folder(job.id);
    ledger().change([&](const Records& records) {
      if (!job.model.empty() && records.models(job.model).empty())
        throw InputError(fmt::format("the model '{}' has just been removed.", job.model));
      if (exists(draft.path())) draft.move_to(folder.path);  // Not again after a rebuild.
      records.add(job);
    });
    const auto runner =
        std::filesystem::path(order.command).parent_path() / detail::jobs::runner_name;
    try {
      if (device.kind == DeviceKind::slurm) {
        detail::slurm::submit(job, device.placement, runner, folder);
        tracker_.expect_news();
      } else {
        detail::jobs::start_local_runner(runner, folder, draft.lock());
      }
    } catch (const InputError& error) {
      folder.end(JobState::failed, error.what());
      return status(job.id);
    }
    return job;
  }

  detail::jobs::Tracker tracker_;
  std::filesystem::path command_;
};

}  // namespace layerprof
