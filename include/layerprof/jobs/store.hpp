#pragma once

// The public face of the job store.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/jobs/submit.hpp>
#include <layerprof/measure/reading.hpp>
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

struct DeviceOptions {
  /// The layerprof command on that machine: a path, or a name on the PATH that ssh gets there.
  std::string command = "layerprof";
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
      : JobStore(options, detail::jobs::all_executors(options.home)) {}

  /// With other executors than the library's. Like all that is in `detail`, they may change.
  JobStore(const JobStoreOptions& options, detail::jobs::Executors executors)
      : tracker_({options.home, options.on_rebuild}, std::move(executors)),
        command_(options.command) {}

  [[nodiscard]] const std::filesystem::path& home() const { return store().home(); }

  /// Copies a model in, with the files that it names. The same content gets the same id.
  StoredModel upload(const std::filesystem::path& file, const UploadOptions& options = {}) {
    for (const InputSpec& input : options.inputs) {
      if (!input.file.empty()) throw UsageError("give a file of values to a job, not to a model.");
    }
    const detail::jobs::Draft files = store().draft();
    StoredModel stored = detail::jobs::copy_model(file.string(), files.path());
    if (!options.name.empty()) stored.name = options.name;
    stored.inputs = options.inputs;
    store().change([&](const Records& records) {
      store().keep_model(records, stored, files, !options.name.empty());
    });
    return model(stored.id);
  }

  /// A model by its id, or by that of the compile job that made it.
  [[nodiscard]] StoredModel model(const std::string& id) {
    if (store().use([&](const Records& records) { return records.job(id); })) {
      const Job maker = status(id);
      if (!maker.compiled_model.empty()) {
        // Jobs at other sizes may have made the very same file.
        StoredModel made = model(maker.compiled_model);
        made.inputs = store().job_folder(id).outcome().compiled_inputs;
        return made;
      }
      throw InputError("the job '{}' has made no model: it is a {} job, and {}{}", id,
                       to_string(maker.kind), to_string(maker.state),
                       maker.message.empty() ? "." : ": " + maker.message);
    }
    const std::vector<StoredModel> found =
        store().use([&](const Records& records) { return records.models(id); });
    if (!found.empty()) return found.front();
    throw InputError("the store has no model '{}'. It may have been removed.", id);
  }

  /// The newest first.
  [[nodiscard]] std::vector<StoredModel> models() {
    tracker_.refresh_all();
    return store().use([](const Records& records) { return records.models(); });
  }

  /// The model's external data and other files go beside `file`.
  void download_model(const std::string& id, const std::filesystem::path& file) {
    const StoredModel stored = model(id);
    detail::jobs::export_model_files(store().model_folder(stored.id), stored.format, file);
  }

  /// Refused while an unfinished job needs the model. Its finished jobs stay.
  void remove_model(const std::string& id) {
    const std::string own = model(id).id;
    tracker_.refresh_all();
    store().remove_model(own);
  }

  /// Makes a machine a device. `destination` is as ssh takes it: "user@host", or a Host of its
  /// configuration. Nothing is added unless the machine answers.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is called for what it adds.
  JobDevice add_device(const std::string& name, const std::string& destination,
                       const DeviceOptions& options = {}) const {
    return detail::ssh::add_device(
        detail::ssh::DeviceFiles(home()),
        detail::ssh::described_device(name, destination, options.command));
  }

  /// Its jobs stay, and the unfinished ones wait for a device of that name.
  void remove_device(const std::string& name) const {
    detail::ssh::DeviceFiles(home()).remove(name);
  }

  /// As job_devices, with the machines that were added to this store.
  [[nodiscard]] std::vector<JobDevice> devices(const std::string& selector = "") const {
    return detail::jobs::DeviceFinder(tracker_.executors())
        .matching(selector.empty() ? std::nullopt : std::optional(selector));
  }

  // These make one job for each device, and return when it has its files. A model is an id, or a
  // file, which is uploaded. A device is a name, attributes with + between them, or a target's
  // file; without any it is "local". They submit nothing if a device or an option is wrong.

  std::vector<Job> submit_profile(const std::string& model,
                                  const std::vector<std::string>& devices = {},
                                  const JobOptions& options = {}) {
    return submit({JobKind::profile, model, devices, options});
  }

  std::vector<Job> submit_compile(const std::string& model, CompileFormat format,
                                  const std::vector<std::string>& devices = {},
                                  const JobOptions& options = {}) {
    return submit({JobKind::compile, model, devices, options, format});
  }

  std::vector<Job> submit_calibration(const std::vector<std::string>& devices = {},
                                      const JobOptions& options = {}) {
    return submit({JobKind::calibrate, "", devices, options});
  }

  /// A job's model and options once more; without `devices`, on the same one.
  std::vector<Job> rerun(const std::string& id, const std::vector<std::string>& devices = {}) {
    const Job old = status(id);
    const detail::jobs::JobFolder folder = store().job_folder(id);
    const std::string same = old.estimated() ? folder.target().string() : old.device;
    return submit({old.kind, old.model, devices.empty() ? std::vector{same} : devices, old.options,
                   old.compile_to, folder.path});
  }

  /// The job as it is now, without its result.
  [[nodiscard]] Job status(const std::string& id) { return tracker_.status(id); }

  /// The job as it is now, with its result if it has one.
  [[nodiscard]] Job job(const std::string& id) {
    Job found = status(id);
    if (found.state == JobState::success)
      static_cast<JobResult&>(found) = store().job_folder(id).outcome();
    return found;
  }

  /// The newest first, without their results.
  [[nodiscard]] std::vector<Job> jobs(const JobFilter& filter = {}) {
    tracker_.refresh_all();
    return store().use([&](const Records& records) { return records.jobs(filter); });
  }

  /// Returns the job when it has finished, or as it is after `timeout_seconds`.
  Job wait(const std::string& id, std::optional<double> timeout_seconds = {}) {
    using detail::measure::steady_ms;
    const double deadline_ms = steady_ms() + 1000 * timeout_seconds.value_or(0);
    const auto patient = [&] { return !timeout_seconds || steady_ms() < deadline_ms; };
    // The folder is checked every 50 ms. The database and the executor cost more, so they are asked
    // ever more rarely, down to every 5 s.
    const detail::jobs::JobFolder folder = store().job_folder(store().recorded(id).id);
    for (int looks = 2;; looks = std::min(2 * looks, 100)) {
      const bool ended = folder.has_ended();
      if (status(id).finished() || ended || !patient()) return job(id);
      for (int look = 0; look < looks && !folder.has_ended() && patient(); ++look)
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  /// A job that has finished stays as it is.
  Job cancel(const std::string& id) {
    Job before = status(id);
    if (before.finished()) return before;
    store().job_folder(id).end(JobState::cancelled, "it was cancelled.");
    const std::string trouble =
        executor_of(tracker_.executors(), before.device_kind).cancel(store().job_folder(id));
    Job after = status(id);
    if (!trouble.empty()) after.message += " " + trouble;
    return after;
  }

  /// What the job's process printed: the last 16 MiB.
  [[nodiscard]] std::string log(const std::string& id) const {
    return detail::jobs::read_tail(store().job_folder(store().recorded(id).id).log(),
                                   std::size_t{1} << 24U);
  }

  /// What a calibration job measured.
  [[nodiscard]] Target target(const std::string& id) {
    const Job found = status(id);
    if (found.kind == JobKind::calibrate && found.state == JobState::success)
      return load_target(store().job_folder(id).target().string());
    throw InputError("the job '{}' has made no target: it is a {} job, and {}.", id,
                     to_string(found.kind), to_string(found.state));
  }

  /// Writes the profile, the compiled model or the target that a job made.
  void download_result(const std::string& id, const std::filesystem::path& file) {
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

  /// It is refused while the job is unfinished. Its models stay.
  void remove_job(const std::string& id) {
    if (!status(id).finished() && !store().job_folder(id).has_ended())
      throw InputError("the job '{}' has not finished. Cancel it first.", id);
    store().remove_job(id);
  }

 private:
  using Records = detail::jobs::Records;

  [[nodiscard]] const detail::jobs::StoreFolder& store() const { return tracker_.store(); }

  std::vector<Job> submit(detail::jobs::JobRequest request) {
    const auto find_or_upload = [&](const std::string& reference) {
      const bool is_id = (reference.starts_with('m') || reference.starts_with('j')) &&
                         reference.size() > 8 &&
                         reference.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
      return is_id ? model(reference) : upload(reference);
    };
    return detail::jobs::submit(tracker_, std::move(request), command_, find_or_upload);
  }

  detail::jobs::Tracker tracker_;
  std::filesystem::path command_;
};

}  // namespace layerprof
