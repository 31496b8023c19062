// Operators that come with other libraries, by their schemas.

#include <catch2/catch_test_macros.hpp>

#include <layerprof/cost/logical_weights.hpp>

#include "trace_builder.hpp"

namespace layerprof::cost_test {
namespace {

/// Makes an argument's tensor a weight.
void register_weight(trace::Trace& trace, std::size_t argument, const char* dtype, bool parameter) {
  trace::Tensor& held = trace.tensors[trace.ops.back().arguments[argument].tensors[0]];
  held.dtype = dtype;
  held.weight = trace.weights.size();
  trace.weights.push_back(
      {.shape = held.shape, .dtype = dtype, .bytes = held.bytes, .parameter = parameter});
}

}  // namespace

TEST_CASE("What is dequantized is a parameter, unless the pass writes to it", "[cost]") {
  TraceBuilder builder;
  builder.add("quantized_decomposed::dequantize_per_channel",
              {tensor("input", {8, 4}, 1), tensor("scales", {8}), none("zero_points")}, {{8, 4}});
  register_weight(builder.trace, 0, "int8", false);
  register_weight(builder.trace, 1, "float32", true);
  CHECK(count_ops(builder.trace).ops[0].flops == 2 * 32);
  builder.trace.weights.push_back({.shape = {8, 4}, .dtype = "float32", .bytes = 128});
  const auto weights = detail::cost::WeightReader::read(builder.trace).weights;
  CHECK(weights[0].parameter);
  CHECK_FALSE(weights[1].parameter);
  CHECK_FALSE(weights[2].parameter);  // The unused original.

  builder.add("aten::zero_", {written(tensor("self", {8, 4}, 1))}, {{8, 4}});
  builder.trace.tensors[builder.trace.ops[1].arguments[0].tensors[0]].weight = 0;
  CHECK_FALSE(detail::cost::WeightReader::read(builder.trace).weights[0].parameter);
}

TEST_CASE("A packed weight is unpacked once", "[cost]") {
  TraceBuilder builder;
  builder.add("aten::_weight_int4pack_mm",
              {tensor("self", {1, 128}), tensor("mat2", {2, 1, 32, 4})}, {{1, 16}});
  register_weight(builder.trace, 1, "int32", true);
  builder.trace.ops.push_back(builder.trace.ops[0]);
  builder.trace.ops[1].end = 2;
  CHECK(detail::cost::WeightReader::read(builder.trace).weights[0].shape == Shape{16, 128});
  builder.trace.weights[0].shape = {16, 100};  // As a runtime lists one that was padded.
  CHECK(detail::cost::WeightReader::read(builder.trace).weights[0].shape == Shape{16, 100});
}

TEST_CASE("Two float4 numbers in an element both count", "[cost]") {
  TraceBuilder builder;
  builder.add("aten::_scaled_mm", {tensor("self", {4, 16}, 1), tensor("mat2", {16, 8}, 1)},
              {{4, 8}});
  builder.trace.tensors[0].dtype = "float4_e2m1fn_x2";
  register_weight(builder.trace, 1, "float4_e2m1fn_x2", true);
  CHECK(count_ops(builder.trace).ops[0].macs == 4 * 32 * 8);
  CHECK(numel(detail::cost::WeightReader::read(builder.trace).weights[0].shape) == 32 * 8);
}

TEST_CASE("Each row of a grouped product meets one expert", "[cost]") {
  const OpCount count = count_call(
      "transformers::grouped_mm_fallback",
      {tensor("input", {2, 16}), tensor("weight", {8, 16, 4}), tensor("offs", {8})}, {{2, 4}});
  CHECK(count.macs == 2 * 16 * 4);
  CHECK(count.bytes == 4 * (2 * 16 + 2 * 16 * 4 + 8 + 2 * 4));
}

TEST_CASE("Detection operators say what they assume of the boxes", "[cost]") {
  TraceBuilder builder;
  builder.add("torchvision::nms", {tensor("dets", {10, 4})}, {{3}});
  for (const std::int64_t ratio : {2, -1}) {
    builder.add("torchvision::roi_align",
                {tensor("input", {1, 3, 8, 8}), integer("sampling_ratio", ratio)}, {{5, 3, 2, 2}});
  }
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.ops[0].flops == 12 * 45);
  CHECK(counts.ops[1].flops == 60 * 8 * 4);
  REQUIRE(counts.assumed.size() == 2);
  CHECK(counts.assumed[0].second.certainty == Certainty::at_most);
  CHECK(counts.assumed[1].first == 2);
}

}  // namespace layerprof::cost_test
