#pragma once

#include <torch/torch.h>

#include <cstdint>

namespace zoo {

/// A classifier for flattened 28x28 images.
struct MlpImpl : torch::nn::Module {
  explicit MlpImpl(std::int64_t width = 512)
      : fc1(register_module("fc1", torch::nn::Linear(784, width))),
        fc2(register_module("fc2", torch::nn::Linear(width, width))),
        fc3(register_module("fc3", torch::nn::Linear(width, 10))),
        dropout(register_module("dropout", torch::nn::Dropout(0.2))) {}

  torch::Tensor forward(torch::Tensor x) {
    x = dropout(torch::relu(fc1(x)));
    x = dropout(torch::relu(fc2(x)));
    return torch::log_softmax(fc3(x), -1);
  }

  torch::nn::Linear fc1, fc2, fc3;
  torch::nn::Dropout dropout;
};
TORCH_MODULE(Mlp);

}  // namespace zoo
