#include <stdexcept>

#include "torch/support.hpp"
#include "zoo/resnet.hpp"
#include "zoo/transformer.hpp"

namespace test {

using layerprof::Hooks;
using layerprof::LayerCall;

TEST_CASE("a hook gets the very inputs and outputs of a layer") {
  zoo::ResNet18 model;
  model->eval();
  const torch::InferenceMode inference(GENERATE(false, true));
  const Tensor x = torch::randn({1, 3, 32, 32});
  const Tensor convolved = model->conv1(x);
  const Tensor normed = model->bn1(convolved);
  const Tensor pooled = model->maxpool(torch::relu(normed));

  Hooks hooks(model);
  LayerCall before;
  Tensor bn1;
  LayerCall layer1;
  LayerCall fc;
  const auto a = hooks.before("bn1", [&](const LayerCall& call) { before = call; });
  const auto b = hooks.after("bn1", [&](const LayerCall& call) { bn1 = call.outputs[0].clone(); });
  const auto c = hooks.after("layer1", [&](const LayerCall& call) { layer1 = call; });
  const auto d = hooks.after("fc", [&](const LayerCall& call) { fc = call; });
  const Tensor y = hooks.forward(x);

  CHECK(before.type == "BatchNorm2d");
  CHECK(before.outputs.empty());
  CHECK(torch::equal(before.inputs.at(0), convolved));
  CHECK(torch::equal(bn1, normed));  // Before the in-place ReLU overwrote it.
  CHECK(torch::equal(layer1.inputs.at(0), pooled));
  CHECK(torch::equal(layer1.outputs.at(0), model->layer1->forward(pooled)));
  REQUIRE(fc.inputs.size() == 1);
  REQUIRE(fc.outputs.size() == 1);
  CHECK(fc.outputs[0].is_same(y));
  CHECK(torch::equal(y, model->forward(x)));
}

TEST_CASE("hooks on containers nest in the order of the pass") {
  zoo::TransformerBlock block(8, 2);
  const Tensor x = torch::randn({1, 3, 8});
  Hooks hooks(block);
  Names events;
  std::vector<layerprof::HookHandle> handles;
  for (const char* name : {"", "attn", "attn.qkv", "mlp"}) {
    handles.push_back(hooks.before(name, [&](auto& call) { events.push_back("+" + call.name); }));
    handles.push_back(hooks.after(name, [&](auto& call) { events.push_back("-" + call.name); }));
  }
  std::vector<Tensor> attention;
  handles.push_back(hooks.after("attn", [&](auto& call) { attention = call.outputs; }));
  hooks.forward(x);
  CHECK(events == Names{"+", "+attn", "+attn.qkv", "-attn.qkv", "-attn", "+mlp", "-mlp", "-"});
  REQUIRE(attention.size() == 1);
  CHECK(torch::equal(attention[0], block->attn(block->norm1(x))));
}

TEST_CASE("hooks work on each way of holding a model") {
  const auto fired = [](auto&& model) {
    Hooks hooks(model);
    const auto handle = hooks.after(layerprof::by_type("Linear"), [](const LayerCall&) {});
    hooks.forward(torch::randn({1, 2, 8}));
    return handle.calls();
  };
  zoo::FeedForward holder(8);
  CHECK(fired(holder) == 2);
  CHECK(fired(holder.ptr()) == 2);
  CHECK(fired(*holder) == 2);
  CHECK(fired(nn::Sequential(nn::Linear(8, 8), nn::ReLU())) == 1);
  CHECK(fired(nn::AnyModule(zoo::TransformerBlock(8, 2))) == 4);
  CHECK(fired(layerprof::with_forward(holder, [&](const Tensor& x) { return holder->fc1(x); })) ==
        1);
}

TEST_CASE("hooks work on TorchScript, however it is called") {
  torch::jit::Module model = fixture(GENERATE("net_traced", "net_scripted"));
  const Tensor x = torch::randn({2, 8});
  const Tensor expected = model.forward({x}).toTensor();
  Hooks hooks(model);
  Names names;
  Tensor last;
  const auto handle = hooks.after(layerprof::by_type("Block"), [&](const LayerCall& call) {
    names.push_back(call.name);
    last = call.outputs.at(0);
  });
  CHECK(torch::equal(hooks.forward(x).toTensor(), expected));
  CHECK(names == Names{"blocks.0", "blocks.1", "heads.0"});
  CHECK(torch::equal(last, expected));

  hooks.run([&] { model.forward({x}); });
  CHECK(handle.calls() == 6);
  CHECK(torch::equal(model.forward({x}).toTensor(), expected));
  CHECK(handle.calls() == 6);
}

TEST_CASE("a hook lasts as long as its handle") {
  nn::Sequential model(nn::Linear(2, 2));
  int calls = 0;
  layerprof::HookHandle outlives;
  {
    Hooks hooks(model);
    {
      const auto handle = hooks.after("0", [&](const LayerCall&) { ++calls; });
      hooks.forward(torch::ones(2));
    }
    outlives = hooks.after("0", [&](const LayerCall&) { calls += 10; });
    hooks.forward(torch::ones(2));
    outlives.remove();
    hooks.forward(torch::ones(2));
  }
  CHECK(calls == 11);
  CHECK_FALSE(at::hasCallbacks());
}

TEST_CASE("a hook may change a tensor in place, and keeps autograd whole") {
  zoo::FeedForward model(4);
  const Tensor x = torch::randn({1, 4});
  Hooks hooks(model);
  {
    const torch::NoGradGuard no_grad;
    const auto ablate = hooks.after("act", [](const LayerCall& call) { call.outputs[0].zero_(); });
    CHECK(torch::equal(hooks.forward(x)[0], model->fc2->bias));
  }
  Tensor hidden;
  const auto keep = hooks.after("act", [&](const LayerCall& call) { hidden = call.outputs[0]; });
  const Tensor y = hooks.forward(x).sum();
  CHECK(torch::allclose(torch::autograd::grad({y}, {hidden})[0][0], model->fc2->weight.sum(0)));
}

TEST_CASE("code that runs the model many times calls the hooks each time") {
  zoo::Transformer model(8, 2);
  Hooks hooks(model);
  Names names;
  const auto handle =
      hooks.after(layerprof::by_type("GELU"), [&](auto& call) { names.push_back(call.name); });
  hooks.run([&] {
    for (int pass = 0; pass < 2; ++pass) model(torch::randint(9, {1, 3}));
  });
  CHECK(names ==
        Names{"blocks.0.mlp.act", "blocks.1.mlp.act", "blocks.0.mlp.act", "blocks.1.mlp.act"});
}

TEST_CASE("exceptions of hooks and of the model come out") {
  zoo::FeedForward model(4);
  Hooks hooks(model);
  CHECK_THROWS_AS(hooks.forward(torch::ones(5)), c10::Error);
  const auto handle = hooks.after("fc1", [](const LayerCall&) { throw std::domain_error("mine"); });
  CHECK_THROWS_MATCHES(hooks.forward(torch::ones(4)), std::domain_error, says("mine"));
  CHECK_FALSE(at::hasCallbacks());
}

TEST_CASE("a selector that picks nothing is an error") {
  Hooks hooks{zoo::Transformer(8, 1)};
  const auto idle = [](const LayerCall&) {};
  CHECK_THROWS_MATCHES(hooks.after("blocks.0.atn", idle), layerprof::UsageError,
                       says("Did you mean 'blocks.0.attn'?"));
  CHECK_THROWS_MATCHES(hooks.after(layerprof::by_type("Conv2d"), idle), layerprof::UsageError,
                       says("unknown layer type 'Conv2d'"));
  CHECK_THROWS_MATCHES(hooks.after("blocks", idle), layerprof::UsageError, says("never called"));
}

}  // namespace test
