#pragma once

// AOTInductor packages: compiled code, in which no layer can be seen.

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/capture/runtime.hpp>
#include <layerprof/core/units.hpp>
#include <layerprof/runtime/model_file.hpp>

namespace layerprof::detail {

class AotRuntime final : public Runtime {
 public:
  explicit AotRuntime(std::filesystem::path path) : path_(std::move(path)) {
    try {
      loader_ = std::make_unique<torch::inductor::AOTIModelPackageLoader>(path_.string());
      // The compiled code reads as many inputs as it was built for, however many there are. Its
      // call spec has a leaf, of type null, for each.
      input_count_ = split(loader_->get_call_spec().at(0), R"("type": null)").size() - 1;
    } catch (const std::exception& error) {
      fail_to_load(path_,
                   "it is an AOTInductor package that does not load here; it must be built "
                   "for this machine and this LibTorch: " +
                       cause_of(error));
    }
  }

  [[nodiscard]] c10::IValue call(const std::vector<Keyword>& arguments) const {
    const Tensors inputs = tensors_in(arguments);
    if (inputs.size() != input_count_) {
      throw InputError(fmt::format("it takes {}, not {}.",
                                   format_plural(static_cast<std::int64_t>(input_count_), "input"),
                                   inputs.size()));
    }
    const Tensors outputs = loader_->run(inputs);
    if (outputs.size() == 1) return outputs.front();
    return c10::ivalue::Tuple::create(std::vector<c10::IValue>(outputs.begin(), outputs.end()));
  }

  [[nodiscard]] ModelMap describe() const override {
    ModelMap map;
    map.tree.finish(map.tree.add(none, "", "AOTInductor", true));
    return map;
  }

  void prepare(bool /*eval*/, Undo& /*undo*/) override {}
  void instrument(Recorder* /*recorder*/, Undo& /*undo*/) override {}
  [[nodiscard]] bool is_opaque() const override { return true; }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    return static_cast<std::int64_t>(file_size(path_));
  }

 private:
  std::filesystem::path path_;
  std::unique_ptr<torch::inductor::AOTIModelPackageLoader> loader_;
  std::size_t input_count_ = 0;
};

}  // namespace layerprof::detail
