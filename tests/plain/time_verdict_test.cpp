// A diff's verdict on the latency, on machines that are made up.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/gates/diff.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>

#include "plain/made_profile.hpp"

namespace time_verdict_test {

using namespace layerprof;
using Catch::Matchers::ContainsSubstring;

struct Machine {
  double slowness = 1;   ///< Of the core itself.
  double stall_ms = 0;   ///< Each pass waits once, twice or three times this long.
  bool surely = true;    ///< The calling thread waited, and no other worked meanwhile.
  bool recorded = true;  ///< Release 0.1 noted nothing of the machine.
};

/// Thirty passes, which scatter by 1%.
static Profile run(double work_ms, const Machine& machine = {}) {
  std::vector<double> samples;
  MachineLoad load;
  for (int pass = 0; pass < 30; ++pass) {
    const double wait_ms = machine.stall_ms * (1 + pass % 3);
    samples.push_back(work_ms * machine.slowness * (1 + 0.0025 * (pass % 5)) + wait_ms);
    load.stalled_ms.push_back(machine.surely ? wait_ms : 0);
    load.waited_ms.push_back(wait_ms);
    load.reference_ms.push_back(0.01 * machine.slowness);
  }
  Profile profile =
      test::MadeProfile().add("only", "mul", {.speed_ms = detail::measure::median(samples)}).done();
  profile.latency = detail::measure::summarize(samples);
  if (machine.recorded) profile.machine_load = load;
  return parse_profile(format_json(profile));
}

static Trend trend(const Profile& before, const Profile& after) {
  return diff(before, after).totals.back().trend;
}

TEST_CASE("on an idle machine a latency is judged, except close to the threshold") {
  CHECK(trend(run(10), run(10.3)) == Trend::noise);
  CHECK(trend(run(10), run(10.6)) == Trend::unjudged);
  CHECK(trend(run(10), run(11)) == Trend::higher);
  CHECK(trend(run(10), run(9)) == Trend::lower);
  CHECK(trend(run(10, {.recorded = false}), run(11)) == Trend::higher);
  CHECK(diff(run(10), run(10), {.strict = true}).passed);
}

TEST_CASE("a strict diff fails when one profile has no times") {
  Profile untimed = run(10);
  std::erase(untimed.metrics, Metric::speed);
  CHECK(diff(run(10), untimed).passed);
  CHECK_FALSE(diff(run(10), untimed, {.strict = true}).passed);
}

TEST_CASE("waits for a core neither fail a diff nor hide more work") {
  const Machine busy{.stall_ms = 8};
  const Diff same = diff(run(10), run(10, busy), {.strict = true});
  CHECK(same.passed);
  CHECK(same.totals.back().after == Catch::Approx(10.05));
  CHECK(same.layers.empty());
  CHECK_THAT(format_diff(same), ContainsSubstring("leave out waits"));
  const Diff more = diff(run(10, busy), run(12));
  CHECK_FALSE(more.passed);
  CHECK(more.totals.back().percent.value() == Catch::Approx(20));
}

TEST_CASE("what the machine may have done is not blamed on the model, nor passed") {
  const auto doubt = [](const Profile& before, const Profile& after) {
    return diff(before, after).time_doubt;
  };
  const Machine crowded{.stall_ms = 8, .surely = false};
  CHECK_THAT(doubt(run(10), run(10, crowded)), ContainsSubstring("fewer threads"));
  CHECK_THAT(doubt(run(10, crowded), run(15)), ContainsSubstring("fewer threads"));
  CHECK(trend(run(10), run(15, crowded)) == Trend::higher);
  CHECK_THAT(doubt(run(10), run(10, {.slowness = 1.3})), ContainsSubstring("30% slower"));
  CHECK_THAT(doubt(run(10), run(12.5, {.slowness = 0.8})), ContainsSubstring("20% faster"));
  CHECK(trend(run(10), run(12, {.slowness = 1.3})) == Trend::higher);
}

TEST_CASE("a core whose speed moves within a run hides nothing") {
  const auto wavering = [](Profile profile) {
    std::vector<double> samples = profile.latency.samples_ms;
    for (std::size_t pass = 10; pass < samples.size(); ++pass) {
      samples[pass] *= 1.3;
      profile.machine_load.reference_ms[pass] *= 1.3;
    }
    profile.latency = detail::measure::summarize(samples);
    return profile;
  };
  CHECK(trend(wavering(run(10)), wavering(run(10))) == Trend::noise);
  CHECK(trend(wavering(run(10)), wavering(run(12))) == Trend::higher);
}

TEST_CASE("growth that only the fastest passes show is reported by them") {
  Profile disturbed = run(10);
  std::vector<double> samples = disturbed.latency.samples_ms;
  for (std::size_t pass = 10; pass < samples.size(); ++pass) samples[pass] *= 1.2;
  disturbed.latency = detail::measure::summarize(samples);
  const Diff result = diff(disturbed, run(12));
  CHECK_FALSE(result.passed);
  CHECK(result.totals.back().percent.value() == Catch::Approx(20).margin(0.5));
  CHECK_THAT(format_diff(result), ContainsSubstring("fastest"));
}

TEST_CASE("a few samples that lie close by chance do not fail a diff") {
  const auto sampled = [](const std::vector<double>& samples) {
    Profile profile = run(10);
    profile.latency = detail::measure::summarize(samples);
    const std::vector<double> none(samples.size());
    profile.machine_load = {none, none};
    return profile;
  };
  CHECK(trend(sampled({14.5, 14.5, 14.8, 15, 17, 19}), sampled({18, 18.2, 18.4, 18.6, 19})) ==
        Trend::unjudged);
}

TEST_CASE("a latency that could not be judged is called so in every format") {
  const Profile before = run(1, {.stall_ms = 1, .recorded = false});
  const Profile after = run(1, {.stall_ms = 3.6, .recorded = false});
  const Diff result = diff(before, after);
  CHECK(result.totals.back().percent.value() == Catch::Approx(173).margin(1));
  CHECK(result.passed);
  for (const std::string& text :
       {format_diff(result), format_markdown(result), format_html(result), format_json(result)}) {
    CHECK_THAT(text, ContainsSubstring("could not be judged") && !ContainsSubstring("Passed") &&
                         !ContainsSubstring("no clear change"));
  }
  CHECK(nlohmann::json::parse(format_json(result))["totals"].back()["trend"] == "unjudged");
  const Diff strict = diff(before, after, {.strict = true});
  CHECK_FALSE(strict.passed);
  CHECK_THAT(format_diff(strict), ContainsSubstring("Failed as strict: the latency could not"));
}

}  // namespace time_verdict_test
