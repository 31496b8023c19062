// What a model keeps between passes, and how it is called.

#include "torch/support.hpp"

namespace test {

using layerprof::CaveatKind;

struct GrowingDecoder : nn::Module {
  nn::Linear key = register_module("key", nn::Linear(16, 16));
  Tensor cache = torch::zeros({32, 16});
  Tensor forward(const Tensor& x) {
    cache = torch::cat({cache, key(x)});
    return x.matmul(cache.t());
  }
};

TEST_CASE("a cache is state, counts toward fitting, and gets a caveat if it grows") {
  GrowingDecoder model;
  LayerProfiler profiler(model, torch::randn({1, 16}));
  const Profile grown = profiler.profile({.warmup = 1, .steps = 2});
  CHECK(grown.layer("/cat").state_bytes == 32 * 16 * 4);
  const layerprof::Fit fit = layerprof::fit_in(grown, 0);
  CHECK(fit.needed_bytes - fit.weight_bytes - fit.input_bytes - fit.peak_bytes == 32 * 16 * 4);
  CHECK_THAT(caveat_of(grown, CaveatKind::changing_shapes).message,
             ContainsSubstring("'/cat' made 33x16 when it was counted"));
  CHECK(grown.caveats.size() == 1);

  const Profile reset = profiler.profile(
      {.warmup = 1, .steps = 2, .before_pass = [&] { model.cache = torch::zeros({4, 16}); }});
  CHECK(reset.caveats.empty());
  CHECK(reset.layer("/matmul").macs == 5 * 16);
  CHECK(names_of(reset) == Names{"key", "/cat", "/t", "/matmul"});
  CHECK_THAT(layerprof::format_summary(reset), ContainsSubstring("state 256 B"));
}

TEST_CASE("before_pass comes once before each pass of a benchmark and of a sweep") {
  std::string events;
  const auto code = layerprof::with_forward([&](const Tensor& x) {
    events += 'p';
    return x.neg();
  });
  const auto reset = [&] { events += 'r'; };
  layerprof::benchmark(code, torch::ones({1}), {.warmup = 1, .steps = 2, .before_pass = reset});
  CHECK(events == "rprprp");
  layerprof::sweep_batch_sizes(code, torch::ones({1}), {1, 2},
                               {.warmup = 1, .steps = 2, .before_pass = reset});
  CHECK(events.find("pp") == std::string::npos);
  CHECK(events.find("rr") == std::string::npos);
}

TEST_CASE("weights in plain tensors are state, and the size says that it leaves them out") {
  const Tensor weight = torch::ones({64, 32});
  const auto code = layerprof::with_forward([&](const Tensor& x) { return x.matmul(weight.t()); });
  const Profile profile = counted(code, torch::ones({1, 32}));
  CHECK(profile.totals.state_bytes == 64 * 32 * 4);
  CHECK(caveat_of(profile, CaveatKind::unregistered_weights).layers == Names{"/t"});
  CHECK_FALSE(layerprof::check_budget(profile, {.max_weight_bytes = 1, .strict = true}).passed);
  CHECK_FALSE(layerprof::check_budget(profile, {.max_figures = {{"state_bytes", 1}}}).passed);
  CHECK_FALSE(layerprof::fit_in(profile, 1 << 20).rests_on_caveat);
}

TEST_CASE("a parameter that the model points at other memory is restored") {
  nn::Linear model(2, 2);
  const Tensor before = model->bias.detach().clone();
  const void* memory = model->bias.const_data_ptr();
  counted(layerprof::with_forward(model,
                                  [&](const Tensor& x) {
                                    model->bias.set_data(x.mean(0));
                                    return model(x);
                                  }),
          torch::ones({3, 2}));
  CHECK(model->bias.const_data_ptr() == memory);
  CHECK(torch::equal(model->bias, before));
}

TEST_CASE("the statistics of a norm that was not named are restored") {
  nn::BatchNorm1d norm(2);
  const auto program = layerprof::with_forward([&](const Tensor& x) { return norm(x); });
  counted(program, torch::ones({3, 2}));
  layerprof::benchmark(program, torch::ones({3, 2}), {.warmup = 0, .steps = 2});
  CHECK(torch::equal(norm->running_mean, torch::zeros(2)));
  CHECK(torch::equal(norm->running_var, torch::ones(2)));
}

TEST_CASE("an input keeps its strides and its values, and is still a copy") {
  const Tensor base = torch::arange(48.0).view({4, 12});
  const Tensor x = GENERATE_COPY(base.slice(1, 1, 12, 3), base[1].expand({5, 12}),
                                 base.slice(1, 0, 12, 4).expand({2, 4, 3}), base.unfold(1, 3, 1));
  bool same = true;
  const auto look = [&](const Tensor& given) {
    same &= given.strides() == x.strides() && torch::equal(given, x) && !given.is_alias_of(x);
  };
  layerprof::benchmark(layerprof::with_forward(look), x, {.warmup = 0, .steps = 1});
  CHECK(same);
}

TEST_CASE("a summary states the dtype, and the modes that were switched") {
  nn::Sequential model(nn::Linear(2, 2), nn::Dropout());
  model->to(torch::kDouble);
  const Tensor x = torch::ones({1, 2}, torch::kDouble);
  const auto summary = [&] { return layerprof::format_summary(counted(model, x), 1, {200}); };
  CHECK_THAT(summary(), ContainsSubstring("In float64. layerprof switched the model to evaluation "
                                          "mode and turned gradients off"));
  model->eval();
  CHECK_THAT(summary(), ContainsSubstring("In float64. layerprof turned gradients off"));
  const torch::NoGradGuard no_grad;
  CHECK_THAT(summary(), ContainsSubstring("In float64.\n"));
}

TEST_CASE("benchmarks and sweeps take their inputs one by one") {
  const auto code = layerprof::with_forward(
      [](const Tensor& a, const Tensor& b, double scale) { return (a + b) * scale; });
  const Tensor x = torch::ones({2, 3});
  const auto timed = layerprof::benchmark(code, x, layerprof::input({2, 1}), 0.5,
                                          {.warmup = 0, .steps = 4, .deadline_ms = 1e-9});
  CHECK(timed.input_shapes == Shapes{{2, 3}, {2, 1}});
  CHECK(timed.deadline_misses == 4);  // No pass takes under a picosecond.
  const layerprof::SweepOptions brief{.warmup = 0, .steps = 1};
  CHECK(layerprof::sweep_batch_sizes(code, x, x, 0.5, {5}, brief).points[0].input_shapes ==
        Shapes{{5, 3}, {5, 3}});
  CHECK(layerprof::sweep_latency(code, x, x, 0.5, {{1, 7}}, brief).points[0].input_shapes ==
        Shapes{{1, 7}, {1, 7}});
  CHECK(layerprof::benchmark(layerprof::with_forward([] {}), {.warmup = 0, .steps = 2})
            .samples_ms.size() == 2);
  CHECK_THROWS_MATCHES(layerprof::benchmark(code, x, x, 0.5, {.deadline_ms = 0}),
                       layerprof::UsageError, says("deadline_ms must be more than 0"));
}

}  // namespace test
