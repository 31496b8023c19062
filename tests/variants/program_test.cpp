// Recorded programs, and the variants that are made of them.

#include <layerprof/load_model.hpp>

#include "variants/support.hpp"

namespace test {

TEST_CASE("a program gives the model's results at any batch size, and owns its weights") {
  auto model = trained<zoo::Transformer>();
  const Tensor tokens = torch::randint(1000, {5, 16});
  const Program program = layerprof::record_program(model, tokens.slice(0, 0, 1));
  const Tensor wanted = model(tokens).detach();
  model->head->weight.detach().zero_();
  CHECK(program.notes().empty());
  CHECK(difference(wanted, run(program, tokens)) < 1e-5);
  CHECK_THROWS_MATCHES(run(program, tokens.slice(1, 0, 8)), layerprof::InputError,
                       says("recorded on 1x16:int64"));

  const Profile original = counted(model, tokens);
  const Profile copy = counted(program, tokens);
  CHECK(copy.totals.params == original.totals.params);
  CHECK(copy.layer("blocks.1.mlp.fc1").macs == 5 * 16 * 128 * 512);
}

TEST_CASE("TorchScript and exported files are recorded alike") {
  const layerprof::LoadedModel model =
      layerprof::load_model(std::string("fixtures/") + GENERATE("net.pt2", "net_traced.pt"));
  const layerprof::Arguments inputs = model.inputs();
  const Program small = layerprof::dynamic_int8(layerprof::record_program(model, inputs));
  CHECK(counted(small, inputs).totals.macs == counted(model, inputs).totals.macs);
  CHECK(counted(small, inputs).totals.weight_bytes < counted(model, inputs).totals.weight_bytes);
}

TEST_CASE("a value that steers the model is noted, however it leaves the tensors") {
  const Tensor input = torch::linspace(1, 2, 64).view({1, 64});
  const auto notes = [&](const Function& function) {
    return layerprof::detail::join(layerprof::record_program(model_of(function), input).notes());
  };
  CHECK_THAT(
      notes([](const Tensor& x) { return std::vector{x.sum().item<float>() > 0 ? x * 2 : x}; }),
      ContainsSubstring("leaves the tensors in /item"));
  CHECK_THAT(notes([](const Tensor& x) { return std::vector{x * x.const_data_ptr<float>()[0]}; }),
             ContainsSubstring("something outside the operators"));
  CHECK(notes([](const Tensor& x) {
          return std::vector{x * torch::ones({2}).sum().item<float>() +
                             torch::tensor({3.0F}).mul_(2)};
        }).empty());
  CHECK_THROWS_MATCHES(notes([](const Tensor& x) { return std::vector{x + torch::rand({64})}; }),
                       layerprof::Error, says("random numbers"));
}

TEST_CASE("folding and channels-last keep the results, and half precision nearly") {
  auto model = trained<zoo::CifarCnn>();
  const Tensor images = torch::randn({2, 3, 32, 32});
  const Tensor wanted = model(images).detach();
  const Program program = layerprof::record_program(model, images);
  const Program folded = layerprof::fold_batch_norm(program);
  CHECK(difference(wanted, run(layerprof::channels_last(folded), images)) < 1e-5);
  CHECK(counted(folded, images).layer("bn1").calls == 0);
  CHECK(difference(wanted, run(layerprof::to_fp16(program), images)) < 1e-2);
  const Program half = layerprof::to_bf16(program);
  CHECK(difference(wanted, run(half, images)) < 5e-2);
  CHECK(counted(half, images).layer("conv2").weight_bytes == 2 * (64 * 32 * 9 + 64));
  CHECK(difference(wanted, run(program, images)) < 1e-6);
  CHECK_THROWS_MATCHES(layerprof::fold_batch_norm(folded), layerprof::Error, says("no batch norm"));
}

TEST_CASE("dynamic int8 has a scale for each channel, and skips what it is told to") {
  nn::Sequential model(nn::Linear(512, 512), nn::Linear(nn::LinearOptions(512, 512).bias(false)));
  // With one scale for all, the small rows would round to zero.
  model->at<nn::LinearImpl>(1).weight.detach().slice(0, 0, 1).mul_(1000);
  const Tensor input = torch::randn({4, 512});
  const Program program = layerprof::record_program(model, input);
  const Program small = layerprof::dynamic_int8(program);
  CHECK(difference(model->forward(input).detach().slice(1, 1), run(small, input).slice(1, 1)) <
        0.05);
  CHECK(static_cast<double>(program.size_bytes()) > 3.8 * static_cast<double>(small.size_bytes()));
  CHECK(counted(small, input).totals.params == 2 * 512 * 512 + 512);
  CHECK(counted(layerprof::dynamic_int8(program, {.skip = {"0"}}), input).totals.weight_bytes ==
        4 * (512 * 512 + 512) + 512 * 512);
  CHECK_THROWS_MATCHES(layerprof::dynamic_int8(program, {.skip = {"head"}}), layerprof::UsageError,
                       says("no convolution or linear layer matches"));
}

TEST_CASE("static int8 runs convolutions in int8, with the ranges of the calibration") {
  auto model = trained<zoo::ResNet18>();
  const Tensor image = torch::randn({1, 3, 32, 32});
  const Program program = layerprof::record_program(model, image);
  const Program small = layerprof::static_int8(
      program, {{torch::randn({8, 3, 32, 32})}, {torch::randn({4, 3, 32, 32})}});
  const Tensor wanted = model(image).detach();
  CHECK(difference(wanted, run(small, image)) < 0.1);
  const Profile profile = counted(small, image);
  CHECK(profile.totals.macs == counted(model, image).totals.macs);
  CHECK(profile.layer("layer4.1.conv1").weight_bytes == 512 * 512 * 9 + 4 * 512);
  CHECK(profile.uncounted_ops.empty());
  CHECK(difference(wanted, run(layerprof::static_int8(program, {{image / 100}}), image)) > 0.2);
}

TEST_CASE("static int8 stores a layer once, however often it is called") {
  torch::manual_seed(0);
  nn::Conv2d layer(nn::Conv2dOptions(32, 32, 3).padding(1));
  const auto thrice = [&](const Tensor& x) { return layer(layer(layer(x)).relu()); };
  const Tensor image = torch::randn({1, 32, 8, 8});
  const Program program = layerprof::record_program(layerprof::with_forward(layer, thrice), image);
  const Program small = layerprof::static_int8(program, {{image}});
  CHECK(small.size_bytes() < program.size_bytes() / 3);
  CHECK(difference(thrice(image).detach(), run(small, image)) < 0.1);
}

TEST_CASE("pruning zeroes the smallest weights, of the model or of each layer") {
  nn::Sequential model(nn::Linear(100, 100), nn::Linear(100, 100));
  model->at<nn::LinearImpl>(0).weight.detach().copy_(
      torch::linspace(1, 2, 10'000).view({100, 100}));
  const Program program = layerprof::record_program(model, torch::randn({1, 100}));
  const auto zeros = [](const Program& of, std::size_t layer) {
    return layerprof::detail::variants::real_weights(data_of(of))[layer].eq(0).sum().item<int>();
  };
  const Program global = layerprof::prune(program, {.amount = 0.6});
  CHECK(zeros(global, 0) == 2000);
  CHECK(zeros(global, 1) == 10'000);
  const Program each = layerprof::prune(program, {.amount = 0.6, .global = false});
  CHECK(zeros(each, 0) == 6000);
  CHECK(layerprof::sparsity(each) == Catch::Approx(0.6));
  CHECK(each.size_bytes() == program.size_bytes());
  CHECK(each.compressed_bytes() < program.compressed_bytes() * 7 / 10);
  CHECK_THAT(each.notes().at(0), ContainsSubstring("no pass faster"));
  CHECK(zeros(program, 0) == 0);
}

TEST_CASE("an error is judged in each output, and not against a mask's filler") {
  layerprof::detail::variants::FidelityMeter meter;
  meter.add({torch::tensor({640.F}), torch::tensor({1.F, -1e9F})},
            {torch::tensor({641.F}), torch::tensor({0.5F, -1e9F})});
  CHECK(meter.result().max_abs_diff == 1);
  CHECK(meter.result().relative_error == 0.5);
}

TEST_CASE("sensitivity finds the layer that int8 hurts") {
  nn::Sequential model(nn::Linear(64, 64), nn::Linear(64, 64), nn::Linear(64, 64));
  // One huge input that the second layer ignores leaves it no resolution for the others.
  model->at<nn::LinearImpl>(0).bias.detach()[0] = 300;
  model->at<nn::LinearImpl>(1).weight.detach().select(1, 0).zero_();
  const Tensor input = torch::randn({8, 64});
  const auto ranking =
      layerprof::sensitivity(layerprof::record_program(model, input), "dynamic-int8", {{input}});
  REQUIRE(ranking.size() == 3);
  CHECK(ranking[0].layer == "1");
  CHECK(ranking[0].mean_abs_diff > 10 * ranking[1].mean_abs_diff);
}

TEST_CASE("an ONNX model gets the variants that are named, and its own for the defaults") {
  const Tensor x = torch::randn({2, 4});
  const layerprof::LoadedModel model =
      layerprof::to_onnx(layerprof::record_program(nn::Sequential(nn::Linear(4, 4)), x));
  layerprof::CompareOptions options{.batches = {{x}}, .steps = 2};
  CHECK(layerprof::compare(model, x, options).variants.at(1).name == "optimized");
  options.variants.insert(options.variants.begin(), "fp32");
  options.variants.push_back(layerprof::onnx_variant());
  const layerprof::Comparison named = layerprof::compare(model, x, options);
  CHECK(named.variants.at(1).name == "fold-bn");
  CHECK(named.variants.back().name == "onnx");
}

TEST_CASE("a comparison measures each variant against the original, and keeps those that fail") {
  nn::Sequential model(nn::Linear(4, 4));
  nn::Sequential student(nn::Linear(nn::LinearOptions(4, 4).bias(false)));
  model->at<nn::LinearImpl>(0).weight.detach().copy_(torch::eye(4));
  model->at<nn::LinearImpl>(0).bias.detach().copy_(torch::tensor({0, 0, 0, 2}));
  student->at<nn::LinearImpl>(0).weight.detach().copy_(torch::eye(4));
  const Tensor inputs = torch::tensor({{8.F, 0.F, 0.F, 0.F}, {1.F, 0.F, 0.F, 0.F}});
  const layerprof::Comparison result =
      layerprof::compare(model, inputs,
                         {.variants = {layerprof::supplied_variant("student", student, inputs),
                                       "fold-bn", layerprof::onnx_variant()},
                          .batches = {{inputs}},
                          .metric =
                              [&](const layerprof::Runner& runner) {
                                return runner({inputs})[0].sum().item<double>();
                              },
                          .steps = 2});
  REQUIRE(result.variants.size() == 4);
  CHECK(result.variants[0].metric == 13);
  const layerprof::VariantResult& row = result.variants[1];
  CHECK(row.metric == 9);
  CHECK(row.agreement == 0.5);
  CHECK(row.max_abs_diff == 2);
  CHECK(row.mean_abs_diff == 0.5);
  CHECK(row.relative_error == 0.25);
  CHECK_FALSE(row.within_limits);
  CHECK_THAT(result.variants[2].failure, ContainsSubstring("no batch norm"));
  CHECK(result.variants[3].max_abs_diff == 0);
  CHECK(model->is_training());
  CHECK_THROWS_MATCHES(layerprof::Variant("dynamic-int"), layerprof::InputError,
                       says("Did you mean 'dynamic-int8'?"));
}

}  // namespace test
