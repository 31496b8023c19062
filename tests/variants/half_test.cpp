// Half precision. The reference is the same module after LibTorch's own `to(dtype)`.

#include <ATen/autocast_mode.h>

#include <limits>

#include "variants/support.hpp"

namespace test::half_precision {

namespace detail = layerprof::detail;

/// `body` gets the output of one linear layer, and the module for its other weights.
struct Net : nn::Module {
  using Body = std::function<Tensor(Net&, const Tensor&)>;

  explicit Net(Body given) : body(std::move(given)) {}
  Tensor forward(const Tensor& x) { return body(*this, first(x)); }

  Body body;
  nn::Linear first = register_module("first", nn::Linear(16, 16));
  nn::Linear last = register_module("last", nn::Linear(16, 16));
  Tensor gain = register_parameter("gain", torch::rand({16}) + 0.5);
};

static std::shared_ptr<Net> net_of(const Net::Body& body) {
  torch::manual_seed(0);
  return std::make_shared<Net>(body);
}

static Tensor input() {
  torch::manual_seed(1);
  return torch::randn({4, 16});
}

static Tensor converted_result(const Net::Body& body, c10::ScalarType dtype) {
  const torch::NoGradGuard no_grad;
  const auto net = net_of(body);
  net->to(dtype);
  return net->forward(input().to(dtype)).to(torch::kFloat);
}

/// Without `asked`, it is recorded as a traced or an exported model is: with no second pass.
static Program variant(const Net::Body& body, c10::ScalarType dtype, bool asked) {
  const Program program(
      detail::variants::record_data(detail::make_workload(net_of(body), input()), {0}, asked));
  return dtype == torch::kHalf ? layerprof::to_fp16(program) : layerprof::to_bf16(program);
}

static Tensor normed(const Tensor& wide) {
  return wide * torch::rsqrt(wide.pow(2).mean(-1, true) + 1e-6);
}

static Tensor llama_block(Net& net, const Tensor& h) {
  const Tensor x = h * 1000;
  return x + net.last(net.gain * normed(x.to(torch::kFloat)).to(x.scalar_type())) * 1000;
}

static const std::map<std::string, Net::Body>& bodies() {
  static const std::map<std::string, Net::Body> all{
      {"a norm beside a residual connection", llama_block},
      {"type_as",
       [](Net& net, const Tensor& h) {
         const Tensor x = h * 1000;
         return net.last(
             (normed(x.to(torch::kFloat)) * (1 + net.gain.to(torch::kFloat))).type_as(x));
       }},
      {"softmax",
       [](Net& net, const Tensor& h) {
         return net.last(h.softmax(-1, torch::kFloat).to(h.scalar_type()));
       }},
      {"a sum",
       [](Net& /*net*/, const Tensor& h) {
         return (h.abs() * 2e4).sum(-1, false, torch::kFloat) / 1e6;
       }},
      {"an accumulator",
       [](Net& net, const Tensor& h) {
         Tensor sum = torch::zeros({4, 16}, torch::kFloat);
         for (int round = 0; round < 9; ++round) sum = sum + h.abs() * 2e4;
         return net.last((sum / 1e6).to(h.scalar_type()));
       }},
      {"a rotary table",
       [](Net& net, const Tensor& h) {
         const Tensor speeds = torch::pow(5e5, -torch::arange(16, torch::kFloat) / 16);
         const Tensor places = (torch::arange(4) + 5001).to(torch::kFloat).unsqueeze(1);
         const Tensor angles =
             places.to(torch::kFloat).matmul(speeds.unsqueeze(0).to(torch::kFloat));
         return net.last(h * angles.cos().to(h.scalar_type()));
       }},
      {"a state of zeros",
       [](Net& net, const Tensor& h) { return net.last(torch::zeros({4, 16}, h.options()) + h); }},
      {"a large divisor", [](Net& /*net*/, const Tensor& h) { return h * 2e4 / 1e6; }}};
  return all;
}

TEST_CASE("half precision gives what the converted module gives") {
  const c10::ScalarType dtype = GENERATE(torch::kHalf, torch::kBFloat16);
  const bool asked = GENERATE(true, false);
  for (const auto& [name, body] : bodies()) {
    CAPTURE(name, dtype, asked);
    const Program half = variant(body, dtype, asked);
    const Tensor got = run(half, input());
    CHECK(got.scalar_type() == torch::kFloat);
    CHECK(difference(converted_result(body, dtype), got) < 1e-6);
    CHECK(counted(half, input()).layer("first").weight_bytes == 2 * (16 * 16 + 16));
  }
}

TEST_CASE("a model that can be asked overflows where its own half precision does") {
  const Net::Body body = [](Net& /*net*/, const Tensor& h) {
    return normed((h * 1000).to(h.scalar_type()));
  };
  REQUIRE(converted_result(body, torch::kHalf).eq(0).all().item<bool>());
  const Program asked = variant(body, torch::kHalf, true);
  CHECK(run(asked, input()).eq(0).all().item<bool>());
  CHECK(asked.notes().empty());
  CHECK_THAT(variant(body, torch::kHalf, false).notes().at(0), ContainsSubstring("cannot tell"));

  const auto net = net_of(body);
  const Tensor before = net->gain.detach();
  layerprof::record_program(net, input());
  CHECK(net->gain.is_alias_of(before));
}

TEST_CASE("TorchScript keeps its casts, scripted, traced and frozen") {
  const auto net = net_of(llama_block);
  torch::jit::Module script("Block");
  script.register_attribute("training", c10::BoolType::get(), false);
  script.register_parameter("a", net->first->weight, false);
  script.register_parameter("b", net->first->bias, false);
  script.register_parameter("c", net->last->weight, false);
  script.register_parameter("d", net->last->bias, false);
  script.register_parameter("gain", net->gain, false);
  // Tracing writes the number of float32 for `x.dtype`.
  const std::string dtype = GENERATE("x.dtype", "6");
  script.define(fmt::format(R"(
def forward(self, input):
    x = torch.linear(input, self.a, self.b) * 1000
    wide = torch.to(x, 6)
    normed = wide * torch.rsqrt(wide.pow(2).mean(-1, True) + 1e-6)
    return x + torch.linear(self.gain * torch.to(normed, {}), self.c, self.d) * 1000
)",
                            dtype));
  const Tensor wanted = converted_result(llama_block, torch::kHalf);
  const Program half = layerprof::to_fp16(layerprof::record_program(script, input()));
  CHECK(difference(wanted, run(half, input())) < 1e-6);
  CHECK(half.notes().empty() == (dtype == "x.dtype"));
  const Program frozen =
      layerprof::to_fp16(layerprof::record_program(torch::jit::freeze(script), input()));
  CHECK(difference(wanted, run(frozen, input())) < 2e-3);
  CHECK(frozen.size_bytes() < layerprof::record_program(script, input()).size_bytes());
}

TEST_CASE("a cast that decomposing dropped is found by its check, and T5's way back is supplied") {
  const Net::Body body = [](Net& net, const Tensor& h) {
    const Tensor x = h * 1000;
    at::_assert_tensor_metadata(x, std::nullopt, std::nullopt, torch::kFloat);
    return net.last(net.gain * normed(x));
  };
  CHECK(difference(net_of(body)->forward(input()).detach(),
                   run(variant(body, torch::kHalf, false), input())) < 2e-3);
}

TEST_CASE("a mask of the least float32 gives no NaN, even in a row that it fills") {
  constexpr double least = std::numeric_limits<float>::lowest();
  const Tensor hidden = torch::ones({4, 16}).tril(-1).eq(0);
  const std::vector<Net::Body> masked{
      [&](Net& net, const Tensor& h) { return net.last(h.masked_fill(hidden, least).softmax(-1)); },
      [&](Net& net, const Tensor& h) {
        return net.last((h + hidden.to(h.scalar_type()) * least).softmax(-1));
      },
      [&](Net& /*net*/, const Tensor& h) {
        return torch::where(hidden, torch::scalar_tensor(least), h).softmax(-1);
      },
      [&](Net& /*net*/, const Tensor& h) {
        return h.add_(torch::full({4, 16}, least).masked_fill(~hidden, 0)).softmax(-1);
      }};
  const c10::ScalarType dtype = GENERATE(torch::kHalf, torch::kBFloat16);
  const bool asked = GENERATE(true, false);
  for (const Net::Body& body : masked) {
    CAPTURE(&body - masked.data(), dtype, asked);
    CHECK(difference(net_of(body)->forward(input()).detach(),
                     run(variant(body, dtype, asked), input())) < 0.02);
  }
}

TEST_CASE("a model of another dtype is named so, and has every variant") {
  const auto [dtype, name] =
      GENERATE(std::pair(torch::kBFloat16, "bf16"), std::pair(torch::kHalf, "fp16"),
               std::pair(torch::kDouble, "fp64"));
  torch::manual_seed(0);
  nn::Sequential model(nn::Conv2d(3, 8, 3), nn::ReLU(), nn::Conv2d(8, 8, 3), nn::Flatten(),
                       nn::Linear(128, 64), nn::GELU(), nn::Linear(64, 64));
  model->to(dtype);
  const Tensor images = torch::randn({2, 3, 8, 8}).to(dtype);
  const layerprof::Comparison result = layerprof::compare(
      model, images,
      {.variants = {"fp32", "dynamic-int8", "static-int8", "prune:0.02", layerprof::onnx_variant()},
       .batches = {{images}},
       .warmup = 0,
       .steps = 1});
  REQUIRE(result.variants.size() == 6);
  CHECK(result.variants[0].name == name);
  for (const layerprof::VariantResult& row : result.variants) {
    CAPTURE(name, row.name);
    CHECK(row.failure.empty());
    CHECK(row.relative_error < 0.05);
  }
  const auto bytes = static_cast<double>(c10::elementSize(dtype));
  CHECK(result.variants[1].compression == Catch::Approx(bytes / 4).epsilon(0.1));
  CHECK(result.variants[3].compression > 0.75 * bytes);
  CHECK(result.variants[4].sparsity == Catch::Approx(0.02).epsilon(0.05));

  const ScratchFolder folder;
  const auto exported =
      layerprof::export_onnx(model, images, folder / "m.onnx", {.dynamic_batch = true});
  CHECK(run(layerprof::load_onnx(folder / "m.onnx"), images).scalar_type() == dtype);
  CHECK(exported.size_bytes < result.variants[0].size_bytes * 11 / 10);
}

TEST_CASE("an autocast region is recorded with its casts") {
  const auto net = net_of([](Net& own, const Tensor& h) {
    at::autocast::set_autocast_enabled(at::kCPU, true);
    const Tensor narrow = torch::linear(h, own.last->weight, own.last->bias);
    at::autocast::set_autocast_enabled(at::kCPU, false);
    at::autocast::clear_cache();
    return narrow * own.gain;
  });
  const Tensor wanted = net->forward(input()).detach();
  const Program program = layerprof::record_program(net, input());
  CHECK(difference(wanted, run(program, input())) == 0);
  CHECK(difference(wanted, run(layerprof::to_fp16(program), input())) < 0.02);
  CHECK(difference(wanted, run(layerprof::dynamic_int8(program), input())) < 0.05);
  CHECK(difference(wanted, run(layerprof::to_onnx(program), input())) < 0.02);
  CHECK(layerprof::sparsity(layerprof::prune(program)) == 0.5);
}

}  // namespace test::half_precision
