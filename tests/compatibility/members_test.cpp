// The member functions of release 0.1's results and formulas. Later releases must pass this file
// unchanged.

#include <torch/torch.h>

// LibTorch's logging has a CHECK of its own.
#undef CHECK
#include <catch2/catch_test_macros.hpp>

#include <layerprof/catch2.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/json.hpp>
#include <layerprof/layerprof.hpp>

namespace members_of_release_0_1 {

namespace lp = layerprof;
namespace nn = torch::nn;

static lp::Profile profile_of_linear() {
  return lp::LayerProfiler(nn::Sequential(nn::Linear(8, 4), nn::Softmax(1)), torch::ones({1, 8}))
      .profile({.steps = 2, .operators = true});
}

TEST_CASE("0.1: what a formula can ask") {
  int asked = 0;
  lp::CostTable costs;
  REQUIRE(costs.empty());
  costs.set("aten::div", [&](const lp::OpCall& op) {
    ++asked;
    REQUIRE(op.name() + "." + op.overload() == "aten::div.Scalar_mode");
    REQUIRE(op.has("other"));
    REQUIRE(op.real("other") == 2.5);
    REQUIRE(op.text("rounding_mode") == "floor");
    REQUIRE(op.tensor(0).shape == op.shape("self"));
    REQUIRE(op.tensor(0).dtype == "float32");
    REQUIRE(op.tensor(0).element_bytes == 4);
    REQUIRE(op.output_tensor().bytes == op.input_bytes());
    CHECK_THROWS_AS(op.fail("no reason"), lp::UsageError);
    return lp::Cost{};
  });
  costs.set("aten::cat", [&](const lp::OpCall& op) {
    ++asked;
    REQUIRE(op.tensor_count("tensors") == 2);
    REQUIRE(op.shapes(0) == std::vector<lp::Shape>{{2, 3}, {2, 3}});
    REQUIRE(op.integer("dim") == 1);
    return lp::Cost{};
  });
  costs.set("aten::amax", [&](const lp::OpCall& op) {
    ++asked;
    REQUIRE(op.integers("dim") == lp::Shape{0});
    REQUIRE(op.flag("keepdim"));
    REQUIRE(op.output_count() == 1);
    REQUIRE(op.output() == lp::Shape{1, 6});
    return lp::Cost{};
  });
  const auto forward = [](const torch::Tensor& x) {
    return torch::cat({x, x.div(2.5, "floor")}, 1).amax(0, true);
  };
  lp::complexity(lp::with_forward(nn::Identity(), forward), torch::ones({2, 3}), costs);
  REQUIRE(asked >= 3);
}

TEST_CASE("0.1: the members of a profile") {
  const lp::Profile profile = profile_of_linear();
  REQUIRE(profile.has(lp::Metric::compute));
  lp::Figures twice = profile.layer("0");
  twice.add(profile.layer("0"));
  REQUIRE(twice.macs == 2 * 8 * 4);
  REQUIRE(twice.flops_per_byte() == profile.layer("0").flops_per_byte());
  lp::OperatorRow row{.calls = 1};
  row.add({.calls = 2});
  REQUIRE(row.calls == 3);
  const lp::Operation operation{.attributes = {{.name = "dim", .integers = {1}}}};
  REQUIRE(operation.integer("dim") == 1);
  REQUIRE(operation.attribute("none") == nullptr);
  REQUIRE(lp::ForwardError("failed", "fc").layer() == "fc");

  const auto matcher = lp::within_budget({.max_macs = 32});
  REQUIRE(matcher.match(profile));
  const lp::GroupOptions rows{.mode = lp::Mode::block, .groups = {{"all", {"0", "1"}}}};
  REQUIRE(lp::check_budgets(
              profile, {{.layers = "all", .max_macs = 32}, {.layers = "1", .max_macs = 0}}, rows)
              .passed);
}

TEST_CASE("0.1: the members of targets and jobs") {
  const lp::Target measured = lp::load_target("compatibility/samples/target_calibrated.json");
  REQUIRE(lp::Calibration(measured.calibration.value().readings()).readings().reference_ms > 0);
  const lp::Target faster = lp::with_figures(
      measured, {.tops = 9, .bandwidth_gbs = {}, .sram_mb = 1, .sram_speedup = {}});
  REQUIRE(faster.tops_at(lp::Precision::fp32) == 9);
  REQUIRE(faster.bandwidth_gbs == measured.bandwidth_gbs);
  CHECK_FALSE(faster.calibration);
  REQUIRE(faster.sources.compute.empty());
  REQUIRE(lp::with_figures(measured, {}).calibration);

  lp::Job job;
  job.state = lp::JobState::failed;
  job.device_kind = lp::DeviceKind::estimate;
  REQUIRE(job.finished());
  REQUIRE(job.estimated());
}

}  // namespace members_of_release_0_1
