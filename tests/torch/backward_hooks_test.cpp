// Backward hooks, held against gradients that autograd gives for the same tensors.

#include <map>
#include <stdexcept>

#include "torch/support.hpp"

namespace test::backward_hooks {

using layerprof::Hooks;
using layerprof::LayerGradients;

struct Block : nn::Module {
  nn::Linear fc = register_module("fc", nn::Linear(4, 4));
  nn::ReLU relu = register_module("relu", nn::ReLU(nn::ReLUOptions().inplace(true)));
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return relu(fc(x)) + x; }
};

struct Net : nn::Module {
  nn::Linear stem = register_module("stem", nn::Linear(3, 4));
  std::shared_ptr<Block> block = register_module("block", std::make_shared<Block>());
  nn::Linear head = register_module("head", nn::Linear(4, 2));
  [[gnu::noinline]] Tensor forward(const Tensor& x) {
    const Tensor y = stem(x);
    return head(block->forward(y) * y);
  }
};

static bool close(const Tensor& got, const Tensor& wanted) {
  return got.defined() && got.sizes() == wanted.sizes() && torch::allclose(got, wanted, 1e-4, 1e-6);
}

TEST_CASE("a backward hook gets what comes in, and the part that goes out through its layer") {
  needs_stack();
  Net model;
  // With three dimensions a Linear returns a view, which the ReLU then changes in place.
  const Tensor x = torch::randn(GENERATE(Shape{5, 3}, Shape{2, 5, 3}));
  Hooks hooks(model);
  Names order;
  std::map<std::string, LayerGradients> got;
  const auto keep = [&](const LayerGradients& call) {
    order.push_back(call.name);
    got[call.name] = call;
  };
  const auto leaves = hooks.backward(layerprof::all_leaves(), keep);
  const auto block = hooks.backward("block", keep);
  const Tensor output = hooks.forward(x);
  CHECK(order.empty());
  output.sum().backward();
  CHECK(order == Names{"head", "block.relu", "block.fc", "block", "stem"});

  const torch::NoGradGuard by_hand;
  const Tensor y = model.stem(x);
  const Tensor inner = model.block->fc(y);
  const Tensor of_product = torch::ones_like(output).matmul(model.head->weight);
  const Tensor of_block = of_product * y;
  const Tensor of_inner = of_block * (inner > 0);
  const Tensor through_fc = of_inner.matmul(model.block->fc->weight);
  CHECK(close(got["head"].input_gradients.at(0), of_product));
  CHECK(close(got["block"].output_gradients.at(0), of_block));
  CHECK(close(got["block.relu"].input_gradients.at(0), of_inner));
  CHECK(close(got["block.fc"].output_gradients.at(0), of_inner));
  CHECK(close(got["block.fc"].input_gradients.at(0), through_fc));
  CHECK(close(got["block"].input_gradients.at(0), through_fc + of_block));
  CHECK(close(got["stem"].output_gradients.at(0),
              through_fc + of_block + of_product * (inner.relu() + y)));
  CHECK_FALSE(got["stem"].input_gradients.at(0).defined());
  CHECK(std::ranges::none_of(got, [](const auto& call) { return call.second.inferred; }));
}

TEST_CASE("a backward hook is called where the pass stops at its layer's output") {
  Net model;
  Hooks hooks(model);
  Tensor features;
  LayerGradients got;
  const auto forward = hooks.after("block", [&](const auto& call) { features = call.outputs[0]; });
  auto backward = hooks.backward("block", [&](const LayerGradients& call) { got = call; });
  const Tensor score = hooks.forward(torch::randn({5, 3})).sum();
  const Tensor wanted = torch::autograd::grad({score}, {features}, {}, /*retain_graph=*/true)[0];
  CHECK(backward.calls() == 1);
  CHECK(close(got.output_gradients.at(0), wanted));
  CHECK_FALSE(got.input_gradients.at(0).defined());

  backward.remove();
  got = {};
  score.backward();
  CHECK(got.name.empty());
}

struct Turned : nn::Module {
  nn::Linear fc = register_module("fc", nn::Linear(3, 4));
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return fc(x).t().narrow(0, 1, 2); }
};

TEST_CASE("backward hooks follow any view that is changed in place, also after a failed pass") {
  needs_stack();
  nn::Module model;
  const auto turned = model.register_module("turned", std::make_shared<Turned>());
  nn::ReLU relu = model.register_module("relu", nn::ReLU(nn::ReLUOptions().inplace(true)));
  Hooks hooks(
      layerprof::with_forward(model, [&](const Tensor& x) { return relu(turned->forward(x)); }));
  std::map<std::string, LayerGradients> got;
  bool fails = true;
  const auto keep = [&](const LayerGradients& call) { got[call.name] = call; };
  const auto outer = hooks.backward("turned", keep);
  const auto last = hooks.backward("relu", keep);
  const auto inner = hooks.backward("turned.fc", [&](const LayerGradients& /*call*/) {
    if (std::exchange(fails, false)) throw std::runtime_error("once");
  });
  const Tensor output = hooks.forward(torch::randn({5, 3}, torch::requires_grad()));
  const Tensor given = torch::randn({2, 5});
  CHECK_THROWS(output.backward(given, /*retain_graph=*/true));
  output.backward(given);
  CHECK(close(got["relu"].output_gradients.at(0), given));
  CHECK(close(got["relu"].input_gradients.at(0), given * (output > 0)));
  CHECK(close(got["turned"].output_gradients.at(0), given * (output > 0)));
}

TEST_CASE("backward hooks work in TorchScript, and down to an input that needs a gradient") {
  torch::jit::Module model = fixture("net_scripted");
  Hooks hooks(model);
  LayerGradients got;
  const auto handle = hooks.backward("norm", [&](const LayerGradients& call) { got = call; });
  const Tensor x = torch::randn({2, 8}, torch::requires_grad());
  hooks.forward(x).toTensor().square().sum().backward();
  CHECK(close(got.input_gradients.at(0), x.grad()));
}

TEST_CASE("a backward hook's error comes out of backward, and InferenceMode is refused") {
  Net model;
  Hooks hooks(model);
  const auto handle = hooks.backward(
      "head", [](const LayerGradients& /*call*/) { throw std::runtime_error("from the hook"); });
  CHECK_THROWS_WITH(hooks.forward(torch::randn({5, 3})).sum().backward(),
                    ContainsSubstring("from the hook"));
  const c10::InferenceMode inference;
  CHECK_THROWS_MATCHES(hooks.forward(torch::randn({5, 3})), layerprof::UsageError,
                       says("can have no gradient"));
}

}  // namespace test::backward_hooks
