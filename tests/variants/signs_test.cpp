// Each check on a model with its fault, and on a healthy twin. No result here depends on a clock.

#include "variants/support.hpp"

namespace test::signs {

namespace analysis = layerprof::detail::analysis;
namespace workflows = layerprof::detail::workflows;

/// The layers of a finding, or {"none"} without it.
static Names layers_with(const std::string& cause, const Profile& profile) {
  for (const layerprof::Finding& finding : layerprof::advice(profile)) {
    if (finding.cause == cause) return finding.layers;
  }
  return {"none"};
}

static Names healthy() { return {"none"}; }

/// A profile of two linear layers, with a function between them as the layer "1".
static Profile around(const std::function<Tensor(Tensor)>& middle) {
  const torch::NoGradGuard no_grad;
  nn::Sequential model(nn::Linear(64, 64), nn::Functional(middle), nn::Linear(64, 8));
  model->eval();
  return counted(model, torch::randn({2, 4, 64, 64}));
}

static Tensor same(const Tensor& x) { return x.relu(); }

/// Gives each operation a time, as if it had been measured.
static Profile timed(Profile profile, const std::function<double(std::size_t)>& ms_of_layer) {
  profile.metrics.push_back(Metric::speed);
  for (layerprof::Operation& op : profile.dataflow.operations)
    profile.totals.speed_ms += op.speed_ms = op.view ? 0 : ms_of_layer(op.layer);
  profile.latency.p50_ms = profile.totals.speed_ms;
  return profile;
}

TEST_CASE("signs: training mode and autograd") {
  nn::Sequential model(nn::Linear(4, 4), nn::Dropout());
  const Tensor x = torch::ones({2, 4});
  CHECK(layers_with("training-mode", counted(model, x)) == Names{"1"});
  CHECK(layers_with("autograd", counted(model, x)).empty());
  model->eval();
  const torch::NoGradGuard no_grad;
  CHECK(layers_with("training-mode", counted(model, x)) == healthy());
  CHECK(layers_with("autograd", counted(model, x)) == healthy());
}

TEST_CASE("signs: a training mode that eval() does not reach") {
  const auto dropping = [](double chance, bool train) {
    return around([=](const Tensor& x) { return torch::dropout(x, chance, train); });
  };
  CHECK(layers_with("training-mode", dropping(0.5, true)) == Names{"1"});
  CHECK(layers_with("training-mode", dropping(0.5, false)) == healthy());
  CHECK(layers_with("training-mode", dropping(0, true)) == healthy());
}

TEST_CASE("signs: threads against the cores, and the build") {
  Profile profile = around(same);
  const auto suspects = [&](int threads, int cores) {
    profile.context.threads = threads;
    profile.context.cores = cores;
    return layers_with("threads", profile).empty();
  };
  CHECK(suspects(32, 2));
  CHECK_FALSE(suspects(1, 8));
  profile.totals.macs = 1'000'000'000;
  CHECK(suspects(1, 8));
  CHECK_FALSE((suspects(4, 8) || suspects(8, 8) || suspects(8, 0)));
  profile.context.build = "unoptimized";
  CHECK(layers_with("unoptimized-build", profile).empty());
  profile.context.build = "optimized";
  CHECK(layers_with("unoptimized-build", profile) == healthy());
}

TEST_CASE("signs: denormal weights, and denormal activations") {
  const torch::NoGradGuard no_grad;
  nn::Sequential model(nn::Linear(nn::LinearOptions(64, 64).bias(false)), nn::Linear(64, 64));
  const auto examined = [&](float size) {
    const Tensor x = torch::full({2, 64}, size);
    const workflows::Remedies found = workflows::check_denormals(
        {.profile = LayerProfiler(model, x).profile({.warmup = 0, .steps = 1}),
         .program = layerprof::record_program(model, x)});
    return found.empty() ? healthy() : found.front().finding.layers;
  };
  CHECK(examined(1) == healthy());
  CHECK(examined(1e-39F) == Names{"0"});
  model->parameters()[1].mul_(1e-38);
  CHECK(examined(1) == Names{"1"});
}

TEST_CASE("signs: page faults count by their cost") {
  const auto found = [](double faults) {
    return workflows::check_allocator({.p50_ms = 1, .page_faults = faults}, false);
  };
  CHECK(found(10).empty());
  // No system maps a page in a picosecond.
  REQUIRE(found(1e9).size() == 1);
  CHECK_THAT(found(1e9)[0].finding.evidence, ContainsSubstring("1,000,000,000 page faults"));
  CHECK_FALSE(found(1e9)[0].apply);
}

TEST_CASE("signs: float64 and casts") {
  const Profile wide = around([](const Tensor& x) {
    const Tensor y = x.to(torch::kDouble);
    return y.sin().to(torch::kFloat);
  });
  CHECK(layers_with("float64", wide) == Names{"1"});
  CHECK(layers_with("casts", wide) == Names{"1"});
  CHECK(layers_with("float64", around(same)) == healthy());
  CHECK(layers_with("casts", around([](const Tensor& x) { return x.to(torch::kFloat); })) ==
        healthy());
}

TEST_CASE("signs: the layouts of convolutions, and their norms") {
  const torch::NoGradGuard no_grad;
  nn::Sequential model(nn::Conv2d(8, 8, 3), nn::BatchNorm2d(8), nn::ReLU(), nn::BatchNorm2d(8));
  const Tensor x = torch::randn({1, 8, 32, 32});
  const Program program = layerprof::record_program(model, x);
  const Profile plain = counted(model, x);
  CHECK(layers_with("memory-format", plain) == Names{"0"});
  CHECK(layers_with("batch-norm", plain) == Names{"1"});
  CHECK(analysis::convolution_weights_sign(analysis::Flow(plain)).value().finding.layers ==
        Names{"0"});
  CHECK(layers_with("memory-format", counted(layerprof::channels_last(program), x)) == healthy());
  CHECK(layers_with("batch-norm", counted(layerprof::fold_batch_norm(program), x)) == healthy());
  const Profile packed = counted(layerprof::pack_convolutions(program), x);
  CHECK_FALSE(analysis::convolution_weights_sign(analysis::Flow(packed)));
  CHECK(packed.totals.macs == 30 * 30 * 8 * 8 * 9);
  CHECK(packed.totals.params == plain.totals.params);
}

TEST_CASE("signs: a strided input") {
  nn::Sequential model(nn::Conv2d(3, 4, 1), nn::ReLU());
  const Tensor x = torch::randn({1, 3, 16, 16});
  CHECK(layers_with("strided-input", counted(model, x.transpose(2, 3))) == Names{"0"});
  CHECK(layers_with("strided-input", counted(model, x)) == healthy());
  CHECK(layers_with("strided-input",
                    counted(model, x.contiguous(at::MemoryFormat::ChannelsLast))) == healthy());
}

TEST_CASE("signs: attention that is written out") {
  const Tensor seen = torch::ones({64, 64}, torch::kBool).tril();
  CHECK(layers_with("attention", around([&](const Tensor& x) {
                      return torch::where(seen, x.matmul(x), -1e9).softmax(-1).matmul(x);
                    })) == Names{"1"});
  CHECK(layers_with("attention", around([](const Tensor& x) {
                      return (x.matmul(x.transpose(2, 3)) / 8).softmax(-1).matmul(x);
                    })) == Names{"1"});
  CHECK(layers_with("attention", around([](const Tensor& x) {
                      return at::scaled_dot_product_attention(x, x, x);
                    })) == healthy());
  CHECK(layers_with("attention", around([](const Tensor& x) { return x.softmax(-1); })) ==
        healthy());
}

TEST_CASE("signs: an activation that is written out") {
  CHECK(layers_with("activations", around([](const Tensor& x) { return x * x.sigmoid(); })) ==
        Names{"1"});
  CHECK(layers_with("activations", around([](const Tensor& x) {
                      return x * 0.5 * ((x * 0.7071).erf_() + 1);
                    })) == Names{"1"});
  CHECK(layers_with("activations", around([](const Tensor& x) { return torch::silu(x); })) ==
        healthy());
  CHECK(layers_with("activations", around([](const Tensor& x) {
                      return x * x.flip(0).sigmoid() * 2;
                    })) == healthy());
}

TEST_CASE("signs: copies, unread results, and reads of single values") {
  CHECK(layers_with("copies", around([](const Tensor& x) { return x.clone(); })) == Names{"1"});
  CHECK(layers_with("copies", around([](const Tensor& x) { return x.contiguous(); })) == healthy());
  CHECK(layers_with("unused-results", around([](const Tensor& x) {
                      static_cast<void>(x.exp().sum());
                      return x;
                    })) == Names{"1"});
  CHECK(layers_with("unused-results", around([](const Tensor& x) {
                      x.select(0, 0).copy_(x.select(0, 1).exp());
                      return x;
                    })) == healthy());
  const auto reading = [](int count) {
    return around([count](const Tensor& x) {
      float sum = 0;
      for (int at = 0; at < count; ++at) sum += x.flatten()[at].item<float>();
      return x + sum;
    });
  };
  CHECK(layers_with("host-reads", reading(20)) == Names{"1"});
  CHECK(layers_with("host-reads", reading(1)) == healthy());
  CHECK(layers_with("unused-results", reading(20)) == healthy());
}

TEST_CASE("signs: work on constants") {
  CHECK(layers_with("constant-work", around([](const Tensor& x) {
                      return x + torch::ones({64, 64}).tril().cumsum(0);
                    })) == Names{"1"});
  CHECK(layers_with("constant-work", around([](const Tensor& x) {
                      return x + torch::rand({64, 64}).tril().cumsum(0);
                    })) == healthy());
  CHECK(layers_with("constant-work", around([](const Tensor& x) {
                      const Tensor sum = torch::zeros({64, 64});
                      sum.select(0, 0).add_(x.sum({0, 1, 2}));
                      return x + sum.tril().cumsum(0);
                    })) == healthy());
}

TEST_CASE("signs: a cache that grows by cat") {
  Tensor cache = torch::zeros({2, 4, 512, 64});
  CHECK(layers_with("growing-cache", around([&](const Tensor& x) {
                      cache = torch::cat({cache, x}, 2);
                      return cache.narrow(2, 0, 64);
                    })) == Names{"1"});
  CHECK(layers_with("growing-cache", around([&](const Tensor& x) {
                      cache.narrow(2, 512, 64).copy_(x);
                      return torch::cat({x, x}, 2);
                    })) == healthy());
}

TEST_CASE("signs: a layer far below its peers, and operators too small for their calls") {
  nn::Sequential model;
  for (int layer = 0; layer < 8; ++layer) model->push_back(nn::Linear(32, 32));
  const Profile counts = counted(model, torch::ones({4, 32}));
  const Profile even = timed(counts, [](std::size_t /*any*/) { return 1.0; });
  Profile uneven = timed(counts, [](std::size_t layer) { return layer == 5 ? 6.0 : 1.0; });
  uneven.context.threads = 1;
  CHECK(analysis::slow_layers_sign(analysis::Flow(uneven)).value().finding.layers == Names{"5"});
  CHECK_FALSE(analysis::slow_layers_sign(analysis::Flow(even)));
  uneven.context.threads = uneven.context.cores + 1;
  CHECK_FALSE(analysis::slow_layers_sign(analysis::Flow(uneven)));
  const Profile tiny = timed(counts, [](std::size_t /*any*/) { return 0.002; });
  CHECK(analysis::dispatch_sign(analysis::Flow(tiny)));
  CHECK_FALSE(analysis::dispatch_sign(analysis::Flow(even)));
}

TEST_CASE("signs: TorchScript that is not frozen, or starts slowly") {
  torch::jit::Module module("m");
  module.register_attribute("training", c10::BoolType::get(), false);
  module.define("def forward(self, x):\n  return x + 1\n");
  const auto remedies = [](const torch::jit::Module& script) {
    const auto bound = layerprof::with_method(script, "forward");
    return workflows::check_freezing(
        {.model = {{bound.runtime, {bound.forward}}}, .inputs = {torch::ones({1})}});
  };
  CHECK(remedies(module).at(0).apply);
  CHECK(remedies(torch::jit::freeze(module)).empty());
  CHECK(workflows::starts_slowly({.low = 2, .before_ms = 90, .after_ms = 30}));
  CHECK_FALSE(workflows::starts_slowly({.low = 2, .before_ms = 9, .after_ms = 3}));
  CHECK_FALSE(workflows::starts_slowly({.low = 1.1, .before_ms = 900, .after_ms = 800}));
}

TEST_CASE("signs: InferenceMode is not tried on a model that keeps what it makes") {
  Tensor kept;
  CHECK(workflows::check_inference_mode({.profile = around(same)}).size() == 1);
  CHECK(workflows::check_inference_mode(
            {.profile = around([&](const Tensor& x) { return kept = x.relu(); })})
            .empty());
}

TEST_CASE("a summary and a page give three lines of advice at most, and the command") {
  nn::Sequential model(nn::Conv2d(8, 8, 3), nn::BatchNorm2d(8));
  model->to(torch::kDouble);
  const Profile profile = counted(model, torch::ones({1, 8, 9, 9}, torch::kDouble));
  REQUIRE(layerprof::advice(profile).size() > 3);
  for (const std::string& report :
       {layerprof::format_summary(profile), layerprof::format_html(profile)}) {
    CHECK_THAT(report, ContainsSubstring("layerprof diagnose") &&
                           ContainsSubstring("call eval()") && ContainsSubstring("NoGradGuard") &&
                           ContainsSubstring("use float32") && !ContainsSubstring("channels-last"));
  }
}

}  // namespace test::signs
