// The figures that hold a variant's outputs against the original's.

#include <cmath>
#include <numbers>

#include <layerprof/json.hpp>

#include "variants/support.hpp"

namespace test::fidelity {

namespace detail = layerprof::detail;

static layerprof::Fidelity between(const Tensor& reference, const Tensor& other) {
  detail::variants::FidelityMeter meter;
  meter.add({reference}, {other});
  return meter.result();
}

TEST_CASE("the cosine is the mean over an output's vectors, in the worst output") {
  const Tensor a = torch::tensor({{1.F, 0.F}, {3.F, 4.F}, {0.F, 0.F}, {0.F, 0.F}});
  const Tensor b = torch::tensor({{5.F, 5.F}, {-3.F, -4.F}, {0.F, 0.F}, {1.F, 0.F}});
  const double mean = (1 / std::numbers::sqrt2 - 1 + 1 + 0) / 4;
  CHECK(between(a, b).cosine_similarity == Catch::Approx(mean));
  CHECK(between(a.t().view({1, 2, 4, 1}), b.t().view({1, 2, 4, 1})).cosine_similarity ==
        Catch::Approx(mean));
  CHECK(between(torch::tensor({{3.F}, {4.F}}), torch::tensor({{4.F}, {3.F}})).cosine_similarity ==
        Catch::Approx(24.0 / 25));
  detail::variants::FidelityMeter meter;
  meter.add({a, a}, {2 * a, b});
  CHECK(meter.result().cosine_similarity == Catch::Approx(mean));
}

TEST_CASE("NaN agrees with nothing, not even with NaN") {
  const Tensor clean = torch::tensor({{1.F, 2.F}, {4.F, 3.F}});
  const Tensor spoilt = torch::tensor({{1.F, NAN}, {4.F, 3.F}});
  for (const layerprof::Fidelity& figures :
       {between(spoilt, spoilt), between(clean, spoilt), between(spoilt, clean)}) {
    CHECK(figures.agreement == 0.5);
    for (const double figure : {figures.max_abs_diff, figures.mean_abs_diff, figures.relative_error,
                                figures.cosine_similarity})
      CHECK(std::isnan(figure));
  }
  CHECK(between(torch::tensor({NAN}), torch::tensor({NAN})).agreement == 0);
}

TEST_CASE("an infinity is passed over only where both have it, beside finite values") {
  const Tensor masked = torch::tensor({{2.F, -INFINITY}});
  CHECK(between(masked, torch::tensor({{1.F, -INFINITY}})).relative_error == 0.5);
  CHECK(std::isinf(between(masked, torch::tensor({{2.F, 0.F}})).relative_error));
  CHECK(std::isinf(detail::variants::relative_difference({masked}, {masked.abs()})));
  const Tensor overflown = torch::full({1, 2}, INFINITY);
  CHECK(std::isnan(between(overflown, overflown).relative_error));
  CHECK(between(overflown, overflown).agreement == 0);
}

TEST_CASE("a comparison says which model's outputs hold NaN") {
  const Tensor x = torch::tensor({{1.F, 4.F}});
  const auto sound = model_of([](const Tensor& t) { return std::vector{t.sqrt()}; });
  const auto broken = model_of([](const Tensor& t) { return std::vector{(-t).sqrt()}; });
  const auto compared = [&](const auto& original, const auto& other) {
    return layerprof::compare(
        original, x,
        {.variants = {layerprof::supplied_variant("other", other, x)}, .warmup = 0, .steps = 1});
  };
  // Of the inputs that are made up like the example, some are negative.
  const layerprof::Comparison fine = compared(sound, sound);
  CHECK(fine.variants[1].relative_error == 0);
  CHECK_THAT(compared(sound, broken).variants[1].failure,
             ContainsSubstring("its outputs hold NaN"));

  const layerprof::Comparison spoilt = compared(broken, broken);
  CHECK_THAT(spoilt.warnings.back(), ContainsSubstring("the original's outputs hold NaN"));
  CHECK_FALSE(spoilt.variants[1].within_limits);
  CHECK_THAT(layerprof::format_json(spoilt), ContainsSubstring(R"("relative_error":null)"));
  for (const std::string& report :
       {layerprof::format_comparison(spoilt), layerprof::format_html(spoilt)}) {
    CHECK_THAT(report, ContainsSubstring("No variant can be judged") &&
                           !ContainsSubstring("Recommended") && !ContainsSubstring("nan,"));
  }
  const ScratchFolder folder;
  CHECK_THROWS_MATCHES(layerprof::export_onnx(broken, x, folder / "m.onnx"), layerprof::Error,
                       says("own outputs hold NaN"));
  CHECK_THROWS_MATCHES(layerprof::sensitivity(layerprof::record_program(broken, x), "prune", {{x}}),
                       layerprof::Error, says("own outputs hold NaN"));
}

TEST_CASE("a layer whose change gives NaN ranks first") {
  const std::vector<layerprof::LayerSensitivity> ranking = detail::workflows::rank_layers(
      {"mild", "fatal", "rough"}, {{torch::ones({1, 2})}},
      [](const layerprof::Batch& batch) { return batch; },
      [](const layerprof::LayerChoice& choice) -> detail::workflows::Outputs {
        const std::map<std::string, double> shifts{{"mild", 1}, {"fatal", NAN}, {"rough", 9}};
        return [shift = shifts.at(choice.only[0])](const layerprof::Batch& batch) {
          return std::vector{batch[0] + shift};
        };
      });
  CHECK(Names{ranking[0].layer, ranking[1].layer, ranking[2].layer} ==
        Names{"fatal", "rough", "mild"});
}

TEST_CASE("nothing is recommended where nothing was built") {
  const Tensor x = torch::ones({1, 2});
  const layerprof::Comparison result =
      layerprof::compare(model_of([](const Tensor& t) { return std::vector{t + 1}; }), x,
                         {.variants = {"fold-bn", "prune"}, .warmup = 0, .steps = 1});
  for (const std::string& report :
       {layerprof::format_comparison(result), layerprof::format_html(result)})
    CHECK_THAT(report,
               ContainsSubstring("No variant was built") && !ContainsSubstring("Recommended"));
  CHECK_THAT(layerprof::format_json(result), ContainsSubstring(R"("recommended": null)"));
}

}  // namespace test::fidelity
