#pragma once

#include <torch/torch.h>

namespace zoo {

/// A classifier for 3x32x32 images.
struct CifarCnnImpl : torch::nn::Module {
  CifarCnnImpl() {
    namespace nn = torch::nn;
    conv1 = register_module("conv1", nn::Conv2d(nn::Conv2dOptions(3, 32, 3).padding(1)));
    bn1 = register_module("bn1", nn::BatchNorm2d(32));
    conv2 = register_module("conv2", nn::Conv2d(nn::Conv2dOptions(32, 64, 3).padding(1)));
    bn2 = register_module("bn2", nn::BatchNorm2d(64));
    relu = register_module("relu", nn::ReLU());
    pool = register_module("pool", nn::MaxPool2d(2));
    classifier = register_module(
        "classifier", nn::Sequential(nn::Flatten(), nn::Linear(64 * 8 * 8, 256), nn::ReLU(),
                                     nn::Dropout(0.5), nn::Linear(256, 10)));
  }

  torch::Tensor forward(torch::Tensor x) {
    x = pool(relu(bn1(conv1(x))));
    x = pool(relu(bn2(conv2(x))));
    return classifier->forward(x);
  }

  torch::nn::Conv2d conv1{nullptr}, conv2{nullptr};
  torch::nn::BatchNorm2d bn1{nullptr}, bn2{nullptr};
  torch::nn::ReLU relu{nullptr};
  torch::nn::MaxPool2d pool{nullptr};
  torch::nn::Sequential classifier{nullptr};
};
TORCH_MODULE(CifarCnn);

}  // namespace zoo
