#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/api/sweep.hpp>

namespace layerprof {

/// What load_model() needs besides the file.
struct LoadOptions {
  std::string method = "forward";  ///< Of TorchScript, or a LiteRT model's signature.
  /// Of an AOTInductor package: the export that it was compiled from, for its inputs and layers.
  std::filesystem::path source{};
};

/// Loads a shared library that registers a model's own operators. Throws InputError.
LAYERPROF_API void load_operator_library(const std::filesystem::path& path);

/// Loads a model onto the CPU, telling its format from its content. Throws InputError. A model file
/// can run code: load only those that you trust.
LAYERPROF_API LoadedModel load_model(const std::filesystem::path& path,
                                     const LoadOptions& options = {});

/// sweep_input_shapes without example inputs. The dtypes, and the shapes that a point leaves out,
/// come from the model's file. A scripted model states neither, and gets float32.
LAYERPROF_API Sweep sweep_model_shapes(const LoadedModel& model,
                                       std::vector<std::vector<Shape>> points,
                                       const SweepOptions& options = {});

}  // namespace layerprof
