// How time and memory grow with the layers, and with the requests.

#include "harness.hpp"

namespace bench {
namespace {

void layers(const Settings& settings) {
  const torch::Tensor x = torch::randn({1, 32});
  const auto profile_of = [&](int count) -> std::function<void()> {
    return [&x, model = small_model(count / 2)] {
      layerprof::LayerProfiler profiler(model, x);
      profiler.profile({.warmup = 2, .steps = 10});
      static_cast<void>(profiler.table());
    };
  };
  const auto thousand = profile_of(1000);
  const auto ten_thousand = profile_of(10'000);
  using layerprof::detail::measure::timed;
  report("time, 10,000 layers / 1,000",
         compare(timed(thousand), timed(ten_thousand), settings.seconds / 2), 12);
  const double less = peak_growth_mib(thousand);
  const double more = peak_growth_mib(ten_thousand);
  report("memory, 10,000 layers / 1,000", more / less, 0, 12,
         fmt::format("({:.1f} and {:.1f} MiB)", more, less));
}

void requests(const Settings& /*settings*/) {
  torch::nn::Sequential model = small_model(2);
  layerprof::ServiceProfiler service(model, {.sample_every = 1});
  const auto resident_after = [&](int count) {
    for (int request = 0; request < count; ++request) {
      const torch::Tensor x = torch::ones({1 + request % 7, 32});
      const layerprof::RequestScope scope(service);
      model->forward(x);
    }
    return process_mib("VmRSS");
  };
  const double early = resident_after(10'000);
  const double late = resident_after(990'000);
  report("memory, after 1,000,000 timed requests / 10,000", late / early, 0, 1.005,
         fmt::format("({:+.2f} MiB; {} timed)", late - early, service.snapshot().timed_requests));
}

const bool scale_added = add("layers", layers) && add("requests", requests);

}  // namespace
}  // namespace bench
