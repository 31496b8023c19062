// Int8 in a part of the layers. The times that it saves are made up.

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
  const ScratchFolder folder;
  layerprof::save_torchscript(fine, folder / "m.pt");
  CHECK(torch::jit::load(folder / "m.pt").hasattr("processor_check"));
}

}  // namespace test::partial_int8
