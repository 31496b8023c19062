#include <catch2/catch_test_macros.hpp>

#include <cstdint>

#include "trace_builder.hpp"

namespace layerprof::cost_test {
namespace {

struct BatchShapes {
  Shape left;
  Shape right;
  Shape output;
};

// Batch dimensions that broadcast. A vector has none.
BatchShapes random_batches(Dice& dice, bool left_vector, bool right_vector) {
  Shape left;
  Shape right;
  Shape output;
  for (std::int64_t dims = dice.between(0, 3); dims > 0 && !(left_vector && right_vector); --dims) {
    const std::int64_t size = dice.between(1, 3);
    const bool left_full = right_vector || (!left_vector && dice.toss());
    if (!left_vector && (left_full || !left.empty())) left.push_back(left_full ? size : 1);
    if (!right_vector) right.push_back(!left_full || dice.toss() ? size : 1);
    output.push_back(size);
  }
  return {left, right, output};
}

}  // namespace

TEST_CASE("Random matmuls with broadcasting and vectors match a loop", "[cost]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const bool left_vector = dice.below(4) == 0;
    const bool right_vector = dice.below(4) == 0;
    auto [left, right, output] = random_batches(dice, left_vector, right_vector);
    const Shape rows = left_vector ? Shape{} : Shape{dice.between(1, 4)};
    const Shape columns = right_vector ? Shape{} : Shape{dice.between(1, 4)};
    const std::int64_t inner = dice.between(1, 5);
    left = joined(joined(left, rows), {inner});
    right = joined(joined(right, {inner}), columns);
    output = joined(joined(output, rows), columns);

    std::int64_t macs = 0;
    for_each_index(joined(output, {inner}), [&](const Shape&) { ++macs; });
    const OpCount count =
        count_call("aten::matmul", {tensor("self", left), tensor("other", right)}, {output});
    REQUIRE(count.macs == macs);
    REQUIRE(count.flops == 2 * macs);
  }
}

TEST_CASE("A linear layer has the same FLOPs however it runs", "[cost]") {
  const Given x = tensor("input", {10, 8});
  const Shape y{10, 16};
  const std::int64_t flops = 2 * 10 * 8 * 16 + 10 * 16;
  CHECK(
      count_call("aten::linear", {x, tensor("weight", {16, 8}), tensor("bias", {16})}, {y}).flops ==
      flops);
  CHECK(count_call("aten::addmm", {tensor("self", {16}), x, tensor("mat2", {8, 16})}, {y}).flops ==
        flops);
  CHECK(count_call("aten::matmul", {x, tensor("other", {8, 16})}, {y}).flops +
            count_call("aten::add_", {written(tensor("self", y)), tensor("other", {16})}, {y})
                .flops ==
        flops);
  CHECK(count_call("quantized::linear_dynamic", {x, tensors("W_prepack", {{16, 8}, {16}})}, {y})
            .flops == flops);
  CHECK(count_call("onednn::qlinear_pointwise",
                   {x, real("x_scale", 1), tensor("qw", {8, 16}, 1), tensor("bias", {16}),
                    text("post_op_name", "none")},
                   {y})
            .flops == flops);
}

TEST_CASE("Counts go past 32 bits", "[cost]") {
  CHECK(count_call("aten::linear",
                   {tensor("input", {1, 1024, 2048}), tensor("weight", {2048, 2048})},
                   {{1, 1024, 2048}})
            .macs == std::int64_t{1} << 32);
}

TEST_CASE("Batched products with an addend", "[cost]") {
  const Given left = tensor("batch1", {5, 2, 3});
  const Given right = tensor("batch2", {5, 3, 4});
  const OpCount summed =
      count_call("aten::addbmm", {tensor("self", {2, 4}), left, right}, {{2, 4}});
  CHECK(summed.macs == 5 * 2 * 3 * 4);
  CHECK(elementwise_of(summed) == 2 * 4);
  CHECK(count_call("aten::baddbmm", {tensor("self", {}), left, right, integer("beta", 0)},
                   {{5, 2, 4}})
            .flops == 2 * 5 * 2 * 3 * 4);
}

TEST_CASE("Products of vectors", "[cost]") {
  CHECK(count_call("aten::dot", {tensor("self", {7}), tensor("tensor", {7})}, {Shape{}}).macs == 7);
  CHECK(
      count_call("aten::inner", {tensor("self", {2, 7}), tensor("other", {3, 7})}, {{2, 3}}).macs ==
      2 * 3 * 7);
  CHECK(count_call("aten::linalg_vecdot",
                   {tensor("x", {5, 1, 3}), tensor("y", {4, 3}), integer("dim", 1)}, {{5, 3}})
            .macs == 5 * 4 * 3);
  const OpCount outer =
      count_call("aten::outer", {tensor("self", {3}), tensor("vec2", {4})}, {{3, 4}});
  CHECK(outer.macs == 0);
  CHECK(outer.flops == 12);
}

TEST_CASE("A chain of matrices is multiplied in its cheapest order", "[cost]") {
  CHECK(count_call("aten::linalg_multi_dot", {tensors("tensors", {{10, 2}, {2, 10}, {10}})}, {{10}})
            .macs == 2 * 10 + 10 * 2);
  CHECK(count_call("aten::chain_matmul", {tensors("matrices", {{10, 100}, {100, 5}, {5, 50}})},
                   {{10, 50}})
            .macs == 10 * 100 * 5 + 10 * 5 * 50);
  // The square, the fourth power, and that times the matrix.
  CHECK(count_call("aten::linalg_matrix_power", {tensor("self", {4, 4}), integer("n", 5)}, {{4, 4}})
            .macs == 3 * 4 * 4 * 4);
}

}  // namespace layerprof::cost_test
