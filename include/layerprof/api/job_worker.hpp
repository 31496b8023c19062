#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/loaded_model.hpp>

namespace layerprof {

/// Does the job in `folder` and stores its result or its failure there, as `COMMAND job work
/// FOLDER` must. `zoo` opens the model "zoo:NAME", given NAME. Throws Error only if the folder
/// holds no job.
LAYERPROF_API void run_job(const std::filesystem::path& folder,
                           std::function<LoadedModel(const std::string&)> zoo);

}  // namespace layerprof
