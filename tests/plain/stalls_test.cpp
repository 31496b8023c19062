// A layer's own delays land on it, and the scheduler's do not. The clock is made up.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <functional>
#include <string>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/service_tally.hpp>
#include <layerprof/measure/load_watch.hpp>

namespace stalls_test {

using namespace layerprof;
using Catch::Approx;
namespace trace = detail::trace;

constexpr std::size_t layers = 32;

/// The milliseconds of a layer in a pass.
using Work = std::function<double(std::size_t pass, std::size_t layer)>;

/// Layers "0" to "31", each with one operator that reads its own weight.
static trace::Trace chain() {
  trace::Trace made;
  made.modules = {{.type = "Net"}};
  made.calls = {{.end_op = layers}};
  for (std::size_t at = 0; at < layers; ++at) {
    made.modules.front().children.push_back(at + 1);
    made.modules.push_back({.path = std::to_string(at), .type = "Layer", .parent = 0});
    made.weights.push_back({.module = at + 1});
    made.tensors.push_back({.weight = at});
    made.calls.push_back({.module = at + 1, .parent = 0, .first_op = at, .end_op = at + 1});
    made.ops.push_back(
        {.name = "my::op", .arguments = {{.tensors = {at}}}, .end = at + 1, .call = at + 1});
  }
  return made;
}

/// What a timer would read in one pass.
static std::vector<double> stamps_of(const Work& work, std::size_t pass) {
  std::vector<double> stamps{0};
  for (std::size_t layer = 0; layer < layers; ++layer)
    stamps.insert(stamps.end(), 2, stamps.back() + work(pass, layer));
  return stamps;
}

static Profile profile_of(const Work& work, std::size_t passes,
                          const trace::Trace& model = chain()) {
  detail::analysis::Measurement measurement;
  std::vector<double> latencies;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const std::vector<double> stamps = stamps_of(work, pass);
    measurement.passes.push_back(
        detail::measure::op_times(detail::measure::max_pauses_ms(model), stamps, 0));
    latencies.push_back(stamps.back());
  }
  measurement.latency = detail::measure::summarize(latencies);
  measurement.self_times = measurement.passes;
  return detail::analysis::build_profile(model, {Metric::speed}, {}, measurement, true);
}

/// 0.45 to 0.55 ms, and 1 ms more in layer 7.
static double own_ms(std::size_t pass, std::size_t layer) {
  const auto jitter = static_cast<double>(detail::mix_hash(detail::mix_hash(pass, 1), layer) % 101);
  return 0.45 + jitter / 1000 + (layer == 7 ? 1 : 0);
}

/// Each pass has four stalls of 4 ms, which move on by a layer from pass to pass.
static double stalled_ms(std::size_t pass, std::size_t layer) {
  return own_ms(pass, layer) + (layer % 8 == pass % 8 ? 4 : 0);
}

static void check_own_times(const std::vector<Layer>& rows) {
  REQUIRE(rows.size() == layers);
  for (const Layer& row : rows) {
    CAPTURE(row.name);
    CHECK(row.speed_ms == Approx(row.name == "7" ? 1.5 : 0.5).margin(0.051));
  }
}

TEST_CASE("stalls in every pass land on no layer, and a layer's own delay lands on it") {
  const auto passes = GENERATE(as<std::size_t>{}, 2, 3, 4, 5, 10, 50);
  const Profile profile = profile_of(stalled_ms, passes);
  check_own_times(profile.layers);
  CHECK(profile.remainder_ms == Approx(4 * 4).margin(1.6));
  CHECK(profile.operators->at(0).self_ms == Approx(32 * 0.5 + 1).margin(1.6));
  for (const Profile& rows : {profile, group(profile, {.mode = Mode::block, .depth = 0})}) {
    for (const Layer& layer : rows.layers) {
      CHECK(layer.speed_p25_ms <= layer.speed_ms + 1e-9);
      CHECK(layer.speed_ms <= layer.speed_p75_ms + 1e-9);
    }
  }
}

TEST_CASE("of few passes, most may stall in the same layer") {
  const auto passes = GENERATE(as<std::size_t>{}, 3, 5, 7);
  const auto work = [](std::size_t pass, std::size_t layer) {
    return own_ms(pass, layer) + (layer == 20 && pass != 1 ? 1.5 : 0);
  };
  check_own_times(profile_of(work, passes).layers);
}

TEST_CASE("a delay in most of many passes is the layer's own") {
  const auto work = [](std::size_t pass, std::size_t layer) {
    return layer == 20 && pass % 4 != 0 ? 3 : 0.5;
  };
  CHECK(profile_of(work, 40).layer("20").speed_ms == Approx(3));
}

TEST_CASE("a layer with many calls loses its stalls, though each pass has one in it") {
  trace::Trace model = chain();
  for (std::size_t call = 1; call <= 8; ++call) model.calls[call].module = 1;
  CHECK(profile_of(stalled_ms, 20, model).layer("0").speed_ms == Approx(8 * 0.5 + 1).margin(0.4));
}

static ServiceProfile served(const Work& work, std::size_t requests) {
  detail::analysis::ServiceTally tally(1);
  tally.learn(chain());
  std::vector<detail::measure::TimedOp> ops(layers, {"my::op"});
  for (std::size_t layer = 0; layer < layers; ++layer) ops[layer].weight = layer;
  for (std::size_t request = 0; request < requests; ++request)
    tally.add(ops, stamps_of(work, request), 0);
  return tally.snapshot();
}

TEST_CASE("a service keeps stalls out of its layers' means, and says how much they took") {
  const auto requests = GENERATE(as<std::size_t>{}, 5, 64, 150);
  const ServiceProfile profile = served(
      [](std::size_t request, std::size_t layer) {
        return stalled_ms(request, layer) + (request == 0 && layer == 3 ? 500 : 0);
      },
      requests);
  for (const ServiceLayer& layer : profile.layers)
    CHECK(layer.speed_ms == Approx(layer.name == "7" ? 1.5 : 0.5).epsilon(0.12));
  const double stalls_ms = 4 * 4 + 500 / static_cast<double>(requests);
  CHECK(profile.remainder_ms == Approx(stalls_ms).margin(0.5));
  CHECK(profile.layers[3].spike_ms > 499 / static_cast<double>(requests));
}

TEST_CASE("a large request is no stall") {
  const ServiceProfile profile = served(
      [](std::size_t request, std::size_t /*layer*/) { return request % 10 == 0 ? 20 : 1; }, 100);
  CHECK(profile.layers[0].speed_ms == Approx(0.9 * 1 + 0.1 * 20));
  CHECK(profile.layers[0].spike_ms == 0);
}

TEST_CASE("a wait for a core counts as a stall only where it surely held the pass up") {
  detail::CoreUse own;
  detail::CoreUse others;
  double now_ms = 0;
  detail::measure::LoadWatch watch({.reference = [] { return 0.01; },
                                    .own = [&] { return own; },
                                    .others = [&] { return others; },
                                    .clock_ms = [&] { return now_ms; }});
  const auto pass = [&](double ms, double untimed_ms, double wait_ms, detail::CoreUse more = {}) {
    const detail::measure::Subject subject = [&] {
      now_ms += ms + untimed_ms;
      own.wait_ms += wait_ms;
      others = {others.run_ms + more.run_ms, others.wait_ms + more.wait_ms};
      return ms;
    };
    CHECK(watch.sample(subject) == ms);
  };
  pass(18, 0, 8);
  pass(10, 4, 4);  // While its inputs were copied.
  pass(18, 0, 8, {.run_ms = 6, .wait_ms = 1});
  pass(18, 0, 0, {.wait_ms = 30});
  CHECK(watch.load().stalled_ms == std::vector<double>{8, 0, 2, 0});
  CHECK(watch.load().waited_ms == std::vector<double>{8, 4, 9, 18});
  CHECK(watch.load().reference_ms == std::vector<double>(4, 0.01));
}

}  // namespace stalls_test
