// Int8 in a part of the layers. The times that it saves are made up.

#include "cli/command.hpp"
#include "variants/support.hpp"

namespace test::partial_int8 {

namespace workflows = layerprof::detail::workflows;
using Catch::Approx;

TEST_CASE("layers are grouped only as far as the time demands, and only with their like") {
  const workflows::LayerTimes savings{
      {"h.0.fc1", 1}, {"h.1.fc1", 2}, {"h.2.fc1", 4}, {"h.0.fc2", 5}};
  const auto names = [&](double most) {
    return layerprof::detail::mapped(workflows::layer_groups(savings, most),
                                     &workflows::LayerGroup::layers);
  };
  CHECK(names(4).size() == 4);
  CHECK(names(2) == std::vector<Names>{{"h.0.fc2"}, {"h.2.fc1"}, {"h.0.fc1", "h.1.fc1"}});
  CHECK(names(0) == std::vector<Names>{{"h.0.fc1", "h.1.fc1", "h.2.fc1"}, {"h.0.fc2"}});
}

TEST_CASE("the groups with the most time for their error are taken") {
  // 3, 4 and 5 are the sides of a right triangle.
  const workflows::LayerGroup taken =
      workflows::groups_within({{{"a"}, 1, 3}, {{"b"}, 9, 4}, {{"c"}, 4, 4.5}}, 5.01);
  CHECK(taken.layers == Names{"b", "a"});
  CHECK(taken.saved_ms == 10);
}

TEST_CASE("a pattern stands for chosen layers only if it picks no other") {
  const Names all{"h.0.fc1", "h.0.fc2", "h.1.fc1", "h.1.fc2"};
  CHECK(workflows::as_patterns({"h.1.fc2", "h.1.fc1", "h.0.fc1"}, all) ==
        Names{"h.*.fc1", "h.1.fc2"});
  CHECK(workflows::call_with("f(x", {"a", "b\"c"}) ==
        Names{"f(x, {.only = {", R"(    "a", "b\"c"}});)"});
}

TEST_CASE("the layer that cannot bear int8 stays float, and is packed") {
  const torch::NoGradGuard no_grad;
  torch::manual_seed(0);
  nn::Sequential model(nn::Linear(64, 64), nn::Linear(64, 64), nn::Linear(64, 64));
  // The last layer gets one input far larger than the others, and ignores it.
  model->parameters()[3][0] = 30;
  model->parameters()[4].select(1, 0).zero_();
  const Tensor x = torch::randn({32, 64});
  const workflows::Quantizer quantize = layerprof::dynamic_int8;
  const layerprof::Examination examination{.batches = {{x}},
                                           .max_error = 0.05,
                                           .program = layerprof::record_program(model, x),
                                           .seconds = 1e6};
  const Program& program = examination.program.value();
  REQUIRE(difference(model->forward(x), run(quantize(program, {}), x)) > 0.05);
  const workflows::Int8Chooser chooser(examination, quantize);
  const workflows::LayerTimes savings{{"0", 1}, {"1", 1}, {"2", 2}};
  const Names only = chooser.choose(quantize(program, {}), savings, 1);
  CHECK(std::set(only.begin(), only.end()) == std::set<std::string>{"0", "1"});
  CHECK(chooser.choose(quantize(program, {}), savings, 3).empty());
  const Program mixed = layerprof::pack_linear_layers(quantize(program, {.only = only}));
  CHECK(difference(model->forward(x), run(mixed, x)) < 0.05);
}

TEST_CASE("int8 in part passes over layers on constants, and is skipped with its whole") {
  nn::Sequential model(nn::Linear(8, 8), nn::Linear(8, 8));
  const Tensor table = torch::randn({2, 8});
  const auto sum = layerprof::with_forward(model, [&](const Tensor& x) {
    return model[0]->as<nn::Linear>()->forward(table) + model[1]->as<nn::Linear>()->forward(x);
  });
  const layerprof::Examination examination{
      .program = layerprof::record_program(sum, torch::randn({2, 8}))};
  CHECK(workflows::int8_candidates(examination.program.value(), "linear") == Names{"1"});
  CHECK(
      workflows::int8_remedies(examination, workflows::dynamic_form(examination), {"dynamic-int8"})
          .empty());
}

TEST_CASE("inputs of 8 bits have half the error of those of 7") {
  const Tensor identity = torch::eye(256);
  const Tensor x = torch::rand({64, 256});
  const Program program = layerprof::record_program(
      model_of([&](const Tensor& in) { return std::vector{torch::linear(in, identity)}; }), x);
  if (layerprof::detail::variants::dynamic_products_overflow()) {
    CHECK_THROWS_MATCHES(layerprof::full_range_int8(program), layerprof::Error, says("VNNI"));
    return;
  }
  // Half a step, of 127 steps and of 255.
  CHECK(difference(x, run(layerprof::dynamic_int8(program), x)) == Approx(0.5 / 127).epsilon(0.02));
  const Program fine = layerprof::full_range_int8(program);
  CHECK(difference(x, run(fine, x)) == Approx(0.5 / 255).epsilon(0.02));
}

TEST_CASE("an int8 file is right on a processor without VNNI, or refuses to load there") {
  const Tensor x = torch::randn({4, 64});
  const Program program = layerprof::record_program(nn::Sequential(nn::Linear(64, 64)), x);
  const ScratchFolder folder;
  const auto without_vnni = [&](const Program& small) {
    layerprof::save_torchscript(small, folder / "m.pt");
    return run_command({"params", folder / "m.pt"},
                       {"FBGEMM_ENABLE_INSTRUCTIONS=AVX2", "ONEDNN_MAX_CPU_ISA=AVX2"});
  };
  CHECK(without_vnni(layerprof::dynamic_int8(program)).status == 0);
  if (layerprof::detail::variants::dynamic_products_overflow()) return;
  for (const Program& small :
       {layerprof::full_range_int8(program), layerprof::static_int8(program, {{x}})})
    CHECK_THAT(without_vnni(small).err,
               ContainsSubstring("refuses to: the int8 layers of this model need"));
}

}  // namespace test::partial_int8
