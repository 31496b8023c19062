#pragma once

// Models and jobs by id, on this machine, a Slurm fleet or an estimated target. Opt-in: link
// layerprof::jobs, which needs SQLite, OpenSSL, reproc++ and nlohmann_json, and no LibTorch.
// Linux only.

#include <layerprof/jobs/executors/runner.hpp>
#include <layerprof/jobs/store.hpp>
#include <layerprof/json.hpp>
