#pragma once

// An executor runs jobs on one kind of device. To add one, derive from Executor in a new file, add
// its DeviceKind in result/job.hpp, and name it in all_executors(), in executors.hpp.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/jobs.hpp>
#include <layerprof/jobs/store/job_folder.hpp>

namespace layerprof::detail::jobs {

struct DeviceList {
  std::vector<JobDevice> devices{};
  std::string trouble{};  ///< Why some may be missing, as a sentence.
};

/// Where one job is to run.
struct DeviceChoice {
  std::string name{};
  DeviceKind kind = DeviceKind::local;
  std::optional<Target> target{};        ///< Set if the result is estimated, and not measured.
  std::vector<std::string> placement{};  ///< For the executor's own use, as sbatch's flags are.
};

/// What an executor says of a job. One that has ended is `failed`, `cancelled` or `timed_out`,
/// which counts only if the job left no outcome of its own.
struct Standing {
  JobState state = JobState::failed;
  std::string message{};
  bool found = true;  ///< If not, the state is a guess, which the Tracker may overrule.
};

/// It keeps no state: one process may submit a job, and any other may poll or cancel it.
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual DeviceKind kind() const = 0;

  [[nodiscard]] virtual DeviceList devices() const = 0;

  /// One device for a selector, given those that match it and all of devices(). Throws InputError.
  [[nodiscard]] virtual DeviceChoice choose(const std::string& /*selector*/,
                                            const std::vector<JobDevice>& matching,
                                            const std::vector<JobDevice>& /*all*/) const {
    return {matching.front().name, kind()};
  }

  /// A device that is in no list, such as a target's file. Throws InputError.
  [[nodiscard]] virtual std::optional<DeviceChoice> choose_unlisted(
      const std::string& /*selector*/) const {
    return std::nullopt;
  }

  /// Starts a job that is in the store already, and returns. The job is not polled while any
  /// process holds its `lock`, as the caller does. An InputError fails the job.
  virtual void submit(const JobOrder& order, const DeviceChoice& device, const JobFolder& folder,
                      const Descriptor& lock) const = 0;

  /// A remote executor is polled ever more rarely, and then for all its unfinished jobs at once.
  [[nodiscard]] virtual bool is_remote() const { return false; }

  /// One standing for each of these jobs, which have no outcome yet.
  [[nodiscard]] virtual std::vector<Standing> poll(const std::vector<JobFolder>& jobs) const = 0;

  /// Copies into its folder what a job has written elsewhere, outcome.json last. It follows each
  /// poll that finds the job running or ended. After an InputError, the next poll tries again.
  virtual void fetch(const JobFolder& /*job*/) const {}

  /// Stops a job whose folder already says that it is cancelled. A runner that sees the folder
  /// stops by itself. Returns a sentence if the job may go on all the same, and else "".
  [[nodiscard]] virtual std::string cancel(const JobFolder& /*job*/) const { return {}; }
};

inline const Executor& executor_of(const Executors& executors, DeviceKind kind) {
  for (const auto& executor : executors) {
    if (executor->kind() == kind) return *executor;
  }
  throw InputError("no executor runs jobs of the kind '" + to_string(kind) + "'.");
}

/// The device's attribute that a term names, or "". The term "gpu" also names "feature:gpu".
inline std::string attribute_for(const JobDevice& device, const std::string& term) {
  for (const std::string& attribute : device.attributes) {
    const std::string own = lowercase(attribute);
    if (own == lowercase(term) || own == "feature:" + lowercase(term)) return attribute;
  }
  return "";
}

/// A selector is a name, or attributes with + between them, all of which the device must have.
inline bool matches(const JobDevice& device, const std::string& selector) {
  const auto lacks = [&](const std::string& term) { return attribute_for(device, term).empty(); };
  return lowercase(device.name) == lowercase(trim(selector)) ||
         std::ranges::none_of(split(selector, "+"), lacks);
}

}  // namespace layerprof::detail::jobs
