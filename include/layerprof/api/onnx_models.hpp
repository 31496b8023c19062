#pragma once

// Opens ONNX models, and what a provider compiled from them.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/load_model.hpp>
#include <layerprof/result/onnx_optimization.hpp>

namespace layerprof {

/// A plug-in provider. What it does not take runs on the CPU.
struct OnnxProvider {
  std::filesystem::path library{};               ///< The shared library that ONNX Runtime loads.
  std::map<std::string, std::string> options{};  ///< The provider's own.
};

/// ONNX Runtime runs on as many threads as LibTorch does, so `threads` in any options holds for it
/// too.
struct OnnxOptions {
  OnnxOptimization optimization = OnnxOptimization::all;  ///< With a provider, at most `extended`.
  std::optional<OnnxProvider> provider{};  ///< Unset: the CPU's, or QNN for what that compiled.
};

/// Qualcomm's, for the NPU, from the onnxruntime-qnn wheel. `soc_model` or `htp_arch` among the
/// options names the chip to compile for. Throws InputError, which says how to get it.
LAYERPROF_API OnnxProvider qnn_provider(std::map<std::string, std::string> options = {});

/// Reads "qnn", the path of a provider's library, or "" for none. Throws InputError.
LAYERPROF_API std::optional<OnnxProvider> parse_provider(
    const std::string& name, const std::map<std::string, std::string>& options = {});

/// A model like any other for profiles, benchmarks and sweeps. Throws InputError.
LAYERPROF_API LoadedModel load_onnx(const std::filesystem::path& path, OnnxOptions options = {});

/// A bare context binary of one graph. It is compiled code, so it has one row and no counts.
/// Throws InputError.
LAYERPROF_API LoadedModel load_qnn_context(const std::filesystem::path& path,
                                           OnnxOptions options = {});

/// `load_onnx` for a file that ends in .onnx, `load_qnn_context` for such a .bin, and else
/// `load_model`. Throws InputError, also for options that are not for this format.
LAYERPROF_API LoadedModel load_any_model(const std::filesystem::path& path,
                                         const LoadOptions& options = {},
                                         const OnnxOptions& onnx = {});

}  // namespace layerprof
