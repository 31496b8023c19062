// Gathers layer times from the requests of two worker threads.

#include <torch/torch.h>

#include <thread>

#include <layerprof/layerprof.hpp>

#include "zoo/mlp.hpp"

int main() {
  zoo::Mlp model;
  model->eval();
  layerprof::ServiceProfiler service(model, {.sample_every = 10});

  const auto serve = [&] {
    const torch::InferenceMode inference;
    for (int request = 0; request < 200; ++request) {
      const torch::Tensor batch = torch::randn({1 + request % 8, 784});
      const layerprof::RequestScope scope(service);
      model->forward(batch);
    }
  };
  std::thread worker(serve);
  serve();
  worker.join();
  fmt::print("{}", layerprof::format_service(service.snapshot()));
}
