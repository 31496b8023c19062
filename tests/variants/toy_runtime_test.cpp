// Two runtimes that the library does not know, added with no change to any of its files, and what
// is refused for a runtime that cannot do it.

#include <layerprof/load_model.hpp>
#include <layerprof/runtime/engine.hpp>
#include <layerprof/runtime/probes/whole_pass.hpp>

#include "cost/trace_builder.hpp"
#include "variants/support.hpp"

namespace test::toy {

namespace detail = layerprof::detail;
namespace runtime = detail::runtime;

/// Says that the first operator took 3 ms and the second 1 ms, in every pass.
class AbacusTimer final : public detail::measure::NodeTimer {
 public:
  double run() override {
    times_.passes.push_back({3, 1});
    return 4;
  }

  detail::measure::NodeTimes finish() override { return times_; }

 private:
  detail::measure::NodeTimes times_{.providers = {"beads", "rods"}, .hosts = {0, 1}};
};

/// An engine whose one model multiplies by a 4x3 matrix of ones, and applies a ReLU.
class Abacus final : public runtime::EngineRuntime {
 public:
  Abacus() : EngineRuntime("Toy", {{"x", "float32", true, {{0, "batch"}, {4}}}}) {}

  [[nodiscard]] std::string engine() const override { return "Abacus"; }
  [[nodiscard]] std::int64_t serialized_bytes() const override { return 48; }

  [[nodiscard]] detail::Tensors run(detail::Tensors inputs) const override {
    conform(inputs);
    return {inputs[0].mm(torch::ones({4, 3})).relu()};
  }

  [[nodiscard]] std::optional<detail::trace::Trace> trace_without_running(
      const detail::Tensors& inputs) const override {
    using layerprof::cost_test::tensor;
    const std::int64_t batch = inputs[0].size(0);
    layerprof::cost_test::TraceBuilder builder;
    builder.add("aten::mm", {tensor("self", {batch, 4}), tensor("mat2", {4, 3})}, {{batch, 3}});
    builder.add("aten::relu", {tensor("self", {batch, 3})}, {{batch, 3}});
    detail::trace::Trace& trace = builder.trace;
    trace.modules = {{.type = "Toy", .children = {1, 2}}, {"fc", "Dense", 0}, {"act", "Clip", 0}};
    trace.calls = {{.end_op = 2, .inputs = {0}}, {1, 0, 0, 1}, {2, 0, 1, 2}};
    trace.ops[0].call = 1;
    trace.ops[1].call = 2;
    return trace;
  }

  [[nodiscard]] std::unique_ptr<detail::measure::NodeTimer> node_timer(
      const detail::Tensors& /*inputs*/) const override {
    return std::make_unique<AbacusTimer>();
  }
};

/// Compiled code, of which only the whole can be timed.
class Sealed final : public runtime::Runtime {
 public:
  [[nodiscard]] detail::observe::ModelMap describe() const override {
    return one_module("Sealed", true);
  }
  [[nodiscard]] std::int64_t serialized_bytes() const override { return 0; }
  [[nodiscard]] std::string why_it_shows_no_layers() const override { return "it is sealed."; }

  [[nodiscard]] std::unique_ptr<runtime::Probe> open_probe(runtime::ModelRunner& runner) override {
    return std::make_unique<runtime::WholePassProbe>(runner);
  }
};

static layerprof::LoadedModel abacus() {
  return runtime::engine_model(std::make_shared<Abacus>(), "abacus");
}

static layerprof::LoadedModel sealed() {
  const auto call = [](const layerprof::Arguments& arguments) { return arguments[0].value; };
  return {{std::make_shared<Sealed>(), {call}}, "sealed"};
}

TEST_CASE("a new engine is counted, timed by its own profiler and swept") {
  const Tensor x = torch::ones({5, 4});
  const Profile profile = layerprof::LayerProfiler(abacus(), x).profile({.warmup = 1, .steps = 3});
  CHECK(profile.context.engine == "Abacus");
  CHECK(profile.layer("fc").macs == 5 * 4 * 3);
  CHECK(profile.layer("fc").speed_ms == 3);
  CHECK(profile.layer("act").speed_ms == 1);
  CHECK(profile.layer("act").provider == "rods");
  CHECK(layerprof::complexity(abacus(), torch::ones({7, 4})).macs == 7 * 4 * 3);

  const layerprof::Sweep sweep =
      layerprof::sweep_batch_sizes(abacus(), x, {1, 2}, {.warmup = 0, .steps = 1});
  CHECK(sweep.points.at(1).input_shapes == std::vector<layerprof::Shape>{{2, 4}});
  CHECK(sweep.points.at(1).failure.empty());
}

TEST_CASE("a runtime that shows no layers gets one row, and says why") {
  layerprof::LayerProfiler profiler(sealed(), torch::ones({5, 4}));
  const Profile profile = profiler.profile({.warmup = 2, .steps = 3});
  REQUIRE(profile.layers.size() == 1);
  CHECK(profile.layers[0].type == "Sealed");
  CHECK(profile.layers[0].speed_ms == profile.latency.p50_ms);
  CHECK(profile.latency.samples_ms.size() == 3);
  CHECK(profile.latency.warmup == 2);
  CHECK(profile.input_shapes == std::vector<layerprof::Shape>{{5, 4}});
  CHECK(profile.warnings.back() == "it is sealed.");
  CHECK_THROWS_MATCHES(profiler.profile({.metrics = {layerprof::Metric::compute}}),
                       layerprof::UsageError, says("it is sealed."));
}

TEST_CASE("hooks, services and recording are refused unless LibTorch runs the operators") {
  const ScratchFolder folder;
  layerprof::export_onnx(nn::Linear(4, 3), torch::ones({1, 4}), folder / "m.onnx");
  const std::vector<std::pair<layerprof::LoadedModel, std::string>> models{
      {layerprof::load_onnx(folder / "m.onnx"), "ONNX Runtime"},
      {layerprof::load_model("fixtures/cnn.tflite"), "LiteRT runs it"},
      {abacus(), "Abacus runs it"},
      {sealed(), "it is sealed."}};
  for (const auto& [model, cause] : models) {
    CHECK_THROWS_MATCHES(layerprof::Hooks(model), layerprof::UsageError, says(cause));
    CHECK_THROWS_MATCHES(layerprof::ServiceProfiler(model), layerprof::UsageError, says(cause));
    CHECK_THROWS_MATCHES(layerprof::record_program(model, torch::ones({1, 4})),
                         layerprof::UsageError, says(cause));
  }
}

}  // namespace test::toy
