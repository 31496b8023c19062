// The roofline's arithmetic, and targets.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/analysis/grouping.hpp>
#include <layerprof/estimate/roofline/headroom.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>

#include "plain/made_profile.hpp"

namespace estimate_test {

using namespace layerprof;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using test::MadeProfile;

static Target board() { return {.name = "board", .tops = 2, .bandwidth_gbs = 50, .sram_mb = 1}; }

static Profile one_layer(std::int64_t flops, std::int64_t bytes) {
  return MadeProfile().add("only", "mul", {.flops = flops, .bytes = bytes}).done();
}

TEST_CASE("a layer takes the larger of its two times, and the model their sum") {
  const Profile profile = MadeProfile()
                              .add("heavy", "mul", {.flops = 8'000'000'000, .bytes = 10'000'000})
                              .add("wide", "mul", {.flops = 2'000'000, .bytes = 100'000'000})
                              .add("ridge", "mul", {.flops = 2'000'000'000, .bytes = 50'000'000})
                              .add("idle", "view", {})
                              .done();
  const Estimate estimate = estimate_latency(profile, board());
  CHECK(estimate.layers[0].compute_ms == Approx(4));
  CHECK(estimate.layers[0].memory_ms == Approx(0.2));
  CHECK(estimate.layers[0].bound == Bound::compute);
  CHECK(estimate.layers[1].estimated_ms == Approx(2));
  CHECK(estimate.layers[1].bound == Bound::memory);
  CHECK(estimate.layers[2].bound == Bound::balanced);
  CHECK(estimate.layers[3].bound == Bound::none);
  CHECK(estimate.latency_ms == Approx(4 + 2 + 1));
  CHECK_FALSE(estimate.high_ms);
  CHECK_THAT(format_estimate(profile, estimate),
             ContainsSubstring("Estimated on board") && ContainsSubstring("at least 7.00"));

  // A block adds up its layers: the formula on its own sums would give 5 ms.
  const Profile block = group(profile, {.mode = Mode::block, .depth = 0});
  CHECK(estimate_latency(block, board()).layers.at(0).estimated_ms == Approx(7));
}

TEST_CASE("a layer fits in SRAM up to its last byte") {
  Target target = board();
  const LayerEstimate within = estimate_latency(one_layer(0, 1'048'576), target).layers[0];
  CHECK(within.fits_sram);
  CHECK(within.memory_ms == Approx(1'048'576 / 50e6 / 10));
  const LayerEstimate beyond = estimate_latency(one_layer(0, 1'048'577), target).layers[0];
  CHECK_FALSE(beyond.fits_sram);
  CHECK(beyond.memory_ms == Approx(1'048'577 / 50e6));
  target.sram_speedup = 4;
  CHECK(estimate_latency(one_layer(0, 1000), target).latency_ms == Approx(1000 / 50e6 / 4));
}

TEST_CASE("without a target the limits decide, and a figure on one is balanced") {
  CHECK(bound_of({.flops = 999, .bytes = 100}) == Bound::memory);
  CHECK(bound_of({.flops = 1000, .bytes = 100}) == Bound::balanced);
  CHECK(bound_of({.flops = 10'000, .bytes = 100}) == Bound::balanced);
  CHECK(bound_of({.flops = 10'001, .bytes = 100}) == Bound::compute);
  Profile profile = one_layer(500, 100);
  set_bounds(profile, {.memory_below = 1, .compute_above = 4});
  CHECK(profile.layers[0].bound == Bound::compute);
  CHECK_THROWS_WITH(set_bounds(profile, {.memory_below = 200}),
                    ContainsSubstring("at most compute_above"));
}

TEST_CASE("another precision changes the peak and the bytes") {
  const Target target{.peaks = {.fp32 = 1, .fp16 = 2, .int8 = 8}, .bandwidth_gbs = 10};
  const Profile profile = one_layer(8'000'000'000, 40'000'000);
  const auto times = [&](const Profile& of, std::optional<Precision> precision) {
    const LayerEstimate layer = estimate_latency(of, target, {.precision = precision}).layers[0];
    return std::pair(std::lround(layer.compute_ms), std::lround(layer.memory_ms));
  };
  CHECK(times(profile, {}) == std::pair(8L, 4L));
  CHECK(times(profile, Precision::fp16) == std::pair(4L, 2L));
  CHECK(times(profile, Precision::int8) == std::pair(1L, 1L));
  const Profile half = MadeProfile({4}, "float16").add("only", "mul", profile.totals).done();
  CHECK(times(half, {}) == std::pair(4L, 4L));
  CHECK(times(half, Precision::fp32) == std::pair(8L, 8L));
}

static Profile linear_and_relu() {
  // 1000 x 10 to 1000 x 100: 40,000 bytes in, 4,000 of weights, and 400,000 out.
  return MadeProfile({1000, 10})
      .add("fc", "linear", {.speed_ms = 1, .macs = 1'000'000, .flops = 2'000'000, .bytes = 444'000},
           {1000, 100}, {100, 10})
      .add("act", "relu", {.speed_ms = 2, .flops = 100'000, .bytes = 800'000})
      .done();
}

TEST_CASE("fusion takes the inner tensor off the estimate") {
  const Target slow{.tops = 100, .bandwidth_gbs = 1};
  const Profile profile = linear_and_relu();
  CHECK(estimate_latency(profile, slow).latency_ms == Approx(1.244));
  const Estimate fused = estimate_latency(profile, slow, {.fused = true});
  CHECK(fused.layers[0].estimated_ms == Approx(0.444));
  CHECK(fused.layers[1].estimated_ms == 0);
  const Profile merged = group(profile, {.mode = Mode::cba});
  CHECK(estimate_latency(merged, slow, {.fused = true}).latency_ms == Approx(0.444));
}

TEST_CASE("headroom ranks by the time that could be won") {
  const std::vector<Headroom> rows =
      headroom(linear_and_relu(), {.tops = 0.004, .bandwidth_gbs = 8});
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].name == "act");
  CHECK(rows[0].gain_ms == Approx(2 - 0.1));
  CHECK(rows[0].achieved_gbs == Approx(0.4));
  CHECK_THAT(rows[0].why, ContainsSubstring("fusing"));
  CHECK(rows[1].achieved_gflops == Approx(2));
  CHECK(rows[1].roof_percent == Approx(50));
  CHECK_THAT(format_headroom(rows), ContainsSubstring("\n    compute-bound"));
}

TEST_CASE("a target with one roof gives that bound, and says so") {
  const Profile profile = one_layer(8'000'000'000, 17'000'000);
  const Estimate pi = estimate_latency(profile, catalogue_target("Raspberry Pi 5"));
  CHECK(pi.latency_ms == Approx(1));
  CHECK_THAT(pi.notes.at(0),
             ContainsSubstring("only the memory bound") && ContainsSubstring("--tops"));
  const Target coral = catalogue_target("coral-edge-tpu");
  const Estimate int8 = estimate_latency(profile, coral, {.precision = Precision::int8});
  CHECK(int8.latency_ms == Approx(2));
  CHECK_THAT(int8.notes.at(0), ContainsSubstring("--bandwidth-gbs"));
  CHECK_THROWS_WITH(estimate_latency(profile, coral), ContainsSubstring("no peak for fp32"));
}

TEST_CASE("every figure of the catalogue has a source, and reads back") {
  for (const Target& target : catalogue()) {
    CAPTURE(target.name);
    CHECK(target.sources.compute.empty() == !(target.peaks.fp32 || target.peaks.int8));
    CHECK(target.sources.bandwidth.empty() == !target.bandwidth_gbs);
    CHECK(target.sources.sram.empty() == !target.sram_mb);
    CHECK(format_json(parse_target(format_json(target))) == format_json(target));
  }
  CHECK_THROWS_WITH(catalogue_target("h10"), ContainsSubstring("Did you mean 'h100'?"));
}

TEST_CASE("a bad target file gets an error that names the figure") {
  const Target read = parse_target(
      "\xef\xbb\xbf{\"peaks\": {\"int8\": 4},\r\n\"bandwidth_gbs\": 2.5, \"sram_mb\": null}");
  CHECK(read.tops_at(Precision::int8) == 4);
  CHECK(read.bandwidth_gbs == 2.5);
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"tops": 0, "bandwidth_gbs": 1, "sram_mb": 1})",
            "'tops' of the target 'custom' must be above 0, not 0"},
           {R"({"tops": 1, "bandwidth_gbs": -3, "sram_mb": 1})", "'bandwidth_gbs' of the target"},
           {R"({"tops": 1, "bandwidth_gbs": 1})", "'sram_mb' is missing"},
           {R"({"peaks": {}, "bandwidth_gbs": 1, "sram_mb": 1})", "'tops' is missing"},
           {R"({"tops": 1, "bandwith_gbs": 1, "sram_mb": 1})", "Did you mean 'bandwidth_gbs'?"},
           {R"({"peaks": {"fp61": 1}, "bandwidth_gbs": 1, "sram_mb": 1})", "unknown key 'fp61'"},
           {R"({"tops": "4", "bandwidth_gbs": 1, "sram_mb": 1})",
            "'tops' must be a number, not \"4\""},
           {R"({"format_version": 99})", "Update layerprof"},
           {R"({"tops": 1,)", "not valid JSON"},
           {std::string("\xff\xfe{\0}\0", 6), "UTF-8"},
           {std::string(300, '['), "nested"}}) {
    CHECK_THROWS_WITH(parse_target(json), ContainsSubstring(cause));
  }
}

TEST_CASE("a damaged profile is refused, not followed") {
  const auto saved = nlohmann::ordered_json::parse(format_json(linear_and_relu()));
  for (const auto& [place, value] :
       std::vector<std::pair<std::string, std::int64_t>>{{"/layers/0/container", 7},
                                                         {"/layers/1/macs", -1},
                                                         {"/containers/0/parent", 3},
                                                         {"/dataflow/operations/0/inputs/0", 99},
                                                         {"/dataflow/operations/1/layer", 2},
                                                         {"/dataflow/operations/1/outputs/0", 0},
                                                         {"/dataflow/tensors/0/shape/0", INT64_MAX},
                                                         {"/memory/timeline/0/layer", 5},
                                                         {"/layers/0/name", 1},
                                                         {"/layers/0/container", -1}}) {
    auto damaged = saved;
    damaged[nlohmann::ordered_json::json_pointer(place)] = value;
    CAPTURE(place);
    CHECK_THROWS_AS(parse_profile(damaged.dump()), InputError);
  }
}

TEST_CASE("a pattern picks a row by its name or by a module above it") {
  using detail::picks_row;
  CHECK(picks_row("layer1", "layer1.0.conv1"));
  CHECK(picks_row("layer1.0", "layer1.0/add"));
  CHECK(picks_row("*.conv?", "layer1.0.conv2"));
  CHECK(picks_row("*", ""));
  CHECK_FALSE(picks_row("layer1", "layer10.conv1"));
  CHECK_FALSE(picks_row("conv1", "layer1.0.conv1"));
}

}  // namespace estimate_test
