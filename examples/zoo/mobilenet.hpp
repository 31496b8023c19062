#pragma once

// MobileNetV2 (Sandler et al., 2018), with the layer names of torchvision.

#include <torch/torch.h>

#include <array>
#include <cstdint>
#include <utility>

namespace zoo {

/// A Sequential can hold another only if that one's `forward` is no template.
struct ConvNormActivationImpl : torch::nn::SequentialImpl {
  ConvNormActivationImpl(std::int64_t in, std::int64_t out, std::int64_t kernel,
                         std::int64_t stride = 1, std::int64_t groups = 1) {
    push_back(torch::nn::Conv2d(torch::nn::Conv2dOptions(in, out, kernel)
                                    .stride(stride)
                                    .padding(kernel / 2)
                                    .groups(groups)
                                    .bias(false)));
    push_back(torch::nn::BatchNorm2d(out));
    push_back(torch::nn::ReLU6(torch::nn::ReLU6Options(true)));
  }

  torch::Tensor forward(torch::Tensor x) { return SequentialImpl::forward(std::move(x)); }
};
TORCH_MODULE(ConvNormActivation);

struct InvertedResidualImpl : torch::nn::Module {
  InvertedResidualImpl(std::int64_t in, std::int64_t out, std::int64_t stride,
                       std::int64_t expansion)
      : residual(stride == 1 && in == out) {
    const std::int64_t hidden = in * expansion;
    if (expansion != 1) conv->push_back(ConvNormActivation(in, hidden, 1));
    conv->push_back(ConvNormActivation(hidden, hidden, 3, stride, hidden));
    conv->push_back(torch::nn::Conv2d(torch::nn::Conv2dOptions(hidden, out, 1).bias(false)));
    conv->push_back(torch::nn::BatchNorm2d(out));
    register_module("conv", conv);
  }

  torch::Tensor forward(torch::Tensor x) {
    return residual ? x + conv->forward(x) : conv->forward(std::move(x));
  }

  bool residual;
  torch::nn::Sequential conv;
};
TORCH_MODULE(InvertedResidual);

struct MobileNetV2Impl : torch::nn::Module {
  MobileNetV2Impl() {
    struct Stage {
      std::int64_t expansion, channels, blocks, stride;
    };
    constexpr std::array<Stage, 7> stages{{{1, 16, 1, 1},
                                           {6, 24, 2, 2},
                                           {6, 32, 3, 2},
                                           {6, 64, 4, 2},
                                           {6, 96, 3, 1},
                                           {6, 160, 3, 2},
                                           {6, 320, 1, 1}}};
    std::int64_t channels = 32;
    features->push_back(ConvNormActivation(3, channels, 3, 2));
    for (const Stage& stage : stages) {
      for (std::int64_t block = 0; block < stage.blocks; ++block) {
        features->push_back(InvertedResidual(channels, stage.channels,
                                             block == 0 ? stage.stride : 1, stage.expansion));
        channels = stage.channels;
      }
    }
    features->push_back(ConvNormActivation(channels, 1280, 1));
    classifier->push_back(torch::nn::Dropout(0.2));
    classifier->push_back(torch::nn::Linear(1280, 1000));
    register_module("features", features);
    register_module("classifier", classifier);
  }

  torch::Tensor forward(torch::Tensor x) {
    x = torch::adaptive_avg_pool2d(features->forward(x), {1, 1});
    return classifier->forward(torch::flatten(x, 1));
  }

  torch::nn::Sequential features, classifier;
};
TORCH_MODULE(MobileNetV2);

}  // namespace zoo
