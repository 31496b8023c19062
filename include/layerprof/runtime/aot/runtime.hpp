#pragma once

// AOTInductor packages: compiled code, in which no layer can be seen.

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/runtime/aot/inputs.hpp>
#include <layerprof/runtime/model_file.hpp>
#include <layerprof/runtime/probes/whole_pass.hpp>

namespace layerprof::detail::aot {

class AotRuntime final : public runtime::Runtime {
 public:
  explicit AotRuntime(std::filesystem::path path) : path_(std::move(path)) {
    try {
      loader_ = std::make_unique<torch::inductor::AOTIModelPackageLoader>(path_.string());
      inputs_.emplace(path_, loader_->get_call_spec().at(0));
    } catch (const std::exception& error) {
      runtime::fail_to_load(
          path_,
          "it is an AOTInductor package that does not load here; it must be built "
          "for this machine and this LibTorch: " +
              observe::cause_of(error));
    }
  }

  [[nodiscard]] c10::IValue call(const std::vector<Keyword>& arguments) const {
    return runtime::as_result(loader_->run(inputs_->in_order(arguments)));
  }

  [[nodiscard]] observe::ModelMap describe() const override {
    return one_module("AOTInductor", true);
  }

  [[nodiscard]] std::unique_ptr<runtime::Probe> open_probe(runtime::ModelRunner& runner) override {
    return std::make_unique<runtime::WholePassProbe>(runner);
  }

  [[nodiscard]] std::string why_it_shows_no_layers() const override {
    return "an AOTInductor package is compiled code, so only the speed of the whole can be "
           "measured. For layers, counts and memory, profile the .pt2 that torch.export.save "
           "writes.";
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    return static_cast<std::int64_t>(file_size(path_));
  }

 private:
  std::filesystem::path path_;
  std::unique_ptr<torch::inductor::AOTIModelPackageLoader> loader_;
  std::optional<AotInputs> inputs_;
};

}  // namespace layerprof::detail::aot
