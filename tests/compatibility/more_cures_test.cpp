// Fused activations, full-range int8 and saved ONNX graphs. Later releases must pass this file
// unchanged.

// LibTorch's logging has a CHECK of its own.
#ifndef CATCH_TEST_MACROS_HPP_INCLUDED
#undef CHECK
#endif
#include <catch2/catch_test_macros.hpp>
#include <torch/torch.h>

#include <layerprof/onnx.hpp>

#include "scratch_folder.hpp"

namespace promised_more_cures {

namespace lp = layerprof;

TEST_CASE("promised: fuse_activations, full_range_int8 and save_onnx") {
  const torch::Tensor weight = torch::randn({8, 8});
  const auto function = [&](const torch::Tensor& x) {
    return torch::linear(x * x.sigmoid(), weight);
  };
  const torch::Tensor x = torch::randn({4, 8});
  const lp::Program fast = lp::fuse_activations(lp::record_program(lp::with_forward(function), x));
  const test::ScratchFolder folder;
  lp::save_onnx(lp::to_onnx(fast), folder / "m.onnx");
  REQUIRE(lp::load_onnx(folder / "m.onnx").forward(x).toTensor().allclose(function(x), 1e-4, 1e-4));
  REQUIRE_THROWS_AS(lp::save_onnx(fast, folder / "m.onnx"), lp::InputError);
  lp::save_torchscript(lp::RunSetup{.program = fast}, folder / "m.pt");
  REQUIRE(
      torch::jit::load(folder / "m.pt").forward({x}).toTensor().allclose(function(x), 1e-4, 1e-4));
  REQUIRE_THROWS_AS(lp::save_torchscript(lp::RunSetup{}, folder / "m.pt"), lp::InputError);
  REQUIRE_THROWS_AS(lp::save_onnx(lp::RunSetup{.program = fast}, folder / "m.onnx"),
                    lp::InputError);
  REQUIRE_THROWS_AS(lp::full_range_int8(fast, {.only = {"no such layer"}}), lp::Error);
}

}  // namespace promised_more_cures
