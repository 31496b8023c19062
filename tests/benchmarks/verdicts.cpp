// How often compare_speed is wrong.

#include "harness.hpp"

namespace bench {
namespace {

void verdicts(const Settings& settings) {
  const layerprof::CompareSpeedOptions options{.max_seconds = settings.seconds / 60};
  const torch::Tensor x = torch::randn({8, 32});
  torch::nn::Sequential model = small_model(20);
  torch::nn::Sequential longer = small_model(1);
  for (const torch::nn::AnyModule& layer : *model) longer->push_back(layer);

  int different = 0;
  int found = 0;
  const auto base = [&] { model->forward(x); };
  for (int run = 0; run < 100; ++run) {
    different +=
        layerprof::compare_speed(base, base, options).verdict == layerprof::Verdict::cannot_tell
            ? 0
            : 1;
    const auto more = layerprof::compare_speed(base, [&] { longer->forward(x); }, options);
    found += more.verdict == layerprof::Verdict::slower ? 1 : 0;
  }
  report("a model called unlike itself, in 100 runs", different, 0, 5);
  report("21 layer pairs found slower than 20, in 100 runs", found, 90, 100);
}

const bool verdicts_added = add("verdicts", verdicts);

}  // namespace
}  // namespace bench
