#include <map>
#include <thread>

#include <layerprof/load_model.hpp>

#include "torch/support.hpp"
#include "zoo/cifar_cnn.hpp"
#include "zoo/mobilenet.hpp"
#include "zoo/resnet.hpp"
#include "zoo/transformer.hpp"

namespace test {

using layerprof::RequestScope;
using layerprof::ServiceProfiler;

/// A service, which cannot touch the model, must find the rows and calls that the profiler does.
template <class Model>
static void check_service_rows(const Model& model, const Tensor& x,
                               const std::function<void()>& request) {
  const torch::NoGradGuard no_grad;
  std::map<std::string, double> expected;
  for (const auto& layer : counted(model, x).layers) {
    if (layer.calls > 0 && layer.type != "Identity")
      expected[layer.name] = static_cast<double>(layer.calls);
  }
  ServiceProfiler service(model, {.sample_every = 1});
  for (int i = 0; i < 4; ++i) {
    const RequestScope scope(service);
    request();
  }
  const layerprof::ServiceProfile profile = service.snapshot();
  std::map<std::string, double> found;
  for (const auto& layer : profile.layers) found[layer.name] = layer.calls;
  // Without the stack, a service guesses at the children of a Sequential.
  for (const auto& layer : profile.layers) {
    if (layer.inferred && !layerprof::detail::uses_linux) expected[layer.name] = layer.calls;
  }
  if (!layerprof::detail::uses_linux)
    std::erase_if(expected, [&](const auto& row) { return !found.contains(row.first); });
  CHECK(found == expected);
  CHECK(profile.timed_requests == 3);
}

template <class Model>
static void check_native_service(const Tensor& x) {
  Model model;
  model->eval();
  check_service_rows(model, x, [&] { model->forward(x); });
}

TEST_CASE("a service has the rows of the profiler") {
  const Tensor image = torch::randn({1, 3, 32, 32});
  check_native_service<zoo::CifarCnn>(image);
  check_native_service<zoo::ResNet18>(image);
  check_native_service<zoo::MobileNetV2>(image);
  check_native_service<zoo::Transformer>(torch::randint(9, {1, 4}));

  const Tensor x = torch::randn({2, 8});
  torch::jit::Module scripted = fixture("net_scripted");
  // Tied weights would make two layers look alike.
  auto tied = scripted.attr("heads").toModule().attr("0").toModule().attr("fc").toModule();
  tied.setattr("weight", tied.attr("weight").toTensor().clone());
  check_service_rows(scripted, x, [&] { scripted.forward({x}); });
  torch::jit::Module traced = fixture("resnet18_hollow");
  check_service_rows(traced, image, [&] { traced.forward({image}); });
}

TEST_CASE("a service takes varying shapes on several threads, and leaves other threads alone") {
  const auto model = layerprof::load_model("fixtures/dynamic.pt2");
  ServiceProfiler service(model, {.sample_every = 4});
  std::atomic<int> unobserved = 0;
  const auto serve = [&] {
    for (std::int64_t request = 0; request < 200; ++request) {
      const Tensor mask = torch::ones({2, 2 + request % 5}, torch::kLong);
      const Tensor x = torch::ones({2, mask.size(1), 4});
      {
        const RequestScope scope(service);
        model.forward({{"x", x}, {"mask", mask}});
      }
      unobserved += at::hasCallbacks() ? 0 : 1;
      static_cast<void>(service.snapshot());
    }
  };
  std::thread other(serve);
  serve();
  other.join();
  const layerprof::ServiceProfile profile = service.snapshot();
  CHECK(profile.requests == 400);
  CHECK(profile.timed_requests > 50);
  CHECK(profile.timed_requests <= 100);
  CHECK(unobserved == 400);
  CHECK_THAT(layerprof::format_service(profile, 99),
             ContainsSubstring("fc ") && ContainsSubstring("/matmul"));
}

TEST_CASE("a request that throws is not timed, and the next is not harmed") {
  nn::Linear model(2, 2);
  ServiceProfiler service(model, {.sample_every = 1, .deadline_ms = 1e9});
  const auto request = [&](std::int64_t width) {
    const Tensor x = torch::ones({1, width});
    const RequestScope scope(service);
    model(x);
  };
  for (int round = 0; round < 4; ++round) {
    CHECK_THROWS_AS(request(3), c10::Error);
    request(2);
  }
  CHECK(service.snapshot().requests == 8);
  CHECK(service.snapshot().timed_requests >= 2);
  CHECK(service.snapshot().clocked_requests == 8 - 2);  // The first two are recorded.
  CHECK_FALSE(at::hasCallbacks());
  CHECK_THROWS_AS(ServiceProfiler(model, {.sample_every = 0}), layerprof::UsageError);
}

}  // namespace test
