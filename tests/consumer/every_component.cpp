// Calls into each part of layerprof::compiled, so that each must link.

#include <catch2/catch_test_macros.hpp>
#include <torch/torch.h>

#include <layerprof/catch2.hpp>
#include <layerprof/job_worker.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/json.hpp>
#include <layerprof/latency_list.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/onnx.hpp>
#include <layerprof/xlsx.hpp>

TEST_CASE("a model goes through every component") {
  const torch::nn::Sequential model(torch::nn::Linear(8, 4));
  layerprof::export_onnx(model, torch::ones({1, 8}), "linear.onnx");
  const auto file = layerprof::load_any_model("linear.onnx");
  const auto profile = layerprof::LayerProfiler(file, file.inputs()).profile({.steps = 2});
  CHECK_THAT(profile, layerprof::within_budget({.max_params = 36}));
  CHECK_THAT(profile, !layerprof::within_budget({.max_params = 35}));
  CHECK(layerprof::format_json(profile).starts_with("{"));
  CHECK(layerprof::format_xlsx(profile).starts_with("PK"));
  CHECK(layerprof::job_devices("local").size() == 1);
  CHECK_THROWS_AS(layerprof::load_latency_list("missing.csv"), layerprof::InputError);
  CHECK_THROWS(layerprof::run_job("missing", {}));
}
