// ONNX export. Each export is run by ONNX Runtime, and compared here with LibTorch's own result.

#include "variants/support.hpp"

namespace test {

template <class Model>
static void check_zoo_export(const Tensor& batch, const std::string& layer) {
  auto model = trained<Model>();
  const ScratchFolder folder;
  const Tensor one = batch.slice(0, 0, 1);
  layerprof::export_onnx(model, one, folder / "m.onnx",
                         {.input_names = {"x"}, .dynamic_batch = true});
  const layerprof::LoadedModel exported = layerprof::load_onnx(folder / "m.onnx");
  CHECK(exported.input_names == Names{"x"});
  CHECK(difference(model(batch).detach(), run(exported, batch)) < 1e-4);
  const Profile ours = counted(model, batch);
  const Profile theirs = counted(exported, batch);
  CHECK(theirs.totals.macs == ours.totals.macs);
  CHECK(theirs.layer(layer).macs == ours.layer(layer).macs);
  CHECK(theirs.layer(layer).params == ours.layer(layer).params);
  CHECK(theirs.uncounted_ops.empty());
}

TEST_CASE("every zoo model exports with its layers' names, and matches at another batch size") {
  check_zoo_export<zoo::Mlp>(torch::randn({6, 784}), "fc2");
  check_zoo_export<zoo::CifarCnn>(torch::randn({6, 3, 32, 32}), "classifier.1");
  check_zoo_export<zoo::ResNet18>(torch::randn({6, 3, 64, 64}), "layer2.0.downsample.0");
  check_zoo_export<zoo::MobileNetV2>(torch::randn({6, 3, 64, 64}), "features.3.conv.1.0");
  check_zoo_export<zoo::Transformer>(torch::randint(1000, {6, 16}), "blocks.1.attn.qkv");
  check_zoo_export<zoo::LstmClassifier>(torch::randint(1000, {6, 16}), "lstm");
}

/// On an input of batch x 4 x 6 x 6, recorded at a batch of 2 and run at 6.
static void check_lowering(const Function& function) {
  const ScratchFolder folder;
  const Tensor input = torch::randn({6, 4, 6, 6});
  const int opset = GENERATE(17, 21);
  layerprof::export_onnx(model_of(function), input.slice(0, 0, 2), folder / "m.onnx",
                         {.opset = opset, .dynamic_batch = true, .max_error = 1e9});
  const torch::NoGradGuard no_grad;
  const std::vector<Tensor> wanted = function(input);
  const std::vector<Tensor> got =
      layerprof::detail::tensors_in(layerprof::load_onnx(folder / "m.onnx").forward(input));
  REQUIRE(got.size() == wanted.size());
  for (std::size_t at = 0; at < got.size(); ++at) {
    CAPTURE(at);
    CHECK(got[at].scalar_type() == wanted[at].scalar_type());
    CHECK(difference(wanted[at].to(torch::kDouble), got[at].to(torch::kDouble)) < 1e-4);
  }
}

TEST_CASE("long chains of writes and views export to graphs that grow in proportion") {
  constexpr std::int64_t links = 3000;
  const Tensor weight = torch::eye(2);
  const auto chains = model_of([&](const Tensor& x) {
    Tensor sum = x.clone();
    Tensor view = sum;
    Tensor turned = weight;
    for (std::int64_t link = 0; link < links; ++link) {
      view = view.t();
      turned = turned.t();
    }
    for (std::int64_t link = 0; link < links; ++link) sum.add_(1);
    return std::vector{view.mm(turned)};
  });
  const ScratchFolder folder;
  const Tensor x = torch::ones({2, 2});
  CHECK(layerprof::export_onnx(chains, x, folder / "m.onnx", {.batch_dims = {std::nullopt}}).nodes <
        2 * links + 10);
  CHECK(run(layerprof::load_onnx(folder / "m.onnx"), x).eq(links + 1).all().item<bool>());
}

TEST_CASE("a numbered name that is taken is passed over") {
  layerprof::detail::onnx_export::Builder builder;
  CHECK(Names{builder.unique("a_1"), builder.unique("a"), builder.unique("a")} ==
        Names{"a_1", "a", "a_2"});
}

TEST_CASE("arithmetic, activations and reductions lower") {
  check_lowering([](const Tensor& x) -> std::vector<Tensor> {
    const Tensor whole = (x * 9).to(torch::kLong);
    return {torch::add(x, x.abs().sqrt(), 3),
            1 - x,
            whole / 4,
            torch::floor_divide(whole, 4),
            whole % 4,
            x % 0.7,
            x.pow(2),
            x.exp().rsqrt(),
            x.clamp(-0.5, 1),
            x.clamp_min(0.1),
            torch::hardtanh(x, 0, 6),
            torch::leaky_relu(x, 0.2),
            torch::elu(x),
            torch::silu(x),
            torch::mish(x),
            torch::hardswish(x),
            torch::hardsigmoid(x),
            torch::gelu(x),
            torch::gelu(x, "tanh"),
            torch::glu(x, 1),
            torch::softplus(x, 2),
            torch::prelu(x, torch::linspace(0, 1, 4)),
            x.softmax(1),
            x.log_softmax(-1),
            whole != 0,
            (x > 0) & (whole < 4.5),
            torch::where(x > 0, x, 2),
            x.masked_fill(x.lt(0).logical_not(), -1),
            x.sum({1, 3}),
            x.mean(),
            x.mean(2, true),
            x.amax({2, 3}),
            std::get<1>(x.min(1)),
            x.argmax(-1),
            (x > 2).any(1),
            x.var(1),
            x.std({2, 3}, false, true),
            x.norm(2, 1),
            x.cumsum(2),
            std::get<0>(x.topk(2, 1)),
            x / x.size(0),
            torch::maximum(x, x.sin())};
  });
}

TEST_CASE("views, indexing and factories lower") {
  check_lowering([](const Tensor& x) -> std::vector<Tensor> {
    const std::int64_t batch = x.size(0);
    const Tensor picks = torch::tensor({3, 0, -1});
    return {x.view({batch * 4, 36}),
            x.permute({0, 2, 3, 1}).flatten(1),
            x.transpose(0, 1),
            x.movedim(1, -1),
            x.slice(2, 1, -1, 2),
            x.narrow(0, 1, batch - 1),
            x.select(1, -1),
            x.chunk(2, 1)[1],
            x.split(4, 2)[1],
            x.unbind(1)[2],
            torch::cat({x, x * 2}, 0),
            torch::stack({x, -x}, -1),
            x.roll({2, -1}, {2, 3}),
            x.flip({3}),
            torch::constant_pad_nd(x, {1, 2, 0, 3}, 7),
            torch::reflection_pad2d(x, {1, 2, 2, 0}),
            x.repeat({1, 2, 1, 1}),
            x.repeat_interleave(2, 1),
            x.tril(1),
            torch::pixel_shuffle(x, 2),
            x.index({torch::indexing::Slice(), picks}),
            x.index({torch::indexing::Slice(), picks, picks}),
            x.index_select(2, picks.abs()),
            x.gather(1, x.argmax(1, true)),
            torch::ones({1, 5}).expand({batch, 5}),
            torch::full_like(x, 3),
            torch::arange(batch),
            x,
            x};
  });
}

TEST_CASE("writes in place lower, through views too") {
  check_lowering([](const Tensor& x) -> std::vector<Tensor> {
    const Tensor y = x * 2;
    const Tensor earlier = y.flatten(1);
    y.relu_();
    y.select(1, 0).slice(1, 2, 4).add_(x.select(1, 1).slice(1, 0, 2));
    const Tensor filled = torch::zeros({x.size(0), 8});
    filled.slice(1, 2, 6).copy_(x.mean({2, 3}));
    const Tensor mask = torch::zeros({6});
    const Tensor before = x + mask;
    mask.slice(0, 0, 3).fill_(1);
    const Tensor row = torch::ones({6});
    row.slice(0, 1, 2).copy_(x.sum());
    return {y, earlier, filled, before, x + mask, row};
  });
}

TEST_CASE("convolutions, pooling, norms and attention lower") {
  const Tensor w = torch::randn({4, 2, 3, 3});
  const Tensor even = torch::randn({3, 4, 2, 2});
  const Tensor v = torch::rand({4}) + 0.5;
  const Tensor m = torch::randn({6, 6});
  check_lowering([=](const Tensor& x) -> std::vector<Tensor> {
    const Shape one{1, 1};
    const Shape two{2, 2};
    return {torch::conv2d(x, w, v, two, one, one, 2),
            torch::conv2d(x, even, {}, one, "same", one, 1),
            torch::conv_transpose2d(x, w, {}, two, one, one),
            torch::conv1d(x.flatten(2), even.flatten(2)),
            torch::max_pool2d(x, 3, 2, 1),
            torch::max_pool2d(x, 3, 2, 0, 1, true),
            torch::avg_pool2d(x, 3, 2, 1),
            torch::adaptive_avg_pool2d(x, {3, 2}),
            torch::adaptive_avg_pool2d(x, {4, 5}),
            torch::upsample_nearest2d(x, {12, 18}),
            torch::upsample_bilinear2d(x, {9, 12}, false),
            torch::upsample_bilinear2d(x, {9, 12}, true),
            torch::group_norm(x, 2, v, v),
            torch::instance_norm(x, v, {}, {}, {}, true, 0.1, 1e-5, false),
            torch::layer_norm(x, {6, 6}),
            torch::rms_norm(x, {6}, m[0]),
            torch::einsum("bcij,bcjk->bik", {x, x}),
            torch::baddbmm(m, x.select(1, 0), x.select(1, 1), 2, 3),
            x.matmul(m),
            torch::scaled_dot_product_attention(x, x, x, m),
            torch::scaled_dot_product_attention(x, x, x, m > 1),
            torch::scaled_dot_product_attention(x, x.slice(1, 0, 2), x.slice(1, 2, 4), {}, 0, true,
                                                0.3, true)};
  });
}

TEST_CASE("recurrent layers and the fused encoder layer lower") {
  nn::GRU gru(nn::GRUOptions(6, 5).num_layers(2).bidirectional(true).batch_first(true));
  nn::LSTM lstm(nn::LSTMOptions(6, 5).bidirectional(true).bias(false));
  nn::LSTMCell cell(6, 5);
  const auto random = [](const Shape& shape) { return torch::randn(shape) / 3; };
  const std::vector<Tensor> w{random({18, 6}), random({18}), random({6, 6}), random({6}),
                              random({8, 6}),  random({8}),  random({6, 8})};
  check_lowering([=](const Tensor& image) mutable -> std::vector<Tensor> {
    const Tensor x = image.select(1, 0).contiguous();
    const auto [states, last] = gru(x);
    const auto encoded = [&](bool norm_first) {
      return torch::_transformer_encoder_layer_fwd(x, 6, 2, w[0], w[1], w[2], w[3], norm_first,
                                                   norm_first, 1e-5, w[3], w[3], w[3], w[3], w[4],
                                                   w[5], w[6], w[3]);
    };
    return {states,
            last,
            std::get<1>(std::get<1>(lstm(x.transpose(0, 1)))),
            std::get<0>(cell(x.select(1, 0))),
            encoded(false),
            encoded(true)};
  });
}

TEST_CASE("a weight that is used many times is stored once") {
  nn::GRUCell cell(32, 32);
  nn::Conv1d lone(4, 4, 1);
  nn::Sequential holder(cell, lone);
  const auto unrolled = layerprof::with_forward(holder, [&](Tensor x) {
    for (int step = 0; step < 5; ++step) x = cell(lone(x), x);
    return x;
  });
  const ScratchFolder folder;
  const Tensor input = torch::randn({4, 32});
  layerprof::export_onnx(unrolled, input, folder / "m.onnx");
  CHECK(counted(layerprof::load_onnx(folder / "m.onnx"), input).totals.params ==
        2 * 96 * (32 + 1) + 4 * (4 + 1));
}

TEST_CASE("operators without a lowering are listed together, and no file is written") {
  const auto special = [](const Tensor& x) { return x.lgamma(); };
  nn::Sequential model(nn::Functional(special), nn::ReLU(), nn::Functional(special),
                       nn::Functional([](const Tensor& x) { return x.cumprod(1); }));
  const ScratchFolder folder;
  folder.write("m.onnx", "old");
  CHECK_THROWS_MATCHES(layerprof::export_onnx(model, torch::rand({1, 4}), folder / "m.onnx"),
                       layerprof::Error, says("aten::cumprod, in 3\naten::lgamma, in 0, 2"));
  CHECK(read_file(folder / "m.onnx") == "old");

  const auto fixed = model_of([](const Tensor& x) { return std::vector{x.view({1, 4}) * 2}; });
  CHECK_THROWS_MATCHES(layerprof::export_onnx(fixed, torch::rand({1, 4}), folder / "m.onnx",
                                              {.dynamic_batch = true}),
                       layerprof::Error, says("the batch cannot be dynamic"));
}

}  // namespace test
