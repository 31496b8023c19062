#include "torch/support.hpp"

namespace test {

// Two of these are in float64, since on Arm a product in float32 copies its weights.

TEST_CASE("memory follows the lifetimes of storages") {
  nn::Sequential model(nn::Linear(8, 64), nn::ReLU(nn::ReLUOptions(true)), nn::Flatten(),
                       nn::Linear(64, 32), nn::Linear(32, 1));
  model->to(torch::kDouble);
  const Profile profile = counted(model, torch::randn({4, 8}, torch::kDouble));
  CHECK(profile.layer("1").output_bytes == 2048);
  CHECK(profile.layer("1").allocated_bytes == 0);
  CHECK(profile.layer("4").live_bytes == 1024 + 32);
  const layerprof::MemoryPeak& peak = profile.memory.activations;
  CHECK(peak.bytes == 2048 + 1024);
  CHECK(peak.layer == "3");
  REQUIRE(peak.tensors.size() == 2);
  CHECK(peak.tensors[0].layer == "0");
  CHECK(peak.tensors[0].shape == Shape{4, 64});

  constexpr std::int64_t needed = 8 * (9 * 64 + 65 * 32 + 33) + 256 + 3072;
  CHECK(layerprof::fit_in(profile, needed).fits);
  CHECK_FALSE(layerprof::fit_in(profile, needed - 1).fits);
}

TEST_CASE("the allocator's peak includes what an operator frees before it returns") {
  // A product with a matrix that is not dense in memory copies that matrix first.
  nn::Module none;
  const Tensor wide = torch::ones({64, 128});
  const auto product = [&](const Tensor& x) { return torch::mm(x, wide.slice(1, 0, 128, 2)); };
  const Profile profile = counted(layerprof::with_forward(none, product), torch::ones({2, 64}));
  CHECK(profile.memory.activations.bytes == 2 * 64 * 4);
  CHECK(profile.memory.allocator.layer == "/mm");
  CHECK(profile.memory.allocator.workspace_bytes == 64 * 64 * 4);
}

TEST_CASE("the operator table has self and total figures that add up") {
  nn::Sequential model(nn::Linear(8, 16), nn::ReLU(), nn::Linear(16, 4));
  model->to(torch::kDouble);
  const Profile profile = LayerProfiler(model, torch::randn({2, 8}, torch::kDouble))
                              .profile({.steps = 3, .operators = true});
  const auto rows =
      layerprof::operator_table(profile, {.sort_by = layerprof::OperatorColumn::total_flops});
  CHECK(rows.at(0).name == "aten::addmm");
  CHECK(rows.at(0).calls == 2);
  CHECK(rows.at(0).total_flops == 2 * 2 * (128 + 64) + 2 * 20);
  CHECK(rows.at(0).total_allocated_bytes == 2 * 20 * 8);
  layerprof::OperatorRow sum;
  for (const auto& row : rows) {
    sum.add(row);
    CHECK(row.self_ms <= row.total_ms);
  }
  CHECK(sum.self_flops == profile.totals.flops);
  CHECK(sum.self_allocated_bytes == profile.totals.allocated_bytes);

  const auto by_shape = layerprof::operator_table(
      profile, {.by_shape = true, .sort_by = layerprof::OperatorColumn::total_flops, .top = 2});
  REQUIRE(by_shape.size() == 2);
  CHECK(by_shape[1].input_shapes == Shapes{{4}, {2, 16}, {16, 4}});
  CHECK_THROWS_MATCHES(layerprof::operator_table(counted(model, torch::ones(8, torch::kDouble))),
                       layerprof::UsageError, says("operators were not profiled"));
}

}  // namespace test
