// Rows that only frames can settle. A build that cannot read the stack must mark its guesses.

#include <cmath>
#include <map>

#include "torch/support.hpp"

namespace test::without_stack {

/// Each row must have the calls and the MACs that it has in truth, unless it is marked.
static void check_right_or_marked(const Profile& profile,
                                  const std::map<std::string, Shape>& calls_and_macs) {
  for (const layerprof::Layer& layer : profile.layers) {
    CAPTURE(layer.name, layer.calls, layer.macs);
    const auto truth = calls_and_macs.find(layer.name);
    const bool is_right =
        truth != calls_and_macs.end() && truth->second == Shape{layer.calls, layer.macs};
    CHECK((is_right || (layer.inferred && !layerprof::detail::uses_linux)));
  }
}

TEST_CASE("the weights of common layers show their calls") {
  nn::Module model;
  nn::Conv1d conv = model.register_module("conv", nn::Conv1d(2, 2, 1));
  nn::BatchNorm1d batch = model.register_module("batch", nn::BatchNorm1d(2));
  nn::Linear fc = model.register_module("fc", nn::Linear(4, 4));
  nn::LayerNorm norm = model.register_module("norm", nn::LayerNorm(Shape{4}));
  const auto code = [&](const Tensor& x) { return norm(fc(fc(batch(conv(x))))); };
  const Profile profile = counted(layerprof::with_forward(model, code), torch::randn({3, 2, 4}));
  CHECK(names_of(profile) == Names{"conv", "batch", "fc", "norm"});
  for (const layerprof::Layer& layer : profile.layers) {
    CAPTURE(layer.name);
    CHECK(layer.calls == (layer.name == "fc" ? 2 : 1));
    CHECK_FALSE(layer.inferred);
  }
}

TEST_CASE("a row is right or marked where a weight has several readers") {
  nn::Module model;
  nn::Embedding embed = model.register_module("embed", nn::Embedding(50, 8));
  nn::Linear head = model.register_module("head", nn::Linear(nn::LinearOptions(8, 50).bias(false)));
  const Tensor ids = torch::randint(50, {1, 4});
  const auto borrowing = [&](const Tensor& x) { return torch::linear(embed(x), embed->weight); };
  check_right_or_marked(counted(layerprof::with_forward(model, borrowing), ids),
                        {{"embed", {1, 0}}, {"/linear", {1, 1600}}, {"head", {0, 0}}});
  head->weight.set_data(embed->weight);
  const auto tied = [&](const Tensor& x) { return head(embed(x)); };
  check_right_or_marked(counted(layerprof::with_forward(model, tied), ids),
                        {{"embed", {1, 0}}, {"head", {1, 1600}}});
}

TEST_CASE("a row is right or marked where a layer runs operators without weights") {
  nn::Module model;
  nn::Conv1d conv = model.register_module(
      "conv", nn::Conv1d(nn::Conv1dOptions(1, 1, 3).padding(1).padding_mode(torch::kReflect)));
  nn::RNN rnn = model.register_module("rnn", nn::RNN(4, 2));
  const auto code = [&](const Tensor& x) { return std::get<0>(rnn(conv(x))); };
  check_right_or_marked(counted(layerprof::with_forward(model, code), torch::randn({1, 1, 4})),
                        {{"conv", {1, 12}}, {"rnn", {1, 12}}});

  nn::Module plain;
  nn::Upsample grow =
      plain.register_module("grow", nn::Upsample(nn::UpsampleOptions().size(Shape{8})));
  const auto growing = [&](const Tensor& x) { return grow(x); };
  check_right_or_marked(counted(layerprof::with_forward(plain, growing), torch::randn({1, 1, 4})),
                        {{"grow", {1, 0}}});
}

struct Scores : nn::Module {
  [[gnu::noinline]] Tensor forward(const Tensor& x) const {
    const layerprof::Region region("region");
    return x.matmul(x.t()) * gain;
  }
  double gain = 2;
};

TEST_CASE("a region within a layer is right or marked") {
  nn::Module model;
  const auto scores = model.register_module("scores", std::make_shared<Scores>());
  const auto code = [&](const Tensor& x) { return scores->forward(x); };
  const Profile profile = counted(layerprof::with_forward(model, code), torch::randn({2, 4}));
  CHECK((profile.layer("region").macs == 16 || profile.layer("region").inferred));
}

#ifndef LAYERPROF_HAS_LINUX
TEST_CASE("what needs Linux is refused, or said to be unknown") {
  CHECK_THROWS_MATCHES(layerprof::calibrate({}), layerprof::Error, says("build for Linux"));
  const nn::Sequential model(nn::Linear(4, 4));
  const Tensor x = torch::ones({1, 4});
  CHECK(std::isnan(layerprof::pass_timer(model, x)().page_faults));
  CHECK_THAT(layerprof::detail::join(layerprof::diagnose(model, x, {.max_seconds = 0.1}).warnings),
             ContainsSubstring("the allocator was not checked"));
}
#endif

}  // namespace test::without_stack
