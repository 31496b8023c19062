#include <stdexcept>

#include "torch/support.hpp"

namespace test {

/// Changes all that a forward pass can.
struct Meddler : nn::Module {
  nn::Sequential body = register_module(
      "body", nn::Sequential(nn::ReLU(nn::ReLUOptions(true)), nn::BatchNorm1d(4), nn::Dropout()));
  nn::Embedding embed =
      register_module("embed", nn::Embedding(nn::EmbeddingOptions(3, 4).max_norm(0.1)));
  Tensor count = register_buffer("count", torch::zeros(1));
  bool fails = false;

  Tensor forward(const Tensor& x) {
    count += 1;
    const Tensor y = body->forward(x) + embed(torch::arange(3)) + torch::rand(4);
    if (fails) throw std::logic_error("as asked");
    return y;
  }
};

TEST_CASE("profiling leaves no trace, also when forward throws") {
  Meddler model;
  model.fails = GENERATE(false, true);
  const bool eval = GENERATE(true, false);
  model.body[2]->eval();
  const Tensor x = -torch::rand({3, 4});
  const auto state = [&] {
    std::vector<Tensor> tensors{x.clone(), at::detail::getDefaultCPUGenerator().get_state()};
    for (const Tensor& tensor : model.parameters()) tensors.push_back(tensor.detach().clone());
    for (const Tensor& tensor : model.buffers()) tensors.push_back(tensor.clone());
    return tensors;
  };
  const std::vector<Tensor> before = state();
  const int threads = at::get_num_threads();

  LayerProfiler profiler(model, x);
  const layerprof::ProfileOptions options{
      .threads = threads + 1, .warmup = 1, .steps = 2, .eval = eval};
  if (model.fails) {
    CHECK_THROWS_MATCHES(profiler.profile(options), layerprof::ForwardError, says("as asked"));
  } else {
    CHECK(profiler.profile(options).context.threads == threads + 1);
  }

  const std::vector<Tensor> after = state();
  for (std::size_t i = 0; i < before.size(); ++i) CHECK(torch::equal(before[i], after[i]));
  CHECK(model.is_training());
  CHECK(model.body[1]->is_training());
  CHECK_FALSE(model.body[2]->is_training());
  CHECK(at::get_num_threads() == threads);
  CHECK(torch::GradMode::is_enabled());
  CHECK_FALSE(at::hasCallbacks());
  CHECK(model.body->begin()->get<nn::ReLU>()->options.inplace());
}

TEST_CASE("a TorchScript model keeps its attributes and its methods") {
  torch::jit::Module model = fixture("signatures");
  const auto methods = model.type()->methods();
  const auto call = [&](const Tensor& ids) { return model.forward({ids}); };
  LayerProfiler(layerprof::with_forward(model, call), torch::randint(10, {2}))
      .profile({.warmup = 1, .steps = 1});
  CHECK(model.attr("passes").toInt() == 0);
  CHECK(model.attr("history").toList().empty());
  CHECK(model.is_training());
  CHECK(model.type()->methods() == methods);
}

TEST_CASE("making inputs uses none of the program's random numbers") {
  const nn::Linear model(3, 2);
  const Tensor before = at::detail::getDefaultCPUGenerator().get_state();
  counted(model, [] { return torch::randn(3); });
  counted(model, layerprof::input({3}));
  CHECK(torch::equal(before, at::detail::getDefaultCPUGenerator().get_state()));
}

}  // namespace test
