// What an estimate costs.

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

void estimating(const Settings& settings) {
  using layerprof::detail::measure::timed;
  zoo::ResNet18 resnet;
  resnet->eval();
  const torch::Tensor image = torch::randn({1, 3, 224, 224});
  // A hundred widths, so that most kernels are not met again.
  torch::nn::Sequential model;
  const auto width = [](int pair) { return 32 + 2 * (pair % 100); };
  for (int pair = 0; pair < 500; ++pair) {
    model->push_back(torch::nn::Linear(width(pair), width(pair + 1)));
    model->push_back(torch::nn::ReLU());
  }
  const layerprof::Profile profile = layerprof::complexity(model, torch::randn({1, 32})).profile;
  const auto estimate_on = [&](const char* what, const std::vector<layerprof::Target>& targets) {
    report(what,
           compare(timed([&] { resnet->forward(image); }),
                   timed([&] { layerprof::estimate_latencies(profile, targets); }),
                   settings.seconds / 3),
           1);
  };
  estimate_on("1,000 layers on 20 targets / a ResNet-18 pass",
              {20, layerprof::catalogue_target("t4")});
  estimate_on("  on 20 calibrated targets", {20, layerprof::calibrate()});
}

const bool estimating_added = add("estimating", estimating);

}  // namespace
}  // namespace bench
