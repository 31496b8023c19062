#pragma once

// What a program with its own command for jobs needs besides the store.

#include <cstdio>
#include <string_view>

#include <layerprof/jobs/executors/runner.hpp>
#include <layerprof/report/job_formats.hpp>

namespace layerprof {

/// Whether a caveat could turn `Job::fits`, as `Fit::rests_on_caveat` says of a profile.
inline bool rests_on_caveat(const Job& job) { return detail::report::fit_rests_on_caveat(job); }

/// The whole `main` of layerprof-runner, which a store or Slurm starts for each job. It waits for
/// the device, starts `COMMAND job work FOLDER`, and holds that to the job's time limit.
inline int job_runner_main(int argc, const char* const* argv) {
  if (argc != 3) {
    static_cast<void>(
        std::fputs("layerprof-runner is started by `layerprof job submit`.\n", stderr));
    return 2;
  }
  detail::jobs::see_through({argv[2]}, std::string_view(argv[1]) == "local");
  return 0;
}

}  // namespace layerprof
