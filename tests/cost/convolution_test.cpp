#include <catch2/catch_test_macros.hpp>

#include <cstdint>
#include <string>

#include "trace_builder.hpp"

namespace layerprof::cost_test {

TEST_CASE("A convolution has the documented figures", "[cost]") {
  const OpCount count = count_call(
      "aten::conv2d",
      {tensor("input", {1, 3, 32, 32}), tensor("weight", {16, 3, 3, 3}), tensor("bias", {16})},
      {{1, 16, 32, 32}});
  CHECK(count.macs == 442'368);
  CHECK(count.flops == 2 * 442'368 + 16 * 32 * 32);
  CHECK(count.bytes == 79'616);
}

TEST_CASE("Random convolutions match a loop over their windows", "[cost]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::int64_t dims = dice.between(1, 3);
    const bool transposed = dice.toss();
    const bool bias = dice.toss();
    const std::int64_t groups = dice.between(1, 3);
    const std::int64_t in = groups * dice.between(1, 2);
    const std::int64_t out = groups * dice.between(1, 2);
    const Shape batch = dice.toss() ? Shape{dice.between(1, 2)} : Shape{};

    Shape input_size;
    Shape output_size;
    Shape kernel;
    for (std::int64_t dim = 0; dim < dims; ++dim) {
      kernel.push_back(dice.between(1, 3));
      const std::int64_t reach = dice.between(1, 2) * (kernel.back() - 1) + 1;
      const std::int64_t stride = dice.between(1, 3);
      const std::int64_t padding = dice.between(0, (reach - 1) / 2);
      const std::int64_t size = reach + dice.between(0, 2);
      std::int64_t windows = 0;
      for (std::int64_t at = -padding; at + reach <= size + padding; at += stride) ++windows;
      input_size.push_back(size);
      output_size.push_back(transposed ? (size - 1) * stride + reach - 2 * padding : windows);
    }

    std::int64_t macs = 0;
    for_each_index({in, out}, [&](const Shape& channels) {
      if (channels[0] / (in / groups) != channels[1] / (out / groups)) return;
      for_each_index(joined(joined(batch, transposed ? input_size : output_size), kernel),
                     [&](const Shape&) { ++macs; });
    });

    const Shape output = joined(joined(batch, {out}), output_size);
    const Shape channels = transposed ? Shape{in, out / groups} : Shape{out, in / groups};
    const std::string own_name =
        (transposed ? "aten::conv_transpose" : "aten::conv") + std::to_string(dims) + "d";
    for (const std::string& name : {own_name, std::string("aten::_convolution")}) {
      const OpCount count =
          count_call(name,
                     {tensor("input", joined(joined(batch, {in}), input_size)),
                      tensor("weight", joined(channels, kernel)), tensor_if(bias, "bias", {out}),
                      integer("transposed", transposed)},
                     {output});
      REQUIRE(count.macs == macs);
      REQUIRE(elementwise_of(count) == (bias ? numel(output) : 0));
    }
  }
}

TEST_CASE("Backend convolutions have the MACs of the plain one", "[cost]") {
  const Shape input{2, 4, 8, 8};
  const Shape output{2, 6, 6, 6};
  const std::int64_t outputs = 2 * 6 * 6 * 6;
  const std::int64_t macs = outputs * 4 * 3 * 3;

  const OpCount packed = count_call("quantized::conv2d_add_relu",
                                    {tensor("qx", input), tensor("qaccum", output),
                                     tensors("packed_weight", {{6, 4, 3, 3}, {6}})},
                                    {output});
  CHECK(packed.macs == macs);
  CHECK(elementwise_of(packed) == 3 * outputs);

  const OpCount reordered =
      count_call("onednn::qconv_pointwise",
                 {tensor("qx", input), real("x_scale", 1), tensor("qw", {3, 3, 4, 6}), none("bias"),
                  text("attr", "none")},
                 {output});
  CHECK(reordered.macs == macs);
  CHECK(elementwise_of(reordered) == 0);

  CHECK(count_call("quantized::conv_transpose2d",
                   {tensor("qx", {1, 4, 3, 3}), tensors("packed_weight", {{4, 2, 2, 2}})},
                   {{1, 2, 6, 6}})
            .macs == 288);
}

TEST_CASE("conv_tbc has its channels last", "[cost]") {
  CHECK(count_call("aten::conv_tbc",
                   {tensor("self", {10, 2, 4}), tensor("weight", {3, 4, 5}), tensor("bias", {5})},
                   {{8, 2, 5}})
            .macs == 8 * 2 * 5 * 3 * 4);
}

TEST_CASE("An empty batch costs nothing", "[cost]") {
  CHECK(count_call("aten::conv1d", {tensor("input", {0, 3, 8}), tensor("weight", {4, 3, 3})},
                   {{0, 4, 6}})
            .flops == 0);
}

}  // namespace layerprof::cost_test
