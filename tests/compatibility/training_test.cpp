// The backward pass, training steps and backward hooks. Later releases must pass this file
// unchanged.

// LibTorch's logging has a CHECK of its own.
#ifndef CATCH_TEST_MACROS_HPP_INCLUDED
#undef CHECK
#endif
#include <catch2/catch_test_macros.hpp>
#include <torch/torch.h>

#include <layerprof/json.hpp>
#include <layerprof/layerprof.hpp>

namespace layerprof::fields_of_training {

template <class Type, class... Owners>
static constexpr bool are([[maybe_unused]] Type Owners::*... fields) {
  return true;
}

static_assert(are<bool>(&ProfileOptions::backward, &BenchmarkOptions::backward,
                        &SweepOptions::backward, &Context::gradients, &Context::added_backward,
                        &Context::added_optimizer, &Context::training_mode, &FlowTensor::stashed,
                        &Operation::backward, &TargetTime::lower_bound, &LargestBatch::measured,
                        &LayerGradients::inferred));
static_assert(are<Loss>(&ProfileOptions::loss, &BenchmarkOptions::loss, &SweepOptions::loss));
static_assert(are<torch::optim::Optimizer*>(&ProfileOptions::optimizer,
                                            &BenchmarkOptions::optimizer,
                                            &SweepOptions::optimizer));
static_assert(are<std::int64_t>(
    &Figures::backward_macs, &Figures::backward_flops, &Figures::backward_bytes,
    &Figures::stashed_bytes, &Figures::gradient_bytes, &Operation::backward_macs,
    &Operation::backward_flops, &Operation::backward_bytes, &Operation::stashed_bytes,
    &Operation::made_stashed_bytes, &Recomputation::freed_bytes, &Recomputation::cost_flops,
    &RunCost::samples, &RunCost::batch_size, &RunCost::passes, &LargestBatch::batch_size,
    &LargestBatch::needed_bytes, &LargestBatch::limit_bytes));
static_assert(are<double>(&Figures::backward_ms, &Operation::backward_ms,
                          &ServiceLayer::backward_ms, &LayerEstimate::estimated_backward_ms,
                          &Estimate::estimated_backward_ms, &Recomputation::cost_ms,
                          &TargetTime::seconds));
static_assert(are<std::string>(&Recomputation::name, &TargetTime::target, &LayerGradients::name,
                               &LayerGradients::type));
static_assert(are<std::optional<double>>(&RunCost::flops, &RunCost::seconds));
static_assert(are<std::optional<std::size_t>>(&Operation::origin));
static_assert(are<std::vector<TargetTime>>(&RunCost::targets));
static_assert(are<std::vector<Caveat>>(&RunCost::caveats, &LargestBatch::caveats));
static_assert(are<std::vector<at::Tensor>>(&LayerGradients::output_gradients,
                                           &LayerGradients::input_gradients));

}  // namespace layerprof::fields_of_training

namespace promised_training {

namespace lp = layerprof;

TEST_CASE("a training step has a profile, a largest batch, a run's cost and hooks") {
  torch::nn::Sequential model(torch::nn::Linear(2, 3), torch::nn::GELU(), torch::nn::Linear(3, 1));
  torch::optim::SGD sgd(model->parameters(), 0.1);
  const torch::Tensor x = torch::ones({4, 2});
  const lp::Profile profile = lp::LayerProfiler(model, x).profile(
      {.steps = 1, .loss = [](const torch::Tensor& y) { return y.mean(); }, .optimizer = &sgd});
  REQUIRE(lp::ProfileOptions().loss.empty());
  REQUIRE(profile.layer("2").backward_macs == 2 * 4 * 3);
  REQUIRE(profile.layer("optimizer").flops == profile.totals.params);
  REQUIRE(lp::rank_recomputation(profile).size() == 2);
  REQUIRE_FALSE(lp::format_training(profile).empty());

  const lp::RunCost run = lp::cost_of_run(profile, 9);
  const lp::LargestBatch batch = lp::largest_batch(model, x, 4096, {.backward = true});
  REQUIRE(lp::format_run_cost(run).starts_with("A run of 9 samples: 3 passes of 4"));
  REQUIRE_FALSE(lp::format_largest_batch(batch).empty());
  REQUIRE(lp::parse_profile(lp::format_json(profile, {}, {}, run, batch)).totals.backward_macs ==
          (4 * 2 * 3) + (2 * 4 * 3));

  lp::Hooks hooks(model);
  const lp::BackwardHook hook = [](const lp::LayerGradients& call) { REQUIRE(call.name == "1"); };
  const auto handle = hooks.backward("1", hook);
  hooks.forward(x).sum().backward();
  REQUIRE(handle.calls() == 1);
}

}  // namespace promised_training
