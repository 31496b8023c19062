// What hooks get from custom blocks, and hooks that change what those return.

#include <stdexcept>
#include <tuple>

#include "torch/support.hpp"

namespace test {

using layerprof::Hooks;
using layerprof::LayerCall;
using layerprof::LayerScope;

struct TwoLinears : nn::Module {
  nn::Linear a = register_module("a", nn::Linear(4, 4));
  nn::Linear b = register_module("b", nn::Linear(4, 4));
};

struct ReassignsItsArgument : TwoLinears {
  [[gnu::noinline]] Tensor forward(Tensor x) {
    x = a(x);
    return b(x);
  }
};

struct ReturnsAView : TwoLinears {
  [[gnu::noinline]] Tensor forward(const Tensor& x) {
    const Tensor y = a(x);
    return (y * b(y)).view({2, 2}).t().unsqueeze(0).flatten(0, 1).reshape({1, 4});
  }
};

template <class Block>
struct Residual : nn::Module {
  std::shared_ptr<Block> block = register_module("block", std::make_shared<Block>());
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return block->forward(x) + x; }
};

/// The last call of the block's hook, while another hook keeps the output of a layer within it.
template <class Block>
static LayerCall call_of_block() {
  Residual<Block> model;
  const Tensor x = torch::randn({1, 4});
  Hooks hooks(model);
  LayerCall inner;
  LayerCall got;
  const auto keeps = hooks.after("block.a", [&](const LayerCall& call) { inner = call; });
  const auto handle = hooks.after("block", [&](const LayerCall& call) { got = call; });
  hooks.forward(x);
  CHECK(handle.calls() == 1);
  REQUIRE(got.outputs.size() == 1);
  CHECK(torch::equal(got.outputs[0], model.block->forward(x)));
  return got;
}

TEST_CASE("a block's hook gets what it returned, whatever else is alive") {
  needs_stack();
  const torch::AutoGradMode gradients(GENERATE(false, true));
  CHECK_FALSE(call_of_block<ReturnsAView>().inferred);
  CHECK(call_of_block<ReassignsItsArgument>().inferred);  // It might have returned both.
}

struct TwoResults : TwoLinears {
  bool announces = false;
  [[gnu::noinline]] std::tuple<Tensor, Tensor> forward(const Tensor& x) {
    const LayerScope scope(*this);
    const Tensor features = a(x);
    const std::tuple both(b(features), features);
    return announces ? scope.result(both) : both;
  }
};

TEST_CASE("several outputs have a sure order only from scope.result") {
  const torch::AutoGradMode gradients(GENERATE(false, true));
  nn::Module model;
  const auto block = model.register_module("block", std::make_shared<TwoResults>());
  Hooks hooks(layerprof::with_forward(model, [&](const Tensor& x) {
    const auto [logits, features] = block->forward(x);
    return logits.neg() + features;
  }));
  LayerCall got;
  const auto handle = hooks.after("block", [&](const LayerCall& call) { got = call; });
  const Tensor x = torch::randn({1, 4});
  hooks.forward(x);
  CHECK(got.outputs.size() == 2);
  CHECK(got.inferred);

  block->announces = true;
  hooks.forward(x);
  CHECK_FALSE(got.inferred);
  CHECK(torch::equal(got.outputs.at(0), block->b(block->a(x))));
  CHECK(torch::equal(got.outputs.at(1), block->a(x)));
}

struct WithWeights : TwoLinears {
  [[gnu::noinline]] std::tuple<Tensor, Tensor> forward(const Tensor& x) {
    const Tensor weights = a(x);
    return {weights, b(weights)};
  }
};

struct WithSkip : TwoLinears {
  [[gnu::noinline]] std::tuple<Tensor, Tensor> forward(const Tensor& x) { return {a(x), x}; }
};

struct Stages : TwoLinears {
  [[gnu::noinline]] std::vector<Tensor> forward(const Tensor& x) {
    const Tensor first = a(x);
    return {first, b(first)};
  }
};

struct Tap : TwoLinears {
  Tensor kept;
  [[gnu::noinline]] Tensor forward(const Tensor& x) {
    kept = a(x);
    return x;
  }
};

/// The hook's call, when `pick` takes one tensor out of what the block returned.
template <class Block>
static LayerCall call_when_picking(const auto& pick) {
  nn::Module model;
  const auto block = model.register_module("block", std::make_shared<Block>());
  Hooks hooks(layerprof::with_forward(model, [&](const Tensor& x) {
    const Tensor y = pick(block->forward(x));
    return y.neg();
  }));
  LayerCall got;
  const auto handle = hooks.after("block", [&](const LayerCall& call) { got = call; });
  hooks.forward(torch::randn({1, 4}));
  REQUIRE(handle.calls() == 1);
  return got;
}

TEST_CASE("the caller's frame shows results that the lifetimes of tensors do not") {
  needs_stack();
  const torch::AutoGradMode gradients(GENERATE(false, true));
  const LayerCall dropped =
      call_when_picking<WithWeights>([](auto&& both) { return std::get<1>(both); });
  CHECK(dropped.outputs.size() == 2);
  CHECK(dropped.inferred);
  CHECK(call_when_picking<WithSkip>([](auto&& both) { return std::get<0>(both); }).inferred);
  CHECK(call_when_picking<Stages>([](auto&& all) { return all.back(); }).inferred);
  CHECK(call_when_picking<Tap>([](const Tensor& same) { return same; }).inferred);
}

struct SumOfParts : nn::Module {
  std::size_t first = 0;
  [[nodiscard, gnu::noinline]] Tensor forward(const std::vector<Tensor>& parts) const {
    Tensor total = parts[first];
    for (std::size_t at = first + 1; at < parts.size(); ++at) total = total + parts[at];
    return total;
  }
};

TEST_CASE("a leaf that loops over one operator is one call") {
  nn::Module model;
  const auto sum = model.register_module("sum", std::make_shared<SumOfParts>());
  const auto code =
      layerprof::with_forward(model, [&](const Tensor& x) { return sum->forward(x.chunk(4)); });
  CHECK(counted(code, torch::arange(4)).layer("sum").calls == 1);
  Hooks hooks(code);
  std::vector<std::int64_t> totals;
  const auto handle = hooks.after(
      "sum", [&](const LayerCall& call) { totals.push_back(call.outputs.at(0).item().toLong()); });
  hooks.forward(torch::arange(4));
  CHECK(totals == std::vector<std::int64_t>{6});
}

struct NegatedSum : nn::Module {
  std::shared_ptr<SumOfParts> sum = register_module("sum", std::make_shared<SumOfParts>());
  [[nodiscard, gnu::noinline]] Tensor forward(const std::vector<Tensor>& parts) const {
    return sum->forward(parts).neg();
  }
};

TEST_CASE("a leaf that loops is one call as the first layer of a block too") {
  needs_stack();
  nn::Module model;
  const auto block = model.register_module("block", std::make_shared<NegatedSum>());
  const auto code = [&](const Tensor& x) { return block->forward(x.chunk(4)); };
  const Profile profile = counted(layerprof::with_forward(model, code), torch::arange(4));
  CHECK(profile.layer("block.sum").calls == 1);
}

TEST_CASE("a LayerScope takes a holder or a pointer, and ends those within it") {
  TwoLinears model;
  const auto act = model.register_module("act", nn::Identity().ptr());
  Hooks hooks(layerprof::with_forward(model, [&](const Tensor& x) {
    const LayerScope empty(nn::Linear{nullptr});
    const LayerScope outer(act);
    const LayerScope inner(model.b);
    return outer.result(model.b(x)).neg();
  }));
  Names names;
  const auto handle =
      hooks.after(layerprof::all_leaves(), [&](auto& call) { names.push_back(call.name); });
  hooks.forward(torch::ones({1, 4}));
  CHECK(names == Names{"b", "act"});
}

struct Squared : TwoLinears {
  nn::Dropout drop = register_module("drop", nn::Dropout(0));
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return b(drop(a(x).relu_())); }
};

TEST_CASE("a hook replaces a layer's output, and gradients follow the replacement") {
  Squared model;
  const Tensor x = torch::randn({2, 3, 4});  // With three dimensions, a Linear returns a view.
  Hooks hooks(model);
  const auto handle =
      hooks.replace("a", [](const LayerCall& call) { return call.outputs[0] * call.outputs[0]; });
  const Tensor expected = model.b(model.a(x).square().relu());
  const Tensor y = hooks.forward(x);
  CHECK(torch::allclose(y, expected));
  const auto gradient = [&](const Tensor& result) {
    return torch::autograd::grad({result.sum()}, {model.a->weight})[0];
  };
  CHECK(torch::allclose(gradient(y), gradient(expected), 1e-4, 1e-5));

  const Tensor patch = torch::ones({2, 3, 4});
  const auto last = hooks.replace("b", [&](const LayerCall&) { return patch.alias(); });
  const torch::InferenceMode inference;
  CHECK(torch::equal(hooks.forward(x), patch));
}

TEST_CASE("a replacement that the model cannot take is refused") {
  Squared model;
  Hooks hooks(model);
  const auto refused = [&](const char* layer, const auto& value, const std::string& cause) {
    const auto handle = hooks.replace(layer, [&](const LayerCall&) { return value; });
    CHECK_THROWS_MATCHES(hooks.forward(torch::ones({1, 4})), layerprof::UsageError, says(cause));
  };
  const Tensor fitting = torch::ones({1, 4});
  refused("a", torch::ones({2, 4}), "1x4 float32 on cpu, with 2x4 float32");
  refused("a", std::tuple(fitting, fitting), "2 tensors in place of the 1 output");
  refused("drop", fitting, "the very tensor that it was given");
  const auto idle = hooks.replace("a", [](const LayerCall&) { return Tensor(); });
  CHECK(torch::equal(hooks.forward(fitting), model.forward(fitting)));
}

TEST_CASE("at an exact boundary a replacement may have any shape") {
  const auto first_row = [](const LayerCall& call) { return call.outputs[0].slice(0, 0, 1); };
  const Tensor x = torch::randn({2, 8});
  nn::Sequential sequence(nn::Identity(), nn::Linear(8, 3));
  Hooks native(sequence);
  const auto a = native.replace("0", first_row);
  CHECK(native.forward(x).sizes() == Shape{1, 3});
  CHECK(x.size(0) == 2);

  Hooks script(fixture("net_scripted"));
  const auto b = script.replace("blocks.0", first_row);
  CHECK(script.forward(x).toTensor().size(0) == 1);

  nn::Module model;
  const auto block = model.register_module("block", std::make_shared<TwoResults>());
  block->announces = true;
  Hooks scoped(layerprof::with_forward(model, [&] { return block->forward(torch::ones({2, 4})); }));
  const auto c = scoped.replace(
      "block", [&](const LayerCall& call) { return std::vector{x, call.outputs[1]}; });
  CHECK(std::get<0>(scoped.forward()).is_same(x));
}

TEST_CASE("within a HookScope, plain calls of the model call the hooks") {
  Squared model;
  const Tensor x = torch::ones({1, 4});
  Hooks hooks(model);
  Tensor last;
  const auto handle = hooks.after("b", [&](const LayerCall& call) { last = call.outputs[0]; });
  {
    layerprof::HookScope scope(hooks);
    const Tensor y = model.forward(x);
    scope.flush();
    CHECK(last.is_same(y));
    model.forward(x);
  }
  model.forward(x);
  CHECK(handle.calls() == 2);

  const auto failing = hooks.after("a", [](const LayerCall&) { throw std::domain_error("mine"); });
  const auto run = [&] {
    const layerprof::HookScope scope(hooks);
    model.forward(x);
  };
  CHECK_THROWS_AS(run(), std::domain_error);
  CHECK_FALSE(at::hasCallbacks());
}

TEST_CASE("the scopes of two models may end in any order") {
  Squared first;
  Squared second;
  Hooks first_hooks(first);
  Hooks second_hooks(second);
  const auto handle = second_hooks.after("a", [](const LayerCall&) {});
  auto earlier = std::make_unique<layerprof::HookScope>(first_hooks);
  auto later = std::make_unique<layerprof::HookScope>(second_hooks);
  earlier = nullptr;
  second.forward(torch::ones({1, 4}));
  later = nullptr;
  CHECK(handle.calls() == 1);
  CHECK_FALSE(at::hasCallbacks());

  const auto whole = first_hooks.replace("", [](const LayerCall& call) { return call.outputs; });
  CHECK_THROWS_MATCHES(layerprof::HookScope(first_hooks), layerprof::UsageError,
                       says("the model itself"));
}

}  // namespace test
