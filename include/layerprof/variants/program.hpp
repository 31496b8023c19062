#pragma once

// A program as a model that layerprof can run and profile.

#include <caffe2/serialize/inline_container.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/variants.hpp>
#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/runtime/probes/dispatcher.hpp>
#include <layerprof/variants/program_data.hpp>

namespace layerprof {
namespace detail::variants {

/// Tensors as the arguments of a loaded model.
inline Arguments by_position(const Tensors& tensors) {
  Arguments arguments;
  for (const at::Tensor& tensor : tensors) arguments.push_back({"", tensor});
  return arguments;
}

/// Writes the weights into LibTorch's archive format, and counts the bytes.
inline std::int64_t archive_bytes(const ProgramData& program, bool compress) {
  require_readable_weights(program);
  std::size_t bytes = 0;
  caffe2::serialize::PyTorchStreamWriter writer([&](const void* /*data*/, std::size_t size) {
    bytes += size;
    return size;
  });
  std::size_t count = 0;
  for (const auto& [slot, constant] : program.constants) {
    for (const at::Tensor& tensor :
         constant.unpacked.empty() ? tensors_in(constant.value) : constant.unpacked) {
      const at::Tensor plain = tensor.cpu().contiguous();
      writer.writeRecord("data/" + std::to_string(count++), plain.const_data_ptr(), plain.nbytes(),
                         compress);
    }
  }
  writer.writeEndOfFile();
  return static_cast<std::int64_t>(bytes);
}

class ProgramRuntime final : public runtime::DispatchedRuntime {
 public:
  explicit ProgramRuntime(std::shared_ptr<const ProgramData> program)
      : program_(std::move(program)) {}

  [[nodiscard]] c10::IValue call(const Arguments& arguments) const {
    return interpreter_for(*program_, tensors_in(arguments), observe::watchers_of(this)).run();
  }

  [[nodiscard]] observe::ModelMap describe() const override {
    observe::ModelMap map;
    map.tree = program_->graph.tree;
    map.modules.emplace(this, 0);
    for (const auto& [slot, constant] : program_->constants) {
      const Index module = constant.module == none ? 0 : constant.module;
      if (constant.value.isObject()) {
        Tensors parameters = constant.unpacked;
        parameters.erase(parameters.begin() + 1);
        map.add_packed(module, constant.name, &constant.value.toObjectRef(), parameters);
      } else if (constant.module != none) {
        map.add_weight(module, constant.name, constant.value.toTensor(), constant.parameter);
      }
    }
    return map;
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    return archive_bytes(*program_, false);
  }

 private:
  std::shared_ptr<const ProgramData> program_;
};

}  // namespace detail::variants

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME Program::Program(detail::variants::ProgramData data)
    : data_(std::make_shared<const detail::variants::ProgramData>(std::move(data))) {
  const auto own = std::make_shared<detail::variants::ProgramRuntime>(data_);
  runtime = own;
  forward = {[own](const Arguments& arguments) { return own->call(arguments); }};
  name = data_->graph.tree.modules.front().type;
  example = [program = data_] {
    return detail::variants::by_position(detail::variants::cloned(program->example));
  };
}

inline const std::vector<std::string>& Program::notes() const { return data_->notes; }

inline bool Program::takes_any_batch() const { return !data_->batch_dims.empty(); }

inline std::int64_t Program::size_bytes() const {
  return detail::variants::archive_bytes(*data_, false);
}

inline std::int64_t Program::compressed_bytes() const {
  return detail::variants::archive_bytes(*data_, true);
}

}  // namespace layerprof
