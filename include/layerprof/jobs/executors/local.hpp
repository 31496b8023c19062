#pragma once

// Jobs on this machine. Each has a layerprof-runner, which holds the job's lock while it lives.

#include <fmt/format.h>
#include <sys/utsname.h>

#include <thread>
#include <vector>

#include <layerprof/jobs/executors/executor.hpp>
#include <layerprof/jobs/executors/subprocess.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof::detail::jobs {

class LocalExecutor : public Executor {
 public:
  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::local; }

  [[nodiscard]] DeviceList devices() const override {
    utsname system{};
    uname(&system);
    const JobDevice device{
        "local",
        kind(),
        cpu_name(),
        {"kind:local", "os:" + lowercase(system.sysname), "arch:" + lowercase(system.machine),
         fmt::format("cores:{}", std::thread::hardware_concurrency())}};
    return {.devices = {device}};
  }

  /// The runner detaches at once. The lock goes as its standard input, since reproc passes on no
  /// descriptor but the three streams.
  void submit(const JobOrder& order, const DeviceChoice& /*device*/, const JobFolder& folder,
              const Descriptor& lock) const override {
    const ProgramResult result =
        run_subprocess({order.runner(), "local", folder.path.string()}, {.input = lock.number()});
    if (result.status == 0) return;
    throw InputError("cannot run '{}': {}.", order.runner(), trim(result.err));
  }

  /// Only jobs whose lock is free are polled, so their processes are gone.
  [[nodiscard]] std::vector<Standing> poll(const std::vector<JobFolder>& jobs) const override {
    const Standing dead{.message = "its processes were killed, or the machine went down.",
                        .found = false};
    return std::vector<Standing>(jobs.size(), dead);
  }
};

}  // namespace layerprof::detail::jobs
