#include <map>

#include "torch/marked_zoo.hpp"
#include "torch/support.hpp"

namespace test {

template <class Model>
static void check_rows_against_marked_copy(const Tensor& x) {
  Model model;
  model->eval();
  const torch::NoGradGuard no_grad;
  const auto [rows, result] = marked::expected(*model, x);
  REQUIRE(torch::equal(result, model->forward(x)));

  const Profile profile = counted(model, x);
  marked::Rows found;
  for (const auto& layer : profile.layers) {
    found.emplace_back(layer.name, layer.calls);
    if (!layer.uncounted_ops.empty()) FAIL_CHECK(layer.name + " has uncounted operators");
  }
  CHECK(found == rows);

  // Hooks name layers while the pass runs, without seeing ahead.
  std::map<std::string, std::int64_t> hooked;
  layerprof::Hooks hooks(model);
  const auto handle =
      hooks.after(layerprof::all_leaves(), [&](auto& call) { ++hooked[call.name]; });
  CHECK(torch::equal(hooks.forward(x), result));
  std::map<std::string, std::int64_t> leaves(rows.begin(), rows.end());
  std::erase_if(leaves, [](const auto& row) { return row.first.find('/') != std::string::npos; });
  CHECK(hooked == leaves);
}

TEST_CASE("every row of every zoo model has the right name") {
  const Tensor tokens = torch::randint(1000, {2, 12});
  const torch::InferenceMode inference(GENERATE(false, true));
  check_rows_against_marked_copy<zoo::Mlp>(torch::randn({2, 784}));
  check_rows_against_marked_copy<zoo::CifarCnn>(torch::randn({2, 3, 32, 32}));
  check_rows_against_marked_copy<zoo::ResNet18>(torch::randn({1, 3, 64, 64}));
  check_rows_against_marked_copy<zoo::MobileNetV2>(torch::randn({1, 3, 64, 64}));
  check_rows_against_marked_copy<zoo::Transformer>(tokens);
  // Only its frame shows that an LSTM makes its own first state.
  if (layerprof::detail::uses_linux) check_rows_against_marked_copy<zoo::LstmClassifier>(tokens);
}

TEST_CASE("ResNet-18 has its published counts, native and from torchvision's TorchScript") {
  const Tensor image = torch::randn({1, 3, 224, 224});
  const Profile native = counted(zoo::ResNet18(), image);
  const Profile script = counted(fixture("resnet18_hollow"), image);
  for (const Profile* profile : {&native, &script}) {
    CHECK(profile->totals.params == 11'689'512);
    CHECK(profile->totals.macs == 1'814'073'344);
    CHECK(profile->layer("conv1").macs == 64 * 112 * 112 * 3 * 7 * 7);
    CHECK(profile->layer("layer1.0.relu").calls == 2);
    CHECK(profile->layer("layer1.0/add").flops == 64 * 56 * 56);
  }
  REQUIRE(names_of(native) == names_of(script));
  for (std::size_t row = 0; row < native.layers.size(); ++row) {
    const auto facts = [&](const Profile& profile) {
      const layerprof::Layer& layer = profile.layers[row];
      return std::tuple(layer.type, layer.calls, layer.input_shapes, layer.output_shapes,
                        layer.params, layer.macs, layer.flops, layer.output_bytes,
                        layer.inferred && layerprof::detail::uses_linux);
    };
    CAPTURE(native.layers[row].name);
    CHECK(facts(native) == facts(script));
  }
}

TEST_CASE("the other zoo models have the counts of arithmetic") {
  const Profile mobilenet = counted(zoo::MobileNetV2(), layerprof::input({1, 3, 224, 224}));
  CHECK(mobilenet.totals.params == 3'504'872);
  CHECK(mobilenet.totals.macs == 300'774'272);

  const auto tokens = layerprof::input({1, 16}, torch::kLong, {{0, 999}});
  constexpr std::int64_t block = 16 * 12 * 128 * 128 + 2 * 16 * 16 * 128;
  CHECK(counted(zoo::Transformer(), tokens).totals.macs == 2 * block + 16LL * 128 * 1000);
  CHECK(counted(zoo::LstmClassifier(), tokens).totals.macs ==
        16 * 4 * 128 * (64 + 128 + 128 + 128) + 128 * 4);
}

}  // namespace test
