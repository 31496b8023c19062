// Regions, several models, state, deadlines and the later hooks. Later releases must pass this file
// unchanged.

// LibTorch's logging has a CHECK of its own.
#ifndef CATCH_TEST_MACROS_HPP_INCLUDED
#undef CHECK
#endif
#include <catch2/catch_test_macros.hpp>
#include <torch/torch.h>

#include <layerprof/layerprof.hpp>

namespace layerprof::fields_of_programs {

template <class Type, class... Owners>
static constexpr bool are([[maybe_unused]] Type Owners::*... fields) {
  return true;
}

static_assert(are<std::function<void()>>(&ProfileOptions::before_pass,
                                         &BenchmarkOptions::before_pass,
                                         &SweepOptions::before_pass));
static_assert(are<bool>(&ProfileOptions::user_scopes, &ServiceOptions::user_scopes,
                        &Context::turned_training_off, &Context::turned_gradients_off));
static_assert(are<std::optional<double>>(&BenchmarkOptions::deadline_ms,
                                         &BenchmarkResult::deadline_ms,
                                         &ServiceOptions::deadline_ms, &ServiceProfile::deadline_ms,
                                         &Budget::max_p99_ms, &Budget::max_slowest_ms));
static_assert(are<std::int64_t>(&Figures::state_bytes, &Fit::state_bytes, &RegionTime::calls,
                                &BenchmarkResult::deadline_misses, &ServiceProfile::deadline_misses,
                                &ServiceProfile::clocked_requests,
                                &ServiceProfile::recorded_misses));
static_assert(are<double>(&Timing::max_ms, &ServiceProfile::max_ms, &RegionTime::total_ms,
                          &SlowRequest::ms, &SlowRequest::remainder_ms, &SlowLayer::ms,
                          &SlowLayer::usual_ms, &Operation::start_ms));
static_assert(are<std::string>(&Context::dtype, &RegionTime::name, &SlowLayer::name));
static_assert(are<std::size_t>(&ServiceOptions::keep_slowest, &Operation::thread,
                               &RegionSpan::first, &RegionSpan::end));
static_assert(are<std::vector<RegionSpan>>(&RegionTime::spans));
static_assert(are<std::vector<RegionTime>>(&Profile::regions));
static_assert(are<std::vector<SlowRequest>>(&ServiceProfile::slowest));
static_assert(are<std::vector<SlowLayer>>(&SlowRequest::layers));
static_assert(are<decltype(Models::runtime)>(&Models::runtime));

}  // namespace layerprof::fields_of_programs

namespace promised_programs {

namespace lp = layerprof;

TEST_CASE("a program has regions, named models, scopes and hooks that replace") {
  torch::nn::Linear fc(2, 3);
  const auto program = lp::with_forward(lp::Models{{"fc", fc}}, [&](const torch::Tensor& x) {
    const lp::Region region("all");
    const lp::LayerScope scope(fc);
    return scope.result(fc(x));
  });
  const torch::Tensor x = torch::ones({1, 2});
  REQUIRE(lp::complexity(program, x).profile.layer("all").calls == 1);
  REQUIRE(lp::check_latency(lp::benchmark(program, x, {.steps = 1}), {.max_p99_ms = 1e9}).passed);

  lp::Hooks hooks(program);
  const auto handle = hooks.replace("fc", [&](const lp::LayerCall&) { return torch::Tensor(x); });
  REQUIRE(hooks.forward(x).is_same(x));
  lp::HookScope scope(hooks);
  fc(x.neg()).sum();
  REQUIRE_THROWS_AS(scope.flush(), lp::UsageError);  // Without a boundary, the shape must stay.
}

TEST_CASE("the caveats of programs have their names") {
  REQUIRE(lp::to_string(lp::CaveatKind::changing_shapes) == "changing-shapes");
  REQUIRE(lp::to_string(lp::CaveatKind::unregistered_weights) == "unregistered-weights");
  REQUIRE(lp::to_string(lp::CaveatKind::stripped_program) == "stripped-program");
  REQUIRE(lp::to_string(lp::CaveatKind::other_threads) == "other-threads");
}

}  // namespace promised_programs
