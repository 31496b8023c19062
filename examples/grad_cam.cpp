// Grad-CAM: where in an image a network finds the class that it picks. Each feature map of the last
// stage is weighted by how much the class's score rises with it.

#include <torch/torch.h>

#include <cstdint>
#include <string>

#include <layerprof/layerprof.hpp>

#include "zoo/resnet.hpp"

int main() {
  torch::manual_seed(0);
  zoo::ResNet18 model;  // Load trained weights here for a map that means something.
  model->eval();
  torch::Tensor image = torch::zeros({1, 3, 224, 224});
  image.narrow(2, 32, 64).narrow(3, 128, 64).normal_();

  layerprof::Hooks hooks(model);
  torch::Tensor features;
  torch::Tensor gradients;
  const auto forward = hooks.after(
      "layer4", [&](const layerprof::LayerCall& call) { features = call.outputs[0].detach(); });
  const auto backward = hooks.backward("layer4", [&](const layerprof::LayerGradients& call) {
    gradients = call.output_gradients[0];
  });
  hooks.forward(image).max().backward();

  const torch::Tensor weights = gradients.mean({2, 3}, /*keepdim=*/true);
  torch::Tensor map = (weights * features).sum(1)[0].relu();
  map = 9 * map / map.max().clamp_min(1e-12);
  fmt::print("A map of {}, from 0 to 9:\n", layerprof::format_shape(map.sizes().vec()));
  for (const torch::Tensor& row : map.round().to(torch::kInt64).unbind()) {
    for (const torch::Tensor& cell : row.unbind()) fmt::print(" {}", cell.item<std::int64_t>());
    fmt::print("\n");
  }
}
