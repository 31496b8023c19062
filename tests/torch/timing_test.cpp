// What the timing functions run, and with what. No test here looks at a time.

#include <set>

#include "torch/support.hpp"

namespace test {

/// Notes how it is called.
struct Witness : nn::Module {
  nn::Embedding embed =
      register_module("embed", nn::Embedding(nn::EmbeddingOptions(5, 4).max_norm(0.1)));
  Tensor total = torch::zeros(1);  // Not registered.
  int calls = 0;
  std::set<std::string> seen;

  Tensor forward(const Tensor& ids, const Tensor& scale) {
    ++calls;
    total += 1;
    seen.insert(fmt::format("{} on {}",
                            layerprof::format_shapes({ids.sizes().vec(), scale.sizes().vec()}),
                            at::get_num_threads()));
    return embed(ids) * scale;
  }
};

TEST_CASE("benchmark makes exactly the calls that it is asked for, and leaves no trace") {
  Witness model;
  const Tensor weight = model.embed->weight.detach().clone();
  const auto inputs = std::tuple(torch::randint(5, {3, 2}), torch::ones(4));
  const auto result = layerprof::benchmark(model, inputs, {.threads = 1, .warmup = 2, .steps = 7});
  CHECK(model.calls == 9);
  CHECK(model.total.item<float>() == 0);
  CHECK(result.samples_ms.size() == 7);
  CHECK(result.warmup == 2);
  CHECK(result.context.threads == 1);
  CHECK(result.throughput_s == Catch::Approx(3000 / result.p50_ms));
  CHECK_THAT(result.warnings.back(), ContainsSubstring("too few samples for p99"));
  CHECK(torch::equal(model.embed->weight, weight));
  CHECK_THROWS_MATCHES(layerprof::benchmark(model, std::tuple(torch::ones(2), torch::ones(4))),
                       layerprof::ForwardError, says("layer 'embed'"));
}

TEST_CASE("a sweep runs each batch size at each thread count, and restores the threads") {
  Witness model;
  const int threads = at::get_num_threads();
  const auto inputs = std::tuple(torch::randint(5, {6, 2}), torch::ones({6, 1, 4}));
  const layerprof::Sweep sweep = layerprof::sweep_batch_and_threads(
      model, inputs, {1, 5}, {1, 3}, {.warmup = 1, .steps = 4, .batch_dims = {1, std::nullopt}});
  CHECK(model.seen == std::set<std::string>{"6x1, 6x1x4 on 1", "6x5, 6x1x4 on 1", "6x1, 6x1x4 on 3",
                                            "6x5, 6x1x4 on 3"});
  CHECK(at::get_num_threads() == threads);
  REQUIRE(sweep.points.size() == 4);
  const layerprof::SweepPoint& last = sweep.points[3];
  CHECK(last.threads == 3);
  CHECK(last.samples_ms.size() == 4);
  CHECK(last.per_sample_ms == Catch::Approx(last.p50_ms / 5));
  CHECK(last.peak_activation_bytes == 2 * 6 * 5 * 4 * 4);
}

TEST_CASE("points that cannot run are rows with their errors") {
  const nn::Sequential model(nn::Flatten(), nn::Linear(12, 2));
  const layerprof::Sweep sweep =
      layerprof::sweep_latency(model, torch::ones({1, 3, 4}),
                               {{1, 3, 5}, {2, 6, 2}, {7}, {100'000'000'000, 3, 4}}, {.steps = 2});
  CHECK_THAT(sweep.points[0].failure, ContainsSubstring("layer '1' (Linear) failed on 1x15"));
  CHECK(sweep.points[1].failure.empty());
  CHECK_THAT(sweep.points[2].failure, ContainsSubstring("cannot be made 7"));
  CHECK_THAT(sweep.points[3].failure,
             ContainsSubstring(layerprof::detail::uses_linux ? "it would need an estimated"
                                                             : "beyond the limit"));
  CHECK(sweep.advice.best == 1);
  CHECK_THROWS_MATCHES(layerprof::sweep_batch_sizes(model, torch::ones({1, 12}), {1, 0}),
                       layerprof::UsageError, says("at least 1, not 0"));
}

}  // namespace test
