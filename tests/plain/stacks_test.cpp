// Predictions under a software stack. The expected times are worked out by hand.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <layerprof/json.hpp>

#include "plain/made_profile.hpp"

namespace stacks_test {

using namespace layerprof;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
namespace estimate = layerprof::detail::estimate;

/// 1 TOPS in fp32, 4 in fp16, and 1 GB/s, so that a megabyte takes a millisecond. It has next to no
/// cache. All costs but the given ones are nothing.
static Target bare(SoftwareStack stack, const std::map<std::string, double>& costs) {
  StackFit fit{.software = stack,
               .range_factor = 1.25,
               .rows = 9,
               .on_this_hardware = true,
               .precisions = {Precision::fp32, Precision::fp16},
               .most_batch = 1000};
  for (const estimate::CostFacts& cost : estimate::all_costs) {
    const std::string name(cost.name);
    fit.costs.push_back({name, costs.contains(name) ? costs.at(name) : 1e-12, true});
  }
  return {.name = "bare",
          .peaks = {.fp32 = 1, .fp16 = 4},
          .bandwidth_gbs = 1,
          .sram_mb = 1e-9,
          .stack = fit};
}

constexpr std::int64_t million = 1'000'000;
constexpr Figures some_work{.flops = 1, .bytes = 1};

static double ms_of(const Profile& profile, const Target& target,
                    const EstimateOptions& options = {}) {
  return estimate_latency(profile, target, options).latency_ms;
}

/// On 1,024 rows of 1,024 numbers.
static Profile block() {
  return test::MadeProfile({1024, 1024})
      .add("linear", "linear", {.macs = 1 << 30, .flops = std::int64_t{1} << 31, .bytes = 1}, {},
           {1024, 1024})
      .add("relu", "relu", some_work)
      .add("norm", "layer_norm", some_work)
      .add("gelu", "gelu", some_work)
      .done();
}

constexpr double tensor_ms = 4 * 1024 * 1024 / 1e6;  // To move one of its tensors in fp32.

TEST_CASE("a kernel takes its roof's time, times its cost") {
  const Estimate result = estimate_latency(
      block(), bare(SoftwareStack::pytorch, {{"fp32_product", 1.5}, {"elementwise", 2}}));
  CHECK(result.layers[0].estimated_ms == Approx(1.5 * 2.147483648));
  CHECK(result.layers[1].estimated_ms == Approx(2 * 2 * tensor_ms));
  CHECK(result.latency_ms == Approx(1.5 * 2.147483648 + 8 * tensor_ms));
  CHECK(result.low_ms == Approx(result.latency_ms / 1.25));
  CHECK(result.high_ms.value() == Approx(result.latency_ms * 1.25));
  CHECK(result.notes.empty());
}

TEST_CASE("a product is padded to its tiles, and near two roofs it reaches neither") {
  const Profile odd = test::MadeProfile({100, 40})
                          .add("fc", "linear", {.macs = 280'000, .flops = 1}, {100, 70}, {70, 40})
                          .done();
  const double compute_ms = 2 * 128 * 128 * 64 / 1e9;
  const double memory_ms = 4 * (4000 + 7000 + 2800) / 1e6;
  CHECK(ms_of(odd, bare(SoftwareStack::pytorch, {{"fp32_product", 1}})) == Approx(compute_ms));
  CHECK(ms_of(odd, bare(SoftwareStack::pytorch,
                        {{"fp32_product", memory_ms / compute_ms}, {"product_traffic", 1}})) ==
        Approx(std::cbrt(2) * memory_ms));
}

TEST_CASE("autocast casts what a product reads, and runs a norm and what follows it in fp32") {
  const EstimateOptions half{.precision = Precision::fp16};
  // The input, the weight and the norm's input are each read in one size and written in the other.
  CHECK(ms_of(block(), bare(SoftwareStack::pytorch, {{"cast", 1}}), half) ==
        Approx(3 * 1.5 * tensor_ms));
  const Estimate result =
      estimate_latency(block(), bare(SoftwareStack::pytorch, {{"elementwise", 1}}), half);
  CHECK(result.layers[1].estimated_ms == Approx(tensor_ms));
  CHECK(result.layers[3].estimated_ms == Approx(2 * tensor_ms));
  CHECK_THAT(result.notes.at(0), ContainsSubstring("autocast"));

  const Profile saved_in_half =
      test::MadeProfile({1024, 1024}, "float16")
          .add("fc", "linear", {.macs = 1 << 30, .flops = 1}, {}, {1024, 1024})
          .done();
  CHECK(ms_of(saved_in_half, bare(SoftwareStack::pytorch, {{"cast", 1}, {"product", 1}})) ==
        Approx(2.147483648 / 4));
}

TEST_CASE("torch.compile moves only what enters and leaves a run of operators") {
  CHECK(ms_of(block(), bare(SoftwareStack::torch_compile,
                            {{"fused", 1}, {"fused_reduction", 1}})) == Approx(2 * tensor_ms));
}

TEST_CASE("an NPU runs fp32 as fp16, and folds a rectifier into the layer before it") {
  const Estimate result = estimate_latency(
      block(), bare(SoftwareStack::qnn, {{"kernel", 1000}, {"weight_traffic", 1}}));
  CHECK(result.precision == "fp16");
  CHECK(result.layers[0].estimated_ms == Approx(1 + tensor_ms / 2));
  CHECK(result.layers[1].estimated_ms == 0);
  CHECK(result.latency_ms == Approx(3 + tensor_ms / 2));
}

TEST_CASE("a convolution has the same sizes in each runtime's file") {
  const auto sizes = [](const char* name, const std::vector<Shape>& shapes, std::int64_t macs) {
    Dataflow flow;
    for (const Shape& shape : shapes) flow.tensors.push_back({shape});
    const estimate::Matrices found = estimate::convolution_matrices(
        flow, {.name = name,
               .inputs = layerprof::detail::places_up_to(shapes.size() - 1),
               .outputs = {shapes.size() - 1},
               .macs = macs});
    return std::vector{found.count, found.rows, found.columns, found.depth, found.taps};
  };
  const std::vector<double> depthwise{36, 100, 1, 9, 9};
  CHECK(sizes("aten::conv2d", {{1, 36, 10, 10}, {36, 1, 3, 3}, {1, 36, 10, 10}}, 32'400) ==
        depthwise);
  CHECK(sizes("onnx::QLinearConv", {{1, 36, 10, 10}, {}, {}, {36, 1, 3, 3}, {36}, {1, 36, 10, 10}},
              32'400) == depthwise);
  CHECK(sizes("tflite::DEPTHWISE_CONV_2D", {{1, 10, 10, 36}, {1, 3, 3, 36}, {1, 10, 10, 36}},
              32'400) == depthwise);
  CHECK(sizes("tflite::TRANSPOSE_CONV", {{4}, {4, 2, 2, 8}, {1, 4, 4, 8}, {1, 8, 8, 4}}, 2048) ==
        std::vector<double>{1, 64, 4, 8, 4});
}

TEST_CASE("channels stay last after a convolution, even where the export has not recorded it") {
  Profile profile = test::MadeProfile({2, 8, 4, 4})
                        .add("conv", "conv2d", {.macs = 2048, .flops = 1}, {}, {8, 8, 1, 1})
                        .add("relu", "relu", some_work)
                        .add("turn", "permute", {}, {2, 4, 4, 8})
                        .done();
  Dataflow& flow = profile.dataflow;
  flow.tensors.front().strides = {128, 1, 32, 8};
  flow.tensors.back().strides = {128, 4, 1, 16};
  flow.operations.back().view = true;
  const Dataflow found = estimate::with_true_layouts(flow);
  CHECK(found.tensors[flow.operations[1].outputs[0]].strides == Shape{128, 1, 32, 8});
  CHECK(found.tensors.back().strides.empty());
}

TEST_CASE("an engine works constants out ahead, but not a tensor that is written through a view") {
  Profile profile = test::MadeProfile()
                        .add("made", "zeros", some_work)
                        .add("part", "slice", {})
                        .add("write", "copy_", some_work)
                        .add("after", "gelu", some_work)
                        .done();
  std::vector<Operation>& ops = profile.dataflow.operations;
  ops[0].inputs.clear();
  ops[3].inputs = ops[0].outputs;
  const Target target = bare(SoftwareStack::qnn, {{"kernel", 1000}});
  CHECK(estimate_latency(profile, target).layers[3].estimated_ms == 0);
  ops[2].inputs.push_back(profile.dataflow.inputs[0]);
  CHECK(estimate_latency(profile, target).layers[3].estimated_ms == Approx(1));
}

TEST_CASE("an ONNX file's arithmetic on shapes launches nothing, and its range is wider") {
  Profile profile = test::MadeProfile()
                        .add("shape", "", some_work)
                        .add("pick", "", some_work)
                        .add("act", "", some_work)
                        .done();
  std::vector<Operation>& ops = profile.dataflow.operations;
  ops[0].name = "onnx::Shape";
  ops[0].view = true;
  ops[1].name = "onnx::Gather";
  ops[2].name = "onnx::Relu";
  ops[2].inputs = profile.dataflow.inputs;
  const Estimate result =
      estimate_latency(profile, bare(SoftwareStack::pytorch, {{"plain_launch", 1000}}));
  CHECK(result.latency_ms == Approx(1));
  CHECK(ms_of(profile, bare(SoftwareStack::qnn, {{"kernel", 1000}, {"light_kernel", 1000}})) ==
        Approx(1));
  CHECK(result.high_ms > 1.8);
  CHECK_THAT(result.notes.back(), ContainsSubstring(".pt2"));
}

TEST_CASE("an engine's range allows for no gain from a precision that was not measured") {
  const Target target = bare(SoftwareStack::generic, {{"weight_traffic", 1}, {"int8_matrices", 1}});
  const Estimate result = estimate_latency(block(), target, {.precision = Precision::int8});
  CHECK(result.latency_ms == Approx(tensor_ms / 4));
  CHECK(result.high_ms.value() == Approx(1.25 * tensor_ms));
}

TEST_CASE("a recurrent layer takes a delay for each step") {
  const Profile profile =
      test::MadeProfile({500, 1, 8}).add("rnn", "lstm", {.macs = 1000, .flops = 1}).done();
  CHECK(ms_of(profile, bare(SoftwareStack::pytorch, {{"kernel", 1}})) == Approx(1.001));
}

TEST_CASE("a GPU that waits for its host takes the host's time, and the estimate says so") {
  const Estimate result = estimate_latency(
      block(), bare(SoftwareStack::pytorch,
                    {{"plain_launch", 500}, {"product_launch", 2000}, {"kernel", 1}}));
  CHECK(result.latency_ms == Approx(3));
  CHECK(result.layers[0].estimated_ms == Approx(2));
  CHECK_THAT(result.notes.at(0), ContainsSubstring("waits for the host"));
}

TEST_CASE("little power bounds a GPU's arithmetic") {
  Target small = bare(SoftwareStack::pytorch, {{"fp32_energy", 12}});
  small.watts = 6;
  small.process_nm = 8;
  // 12 pJ for each operation, at 6 W.
  CHECK(ms_of(block(), small) == Approx(2.147483648e9 * 12e-12 / 6 * 1000));
}

TEST_CASE("a backward operation takes its forward one's time, by the gradients that it makes") {
  Profile profile = block();
  profile.context.gradients = true;
  Operation backward = profile.dataflow.operations.front();
  backward.backward = true;
  backward.origin = 0;
  profile.dataflow.operations.push_back(backward);
  const Target target =
      bare(SoftwareStack::pytorch, {{"fp32_product", 1}, {"backward_product", 3}});
  CHECK(estimate_latency(profile, target).estimated_backward_ms == Approx(1.5 * 2.147483648));
  profile.dataflow.operations.back().macs *= 2;
  CHECK(ms_of(profile, target) == Approx(4 * 2.147483648));

  const Target engine = bare(SoftwareStack::generic,
                             {{"kernel", 1000}, {"int8_matrices", 0.5}, {"backward_product", 3}});
  CHECK(estimate_latency(profile, engine, {Precision::int8}).estimated_backward_ms ==
        Approx(0.5 * 3));
}

TEST_CASE("an operator, a cost, a precision or a batch that no measurement had is flagged") {
  const auto width = [](const Estimate& result) { return *result.high_ms / result.latency_ms; };
  Target target = bare(SoftwareStack::pytorch, {{"elementwise", 1}, {"gather", 1}});
  const Estimate odd = estimate_latency(test::MadeProfile({1, million})
                                            .add("a", "relu", some_work)
                                            .add("b", "fft_r2c", some_work)
                                            .done(),
                                        target);
  CHECK_FALSE(odd.layers[0].outside_calibration);
  CHECK(odd.layers[1].outside_calibration);
  CHECK(width(odd) > 1.5);

  const Profile plain = test::MadeProfile({1, million}).add("a", "relu", some_work).done();
  const Estimate narrow = estimate_latency(plain, target, {.precision = Precision::int8});
  CHECK(narrow.layers[0].outside_calibration);
  CHECK_THAT(narrow.notes.at(0),
             ContainsSubstring("runs in fp32 and fp16, and this estimate is for int8"));
  target.stack->least_batch = 64;
  CHECK_THAT(estimate_latency(plain, target).notes.at(0),
             ContainsSubstring("batches of 64 to 1000, and this has a batch of 1"));
  CHECK(width(estimate_latency(plain, target)) > 1.3);
  target.stack->costs.at(estimate::place_of(estimate::Cost::elementwise)).measured = false;
  CHECK(estimate_latency(plain, target).layers[0].outside_calibration);
}

TEST_CASE("an estimate says whether a pass fits, at its precision") {
  const Profile profile = test::MadeProfile({1, 4})
                              .add("a", "relu", {.output_bytes = 3 << 29, .flops = 1, .bytes = 1})
                              .done();
  const Target small{.tops = 1, .memory_gb = 1};
  CHECK(estimate_latency(profile, small).fits == false);
  const Estimate half = estimate_latency(profile, small, {.precision = Precision::fp16});
  CHECK(half.fits == true);
  CHECK(half.needed_bytes == 3 << 28);
  CHECK_FALSE(estimate_latency(profile, {.tops = 1}).fits.has_value());
}

TEST_CASE("a name with a stack predicts, and the plain name stays a bound that points to it") {
  const Profile profile = block();
  for (const Target& plain : catalogue()) {
    for (const std::string& name : estimate::twins_of(plain.name)) {
      CAPTURE(name);
      const Target twin = catalogue_target(name);
      CHECK(twin.stack->rows >= 3);
      CHECK(format_json(parse_target(format_json(twin))) == format_json(twin));
      const Estimate result = estimate_latency(profile, twin, {.precision = Precision::fp16});
      CHECK(result.low_ms < result.latency_ms);
      CHECK(result.latency_ms >
            estimate_latency(profile, plain, {Precision::fp16, true}).latency_ms);
    }
  }
  const Estimate bound = estimate_latency(profile, catalogue_target("rtx-4090"));
  CHECK_FALSE(bound.high_ms);
  CHECK_THAT(format_estimate(profile, bound), ContainsSubstring("rtx-4090@pytorch"));
  const Estimate predicted = estimate_latency(profile, catalogue_target("rtx-4090@pytorch"));
  CHECK_THAT(format_estimate(profile, std::vector{bound, predicted}),
             !ContainsSubstring("use --target"));
  CHECK(catalogue_target("RTX 4090@Torch.Compile").name == "rtx-4090@torch-compile");
  CHECK_THAT(estimate_latency(profile, catalogue_target("h200@pytorch")).notes.at(0),
             ContainsSubstring("Nothing was measured on h200@pytorch"));
  CHECK_THROWS_WITH(catalogue_target("t4@qnn"), ContainsSubstring("Choose from: t4@pytorch"));
  CHECK_THROWS_WITH(catalogue_target("apple-m1@pytorch"), ContainsSubstring("calibrate --from"));
  CHECK_THROWS_WITH(catalogue_target("t4@pytoch"), ContainsSubstring("Did you mean 'pytorch'?"));
  CHECK_FALSE(with_figures(catalogue_target("t4@pytorch"), {.tops = 1}).predicts());
}

TEST_CASE("a bad stack in a target file is refused by name") {
  const auto read = [](const std::string& keys) {
    return parse_target(R"({"tops": 1, "bandwidth_gbs": 1, "sram_mb": 1, "stack": {)" + keys +
                        "}}");
  };
  const std::string qnn = R"("software": "qnn", )";
  CHECK_THROWS_WITH(read(""), ContainsSubstring("'stack.software' is missing"));
  CHECK_THROWS_WITH(read(qnn + R"("stack_version": 2)"), ContainsSubstring("Update layerprof"));
  CHECK_THROWS_WITH(read(qnn + R"("range_factor": 0.5)"), ContainsSubstring("1 or more"));
  CHECK_THROWS_WITH(read(qnn + R"("costs": [{"name": "spil", "factor": 1, "measured": true}])"),
                    ContainsSubstring("Did you mean 'spill'?"));
  CHECK_THROWS_WITH(read(qnn + R"("costs": [{"name": "spill", "factor": 0, "measured": true}])"),
                    ContainsSubstring("'spill' must be between"));
}

}  // namespace stacks_test
