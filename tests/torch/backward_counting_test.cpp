// Backward MACs of random layers, against counts that go through every multiplication.

#include <functional>
#include <random>

#include "torch/support.hpp"

namespace test::backward_counting {

using Operands = std::vector<Tensor>;

class Draw {
 public:
  explicit Draw(unsigned seed) : engine_(seed) {}

  std::int64_t operator()(int low, int high) {
    return low + static_cast<std::int64_t>(engine_() % (high - low + 1));
  }

  bool coin() { return (*this)(0, 1) == 1; }

  /// At least one of them needs a gradient.
  Operands operands(const Shapes& shapes) {
    Operands all;
    for (const Shape& shape : shapes) all.push_back(torch::randn(shape).requires_grad_(coin()));
    all[(*this)(0, static_cast<int>(all.size()) - 1)].requires_grad_(true);
    return all;
  }

 private:
  std::mt19937 engine_;
};

static std::int64_t needs(const Tensor& tensor) { return tensor.requires_grad() ? 1 : 0; }

static layerprof::Totals totals_of(const Operands& operands,
                                   const std::function<Tensor(const Operands&)>& function) {
  const Profile profile = LayerProfiler(layerprof::with_forward(function), operands)
                              .profile({.metrics = {Metric::compute}, .backward = true});
  CHECK(profile.uncounted_ops.empty());
  return profile.totals;
}

/// A product of ones has in each element the number of multiplications that went into it.
static std::int64_t multiplications(Operands operands,
                                    const std::function<Tensor(const Operands&)>& product) {
  for (Tensor& operand : operands) operand = torch::ones(operand.sizes());
  return product(operands).sum().item<std::int64_t>();
}

static void check_product(const Operands& operands,
                          const std::function<Tensor(const Operands&)>& product) {
  CAPTURE(operands[0].sizes(), operands[1].sizes(), needs(operands[0]), needs(operands[1]));
  const layerprof::Totals totals = totals_of(operands, product);
  const std::int64_t forward = multiplications(operands, product);
  CHECK(totals.macs - totals.backward_macs == forward);
  CHECK(totals.backward_macs == forward * (needs(operands[0]) + needs(operands[1])));
}

TEST_CASE("random convolutions cost their multiplications for each gradient") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Draw draw(seed);
    const bool transposed = draw.coin();
    const std::int64_t groups = draw(1, 3);
    const std::int64_t channels = draw(1, 3);
    Shape input{draw(1, 3), groups * channels};
    Shape weight{groups * draw(1, 3), channels};
    if (transposed) weight = {groups * channels, draw(1, 3)};
    Shape stride;
    Shape dilation;
    for (std::int64_t dims = draw(1, 3); dims > 0; --dims) {
      input.push_back(draw(5, 8));
      weight.push_back(draw(1, 3));
      stride.push_back(draw(1, 2));
      dilation.push_back(draw(1, 2));
    }
    const Shape none(stride.size(), 0);
    check_product(draw.operands({input, weight}), [&](const Operands& of) {
      return torch::convolution(of[0], of[1], {}, stride, none, dilation, transposed, none, groups);
    });
  }
}

TEST_CASE("random products cost their multiplications for each gradient") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Draw draw(seed);
    const std::int64_t depth = draw(1, 5);
    const std::int64_t batch = draw(1, 3);
    const auto shape = [&](Shape matrix) {
      const std::int64_t rank = draw(1, 4);
      if (rank == 1) return Shape{depth};
      if (rank > 2) matrix.insert(matrix.begin(), draw.coin() ? batch : 1);
      if (rank > 3) matrix.insert(matrix.begin(), 2);
      return matrix;
    };
    const Shape left = shape({draw(1, 4), depth});
    check_product(draw.operands({left, shape({depth, draw(1, 4)})}),
                  [](const Operands& of) { return of[0].matmul(of[1]); });
    check_product(draw.operands({left, {draw(1, 4), depth}}),
                  [](const Operands& of) { return torch::linear(of[0], of[1]); });
    check_product(draw.operands({{batch, draw(1, 4), depth}, {depth, batch, draw(1, 4)}}),
                  [](const Operands& of) { return torch::einsum("bik,kbj->jbi", of); });
    check_product(draw.operands({{batch, depth}, {2, 1, depth}}),
                  [](const Operands& of) { return torch::linalg_vecdot(of[0], of[1]); });
    check_product(draw.operands({{batch, depth}, {depth}}), [&](const Operands& of) {
      return torch::zeros({2, batch})[0].addmv_(of[0], of[1]);
    });
  }
}

TEST_CASE("fused attention has the backward MACs of attention that is written out") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Draw draw(seed);
    const Shape queries{draw(1, 2), draw(1, 3), draw(2, 6), 8};
    const Shape keys{queries[0], queries[1], draw(2, 6), 8};
    const Operands qkv = draw.operands({queries, keys, keys});
    const std::int64_t product = layerprof::numel(queries) * keys[2];
    const std::int64_t of_scores = needs(qkv[0]) + needs(qkv[1]);
    const std::int64_t wanted = product * (of_scores + needs(qkv[2]) + (of_scores > 0 ? 1 : 0));
    const bool causal = draw.coin();
    CHECK(totals_of(qkv, [&](const Operands& of) {
            return torch::scaled_dot_product_attention(of[0], of[1], of[2], {}, 0, causal);
          }).backward_macs == wanted);
    CHECK(totals_of(qkv, [](const Operands& of) {
            return of[0].matmul(of[1].mT()).softmax(-1).matmul(of[2]);
          }).backward_macs == wanted);
  }
}

template <class Layer, class Options>
static void check_recurrent(Draw& draw, std::int64_t gates) {
  const std::int64_t features = draw(2, 5);
  const std::int64_t hidden = draw(2, 5);
  const std::int64_t layers = draw(1, 3);
  const std::int64_t directions = draw(1, 2);
  Layer layer(Options(features, hidden)
                  .num_layers(layers)
                  .bidirectional(directions == 2)
                  .bias(draw.coin()));
  const bool frozen = draw.coin();
  for (const Tensor& parameter : layer->parameters()) parameter.set_requires_grad(!frozen);
  const Tensor x =
      torch::randn({draw(2, 5), draw(1, 3), features}).requires_grad_(frozen || draw.coin());
  std::int64_t wanted = 0;
  for (std::int64_t cell = 0; cell < layers * directions; ++cell) {
    const bool first = cell < directions;
    const std::int64_t of_weights = frozen ? 0 : 1;
    for (std::int64_t step = 0; step < x.size(0) * x.size(1); ++step) {
      wanted += gates * hidden * (first ? features : directions * hidden) *
                (of_weights + (first ? needs(x) : 1));
      wanted += gates * hidden * hidden * (of_weights + 1);
    }
  }
  const Profile profile =
      LayerProfiler(layer, x).profile({.metrics = {Metric::compute}, .backward = true});
  CAPTURE(gates, frozen, needs(x), layers, directions);
  CHECK(profile.totals.backward_macs == wanted);
  CHECK(profile.uncounted_ops.empty());
}

TEST_CASE("random recurrent layers count every step's hidden product, fused or not") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Draw draw(seed);
    check_recurrent<nn::LSTM, nn::LSTMOptions>(draw, 4);
    check_recurrent<nn::GRU, nn::GRUOptions>(draw, 3);
    check_recurrent<nn::RNN, nn::RNNOptions>(draw, 1);
  }
}

TEST_CASE("operators that contract nothing have backward FLOPs, and no backward MACs") {
  using Function = std::function<Tensor(const Tensor&)>;
  const auto backward_flops = [](const Function& function) {
    const layerprof::Totals totals = totals_of({torch::randn({2, 3, 4, 4}, torch::requires_grad())},
                                               [&](const Operands& of) { return function(of[0]); });
    CHECK(totals.backward_macs == 0);
    return totals.backward_flops;
  };
  constexpr std::int64_t all = 96;
  CHECK(backward_flops([](const Tensor& x) { return x.relu(); }) == all);
  CHECK(backward_flops([](const Tensor& x) { return torch::gelu(x); }) == 2 * all);
  CHECK(backward_flops([](const Tensor& x) { return x.softmax(1); }) == 4 * all);
  CHECK(backward_flops([](const Tensor& x) { return torch::layer_norm(x, {4}); }) == 9 * all);
  CHECK(backward_flops([](const Tensor& x) { return torch::max_pool2d(x, 2); }) == all / 4);
  CHECK(backward_flops([](const Tensor& x) { return torch::avg_pool2d(x, 3, 1); }) == 9 * all / 4);
  CHECK(backward_flops([](const Tensor& x) { return torch::adaptive_avg_pool2d(x, {3, 3}); }) ==
        6 * 6 * 6);
  CHECK(backward_flops([](const Tensor& x) {
          return torch::upsample_bilinear2d(x, {8, 8}, false);
        }) == 8 * 4 * all);
  CHECK(backward_flops([](const Tensor& x) { return x.narrow(1, 0, 1); }) == 0);
  CHECK(backward_flops([](const Tensor& x) { return std::get<0>(x.topk(2)); }) == 0);
  for (const Function& function : std::vector<Function>{
           [](const Tensor& x) { return torch::group_norm(x, 3); },
           [](const Tensor& x) { return nn::functional::instance_norm(x); },
           [](const Tensor& x) { return torch::grid_sampler(x, x.narrow(3, 0, 2), 0, 0, false); },
           [](const Tensor& x) { return torch::reflection_pad2d(x, {1, 1, 1, 1}); },
           [](const Tensor& x) { return torch::cdist(x.view({48, 2}), x.view({48, 2})); },
           [](const Tensor& x) { return x.inverse(); },
           [](const Tensor& x) { return torch::fft::rfft(x).abs(); },
           [](const Tensor& x) { return torch::mse_loss(x, x.flip(0)); },
           [](const Tensor& x) { return torch::embedding(x.view({24, 4}), torch::arange(5)); },
           [](const Tensor& x) {
             return nn::functional::cross_entropy(x, torch::ones({2, 4, 4}, torch::kInt64));
           }})
    CHECK(backward_flops(function) > 0);
}

}  // namespace test::backward_counting
