#pragma once

// AOTInductor packages: compiled code, whose layers are known only from its source.

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/aot/inputs.hpp>
#include <layerprof/runtime/aot/probes.hpp>
#include <layerprof/runtime/aot/source.hpp>
#include <layerprof/runtime/model_file.hpp>

namespace layerprof::detail::aot {

class AotRuntime final : public runtime::Runtime {
 public:
  /// `source` may be empty. Throws InputError.
  AotRuntime(std::filesystem::path path, const std::filesystem::path& source)
      : path_(std::move(path)) {
    try {
      loader_ = std::make_unique<torch::inductor::AOTIModelPackageLoader>(path_.string());
      facts_ = PackageReader::read(path_);
      inputs_.emplace(facts_.input_count, loader_->get_call_spec().at(0));
    } catch (const std::exception& error) {
      runtime::fail_to_load(
          path_,
          "it is an AOTInductor package that does not load here; it must be built "
          "for this machine and this LibTorch: " +
              observe::cause_of(error));
    }
    if (!source.empty()) open_source(source);
  }

  /// Null without one.
  [[nodiscard]] const exported::ExportedRuntime* source() const { return source_.get(); }

  [[nodiscard]] c10::IValue call(const std::vector<Keyword>& arguments) const {
    if (!source_) return run(inputs_->in_order(arguments));
    const std::vector<c10::IValue> inputs = exported::in_order(source_->program(), arguments);
    exported::check_inputs(source_->program(), inputs);
    return run(tensors_in(inputs));
  }

  [[nodiscard]] observe::ModelMap describe() const override {
    return one_module("AOTInductor", true);
  }

  [[nodiscard]] observe::LayerTree layers() const override {
    return has_layers() ? source_->layers() : describe().tree;
  }

  [[nodiscard]] std::string engine() const override { return has_layers() ? "AOTInductor" : ""; }

  [[nodiscard]] runtime::Signature signature() const override {
    return source_ ? source_->signature() : runtime::Signature{};
  }

  [[nodiscard]] std::string input_name(const std::string& typed) const override {
    return source_ ? source_->input_name(typed) : typed;
  }

  void check_names(const std::vector<Keyword>& arguments) const override {
    if (source_) source_->check_names(arguments);
  }

  [[nodiscard]] std::optional<trace::Trace> trace_without_running(
      const Tensors& inputs) const override {
    return has_layers() ? std::optional(source_->trace_from_graph(inputs)) : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<runtime::Probe> open_probe(runtime::ModelRunner& runner) override {
    if (!has_layers()) return std::make_unique<StepProbe>(runner, facts_.marks_kernels);
    return std::make_unique<SourceProbe>(runner, facts_.sites, [this](const Tensors& inputs) {
      NamedTrace named;
      named.trace = source_->trace_from_graph(inputs, &named.nodes);
      return named;
    });
  }

  [[nodiscard]] std::string why_it_shows_no_layers() const override {
    if (has_layers()) return {};
    const std::string cause =
        "an AOTInductor package is compiled code, with no layers of its own. ";
    const std::string give = "give the export that it came from as its source (--source).";
    if (facts_.marks_kernels && !facts_.sites.empty())
      return cause + "For layers and counts, " + give;
    return cause +
           "For layers and counts, compile it with "
           "inductor_configs={\"cpp.enable_kernel_profile\": "
           "True, \"trace.provenance_tracking_level\": 1}" +
           (source_ ? "." : ", and " + give);
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    if (!has_layers()) return {};
    std::vector<std::string> all{
        "counts, estimates and the layers' memory are the source's. The compiled code keeps fewer "
        "tensors in memory."};
    if (!match_.outputs_agree) {
      all.emplace_back(
          "the source's outputs could not be compared with the package's, so only its names and "
          "shapes are known to match.");
    }
    return all;
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    return static_cast<std::int64_t>(file_size(path_));
  }

 private:
  /// Unless asked to check, the compiled code would read past the end of a smaller input.
  [[nodiscard]] c10::IValue run(const Tensors& inputs) const {
    for (std::size_t at = 0; at < std::min(inputs.size(), facts_.inputs.size()); ++at) {
      for (const auto& [axis, size] : facts_.inputs[at].fixed_sizes) {
        if (axis < inputs[at].sizes().size() && inputs[at].sizes()[axis] == size) continue;
        throw InputError("the package's input {} must have {} in dimension {}, and is {}.", at,
                         size, axis, format_shape(inputs[at].sizes().vec()));
      }
    }
    return runtime::as_result(loader_->run(inputs));
  }

  [[nodiscard]] bool has_layers() const {
    return source_ && facts_.marks_kernels && !facts_.sites.empty();
  }

  void open_source(const std::filesystem::path& path) {
    if (runtime::detect_format(path) != runtime::ModelFormat::exported_program)
      runtime::fail_to_load(path, "a source must be the .pt2 that torch.export.save writes.");
    source_ = std::make_unique<exported::ExportedRuntime>(path);
    try {
      match_ = match_source(path, source_->program(), facts_,
                            [this](const std::vector<Keyword>& inputs) { return call(inputs); });
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      match_.mismatch = "one of them fails on its example inputs: " + observe::cause_of(error);
    }
    if (match_.mismatch.empty()) return;
    throw InputError("'{}' is not the export that '{}' was compiled from: {}", path.string(),
                     path_.string(), match_.mismatch);
  }

  std::filesystem::path path_;
  std::unique_ptr<torch::inductor::AOTIModelPackageLoader> loader_;
  PackageFacts facts_;
  SourceMatch match_;
  std::optional<AotInputs> inputs_;
  std::unique_ptr<exported::ExportedRuntime> source_;
};

}  // namespace layerprof::detail::aot
