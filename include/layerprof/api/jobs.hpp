#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/result/job.hpp>

namespace layerprof {
namespace detail::jobs {

class Executor;
class Tracker;
using Executors = std::vector<std::shared_ptr<const Executor>>;

}  // namespace detail::jobs

/// The `user_version` of store.sqlite. A store with a later one is refused.
inline constexpr int job_store_version = 1;

/// Where a JobStore keeps its files, and which command runs its jobs.
struct JobStoreOptions {
  /// Unset: $LAYERPROF_HOME, or else ~/.local/share/layerprof.
  std::filesystem::path home{};
  /// The layerprof command, which has layerprof-runner beside it. Unset: $LAYERPROF_COMMAND, or the
  /// one beside this program or on the PATH.
  std::filesystem::path command{};
  /// Gets a sentence for the user when a lost or damaged store.sqlite has been rebuilt.
  std::function<void(const std::string&)> on_rebuild{};
};

/// What JobStore::upload() keeps beside a model.
struct UploadOptions {
  std::string name{};               ///< Unset, the file's.
  std::vector<InputSpec> inputs{};  ///< For jobs that give none. They cannot be files.
};

/// How JobStore::add_device() finds layerprof on the other machine.
struct DeviceOptions {
  /// The layerprof command on that machine: a path, or a name on the PATH that ssh gets there.
  std::string command = "layerprof";
};

/// Which jobs JobStore::jobs() lists. A field that is unset picks all.
struct JobFilter {
  std::optional<JobState> state{};      ///< Only the jobs that are in this state now.
  std::optional<std::string> model{};   ///< Its id.
  std::optional<std::string> device{};  ///< As it was asked for, or the host that ran it.
  std::optional<std::int64_t> limit{};  ///< Only so many of the newest.
};

/// Any number of processes may use one store at once; each thread needs a JobStore of its own.
/// Every call throws InputError for an unknown id or a file that cannot be used.
///
///     layerprof::JobStore store;
///     for (const auto& job : store.submit_profile("model.pt2", {"local", "t4"}))
///       fmt::print("{}", layerprof::format_job(store.wait(job.id)));
class JobStore {
 public:
  /// Opens the store, and makes it if it is not there.
  explicit JobStore(const JobStoreOptions& options = {});

  /// With other executors than the library's. Like all that is in `detail`, they may change.
  JobStore(const JobStoreOptions& options, detail::jobs::Executors executors);

  // A copy would share this store's connection to the database.
  JobStore(const JobStore&) = delete;
  JobStore& operator=(const JobStore&) = delete;
  JobStore(JobStore&&) = default;  ///< The other store may then only be destroyed or assigned to.
  JobStore& operator=(JobStore&&) = default;  ///< Closes this store first.

  /// The store's folder, with the default filled in.
  [[nodiscard]] LAYERPROF_API const std::filesystem::path& home() const;

  /// Copies a model in, with the files that it names. The same content gets the same id.
  LAYERPROF_API StoredModel upload(const std::filesystem::path& file,
                                   const UploadOptions& options = {});

  /// A model by its id, or by that of the compile job that made it.
  [[nodiscard]] LAYERPROF_API StoredModel model(const std::string& id);

  /// The newest first.
  [[nodiscard]] LAYERPROF_API std::vector<StoredModel> models();

  /// The model's external data and other files go beside `file`.
  LAYERPROF_API void download_model(const std::string& id, const std::filesystem::path& file);

  /// Refused while an unfinished job needs the model. Its finished jobs stay.
  LAYERPROF_API void remove_model(const std::string& id);

  /// Makes a machine a device. `destination` is as ssh takes it: "user@host", or a Host of its
  /// configuration. Nothing is added unless the machine answers.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is called for what it adds.
  LAYERPROF_API JobDevice add_device(const std::string& name, const std::string& destination,
                                     const DeviceOptions& options = {}) const;

  /// Its jobs stay, and the unfinished ones wait for a device of that name.
  LAYERPROF_API void remove_device(const std::string& name) const;

  /// As job_devices, with the machines that were added to this store.
  [[nodiscard]] LAYERPROF_API std::vector<JobDevice> devices(
      const std::string& selector = "") const;

  /// Makes a profile job for each device, and returns when the store has the jobs' files. A model
  /// is an id, or a file, which is uploaded. A device is a name, attributes with + between them, or
  /// a target's file; without any it is "local". Nothing is submitted if a device or an option is
  /// wrong.
  LAYERPROF_API std::vector<Job> submit_profile(const std::string& model,
                                                const std::vector<std::string>& devices = {},
                                                const JobOptions& options = {});

  /// As submit_profile(), but each job converts the model to `format`, and stores the result.
  LAYERPROF_API std::vector<Job> submit_compile(const std::string& model, CompileFormat format,
                                                const std::vector<std::string>& devices = {},
                                                const JobOptions& options = {});

  /// Makes a job for each device that measures it. target() then gives the result.
  LAYERPROF_API std::vector<Job> submit_calibration(const std::vector<std::string>& devices = {},
                                                    const JobOptions& options = {});

  /// A job's model and options once more; without `devices`, on the same one.
  LAYERPROF_API std::vector<Job> rerun(const std::string& id,
                                       const std::vector<std::string>& devices = {});

  /// The job as it is now, without its result.
  [[nodiscard]] LAYERPROF_API Job status(const std::string& id);

  /// The job as it is now, with its result if it has one.
  [[nodiscard]] LAYERPROF_API Job job(const std::string& id);

  /// The newest first, without their results.
  [[nodiscard]] LAYERPROF_API std::vector<Job> jobs(const JobFilter& filter = {});

  /// Returns the job when it has finished, or as it is after `timeout_seconds`.
  LAYERPROF_API Job wait(const std::string& id, std::optional<double> timeout_seconds = {});

  /// A job that has finished stays as it is.
  LAYERPROF_API Job cancel(const std::string& id);

  /// What the job's process printed: the last 16 MiB.
  [[nodiscard]] LAYERPROF_API std::string log(const std::string& id) const;

  /// What a calibration job measured.
  [[nodiscard]] LAYERPROF_API Target target(const std::string& id);

  /// Writes the profile, the compiled model or the target that a job made.
  LAYERPROF_API void download_result(const std::string& id, const std::filesystem::path& file);

  /// It is refused while the job is unfinished. Its models stay.
  LAYERPROF_API void remove_job(const std::string& id);

 private:
  std::shared_ptr<detail::jobs::Tracker> tracker_;
  std::filesystem::path command_;
};

/// This machine, those added to the default store, the nodes of Slurm if there is one, and the
/// catalogue's targets; or those of them that have a name, or some attributes, as in
/// "kind:slurm+feature:gpu". Throws InputError if none does.
LAYERPROF_API std::vector<JobDevice> job_devices(const std::string& selector = "");

/// The whole `main` of layerprof-runner, which a store or Slurm starts for each job. It waits for
/// the device, starts `COMMAND job work FOLDER`, and holds that to the job's time limit. On a
/// machine that is reached by SSH, it also answers the store.
LAYERPROF_API int job_runner_main(int argc, const char* const* argv);

}  // namespace layerprof
