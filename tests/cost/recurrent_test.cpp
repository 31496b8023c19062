#include <catch2/catch_test_macros.hpp>

#include <array>
#include <cstdint>
#include <vector>

#include "trace_builder.hpp"

namespace layerprof::cost_test {
namespace {

// The total length of `batch` sequences.
std::int64_t random_packed_steps(Dice& dice, std::int64_t batch, std::int64_t longest) {
  std::int64_t steps = 0;
  for (std::int64_t item = 0; item < batch; ++item) steps += dice.between(1, longest);
  return steps;
}

}  // namespace

TEST_CASE("Random recurrent stacks match a loop over their steps", "[cost]") {
  struct Kind {
    const char* name;
    std::int64_t gates;
    std::int64_t unit_flops;
  };
  const auto kinds =
      std::to_array<Kind>({{"aten::rnn_tanh", 1, 2}, {"aten::gru", 3, 10}, {"aten::lstm", 4, 13}});
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Kind kind = kinds[dice.below(3)];
    const bool lstm = kind.gates == 4;
    const std::int64_t layers = dice.between(1, 3);
    const std::int64_t directions = dice.between(1, 2);
    const std::int64_t features = dice.between(1, 5);
    const std::int64_t hidden = dice.between(2, 5);
    const std::int64_t emitted = lstm ? dice.between(1, hidden) : hidden;
    const std::int64_t batch = dice.between(1, 3);
    const std::int64_t longest = dice.between(1, 4);
    const bool bias = dice.toss();
    const bool packed = dice.toss();
    const std::int64_t steps = packed ? random_packed_steps(dice, batch, longest) : batch * longest;

    const std::int64_t projection_macs = emitted < hidden ? emitted : 0;
    const std::int64_t bias_flops = bias ? 2 * kind.gates : 0;
    std::vector<Shape> params;
    std::int64_t macs = 0;
    std::int64_t elementwise = 0;
    for_each_index({layers, directions}, [&](const Shape& cell) {
      const std::int64_t width = cell[0] == 0 ? features : emitted * directions;
      params.push_back({kind.gates * hidden, width});
      params.push_back({kind.gates * hidden, emitted});
      if (bias) params.insert(params.end(), 2, Shape{kind.gates * hidden});
      if (emitted < hidden) params.push_back({emitted, hidden});
      for_each_index({steps, hidden}, [&](const Shape&) {
        macs += kind.gates * (width + emitted) + projection_macs;
        elementwise += kind.unit_flops + bias_flops;
      });
    });

    std::vector<Shape> states{{layers * directions, batch, emitted}};
    if (lstm) states.push_back({layers * directions, batch, hidden});
    const Shape leading = packed ? Shape{steps} : Shape{longest, batch};
    const OpCount count =
        count_call(kind.name,
                   {tensor(packed ? "data" : "input", joined(leading, {features})),
                    tensors("hx", states), tensors("params", params)},
                   {joined(leading, {emitted * directions})});
    REQUIRE(count.macs == macs);
    REQUIRE(elementwise_of(count) == elementwise);
  }
}

TEST_CASE("An LSTM has the same count in every backend", "[cost]") {
  const Given input = tensor("input", {5, 2, 8});
  const Shape state{1, 2, 16};
  const Shape output{5, 2, 16};
  const std::vector<Shape> params{{64, 8}, {64, 16}, {64}, {64}};
  const std::int64_t flops = 2 * 15'360 + 5 * 2 * 16 * (13 + 8);

  CHECK(count_call("aten::quantized_lstm",
                   {input, tensors("hx", {state, state}), tensors("params", params)}, {output})
            .flops == flops);
  CHECK(count_call("aten::_cudnn_rnn",
                   {input, tensors("weight", params), tensor("hx", state), tensor("cx", state),
                    integer("mode", 2)},
                   {output})
            .flops == flops);
  CHECK(count_call("aten::mkldnn_rnn_layer",
                   {input, tensor("weight0", params[0]), tensor("weight1", params[1]),
                    tensor("weight2", {64}), tensor("weight3", {64}), integer("mode", 2),
                    integer("hidden_size", 16), integer("has_biases", true)},
                   {output})
            .flops == flops);
  CHECK(5 * count_call("aten::lstm_cell",
                       {tensor("input", {2, 8}), tensors("hx", {{2, 16}, {2, 16}}),
                        tensor("w_ih", params[0]), tensor("w_hh", params[1]), tensor("b_ih", {64}),
                        tensor("b_hh", {64})},
                       {{2, 16}, {2, 16}})
                .flops ==
        flops);
}

}  // namespace layerprof::cost_test
