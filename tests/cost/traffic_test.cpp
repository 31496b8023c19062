#include <catch2/catch_test_macros.hpp>

#include <cstdint>

#include "trace_builder.hpp"

namespace layerprof::cost_test {

TEST_CASE("A conditional view moves bytes only when it copies", "[cost]") {
  for (const char* name : {"aten::reshape", "aten::contiguous", "aten::to", "aten::flatten"}) {
    CAPTURE(name);
    TraceBuilder builder;
    const auto viewed = builder.alias(builder.add(name, {tensor("self", {2, 6})}, {{12}}));
    const auto copied = builder.add(name, {tensor("self", {2, 6})}, {{12}});
    const Counts counts = count_ops(builder.trace);
    CHECK(is_view(builder.trace, builder.trace.ops[viewed]));
    CHECK_FALSE(is_view(builder.trace, builder.trace.ops[copied]));
    CHECK(counts.ops[viewed].bytes == 0);
    CHECK(counts.ops[copied].bytes == 2 * 12 * 4);
  }
}

TEST_CASE("TorchScript's oneDNN constants and broadcasts do no arithmetic", "[cost]") {
  const OpCount constant = count_call("prim::ConstantMKLDNNTensor", {}, {{2, 6}});
  CHECK(constant.flops == 0);
  CHECK(constant.bytes == 0);

  // Its schema names no arguments.
  const char* broadcast = "prim::BroadcastMKLDNNTensors";
  const Given x = tensor("", {2, 6});
  const OpCount expanded = count_call(broadcast, {x, tensor("", {6})}, {{2, 6}, {2, 6}});
  CHECK(expanded.flops == 0);
  CHECK(expanded.bytes > 0);
  TraceBuilder builder;
  builder.alias(builder.add(broadcast, {x, x}, {{2, 6}, {2, 6}}));
  CHECK(count_ops(builder.trace).ops[0].bytes == 0);
}

TEST_CASE("A nested reshape is told from a copy by what it calls", "[cost]") {
  TraceBuilder builder;
  const Given x = tensor("self", {2, 6});
  const auto outer = builder.add("aten::relu", {x}, {{2, 6}});
  const auto viewed = builder.add("aten::reshape", {x}, {{12}}, outer);
  builder.add("aten::view", {x}, {{12}}, viewed);
  const auto copied = builder.add("aten::reshape", {x}, {{12}}, outer);
  builder.add("aten::clone", {x}, {{2, 6}}, copied);
  builder.add("aten::_unsafe_view", {x}, {{12}}, copied);
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.ops[viewed].bytes == 0);
  CHECK(counts.ops[copied].bytes == 2 * 12 * 4);
}

TEST_CASE("An in-place operator is no view, unless it only changes the shape", "[cost]") {
  TraceBuilder builder;
  const Given x = written(tensor("self", {10}));
  builder.alias(builder.add("aten::relu_", {x}, {{10}}));
  builder.alias(builder.add("aten::unsqueeze_", {x}, {{1, 10}}));
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.ops[0].bytes == 80);
  CHECK(counts.ops[1].bytes == 0);
}

TEST_CASE("Dropout costs nothing in evaluation", "[cost]") {
  const auto dropout = [](bool train) {
    return count_call("aten::dropout_",
                      {written(tensor("self", {10})), real("p", 0.5), integer("train", train)},
                      {{10}});
  };
  CHECK(dropout(false).flops == 0);
  CHECK(dropout(false).bytes == 0);
  CHECK(dropout(true).flops == 20);
  CHECK(dropout(true).bytes == 80);
}

TEST_CASE("A lookup reads only what it picks", "[cost]") {
  const Given ids = tensor("indices", {2, 3}, 8);
  const std::int64_t picked = 2 * 3 * 16;
  CHECK(count_call("aten::embedding", {tensor("weight", {1000, 16}), ids}, {{2, 3, 16}}).bytes ==
        48 + picked * 4 + picked * 4);
  CHECK(
      count_call("quantized::embedding_byte", {tensor("weight", {1000, 16}, 1), ids}, {{2, 3, 16}})
          .bytes == 48 + picked + picked * 4);
  CHECK(count_call("aten::index", {tensor("self", {1000, 16}), ids}, {{2, 3, 16}}).bytes ==
        48 + picked * 4 + picked * 4);
  const OpCount bag =
      count_call("aten::embedding_bag", {tensor("weight", {1000, 16}), ids}, {{2, 16}});
  CHECK(bag.bytes == 48 + picked * 4 + 2 * 16 * 4);
  CHECK(bag.flops == picked);
}

TEST_CASE("An update in place writes only its part", "[cost]") {
  const Given cache = tensor("self", {1000, 16});
  const Given index = tensor("index", {1}, 8);
  const Given source = tensor("source", {1, 16});
  CHECK(count_call("aten::index_copy_", {written(cache), index, source}, {{1000, 16}}).bytes ==
        8 + 64 + 64);
  CHECK(count_call("aten::index_copy", {cache, index, source}, {{1000, 16}}).bytes ==
        64'000 + 8 + 64 + 64'000);
}

TEST_CASE("Templates and destinations are not read", "[cost]") {
  const Given x = tensor("self", {10});
  CHECK(count_call("aten::zeros_like", {x}, {{10}}).bytes == 40);
  CHECK(count_call("aten::new_ones", {x}, {{2}}).bytes == 8);
  CHECK(count_call("aten::empty_like", {x}, {{10}}).bytes == 0);
  CHECK(count_call("aten::expand_as", {x, tensor("other", {5, 10})}, {{5, 10}}).bytes == 0);
  CHECK(
      count_call("aten::type_as", {tensor("self", {10}, 2), tensor("other", {99})}, {{10}}).bytes ==
      20 + 40);
  CHECK(count_call("aten::copy_", {written(x), tensor("src", {10})}, {{10}}).bytes == 80);
  CHECK(count_call("aten::neg", {x, written(tensor("out", {10}))}, {{10}}).bytes == 80);
}

TEST_CASE("A tensor that is passed twice is read once", "[cost]") {
  TraceBuilder builder;
  builder.add("aten::mul", {tensor("self", {10}), none("other")}, {{10}});
  auto& arguments = builder.trace.ops[0].arguments;
  arguments[1].tensors = arguments[0].tensors;
  CHECK(count_ops(builder.trace).ops[0].bytes == 80);
}

}  // namespace layerprof::cost_test
