// Takes feature maps out of a network that was not written to give them.

#include <torch/torch.h>

#include <vector>

#include <layerprof/layerprof.hpp>

#include "zoo/resnet.hpp"

int main() {
  zoo::ResNet18 model;
  model->eval();
  const torch::InferenceMode inference;

  layerprof::Hooks hooks(model);
  std::vector<torch::Tensor> pyramid;
  std::vector<layerprof::HookHandle> handles;
  for (const char* name : {"maxpool", "layer2", "layer3", "layer4"}) {
    handles.push_back(hooks.after(name, [&](const layerprof::LayerCall& call) {
      pyramid.push_back(call.outputs[0].clone());
      fmt::print("{:8} {:11} {}\n", call.name, call.type,
                 layerprof::format_shape(pyramid.back().sizes().vec()));
    }));
  }
  hooks.forward(torch::randn({1, 3, 224, 224}));
}
