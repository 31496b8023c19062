#pragma once

// Models and jobs by id, on this machine, a Slurm fleet or an estimated target. Opt-in: link
// layerprof::jobs, which needs SQLite, OpenSSL, reproc++ and nlohmann_json, and no LibTorch.
// Linux only.

#include <layerprof/api/job_reports.hpp>
#include <layerprof/api/jobs.hpp>
#include <layerprof/json.hpp>

#if !defined(LAYERPROF_COMPILED_JOBS) || defined(LAYERPROF_EMIT)
#include <layerprof/jobs/executors/runner.hpp>
#include <layerprof/jobs/store.hpp>
#endif
