// Profiles one part of a model, through a callable, on inputs given by their shapes.

#include <torch/torch.h>

#include <layerprof/layerprof.hpp>

int main() {
  torch::nn::Transformer model(torch::nn::TransformerOptions(64, 4, 2, 1).dim_feedforward(128));
  const auto encode = [&](const torch::Tensor& source, double scale) {
    return model->encoder.forward(source * scale);
  };

  layerprof::LayerProfiler profiler(layerprof::with_forward(model, encode),
                                    layerprof::input({20, 1, 64}), 8.0);
  profiler.profile({.metrics = {layerprof::Metric::compute}});
  fmt::print("{}", profiler.summary(6));
}
