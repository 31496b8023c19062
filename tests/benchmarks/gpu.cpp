// Whether time lands on the right layer on a GPU, and what observing costs there.

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

/// By the host's clock, between two waits for the GPU, and so without events.
double queued_ms(const std::function<void()>& work) {
  constexpr int calls = 10;
  torch::cuda::synchronize();
  return layerprof::detail::measure::timed([&] {
           for (int call = 0; call < calls; ++call) work();
           torch::cuda::synchronize();
         })() /
         calls;
}

void layers_against_the_clock() {
  torch::nn::Sequential model(torch::nn::Linear(4096, 16384), torch::nn::GELU(),
                              torch::nn::Linear(16384, 1024), torch::nn::Softmax(1));
  model->to(torch::kCUDA);
  const torch::Tensor input = torch::randn({16384, 4096}, torch::kCUDA);
  layerprof::LayerProfiler profiler(model, input);
  std::vector<std::vector<double>> ratios(model->size());
  for (int round = 0; round < 5; ++round) {
    const layerprof::Profile profile = profiler.profile({.warmup = 2, .steps = 5});
    torch::Tensor x = input;
    std::size_t row = 0;
    for (torch::nn::AnyModule& layer : *model) {
      ratios[row].push_back(profile.layers[row].speed_ms / queued_ms([&] { layer.forward(x); }));
      x = layer.forward(x);
      ++row;
    }
  }
  for (std::size_t row = 0; row < ratios.size(); ++row) {
    report("in the profile / alone, " + model[row]->name(),
           layerprof::detail::measure::median(ratios[row]), 0.9, 1.1);
  }
}

template <class Model, class Inputs>
void report_on_gpu(const std::string& name, const Model& model, const Inputs& inputs,
                   double seconds) {
  const layerprof::Profile profile = layerprof::LayerProfiler(model, inputs)
                                         .profile({.device = torch::kCUDA, .max_seconds = seconds});
  report("layers / latency, " + name, profile.totals.speed_ms / profile.latency.p50_ms, 0.98, 1.02,
         fmt::format("(of {}; observed / bare {:.3f}; {} MACs; {} uncounted)",
                     layerprof::format_time(profile.latency.p50_ms),
                     profile.observer.p50_ms / profile.latency.p50_ms, profile.totals.macs,
                     profile.uncounted_ops.size()));
}

void gpu(const Settings& settings) {
  if (!torch::cuda::is_available()) {
    fmt::print("skip  gpu: there is no CUDA device\n");
    return;
  }
  layers_against_the_clock();
  const double seconds = settings.seconds / 10;
  for (const std::int64_t batch : {1, 64}) {
    const torch::Tensor images = torch::randn({batch, 3, 224, 224});
    report_on_gpu(fmt::format("ResNet-18 x {}", batch), zoo::ResNet18(), images, seconds);
    for (const char* name : {"resnet18.pt", "vit_b_16.pt"}) {
      if (!have(settings, name)) continue;
      report_on_gpu(fmt::format("{} x {}", name, batch),
                    layerprof::load_model(settings.models / name), images, seconds);
    }
  }
  for (const char* name : {"vit_b_16.pt2", "swin_t.pt2"}) {
    if (!have(settings, name)) continue;
    const layerprof::LoadedModel model = layerprof::load_model(settings.models / name);
    report_on_gpu(name, model, model.inputs(), seconds);
  }
}

const bool gpu_added = add("gpu", gpu);

}  // namespace
}  // namespace bench
