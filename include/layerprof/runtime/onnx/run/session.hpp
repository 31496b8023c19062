#pragma once

// ONNX Runtime, on plain memory.

#include <onnxruntime_cxx_api.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/onnx_optimization.hpp>
#include <layerprof/runtime/onnx/read/file.hpp>
#include <layerprof/runtime/onnx/run/plugin.hpp>

namespace layerprof::detail::onnx_file {

/// A view of a contiguous tensor. It does not own the data.
struct RawTensor {
  std::string name{};
  int type = 0;
  Shape shape{};
  const void* data = nullptr;
};

struct SessionSettings {
  OnnxOptimization optimization = OnnxOptimization::all;
  int threads = 1;
  std::filesystem::path folder{};          ///< Where the model's external data is.
  std::filesystem::path profile_prefix{};  ///< If set, each node's time goes to a file.
  std::filesystem::path optimized_path{};  ///< If set, the graph that runs is saved there.
  std::optional<Plugin> plugin{};
  std::filesystem::path compiled_path{};  ///< If set, what the plug-in compiles is saved there.
  OrtCustomOpDomain* operators = nullptr;
};

/// This ONNX Runtime lacks an operator, an opset or a version of the format that the model has.
class LAYERPROF_VISIBLE Unrunnable : public InputError {
 public:
  using InputError::InputError;
};

[[noreturn]] inline void rethrow_cause(const Ort::Exception& error) {
  bool lacks = error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED;
  for (const char* sign : {"is not a registered function/op", "No Op registered for",
                           "Unsupported model IR version", "is under development"})
    lacks |= contains(error.what(), sign);
  if (!lacks) throw InputError(cause_of(error));
  throw Unrunnable(cause_of(error) +
                   " It can be counted without a run: leave speed out of the metrics.");
}

/// Throws InputError.
class Session {
 public:
  Session(const ModelProto& model, const SessionSettings& settings) {
    NameSet given;
    for (const ValueInfoProto& input : model.graph().input()) given.insert(input.name());
    for (const NodeProto& node : model.graph().node()) {
      for (const auto& [name, what] : divisors_of(node)) {
        if (given.contains(name)) divisors_.insert(name);
      }
    }
    const auto from = [](const ModelProto& source, const Ort::SessionOptions& options) {
      const std::string bytes = source.SerializeAsString();
      return Ort::Session(environment(), bytes.data(), bytes.size(), options);
    };
    open(settings, [&](const Ort::SessionOptions& options) {
      try {
        return from(model, options);
      } catch (const Ort::Exception& error) {
        // Version 1.24 loses a branch's own weights when it replaces an If by that branch.
        if (!contains(error.what(), "HasExternalDataInMemory")) throw;
        return from(with_outer_weights(model), options);
      }
    });
  }

  /// Opens the file as an application would, with no parsed copy of the model in memory.
  Session(const std::filesystem::path& file, const SessionSettings& settings) {
    open(settings, [&](const Ort::SessionOptions& options) {
      return Ort::Session(environment(), file.c_str(), options);
    });
  }

  /// With a plug-in: the parts of the graph that each provider took.
  [[nodiscard]] std::vector<Ort::ConstEpAssignedSubgraph> assignment() const {
    return session_.GetEpGraphAssignmentInfo();
  }

  std::vector<Ort::Value> run(const std::vector<RawTensor>& inputs) {
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    try {
      for (const RawTensor& input : inputs) {
        check_divisor(input);
        names.push_back(input.name.c_str());
        // The cast is safe: ONNX Runtime does not write to inputs.
        values.push_back(Ort::Value::CreateTensor(
            memory_, const_cast<void*>(input.data), bytes_of(input.shape, input.type),
            input.shape.data(), input.shape.size(),
            static_cast<ONNXTensorElementDataType>(input.type)));
      }
      for (const std::string& output : outputs_) names.push_back(output.c_str());
      return session_.Run(Ort::RunOptions{nullptr}, names.data(), values.data(), values.size(),
                          names.data() + values.size(), outputs_.size());
    } catch (const Ort::Exception& error) {
      rethrow_cause(error);
    }
  }

  /// Returns the path of the profiler's log.
  std::filesystem::path end_profiling() {
    return session_.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
  }

 private:
  void check_divisor(const RawTensor& input) const {
    if (!divisors_.contains(input.name) ||
        !holds_zero(integers_at(input.data, input.type, numel(input.shape))))
      return;
    throw InputError(
        "the model divides by its input '{}', which holds a 0. Give it a range such as "
        "1..8, or real values.",
        input.name);
  }

  static Ort::SessionOptions options_for(const SessionSettings& settings) {
    constexpr std::array levels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED,
                                ORT_ENABLE_ALL};
    Ort::SessionOptions options;
    const auto set = [&](const char* key, const std::filesystem::path& value) {
      options.AddConfigEntry(key, value.c_str());
    };
    // The highest level renames the nodes that a plug-in leaves on the CPU, and they could then not
    // be matched with the file's.
    const OnnxOptimization level =
        std::min(settings.optimization,
                 settings.plugin ? OnnxOptimization::extended : OnnxOptimization::all);
    options.SetGraphOptimizationLevel(levels.at(static_cast<std::size_t>(level)));
    options.SetIntraOpNumThreads(settings.threads);
    // ONNX Runtime's threads would otherwise go on spinning through whatever is timed next.
    set("session.force_spinning_stop", "1");
    if (!settings.folder.empty())
      set("session.model_external_initializers_file_folder_path", settings.folder);
    if (settings.operators != nullptr) options.Add(settings.operators);
    if (!settings.profile_prefix.empty()) options.EnableProfiling(settings.profile_prefix.c_str());
    if (!settings.optimized_path.empty()) {
      options.SetOptimizedModelFilePath(settings.optimized_path.c_str());
      set("session.optimized_model_external_initializers_file_name", "weights.bin");
    }
    if (!settings.plugin) return options;
    set("session.record_ep_graph_assignment_info", "1");
    if (!settings.compiled_path.empty()) {
      set("ep.context_enable", "1");
      set("ep.context_embed_mode", "0");
      set("ep.context_file_path", settings.compiled_path);
    } else if (!settings.folder.empty()) {
      // ONNX Runtime looks for a compiled model's binaries beside this path.
      set("ep.context_file_path", settings.folder / "model.onnx");
    }
    options.AppendExecutionProvider_V2(environment(), {settings.plugin->device},
                                       settings.plugin->options);
    return options;
  }

  template <class Make>
  void open(const SessionSettings& settings, const Make& make) {
    try {
      environment();
      session_ = make(options_for(settings));
      outputs_ = session_.GetOutputNames();
    } catch (const Ort::Exception& error) {
      rethrow_cause(error);
    }
  }

  Ort::Session session_{nullptr};
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  std::vector<std::string> outputs_;
  NameSet divisors_;  ///< The inputs that the graph divides by.
};

}  // namespace layerprof::detail::onnx_file
