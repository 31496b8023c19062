#pragma once

// What a torch::nn module's C++ type says of it.

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>
#include <torch/nn/modules/pooling.h>

#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include <layerprof/observe/layer_tree.hpp>
#include <layerprof/support/platform/type_info.hpp>

namespace layerprof::detail::native {

/// "Conv2d" for "torch::nn::Conv2dImpl".
inline std::string short_type_name(const std::string& class_name) {
  const std::string plain = class_name.substr(0, class_name.find('<'));
  std::string name = plain.substr(plain.rfind(':') + 1);
  if (name.size() > 4 && name.ends_with("Impl")) name.resize(name.size() - 4);
  return name;
}

/// Appends a class and its bases, any of which may hold its `forward`.
inline void list_classes(const std::type_info& type, std::vector<std::string>& names) {
  const std::string name = demangle(type.name());
  if (type == typeid(torch::nn::Module) || name.starts_with("torch::nn::Cloneable<")) return;
  names.push_back(name);
  for (const std::type_info* base : bases_of(type)) list_classes(*base, names);
}

/// Whether a standard layer's `forward` is compiled into LibTorch. These have theirs in headers.
inline bool is_compiled_into_libtorch(const std::string& type) {
  return !type.starts_with("BatchNorm") && !type.starts_with("InstanceNorm") &&
         type != "Sequential";
}

template <class... Layers>
std::vector<std::pair<const char*, at::Tensor>> members_as(const torch::nn::Module& module) {
  std::vector<std::pair<const char*, at::Tensor>> members;
  const auto attempt = [&](const auto* layer) {
    if (layer == nullptr) return false;
    members.emplace_back("weight", layer->weight);
    if constexpr (requires { layer->bias; }) members.emplace_back("bias", layer->bias);
    return true;
  };
  static_cast<void>((attempt(dynamic_cast<const Layers*>(&module)) || ...));
  return members;
}

/// The members `weight` and `bias` of the common layers that have them.
inline std::vector<std::pair<const char*, at::Tensor>> weight_members(
    const torch::nn::Module& module) {
  namespace nn = torch::nn;
  return members_as<nn::LinearImpl, nn::Conv2dImpl, nn::BatchNorm2dImpl, nn::LayerNormImpl,
                    nn::EmbeddingImpl, nn::Conv1dImpl, nn::Conv3dImpl, nn::BatchNorm1dImpl,
                    nn::ConvTranspose1dImpl, nn::ConvTranspose2dImpl, nn::GroupNormImpl>(module);
}

template <class Layer>
const auto* options_of(const torch::nn::Module& module) {
  const auto* layer = dynamic_cast<const Layer*>(&module);
  return layer == nullptr ? nullptr : &layer->options;
}

inline observe::LayerSetting setting(const char* argument, c10::IntArrayRef values) {
  return {argument, {values.begin(), values.end()}};
}

template <class Pool>
void add_window(const torch::nn::Module& module, std::vector<observe::LayerSetting>& settings) {
  if (const auto* options = options_of<Pool>(module)) {
    settings.push_back(setting("kernel_size", options->kernel_size()));
    settings.push_back(setting("stride", options->stride()));
  }
}

/// The options of common layers without weights.
inline std::vector<observe::LayerSetting> settings_of(const torch::nn::Module& module) {
  namespace nn = torch::nn;
  std::vector<observe::LayerSetting> settings;
  add_window<nn::MaxPool1dImpl>(module, settings);
  add_window<nn::MaxPool2dImpl>(module, settings);
  add_window<nn::AvgPool2dImpl>(module, settings);
  if (const auto* relu = options_of<nn::ReLUImpl>(module)) {
    settings.push_back({"inplace", {relu->inplace() ? 1.0 : 0.0}});
  } else if (const auto* leaky = options_of<nn::LeakyReLUImpl>(module)) {
    settings.push_back({"negative_slope", {leaky->negative_slope()}});
  } else if (const auto* dropout = options_of<nn::DropoutImpl>(module)) {
    settings.push_back({"p", {dropout->p()}});
  } else if (const auto* softmax = options_of<nn::SoftmaxImpl>(module)) {
    settings.push_back(setting("dim", softmax->dim()));
  } else if (const auto* flatten = options_of<nn::FlattenImpl>(module)) {
    settings.push_back(setting("start_dim", flatten->start_dim()));
  } else if (const auto* pool = options_of<nn::AdaptiveAvgPool2dImpl>(module)) {
    const auto& size = *pool->output_size();
    if (size[0] && size[1]) settings.push_back(setting("output_size", {*size[0], *size[1]}));
  }
  return settings;
}

}  // namespace layerprof::detail::native
