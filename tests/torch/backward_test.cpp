// The backward pass: which layer it lands on, and that nothing of it is left behind.

#include <memory>

#include "torch/support.hpp"

namespace test::backward {

using layerprof::ProfileOptions;
using layerprof::detail::mapped;

static ProfileOptions counting() {
  return {.metrics = {Metric::memory, Metric::size, Metric::compute}, .backward = true};
}

template <class Model, class... Inputs>
static Profile trained(const Model& model, const Inputs&... inputs) {
  return LayerProfiler(model, inputs...).profile(counting());
}

static nn::Sequential mlp() {
  return nn::Sequential(nn::Linear(3, 16), nn::Tanh(), nn::Linear(16, 8), nn::ReLU(),
                        nn::Linear(8, 2));
}

TEST_CASE("a layer's backward MACs are its forward ones for each operand that needs a gradient") {
  nn::Sequential model = mlp();
  model[2]->parameters()[0].set_requires_grad(false);
  const Profile profile = trained(model, torch::randn({10, 3}));
  CHECK(names_of(profile) == Names{"0", "1", "2", "3", "4", "loss"});
  CHECK(profile.layer("0").backward_macs == 10 * 3 * 16);  // Its input needs none.
  CHECK(profile.layer("2").backward_macs == 10 * 16 * 8);  // It is frozen.
  CHECK(profile.layer("4").backward_macs == 2 * 10 * 8 * 2);
  CHECK(profile.layer("4").macs == 3 * 10 * 8 * 2);
  CHECK(profile.layer("4").backward_flops == 2 * 2 * 10 * 8 * 2 + 10 * 2);  // With the bias's sum.
  CHECK(profile.layer("1").backward_flops == 2 * 10 * 16);
  CHECK(profile.layer("1").backward_bytes == 3 * 4 * 10 * 16);
  CHECK(profile.layer("1").calls == 1);
  CHECK(profile.layer("1").output_bytes == 4 * 10 * 16);
  CHECK(profile.layer("2").gradient_bytes == 4 * 8);
  CHECK(profile.totals.gradient_bytes == 4 * profile.totals.trainable_params);
  CHECK(profile.caveats.empty());
  CHECK(std::ranges::none_of(profile.layers, &layerprof::Layer::inferred));
}

struct Field : nn::Module {
  nn::Linear a = register_module("a", nn::Linear(3, 16));
  nn::Linear b = register_module("b", nn::Linear(16, 1));
  bool marks_input = true;
  bool keeps_graph = false;

  [[gnu::noinline]] Tensor forward(Tensor x) {
    if (marks_input) x = x.detach().requires_grad_(true);
    return -torch::autograd::grad({b(a(x).tanh()).sum()}, {x}, {}, keeps_graph, keeps_graph)[0];
  }
};

TEST_CASE("a model that differentiates by itself needs no option") {
  const auto model = std::make_shared<Field>();
  model->marks_input = GENERATE(true, false);
  const Tensor x = torch::randn({10, 3});
  const c10::InferenceMode inference(GENERATE(false, true));
  const Profile profile = LayerProfiler(model, x).profile({.warmup = 1, .steps = 2});
  CHECK(profile.layer("a").backward_macs == 480);
  CHECK(profile.layer("a").calls == 1);
  CHECK(profile.layer("/tanh").backward_flops == 2 * 160);
  CHECK(profile.layer("/tanh").calls == 1);
  CHECK(profile.context.gradients);
  CHECK_FALSE(profile.context.turned_gradients_off);
  CHECK_THAT(layerprof::format_summary(profile), ContainsSubstring("Gradients were on"));
  CHECK(layerprof::benchmark(model, x, {.warmup = 0, .steps = 1}).context.gradients);
  const auto sweep = layerprof::sweep_batch_sizes(model, x, {2, 4}, {.warmup = 0, .steps = 1});
  CHECK(sweep.context.gradients);
  CHECK(sweep.points[1].failure.empty());
  CHECK_FALSE(x.requires_grad());
}

TEST_CASE("a second derivative lands on the layers too") {
  const auto model = std::make_shared<Field>();
  model->keeps_graph = true;
  model->marks_input = GENERATE(true, false);
  const Profile profile = trained(model, torch::randn({10, 3}));
  // The forces take one product. Its two operands then need gradients, and so do those of the
  // forward product, which the derivative of tanh depends on.
  CHECK(profile.layer("a").backward_macs == (1 + 2 + 2) * 480);
  // The gradient that it is given is a constant.
  CHECK(profile.layer("b").backward_macs == (1 + 1) * 160);
  CHECK(profile.uncounted_ops.empty());
}

TEST_CASE("hooks and services see the layers of a model that differentiates by itself") {
  const auto model = std::make_shared<Field>();
  const Tensor x = torch::randn({10, 3});
  layerprof::Hooks hooks(model);
  Names called;
  const auto handle = hooks.after(layerprof::all_leaves(), [&](const layerprof::LayerCall& call) {
    called.push_back(call.name + " " + std::to_string(call.outputs.at(0).size(1)));
  });
  CHECK(torch::equal(hooks.forward(x), model->forward(x)));
  CHECK(called == Names{"a 16", "b 1"});

  layerprof::ServiceProfiler service(model, {.sample_every = 1});
  for (int request = 0; request < 4; ++request) {
    const layerprof::RequestScope scope(service);
    model->forward(x);
  }
  const layerprof::ServiceProfile profile = service.snapshot();
  CHECK(profile.context.gradients);
  CHECK(profile.partly_attributed_requests == 0);
  CHECK(mapped(profile.layers, &layerprof::ServiceLayer::name) ==
        Names{"/detach", "a", "/tanh", "b", "/sum", "/ones_like", "/neg"});
  CHECK(profile.layers[1].calls == 1);
  CHECK(profile.layers[0].backward_ms == 0);
}

struct Product : torch::autograd::Function<Product> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x,
                        const Tensor& weight) {
    context->save_for_backward({x, weight});
    return x.mm(weight);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context,
                                      const std::vector<Tensor>& gradients) {
    const std::vector<Tensor> saved = context->get_saved_variables();
    return {gradients[0].mm(saved[1].t()), saved[0].t().mm(gradients[0])};
  }
};

struct OwnProduct : nn::Module {
  Tensor weight = register_parameter("weight", torch::randn({4, 5}));
  Tensor forward(const Tensor& x) { return Product::apply(x, weight); }  // NOLINT(*-const)
};

TEST_CASE("a custom function's backward lands on its layer") {
  const nn::Sequential model(nn::Linear(3, 4), OwnProduct(), nn::Linear(5, 2));
  ProfileOptions options{.warmup = 1, .steps = 2, .backward = true};
  const Profile profile = LayerProfiler(model, torch::randn({10, 3})).profile(options);
  CHECK(profile.layer("1").backward_macs == 2 * 10 * 4 * 5);
  CHECK(profile.layer("1").stashed_bytes == 4 * 10 * 4);
  CHECK(profile.layer("0").backward_macs == 10 * 3 * 4);
  CHECK(profile.observer.passes == 2);
  for (const layerprof::MemorySample& sample : profile.memory.timeline)
    CHECK(sample.allocator_bytes >= sample.live_bytes);
  CHECK(profile.caveats.empty());
}

/// Keeps only its input, and runs the block again in the backward pass.
struct Checkpoint : torch::autograd::Function<Checkpoint> {
  static nn::Sequential& block() {
    static nn::Sequential layers(nn::Linear(4, 6), nn::Tanh(), nn::Linear(6, 4));
    return layers;
  }

  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x) {
    context->save_for_backward({x});
    return block()->forward(x);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context,
                                      const std::vector<Tensor>& gradients) {
    const Tensor x = context->get_saved_variables()[0].detach().requires_grad_(true);
    const torch::AutoGradMode enabled(true);
    block()->forward(x).backward(gradients[0]);
    return {x.grad()};
  }
};

TEST_CASE("a checkpointed block's layers get their recomputation, and stash nothing") {
  nn::Module model;
  nn::Linear stem = model.register_module("stem", nn::Linear(3, 4));
  model.register_module("block", Checkpoint::block());
  const auto code = [&](const Tensor& x) { return Checkpoint::apply(stem(x)); };
  const Profile profile = trained(layerprof::with_forward(model, code), torch::randn({10, 3}));
  CHECK(profile.layer("block.0").backward_macs == 3 * 10 * 4 * 6);
  CHECK(profile.layer("block.2").backward_macs == 3 * 10 * 6 * 4);
  CHECK(profile.layer("block.2").calls == 1);
  CHECK_FALSE(profile.layer("block.2").inferred);
  CHECK(profile.totals.stashed_bytes == 4 * 10 * 4);
  CHECK_FALSE(Checkpoint::block()->parameters()[0].grad().defined());
}

TEST_CASE("what layers stash counts once, with what their operators keep to themselves") {
  const nn::Sequential model(nn::Conv2d(2, 4, 1), nn::ReLU(), nn::MaxPool2d(2),
                             nn::LayerNorm(nn::LayerNormOptions({4})), nn::Flatten(),
                             nn::Linear(64, 2));
  const Profile profile = trained(model, torch::randn({3, 2, 8, 8}));
  CHECK(profile.layer("0").stashed_bytes == 0);                  // The input is there anyway.
  CHECK(profile.layer("1").stashed_bytes == 4 * 3 * 4 * 8 * 8);  // The pool needs that too.
  CHECK(profile.layer("2").stashed_bytes == 8 * 3 * 4 * 4 * 4);  // Its indices.
  // Its input, and a mean and a deviation for each row.
  CHECK(profile.layer("3").stashed_bytes == 4 * (3 * 4 * 4 * 4 + 2 * 3 * 4 * 4));
  CHECK(profile.layer("5").stashed_bytes == 4 * 3 * 64);
  CHECK(profile.totals.state_bytes == 0);
}

TEST_CASE("the peak goes through both passes") {
  nn::Sequential model;
  for (int layer = 0; layer < 4; ++layer)
    model->push_back(nn::Linear(nn::LinearOptions(32, 32).bias(false)));
  const Profile profile = trained(model, torch::randn({1, 32}));
  // At the first layer's product: all gradients, the output and one gradient of an activation. The
  // loss and its own gradient are one number each.
  CHECK(profile.totals.peak_activation_bytes == 4 * (4 * 32 * 32 + 2 * 32 + 2));
  CHECK(profile.memory.activations.layer == "0");
  CHECK(profile.memory.allocator.bytes == profile.totals.peak_activation_bytes);
}

TEST_CASE("recomputing a layer frees what it made, if its input is kept anyway") {
  const nn::Sequential model(nn::Linear(8, 32), nn::BatchNorm1d(32),
                             nn::ReLU(nn::ReLUOptions().inplace(true)), nn::Linear(32, 16),
                             nn::Tanh(), nn::Linear(16, 2));
  const Profile profile = trained(model, torch::randn({10, 8}));
  const std::vector<layerprof::Recomputation> rows = layerprof::rank_recomputation(profile);
  // Tanh would need its input kept in place of its output.
  REQUIRE(mapped(rows, &layerprof::Recomputation::name) == Names{"1", "0"});
  CHECK(rows[0].freed_bytes == 4 * (10 * 32 + 2 * 32));
  CHECK(rows[0].cost_flops == (7 + 1) * 10 * 32);  // With the ReLU, which works on its result.
  CHECK(rows[1].freed_bytes == 4 * 10 * 32);
  CHECK_THROWS_MATCHES(layerprof::rank_recomputation(counted(model, torch::randn({10, 8}))),
                       layerprof::UsageError, says("no backward pass"));
}

TEST_CASE("the largest batch is measured, or with no time for that estimated alike") {
  const nn::Sequential model(nn::Linear(64, 64), nn::Tanh(), nn::Linear(64, 64));
  const auto needed = [&](std::int64_t size) {
    return layerprof::fit_in(trained(model, torch::randn({size, 64})), 0).needed_bytes;
  };
  const std::int64_t size = GENERATE(1, 3, 700);
  const std::int64_t limit = needed(size + 1) - 1;
  const Tensor x = torch::randn({4, 64});
  const auto found =
      layerprof::largest_batch(model, x, limit, {.max_seconds = 1e6, .backward = true});
  CHECK(found.batch_size == size);
  CHECK(found.needed_bytes == needed(size));
  // Where the free memory is not known, no further size is risked.
  CHECK(found.measured == layerprof::detail::uses_linux);
  const auto guessed =
      layerprof::largest_batch(model, x, limit, {.max_seconds = 0, .backward = true});
  CHECK(guessed.batch_size == size);
  CHECK_FALSE(guessed.measured);
  CHECK(
      layerprof::largest_batch(model, x, 100, {.max_seconds = 1e6, .backward = true}).batch_size ==
      0);
}

TEST_CASE("no batch fits if the smallest that a model takes does not") {
  const nn::Sequential model(nn::Linear(64, 64), nn::BatchNorm1d(64));
  const auto found = layerprof::largest_batch(model, torch::randn({GENERATE(2, 9), 64}), 100,
                                              {.max_seconds = 1e6, .backward = true});
  CHECK(found.batch_size == 0);
  if (!found.measured && !layerprof::detail::uses_linux) SKIP("the free memory is not known");
  CHECK(found.needed_bytes ==
        layerprof::fit_in(trained(model, torch::randn({2, 64})), 0).needed_bytes);
}

TEST_CASE("merged rows, estimates and runs have the backward pass") {
  const Profile profile = trained(mlp(), torch::randn({10, 3}));
  const Profile merged = layerprof::group(profile, {.mode = layerprof::Mode::cba});
  CHECK(names_of(merged) == Names{"0+1", "2+3", "4", "loss"});
  CHECK(merged.layer("2+3").backward_flops ==
        profile.layer("2").backward_flops + profile.layer("3").backward_flops);
  CHECK(merged.layer("2+3").calls == 1);
  CHECK(merged.layer("2+3").output_shapes == Shapes{{10, 8}});
  CHECK(merged.totals.stashed_bytes == profile.totals.stashed_bytes);
  CHECK(merged.totals.saved_bytes == 0);
  CHECK(layerprof::dataflow_graph(profile).nodes.size() == 2 + profile.layers.size());

  // A million FLOPs a second, and memory that costs next to nothing.
  const layerprof::Estimate estimate =
      layerprof::estimate_latency(profile, {.name = "slow", .tops = 1e-6, .bandwidth_gbs = 1e5});
  const auto flops = [](std::int64_t count) { return static_cast<double>(count); };
  CHECK(estimate.layers[2].estimated_backward_ms == Catch::Approx(flops(2 * 2 * 1280 + 80) / 1000));
  const layerprof::RunCost run = layerprof::cost_of_run(profile, 95, {estimate});
  CHECK(run.passes == 10);
  CHECK(run.flops == 10 * flops(profile.totals.flops));
  CHECK_FALSE(run.seconds);
  CHECK(run.targets.at(0).seconds ==
        Catch::Approx(10 * flops(profile.totals.flops) / 1e6).epsilon(1e-4));
  CHECK_FALSE(
      layerprof::check_budget(profile, {.layers = "2", .max_figures = {{"backward_macs", 2559}}})
          .passed);
}

static std::vector<Tensor> copies(const std::vector<Tensor>& tensors) {
  return mapped(tensors, [](const Tensor& tensor) { return tensor.detach().clone(); });
}

TEST_CASE("a whole training step has rows for the loss and the optimizer, and leaves nothing") {
  nn::Sequential model(nn::Linear(3, 16), nn::BatchNorm1d(16), nn::Dropout(), nn::Linear(16, 4));
  const Tensor temperature = torch::ones({1}, torch::requires_grad());
  std::vector<Tensor> parameters = model->parameters();
  parameters.push_back(temperature);
  torch::optim::Adam adam(parameters);
  const Tensor x = torch::randn({10, 3});
  const Tensor labels = torch::randint(4, {10});
  const auto loss = [&](const Tensor& logits) {
    return nn::functional::cross_entropy(logits * temperature, labels);
  };
  const bool has_trained = GENERATE(false, true);
  if (has_trained) {
    loss(model->forward(x)).backward();
    adam.step();
  }
  const auto state = [&]() -> torch::optim::AdamParamState& {
    return dynamic_cast<torch::optim::AdamParamState&>(
        *adam.state().at(temperature.unsafeGetTensorImpl()));
  };
  const auto everything = [&] {
    std::vector<Tensor> all = model->buffers();
    for (const Tensor& each : parameters) all.push_back(each);
    for (const Tensor& each : has_trained ? parameters : std::vector<Tensor>())
      all.push_back(each.grad());
    if (has_trained) all.push_back(state().exp_avg());
    return all;
  };
  const Tensor pending = loss(model->forward(x));
  const std::vector<Tensor> before = copies(everything());

  const Profile profile =
      LayerProfiler(model, x).profile({.warmup = 1, .steps = 2, .loss = loss, .optimizer = &adam});
  CHECK(names_of(profile) == Names{"0", "1", "2", "3", "loss", "optimizer"});
  CHECK(profile.layer("optimizer").state_bytes == 2 * 4 * (profile.totals.params + 1));
  CHECK(profile.layer("optimizer").backward_flops == 0);
  CHECK(profile.layer("loss").backward_flops > 0);
  CHECK(profile.layer("2").flops > 0);  // It stayed in training mode.
  CHECK(profile.caveats.empty());
  CHECK(std::ranges::equal(everything(), before, torch::equal));
  CHECK(adam.state().size() == (has_trained ? parameters.size() : 0));
  CHECK(temperature.grad().defined() == has_trained);
  if (has_trained) CHECK(state().step() == 1);
  CHECK_NOTHROW(pending.backward());
}

TEST_CASE("a model's own backward leaves each .grad as it was") {
  nn::Linear model(3, 2);
  const Tensor unregistered = torch::ones({2}, torch::requires_grad());
  model->weight.mutable_grad() = torch::full({2, 3}, 7.0);
  const auto code = [&](const Tensor& x) { (model(x) * unregistered).sum().backward(); };
  const Profile profile = LayerProfiler(layerprof::with_forward(model, code), torch::ones({5, 3}))
                              .profile({.warmup = 1, .steps = 2});
  CHECK(profile.totals.backward_macs == 5 * 3 * 2);
  CHECK(torch::equal(model->weight.grad(), torch::full({2, 3}, 7.0)));
  CHECK_FALSE(model->bias.grad().defined());
  CHECK_FALSE(unregistered.grad().defined());
}

TEST_CASE("a cache, a sparse gradient and a rare expert's moments are left as they were") {
  nn::Module model;
  nn::Embedding table =
      model.register_module("table", nn::Embedding(nn::EmbeddingOptions(5, 3).sparse(true)));
  nn::Linear usual = model.register_module("usual", nn::Linear(3, 3));
  nn::Linear rare = model.register_module("rare", nn::Linear(3, 3));
  const Tensor cache = model.register_buffer("cache", torch::zeros({2, 3}));
  const Tensor ids = torch::arange(2);
  rare(table(ids)).sum().backward();
  torch::optim::Adam adam(rare->parameters());
  adam.step();
  const Tensor moment = dynamic_cast<torch::optim::AdamParamState&>(
                            *adam.state().at(rare->bias.unsafeGetTensorImpl()))
                            .exp_avg();
  const std::vector<Tensor> before = copies({moment, table->weight.grad().to_dense()});

  int passes = 0;
  const auto code = [&](const Tensor& x) {
    const Tensor y = (++passes == 3 ? rare : usual)(table(x));
    cache.copy_(y);
    return y;
  };
  layerprof::benchmark(layerprof::with_forward(model, code), ids,
                       {.warmup = 0, .steps = 4, .optimizer = &adam});
  const auto own_backward = [&](const Tensor& x) { table(x).sum().backward(); };
  layerprof::benchmark(layerprof::with_forward(model, own_backward), ids,
                       {.warmup = 0, .steps = 2});
  CHECK(torch::equal(moment, before[0]));
  CHECK(torch::equal(table->weight.grad().to_dense(), before[1]));
  CHECK_FALSE(cache.requires_grad());
}

TEST_CASE("a loss gets all outputs if it takes a list, and may not free an older graph") {
  nn::Module model;
  nn::Linear a = model.register_module("a", nn::Linear(3, 2));
  nn::Linear b = model.register_module("b", nn::Linear(3, 2));
  bool on_this_thread = false;
  const auto heads = [&](const Tensor& x) {
    on_this_thread = !c10::AutogradState::get_tls_state().get_multithreading_enabled();
    return std::tuple(a(x), b(x));
  };
  LayerProfiler profiler(layerprof::with_forward(model, heads), torch::ones({5, 3}));
  ProfileOptions options = counting();
  options.loss = [](at::TensorList all) { return torch::cat(all).sum(); };
  CHECK(profiler.profile(options).layer("b").backward_macs == 5 * 3 * 2);
  CHECK(on_this_thread);
  options.loss = [](const auto& first) { return first.sum(); };
  CHECK(profiler.profile(options).layer("b").backward_macs == 0);

  const Tensor target = b(torch::ones({5, 3})).tanh();
  options.loss = [&](const Tensor& y) { return torch::mse_loss(y, target); };
  CHECK_THROWS_MATCHES(profiler.profile(options), layerprof::ForwardError, says("(TanhBackward0)"));
  CHECK_NOTHROW(target.sum().backward());
}

TEST_CASE("the optimizer of a user's own loop calls no layer") {
  nn::Module model;
  nn::Linear fc = model.register_module("fc", nn::Linear(3, 4));
  nn::BatchNorm1d norm = model.register_module("norm", nn::BatchNorm1d(4));
  torch::optim::SGD sgd(model.parameters(), 0.1);
  const auto step = [&](const Tensor& x) {
    norm(fc(x)).sum().backward();
    sgd.step();
  };
  const Profile profile = counted(layerprof::with_forward(model, step), torch::randn({5, 3}));
  CHECK(profile.layer("norm").calls == 1);
  CHECK(profile.layer("/add").flops == profile.totals.params);
}

TEST_CASE("an optimizer must be the model's, and a loss that runs away gets a warning") {
  nn::Sequential model = mlp();
  LayerProfiler profiler(model, torch::randn({10, 3}));
  torch::optim::SGD foreign(mlp()->parameters(), 0.1);
  CHECK_THROWS_MATCHES(profiler.profile({.optimizer = &foreign}), layerprof::ForwardError,
                       says("another copy of the model"));
  torch::optim::SGD reckless(model->parameters(), 1e38);
  const Profile profile = profiler.profile({.warmup = 2, .steps = 1, .optimizer = &reckless});
  CHECK_THAT(layerprof::format_warnings(profile.warnings), ContainsSubstring("infinite or NaN"));
  CHECK(profile.layer("optimizer").output_bytes == 0);
}

TEST_CASE("TorchScript has a backward pass by layer") {
  const torch::jit::Module model = fixture("net_scripted");
  const Profile profile = trained(model, torch::randn({2, 8}));
  for (const char* name : {"blocks.0.fc", "blocks.1.fc", "heads.0.fc"})
    CHECK(profile.layer(name).backward_macs == 2 * 2 * 8 * 8);
  // Two of those share a weight, and one layer is unused.
  CHECK(profile.totals.gradient_bytes == 4 * (profile.totals.params - 27));
}

TEST_CASE("what can have no gradient gets an error that says why") {
  const Tensor x = torch::randn({10, 3});
  nn::Sequential frozen = mlp();
  for (const Tensor& parameter : frozen->parameters()) parameter.set_requires_grad(false);
  CHECK_THROWS_MATCHES(trained(frozen, x), layerprof::ForwardError, says("may all be frozen"));

  const nn::Sequential for_inference = [] {
    const c10::InferenceMode inference;
    return mlp();
  }();
  CHECK_THROWS_MATCHES(trained(for_inference, x), layerprof::UsageError,
                       says("'0.weight' was made in InferenceMode"));

  ProfileOptions options = counting();
  options.loss = [](const Tensor& y) { return y * y; };
  CHECK_THROWS_MATCHES(LayerProfiler(mlp(), x).profile(options), layerprof::ForwardError,
                       says("the loss must be one number, and is of shape 10x2"));
  options.loss = [](const std::vector<Tensor>& all) { return all[0].mm(all[0]); };
  CHECK_THROWS_MATCHES(LayerProfiler(mlp(), x).profile(options), layerprof::ForwardError,
                       says("the loss failed: mat1 and mat2"));
}

}  // namespace test::backward
