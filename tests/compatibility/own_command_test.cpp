// What a program needs to be a command like layerprof's. Later releases must pass this file
// unchanged.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <torch/torch.h>

#include <array>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include <layerprof/graphviz.hpp>
#include <layerprof/job_worker.hpp>
#include <layerprof/jobs.hpp>

#include "scratch_folder.hpp"

namespace promised_own_command {

namespace lp = layerprof;
using Catch::Matchers::ContainsSubstring;

static lp::LoadedModel linear_model(const std::string& name) {
  torch::nn::Linear layer(8, 4);
  return lp::as_loaded_model(name, layer.ptr(),
                             [layer](const lp::Batch& x) mutable { return layer(x[0] + x[1]); },
                             {lp::input({2, 8}), lp::input({2, 8})});
}

TEST_CASE("a program can read numbers, lists and words as the command does") {
  REQUIRE(lp::parse_real("2.5 s", "a time", "s sec") == 2.5);
  REQUIRE_THROWS_WITH(lp::parse_real("2,5", "a time"), ContainsSubstring("'2,5' is not a time"));
  REQUIRE(lp::parse_integer("1,000", "a count") == 1000);
  REQUIRE(lp::parse_integers("1, 2,400", "a size") == std::vector<std::int64_t>{1, 2, 400});
  REQUIRE_THROWS_AS(lp::parse_integers("1,024", "a size"), lp::InputError);
  REQUIRE(lp::parse_share("25%") == 0.25);
  REQUIRE(lp::parse_shape_points("1x8+1x4,(2, 8)", "the list") ==
          std::vector<std::vector<lp::Shape>>{{{1, 8}, {1, 4}}, {{2, 8}}});
  REQUIRE(lp::parse_choice("Green", "colour", {"red", "green"}) == 1);
  REQUIRE_THROWS_WITH(lp::parse_choice("gren", "colour", {"red", "green"}),
                      ContainsSubstring("Did you mean 'green'?"));
  const std::map<std::string, std::string> settings = lp::parse_settings({"a = 1", "b=x=y"});
  REQUIRE(settings == std::map<std::string, std::string>{{"a", "1"}, {"b", "x=y"}});
  REQUIRE(lp::parse_provider("own.so", settings).value().options == settings);
  REQUIRE_FALSE(lp::parse_provider(""));
}

TEST_CASE("a program can refuse bad options before the work") {
  REQUIRE(lp::picture_format("graph.PNG") == "png");
  REQUIRE(lp::picture_format("graph.dot").empty());
  REQUIRE_THROWS_AS(lp::picture_format("graph.jpg"), lp::InputError);
  REQUIRE_NOTHROW(lp::check_grouping({.mode = lp::Mode::cba}, {lp::Metric::compute}));
  REQUIRE_THROWS_AS(lp::check_grouping({.mode = lp::Mode::cba}, {lp::Metric::size}),
                    lp::UsageError);
}

TEST_CASE("a program can put its own text together") {
  REQUIRE(lp::printable("a\x1b[2J") == "a\\x1b[2J");
  const std::string word(40, 'a');
  REQUIRE(lp::format_paragraph(word + " " + word, {.width = 60}).find('\n') == word.size());
  lp::Profile profile;
  profile.model = "Net";
  REQUIRE_THAT(lp::format_heading(profile), ContainsSubstring("Net"));
  const lp::Caveat caveat{.kind = lp::CaveatKind::loop, .message = "one round."};
  REQUIRE_THAT(lp::format_caveats({caveat}, {.caveats = false}), ContainsSubstring("one round."));
  const std::string log = lp::format_warnings({"one round.", "noisy."}, {caveat});
  REQUIRE_THAT(log, ContainsSubstring("one round.") && ContainsSubstring("noisy."));
  REQUIRE(log.find("one round.") == log.rfind("one round."));
}

TEST_CASE("a module goes where a loaded model does") {
  const lp::LoadedModel model = linear_model("mine");
  REQUIRE(lp::tensors_of(model.inputs()).size() == 2);
  REQUIRE_THROWS_WITH(model.forward(torch::ones({2, 8})), ContainsSubstring("2 inputs, not 1"));
  const lp::Profile profile =
      lp::LayerProfiler(model, model.inputs()).profile({.metrics = {lp::Metric::compute}});
  REQUIRE(profile.model == "mine");
  REQUIRE(profile.totals.macs == 2 * 8 * 4);
  const lp::Sweep sweep = lp::sweep_model_shapes(model, {{{3, 8}}}, {.warmup = 0, .steps = 1});
  REQUIRE(sweep.points.at(0).input_shapes == std::vector<lp::Shape>{{3, 8}, {3, 8}});

  const test::ScratchFolder folder;
  const auto reloaded = [&](const auto& result) {
    return lp::load_profile_or_sweep(folder.write("saved.json", lp::format_json(result)));
  };
  REQUIRE(std::get<lp::Profile>(reloaded(profile)).model == "mine");
  REQUIRE(std::get<lp::Sweep>(reloaded(sweep)).points.size() == 1);
}

TEST_CASE("a model that cannot run falls back to its counts if it may") {
  const lp::LoadedModel model = lp::load_model("fixtures/meta_tied.pt2");
  lp::LayerProfiler profiler(model, model.inputs());
  lp::ProfileOptions options{.metrics = {lp::Metric::memory}};
  REQUIRE_THROWS_AS(profiler.profile(options), lp::Error);
  options.*(&lp::ProfileOptions::fall_back_to_counts) = true;
  REQUIRE(bool{profiler.profile(options).metrics ==
               std::vector{lp::Metric::size, lp::Metric::compute}});
}

TEST_CASE("a program can be the runner and the worker of jobs, and judge them") {
  const test::ScratchFolder folder;
  const std::array arguments{"layerprof-runner"};
  REQUIRE(lp::job_runner_main(1, arguments.data()) == 2);
  REQUIRE_THROWS_AS(lp::run_job(folder / "no-job", linear_model), lp::Error);

  lp::Job job;
  job.profile.emplace().caveats = {
      {lp::CaveatKind::loop, lp::Certainty::at_least, {"peak_activation_bytes"}}};
  for (const bool fits : {false, true}) {
    job.fits = fits;
    REQUIRE(lp::rests_on_caveat(job) == fits);
  }
}

}  // namespace promised_own_command
