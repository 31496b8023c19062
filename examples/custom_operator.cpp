// Counts a model in one call, and teaches layerprof an operator of our own.

#include <torch/library.h>
#include <torch/torch.h>

#include <layerprof/layerprof.hpp>

namespace {

torch::Tensor dot(const torch::Tensor& a, const torch::Tensor& b) {
  torch::Tensor sum = torch::zeros({});
  for (std::int64_t i = 0; i < a.numel(); ++i) {
    *sum.data_ptr<float>() += a.data_ptr<float>()[i] * b.data_ptr<float>()[i];
  }
  return sum;
}

struct Scorer : torch::nn::Module {
  torch::nn::Linear fc = register_module("fc", torch::nn::Linear(100, 10));

  torch::Tensor forward(const torch::Tensor& x) {
    const torch::Tensor y = fc(x);
    return c10::Dispatcher::singleton()
        .findSchemaOrThrow("myops::dot", "")
        .typed<decltype(dot)>()
        .call(y, y);
  }
};

}  // namespace

TORCH_LIBRARY(myops, library) { library.def("dot", dot); }

int main() {
  Scorer model;
  const torch::Tensor x = torch::randn({1, 100});
  fmt::print("Without a formula: {}\n", layerprof::complexity(model, x).macs_text);

  layerprof::CostTable costs;
  costs.set("myops::dot", [](const layerprof::OpCall& op) {
    return layerprof::Cost{.macs = layerprof::numel(op.shape(0))};
  });
  const layerprof::Complexity counted = layerprof::complexity(model, x, costs);
  fmt::print("With one: {}, {} parameters\n\n{}", counted.macs_text, counted.params_text,
             counted.tree());
}
