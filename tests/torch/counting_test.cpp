// Real operators, with their counts worked out from the layers' settings.

#include <random>
#include <sstream>

#include "torch/support.hpp"

namespace test {

using layerprof::complexity;

/// The MACs of a function, which must hold no uncounted operator.
static std::int64_t macs_of(const std::function<Tensor()>& function, nn::Module* module = nullptr) {
  nn::Module none;
  const auto result =
      complexity(layerprof::with_forward(module == nullptr ? &none : module, function));
  CHECK(result.profile.uncounted_ops.empty());
  std::int64_t macs = 0;
  std::int64_t params = 0;
  for (const auto& layer : result.profile.layers) {
    macs += layer.macs;
    params += layer.params;
  }
  CHECK(macs == result.macs);
  CHECK(params == result.params);
  return result.macs;
}

TEST_CASE("complexity gives numbers, text and a tree") {
  const auto result = complexity(nn::Linear(2048, 2048), layerprof::input({1, 1024, 2048}));
  CHECK(result.macs == std::int64_t{1} << 32U);
  CHECK(result.macs_text == "4.29 GMac");
  CHECK(result.params_text == "4.20 M");
  CHECK_THAT(result.tree(), ContainsSubstring("Linear"));
}

TEST_CASE("the matmul family and attention, fused or not") {
  const auto r = [](c10::IntArrayRef shape) { return torch::ones(shape); };
  CHECK(macs_of([&] { return torch::einsum("bij,bjk->bik", {r({2, 3, 4}), r({2, 4, 5})}); }) ==
        120);
  CHECK(macs_of([&] { return r({3, 1, 2, 6}).matmul(r({4, 6, 5})); }) == 720);
  CHECK(macs_of([&] { return torch::linear(r({2, 5, 8}), r({16, 8}), r({16})); }) == 1280);
  const Tensor q = r({1, 2, 8, 4});
  CHECK(macs_of([&] { return torch::scaled_dot_product_attention(q, q, q); }) == 1024);
  CHECK(macs_of([&] { return q.matmul(q.mT()).softmax(-1).matmul(q); }) == 1024);
  const Tensor kv = r({1, 1, 3, 4});
  CHECK(macs_of([&] {
          return torch::scaled_dot_product_attention(q, kv, kv, {}, 0, false, {}, true);
        }) == 2 * 2 * 8 * 3 * 4);

  nn::MultiheadAttention attention(16, 2);
  const Tensor x = r({8, 1, 16});
  CHECK(macs_of([&] { return std::get<0>(attention(x, x, x)); }, attention.get()) == 10'240);
  const auto& p = attention->parameters();
  const Tensor y = r({1, 8, 16});
  CHECK(macs_of([&] {
          return torch::_transformer_encoder_layer_fwd(
              y, 16, 2, p[0], p[1], p[2], p[3], false, false, 1e-5, r({16}), r({16}), r({16}),
              r({16}), r({32, 16}), r({32}), r({16, 32}), r({16}));
        }) == 18'432);
}

TEST_CASE("recurrent layers count their real steps") {
  CHECK(complexity(nn::LSTM(8, 16), torch::ones({5, 2, 8})).macs == 15'360);
  const nn::LSTM deep(nn::LSTMOptions(64, 128).num_layers(2).bidirectional(true));
  CHECK(complexity(deep, torch::ones({50, 1, 64})).macs == 29'491'200);
  nn::GRU gru(4, 6);
  const auto packed =
      nn::utils::rnn::pack_padded_sequence(torch::ones({5, 2, 4}), torch::tensor({5, 2}));
  CHECK(macs_of([&] { return std::get<1>(gru->forward_with_packed_input(packed)); }, gru.get()) ==
        7 * 3 * 6 * (4 + 6));
}

TEST_CASE("random convolutions match a count by brute force") {
  std::mt19937 random(7);
  const auto pick = [&](std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution<std::int64_t>(low, high)(random);
  };
  for (int trial = 0; trial < 60; ++trial) {
    const std::int64_t groups = pick(1, 3);
    const bool transposed = pick(0, 1) == 1;
    Shape input{pick(1, 2), groups * pick(1, 2)};
    Shape weight{transposed ? input[1] : groups * pick(1, 2),
                 transposed ? pick(1, 2) : input[1] / groups};
    Shape stride;
    Shape dilation;
    for (std::int64_t dim = pick(1, 3); dim > 0; --dim) {
      input.push_back(pick(5, 8));
      weight.push_back(pick(1, 3));
      stride.push_back(pick(1, 3));
      dilation.push_back(pick(1, 2));
    }
    const Shape zeros(stride.size(), 0);
    // With ones and no padding, every multiply-accumulate adds one to the sum of the output.
    Tensor y;
    const std::int64_t macs = macs_of([&] {
      return y = torch::convolution(torch::ones(input), torch::ones(weight), {}, stride, zeros,
                                    dilation, transposed, zeros, groups);
    });
    CAPTURE(input, weight, stride, dilation, transposed, groups);
    CHECK(macs == y.sum().item<std::int64_t>());
  }
}

TEST_CASE("quantized, frozen and oneDNN models keep their counts") {
  const Profile dynamic = counted(fixture("dynamic_int8"), torch::randn({5, 1, 4}));
  CHECK(dynamic.layer("lstm").macs == 5 * 4 * 8 * (4 + 8));
  CHECK(dynamic.layer("lstm").params == 4 * 8 * (4 + 8 + 2));
  CHECK(dynamic.layer("fc").params == 18);
  CHECK(dynamic.uncounted_ops.empty());

  torch::jit::Module frozen = fixture("frozen");
  for (const torch::jit::Module& model :
       {fixture("static_int8"), fixture("frozen"), torch::jit::optimize_for_inference(frozen)}) {
    const Profile profile = counted(model, torch::randn({1, 3, 8, 8}));
    CAPTURE(names_of(profile));
    CHECK(profile.totals.macs == 4 * 6 * 6 * 27 + 4 * 4 * 4 * 18);
    CHECK(profile.totals.params == 4 * 28 + 4 * 19);
    CHECK(profile.uncounted_ops.empty());
  }
}

TEST_CASE("an operator without a formula is reported, and a formula may be overridden") {
  nn::Module none;
  const auto combine = layerprof::with_forward(
      none, [](const Tensor& x) { return at::_compute_linear_combination(x, x); });
  const auto unknown = complexity(combine, torch::ones({3, 3}));
  CHECK(unknown.profile.uncounted_ops == Names{"aten::_compute_linear_combination"});
  CHECK(unknown.macs_text.starts_with("at least"));

  layerprof::CostTable costs;
  costs.set("aten::relu", [](const auto& op) { return layerprof::Cost{.macs = op.size(0, 0)}; });
  CHECK(complexity(nn::ReLU(), torch::ones(7), costs).macs == 7);
}

TEST_CASE("the parameter report lists each tensor once") {
  nn::Sequential model(nn::Linear(100, 50), nn::BatchNorm1d(50));
  model[0]->parameters()[1].requires_grad_(false);
  const layerprof::ParameterReport report = layerprof::parameter_report(model);
  CHECK(report.tensors.size() == 7);
  CHECK(report.tensors[0].name == "0.weight");
  CHECK(report.tensors[0].bytes == 20'000);
  CHECK(report.params == 5150);
  CHECK(report.trainable_params == 5100);
  CHECK(report.buffers == 101);
  CHECK(report.fp16_bytes == 2 * 5150);
  std::ostringstream saved;
  torch::save(model, saved);
  CHECK(report.serialized_bytes == Catch::Approx(saved.str().size()).epsilon(0.02));
  CHECK(layerprof::parameter_report(fixture("net_scripted")).params == 16 + 2 * 64 + 3 * 8 + 27);
}

}  // namespace test
