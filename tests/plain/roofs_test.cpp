// Which bytes get the SRAM's speed, and which arithmetic gets which peak.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/analysis/grouping.hpp>
#include <layerprof/estimate/roofline/headroom.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>

#include "plain/made_profile.hpp"

namespace roofs_test {

using namespace layerprof;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using test::MadeProfile;

constexpr std::int64_t matrix = 4 * 256 * 256;  // A quarter of the chip.
constexpr std::int64_t row = 4 * 256;

/// A byte takes 1 ms from memory, and 0.1 ms from the 1 MiB on the chip.
static double memory_ms(const Profile& profile, const EstimateOptions& options = {}) {
  const Target chip{.tops = 1e6, .bandwidth_gbs = 1e-6, .sram_mb = 1};
  return estimate_latency(profile, chip, options).latency_ms;
}

static Profile linears(int count, bool with_relu = false) {
  MadeProfile made({1, 256});
  for (int at = 0; at < count; ++at) {
    made.add("fc" + std::to_string(at), "linear",
             {.weight_bytes = matrix, .macs = 65'536, .flops = 131'072, .bytes = matrix + 2 * row},
             {}, {256, 256});
    if (with_relu) made.add("act" + std::to_string(at), "relu", {.bytes = 2 * row});
  }
  return made.done();
}

TEST_CASE("a lower bound leaves out the scores that causal attention skips") {
  const auto compute_ms = [](std::int64_t keys, bool causal) {
    Profile profile = MadeProfile({1, 4, 8})
                          .add("attend", "scaled_dot_product_attention", {.macs = 1, .flops = 1000},
                               {}, {1, keys, 8})
                          .done();
    profile.dataflow.operations[0].attributes = {{"is_causal", {causal ? 1 : 0}}};
    return estimate_latency(profile, Target{.tops = 1e-9, .bandwidth_gbs = 1e6}).latency_ms;
  };
  CHECK(compute_ms(4, false) == Approx(1000));
  CHECK(compute_ms(4, true) == Approx(1000 * (1 + 2 + 3 + 4) / 16.0));
  CHECK(compute_ms(2, true) == Approx(1000 * (1 + 2 + 2 + 2) / 8.0));
}

TEST_CASE("weights come from memory unless all of them fit on the chip together") {
  CHECK(memory_ms(linears(4)) == Approx(4 * (matrix + 2 * row) * 0.1));
  const double five = 5 * (matrix + 2 * row * 0.1);
  CHECK(memory_ms(linears(5)) == Approx(five));
  CHECK(memory_ms(group(linears(5), {.mode = Mode::block, .depth = 0})) == Approx(five));
  CHECK(memory_ms(linears(5, true), {.fused = true}) == Approx(five));
  CHECK(memory_ms(group(linears(5, true), {.mode = Mode::cba})) == Approx(five));
  // At half the size they fit.
  CHECK(memory_ms(linears(5), {.precision = Precision::fp16}) ==
        Approx(5 * (matrix + 2 * row) * 0.1 / 2));

  Profile without_sizes = linears(5);
  without_sizes.metrics = {Metric::compute};
  CHECK(memory_ms(parse_profile(format_json(without_sizes))) == Approx(five));
  Profile unregistered = without_sizes;
  unregistered.totals.weight_bytes = 0;
  for (FlowTensor& tensor : unregistered.dataflow.tensors) tensor.weight = false;
  CHECK(memory_ms(unregistered) == Approx(five));
  Profile by_hand = linears(5);
  by_hand.dataflow = {};
  CHECK(memory_ms(by_hand) == Approx(five));
}

TEST_CASE("only the part of a table that is read comes from memory") {
  // 4 indices of 4 bytes pick 4 rows of 10,000.
  const Profile profile =
      MadeProfile({4}, "int32")
          .add("embed", "embedding", {.weight_bytes = 10'000 * row, .bytes = 16 + 2 * 4 * row},
               {4, 256}, {10'000, 256})
          .done();
  CHECK(memory_ms(profile) == Approx(4 * row + (16 + 4 * row) * 0.1));
}

TEST_CASE("a loop fits by one of its rounds, and reads again what its body cannot keep") {
  const auto looped = [](int count, std::size_t in_loop) {
    Profile profile = linears(count, true);
    for (std::size_t at = 0; at < 2 * in_loop; ++at) {
      profile.dataflow.operations[at].repeats = 100;
      profile.dataflow.operations[at].bytes *= 100;
    }
    return parse_profile(format_json(profile));
  };
  const double held = (matrix + 4 * row) * 0.1;
  const double fetched = matrix + 4 * row * 0.1;
  CHECK(memory_ms(looped(1, 1)) == Approx(100 * held));
  CHECK(memory_ms(looped(1, 1), {.fused = true}) == Approx(100 * (matrix + 2 * row) * 0.1));
  CHECK(memory_ms(looped(5, 1)) == Approx(5 * fetched + 99 * held));
  CHECK(memory_ms(looped(5, 5)) == Approx(500 * fetched));
}

/// One linear layer in a loop, on a slice of a stack of 32 that a `select` takes.
static Profile stacked(std::int64_t rounds) {
  Profile profile = linears(1);
  Dataflow& flow = profile.dataflow;
  flow.tensors.push_back({.shape = {32, 256, 256}, .bytes = 32 * matrix, .weight = true});
  profile.totals.weight_bytes = 32 * matrix;
  flow.operations[0].repeats = rounds;
  flow.operations[0].bytes *= rounds;
  flow.operations.insert(flow.operations.begin(), {.name = "aten::select",
                                                   .inputs = {flow.tensors.size() - 1},
                                                   .outputs = {1},
                                                   .view = true,
                                                   .repeats = rounds});
  return profile;
}

TEST_CASE("a loop over stacked weights reads each slice from memory once") {
  CHECK(memory_ms(stacked(32)) == Approx(32 * (matrix + 2 * row * 0.1)));
  CHECK(memory_ms(stacked(32), {.precision = Precision::fp16}) ==
        Approx(16 * (matrix + 2 * row * 0.1)));
  CHECK(memory_ms(stacked(40)) == Approx(32 * matrix + (8 * matrix + 40 * 2 * row) * 0.1));
}

TEST_CASE("a loop that looks rows up reads no more than the table from memory") {
  const auto looped = [](std::int64_t rounds) {
    Profile profile = MadeProfile({1}, "int32")
                          .add("embed", "embedding",
                               {.weight_bytes = 2000 * row, .bytes = rounds * (4 + 2 * row)},
                               {1, 256}, {2000, 256})
                          .done();
    profile.dataflow.operations[0].repeats = rounds;
    return profile;
  };
  CHECK(memory_ms(looped(100)) == Approx(100 * (row + (4 + row) * 0.1)));
  CHECK(memory_ms(looped(3000)) == Approx(2000 * row + (1000 * row + 3000 * (4 + row)) * 0.1));
}

TEST_CASE("inputs come from memory unless all of them fit on the chip together") {
  const auto cached = [](int count) {
    Profile profile = linears(count);
    profile.totals.weight_bytes = 0;
    for (const Operation& op : profile.dataflow.operations) {
      profile.dataflow.tensors[op.inputs[1]].weight = false;
      profile.dataflow.inputs.push_back(op.inputs[1]);
    }
    return profile;
  };
  CHECK(memory_ms(cached(3)) == Approx(3 * (matrix + 2 * row) * 0.1));
  const double five = 5 * matrix + row + 9 * row * 0.1;
  CHECK(memory_ms(cached(5)) == Approx(five));
  CHECK(memory_ms(cached(5), {.precision = Precision::fp16}) ==
        Approx(5 * (matrix + 2 * row) * 0.1 / 2));
  CHECK_THAT(estimate_latency(cached(5), {.tops = 1, .bandwidth_gbs = 1, .sram_mb = 1}).notes.at(0),
             ContainsSubstring("The inputs do not fit"));

  // A view of an input, or its update in place, brings nothing onto the chip.
  for (const bool view : {true, false}) {
    Profile profile = cached(5);
    Dataflow& flow = profile.dataflow;
    flow.inputs[1] = flow.tensors.size();
    flow.tensors.push_back({.shape = {256, 256}, .bytes = matrix});
    flow.operations.insert(flow.operations.begin(), {.name = view ? "aten::t" : "aten::index_copy_",
                                                     .inputs = {flow.inputs[1]},
                                                     .outputs = {1},
                                                     .view = view});
    CHECK(memory_ms(profile) == Approx(five));
  }
}

static Profile product(const std::string& op, const std::string& dtype = "float32") {
  return MadeProfile({4, 4}, dtype)
      .add("only", op, {.macs = 4'000'000'000, .flops = 8'000'000'000}, {}, {4, 4})
      .done();
}

TEST_CASE("fp32 convolutions take the TF32 peak, and products do not") {
  const Target gpu = parse_target(
      R"({"peaks": {"fp32": 1, "tf32": 4, "bf16": 8}, "bandwidth_gbs": 1, "sram_mb": null})");
  for (const char* op : {"conv2d", "_convolution", "ConvTranspose", "lstm"})
    CHECK(estimate_latency(product(op), gpu).latency_ms == Approx(2));
  for (const char* op : {"linear", "matmul", "scaled_dot_product_attention"})
    CHECK(estimate_latency(product(op), gpu).latency_ms == Approx(8));
  const Profile conv = product("conv2d");
  CHECK(estimate_latency(product("conv2d", "float64"), gpu).latency_ms == Approx(8));
  CHECK(estimate_latency(conv, gpu, {.precision = Precision::bf16}).latency_ms == Approx(1));
  CHECK(estimate_latency(conv, with_figures(gpu, {.tops = 1})).latency_ms == Approx(8));
  CHECK_THAT(format_estimate(conv, estimate_latency(conv, gpu)),
             ContainsSubstring("4 TOPS in TF32"));
  CHECK_FALSE(estimate_latency(product("linear"), gpu).tf32_tops);
  CHECK_THROWS_WITH(parse_target(R"({"peaks": {"tf32": 0}, "bandwidth_gbs": 1, "sram_mb": 1})"),
                    ContainsSubstring("'peaks.tf32'"));
}

TEST_CASE("a product with packed weights computes in its activations' precision") {
  const Target target{.peaks = {.fp32 = 1, .int8 = 8}};
  const auto ms = [&](const std::string& op) {
    Profile profile = product(op);
    profile.dataflow.tensors.at(1).dtype = "uint8";
    return estimate_latency(profile, target).latency_ms;
  };
  CHECK(ms("MatMulNBits") == Approx(8));
  CHECK(ms("_weight_int4pack_mm_for_cpu") == Approx(8));
  CHECK(ms("linear_dynamic") == Approx(1));
}

TEST_CASE("products in float8 or in 4 bits take the int8 peak") {
  const Target target{.peaks = {.fp32 = 1, .int8 = 8}};
  for (const char* dtype : {"float8_e4m3fn", "float8_e5m2", "float4_e2m1fn_x2", "int4"})
    CHECK(estimate_latency(product("_scaled_mm", dtype), target).latency_ms == Approx(1));
}

TEST_CASE("GPUs from Ampere on have bf16 and TF32") {
  for (const char* name :
       {"h100", "a100", "l4", "rtx-4090", "jetson-orin-nano", "jetson-agx-orin"}) {
    const Peaks peaks = catalogue_target(name).peaks;
    CHECK(peaks.bf16 == peaks.fp16);
    CHECK(peaks.tf32.value() == Approx(peaks.fp16.value() / 2).epsilon(0.01));
  }
  CHECK_FALSE(catalogue_target("t4").peaks.tf32);
}

}  // namespace roofs_test
