#pragma once

#include <torch/csrc/jit/runtime/jit_exception.h>
#include <torch/csrc/jit/serialization/import.h>

#include <exception>
#include <filesystem>
#include <string>
#include <string_view>

#include <layerprof/api/loaded_model.hpp>
#include <layerprof/observe/tensors.hpp>
#include <layerprof/runtime/model_file.hpp>
#include <layerprof/runtime/substitutes/registry.hpp>

namespace layerprof {

inline torch::jit::Module load_torchscript(const std::filesystem::path& path) {
  using detail::runtime::fail_to_load;
  if (detail::runtime::detect_format(path) != detail::runtime::ModelFormat::torchscript) {
    fail_to_load(
        path,
        "it is a torch.export or LiteRT model, and is not TorchScript. Use layerprof::load_model.");
  }
  try {
    return torch::jit::load(path.string(), at::kCPU);
  } catch (const std::exception& error) {
    const std::string cause = detail::observe::cause_of(error);
    constexpr std::string_view unknown = "Unknown builtin op: ";
    if (const std::size_t at = cause.find(unknown); at != std::string::npos) {
      const std::size_t start = at + unknown.size();
      const std::string name = cause.substr(start, cause.find('.', start) - start);
      if (detail::substitutes::Registry::instance().supply(name)) return load_torchscript(path);
      fail_to_load(path, detail::observe::missing_operators({name}) +
                             " What torch.export.save writes can be counted without them.");
    }
    if (dynamic_cast<const torch::jit::JITException*>(&error) != nullptr)
      fail_to_load(path, "its own code refuses to: " + cause);
    fail_to_load(path, "the file is damaged, or too new for this LibTorch: " + cause);
  }
}

}  // namespace layerprof
