// Profiles a model and prints the three costliest layers by each metric.

#include <torch/torch.h>

#include <layerprof/layerprof.hpp>

int main() {
  namespace nn = torch::nn;
  nn::Sequential model(nn::Conv2d(nn::Conv2dOptions(3, 16, 3).padding(1)), nn::BatchNorm2d(16),
                       nn::ReLU(), nn::MaxPool2d(2), nn::Flatten(), nn::Linear(4096, 10));

  layerprof::LayerProfiler profiler(model, torch::randn({1, 3, 32, 32}));
  profiler.profile();
  fmt::print("{}", profiler.summary(3));
}
