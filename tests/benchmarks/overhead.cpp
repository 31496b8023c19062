// What observing costs, and whether the layers' times add up.

#include <torch/csrc/autograd/profiler_kineto.h>

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

using layerprof::detail::measure::timed;

/// The very passes that LayerProfiler times, against bare ones.
template <class Model, class Inputs>
layerprof::SpeedComparison observed_over_bare(const Model& model, const Inputs& x, double seconds,
                                              bool backward = false) {
  layerprof::detail::runtime::ModelRunner runner(layerprof::detail::make_workload(model, x),
                                                 {.eval = !backward, .backward = backward});
  layerprof::detail::trace::Trace trace = runner.record();
  layerprof::detail::runtime::LayerTiming timing(runner, *runner.runtime().instrumentation(), trace,
                                                 false);
  return compare([&] { return runner.time_bare(); }, timing.layer_pass(), seconds);
}

/// A pass under LibTorch's own profiler, leaving out the cost of starting and stopping that.
double under_torch_profiler(const layerprof::detail::measure::Subject& pass) {
  namespace profiler = torch::autograd::profiler;
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO);
  const std::set<profiler::ActivityType> activities{profiler::ActivityType::CPU};
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  pass();
  const double ms = pass();
  profiler::disableProfiler();
  return ms;
}

/// The same layers with nothing to mark where they start and end.
struct LoopedModel : torch::nn::Module {
  /// A view takes a list, so with those the model is timed through RecordFunction.
  explicit LoopedModel(bool with_views = false) : views(with_views) {
    for (int pair = 0; pair < 50; ++pair) {
      linears.emplace_back(register_module("fc" + std::to_string(pair), torch::nn::Linear(32, 32)));
      relus.emplace_back(register_module("relu" + std::to_string(pair), torch::nn::ReLU()));
    }
  }

  torch::Tensor forward(torch::Tensor x) {
    for (std::size_t pair = 0; pair < linears.size(); ++pair)
      x = relus[pair](linears[pair](views ? x.view({1, 32}) : x));
    return x;
  }

  bool views;
  std::vector<torch::nn::Linear> linears;
  std::vector<torch::nn::ReLU> relus;
};

template <class Model>
void small_overhead(const std::string& name, Model model, double seconds) {
  const torch::Tensor x = torch::randn({1, 32});
  const auto ours = observed_over_bare(model, x, seconds);
  report("observed / bare, " + name, ours, 1.15);
  const auto bare = timed([&] { model->forward(x); });
  const auto warm_bare = [&] { return bare(), bare(); };
  const auto theirs = layerprof::detail::measure::compare_subjects(
      warm_bare, [&] { return under_torch_profiler(bare); }, {.warmup = 2, .steps = 40});
  report("  added, over what LibTorch's profiler adds", (ours.ratio - 1) / (theirs.ratio - 1), -1,
         0.5, fmt::format("(it takes {:.2f}x)", theirs.ratio));
}

void overhead(const Settings& settings) {
  setenv("KINETO_LOG_LEVEL", "6", 0);  // Or it logs each start and stop.
  small_overhead("small Sequential", small_model(), settings.seconds / 6);
  small_overhead("small custom module", std::make_shared<LoopedModel>(), settings.seconds / 6);
  small_overhead("the same, with views", std::make_shared<LoopedModel>(true), settings.seconds / 6);
  report("observed / bare, ResNet-18",
         observed_over_bare(zoo::ResNet18(), torch::randn({1, 3, 224, 224}), 2 * settings.seconds),
         1.01);
}

void sampling(const Settings& settings) {
  torch::nn::Sequential model = small_model();
  const torch::Tensor x = torch::randn({1, 32});
  layerprof::ServiceProfiler service(model, {.sample_every = 100});
  // Any 100 requests in a row that start at a multiple of 100 hold exactly one that is timed.
  const auto bare = timed([&] {
    for (int request = 0; request < 100; ++request) model->forward(x);
  });
  const auto scoped = timed([&] {
    for (int request = 0; request < 100; ++request) {
      const layerprof::RequestScope scope(service);
      model->forward(x);
    }
  });
  report("sampling 1 in 100 / bare, small Sequential", compare(bare, scoped, 2 * settings.seconds),
         1.01);
}

template <class Model, class Inputs>
void report_sum(const std::string& name, const Model& model, const Inputs& inputs, double margin,
                double seconds, bool backward = false) {
  const layerprof::Profile profile = layerprof::LayerProfiler(model, inputs)
                                         .profile({.metrics = {layerprof::Metric::speed},
                                                   .max_seconds = seconds,
                                                   .backward = backward});
  report("layers / latency, " + name, profile.totals.speed_ms / profile.latency.p50_ms, 1 - margin,
         1 + margin,
         fmt::format("({} passes of {})", profile.observer.passes,
                     layerprof::format_time(profile.latency.p50_ms)));
}

void sums(const Settings& settings) {
  const torch::Tensor x = torch::randn({1, 32});
  report_sum("small Sequential", small_model(), x, 0.1, settings.seconds);
  report_sum("small custom module", std::make_shared<LoopedModel>(), x, 0.1, settings.seconds);
  report_sum("the same, with views", std::make_shared<LoopedModel>(true), x, 0.1, settings.seconds);
  report_sum("ResNet-18", zoo::ResNet18(), torch::randn({1, 3, 224, 224}), 0.02, settings.seconds);
  for (const char* name : {"resnet18.pt", "vit_b_16.pt", "swin_t.pt"}) {
    if (!have(settings, name)) continue;
    const layerprof::LoadedModel model = layerprof::load_model(settings.models / name);
    report_sum(name, model, model.inputs(), 0.02, settings.seconds);
  }
}

/// On the files of tests/reference/backward.py.
void training(const Settings& settings) {
  for (const std::string name : {"resnet18", "mobilenet_v2", "vit_b_16", "lstm", "distilgpt2"}) {
    const std::string file = name + "_training.pt2";
    if (!have(settings, file)) continue;
    const layerprof::LoadedModel model = layerprof::load_model(settings.models / file);
    report("observed / bare step, " + name,
           observed_over_bare(model, model.inputs(), settings.seconds, true), 1.02);
    report_sum(name + " with backward", model, model.inputs(), 0.03, settings.seconds, true);
  }
}

const bool overhead_added = add("training", training) && add("overhead", overhead) &&
                            add("sampling", sampling) && add("sums", sums);

}  // namespace
}  // namespace bench
