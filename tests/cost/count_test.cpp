#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "trace_builder.hpp"

namespace layerprof::cost_test {
namespace {

using Catch::Matchers::ContainsSubstring;
using OpIndices = std::vector<trace::Index>;

trace::Index add_on_square(TraceBuilder& builder, const char* name,
                           trace::Index parent = trace::none) {
  return builder.add(name, {tensor("self", {4, 4}), tensor("other", {4, 4})}, {{4, 4}}, parent);
}

}  // namespace

TEST_CASE("An operator with a formula hides its children", "[cost]") {
  TraceBuilder builder;
  const auto matmul = add_on_square(builder, "aten::matmul");
  const auto mm = add_on_square(builder, "aten::mm", matmul);
  add_on_square(builder, "myops::kernel", mm);
  builder.add("aten::conv2d", {}, {}, matmul);
  const Counts counts = count_ops(builder.trace);
  REQUIRE(counts.ops.size() == 4);
  CHECK(counts.ops[matmul].macs == 64);
  CHECK(counts.ops[mm].macs == 64);
  CHECK(counts.uncounted.empty());
}

TEST_CASE("An operator without a formula sums its children", "[cost]") {
  TraceBuilder builder;
  const auto outer = add_on_square(builder, "myops::block");
  const auto inner = add_on_square(builder, "myops::part", outer);
  add_on_square(builder, "aten::mm", inner);
  add_on_square(builder, "aten::add", outer);
  const auto unknown = add_on_square(builder, "myops::kernel", outer);
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.ops[outer].macs == 64);
  CHECK(counts.ops[outer].flops == 128 + 16);
  CHECK(counts.ops[outer].bytes == 3 * 64);
  CHECK(counts.uncounted == OpIndices{unknown});
}

TEST_CASE("A kernel of its own is more than what it calls", "[cost]") {
  TraceBuilder builder;
  const auto kernel = add_on_square(builder, "myops::kernel");
  add_on_square(builder, "aten::mm", kernel);
  builder.trace.ops[kernel].own_kernel = true;
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.ops[kernel].macs == 64);
  CHECK(counts.uncounted == OpIndices{kernel});
}

TEST_CASE("Unknown is not zero", "[cost]") {
  TraceBuilder builder;
  const auto childless = add_on_square(builder, "myops::kernel");
  const auto allocating = add_on_square(builder, "myops::kernel");
  for (const char* name : {"aten::empty", "aten::view", "aten::copy_", "aten::fill_"}) {
    add_on_square(builder, name, allocating);
  }
  const auto namesake = add_on_square(builder, "myops::relu");
  const auto bare = add_on_square(builder, "relu");
  const auto unreadable = builder.add("aten::conv2d", {}, {});
  const Counts counts = count_ops(builder.trace);
  CHECK(counts.uncounted == OpIndices{childless, allocating, namesake, bare, unreadable});
  CHECK(counts.ops[childless].bytes == 3 * 64);
}

TEST_CASE("A user's formulas add to ours and override them", "[cost]") {
  TraceBuilder builder;
  const auto own = add_on_square(builder, "myops::gemm");
  const auto in_place = add_on_square(builder, "myops::gemm_");
  const auto overridden = add_on_square(builder, "aten::mm");
  const auto freed = add_on_square(builder, "myops::shuffle");
  add_on_square(builder, "aten::mm", freed);

  CostTable table;
  table.set("myops::gemm",
            [](const OpCall& op) { return Cost{.macs = numel(op.output()) * op.shape(0).back()}; });
  table.set_free("aten::mm");
  table.set("aten::mm",
            [](const OpCall&) { return Cost{.macs = 1, .elementwise = 5, .bytes = 9}; });
  table.set_free("myops::shuffle");

  const Counts counts = count_ops(builder.trace, table);
  CHECK(counts.uncounted.empty());
  CHECK(counts.ops[own].macs == 64);
  CHECK(counts.ops[in_place].macs == 64);
  CHECK(counts.ops[overridden].flops == 7);
  CHECK(counts.ops[overridden].bytes == 9);
  CHECK(counts.ops[freed].flops == 0);
  CHECK(counts.ops[freed].bytes == 3 * 64);
}

TEST_CASE("The table refuses what could never apply", "[cost]") {
  CostTable table;
  CHECK_THROWS_WITH(table.set_free("gemm"), ContainsSubstring("namespace"));
  CHECK_THROWS_WITH(table.set_free("aten::add.Tensor"), ContainsSubstring("overload"));
  CHECK_THROWS_AS(table.set("myops::gemm", nullptr), UsageError);
}

TEST_CASE("A formula reads arguments by position and by name", "[cost]") {
  TraceBuilder builder;
  builder.add("myops::mix",
              {tensors("parts", {{2, 3}, {4}}), integer("steps", 7), integers("sizes", {1, 2}),
               real("scale", 0.5), text("mode", "fast"), none("bias")},
              {{5}});
  const OpCall op(builder.trace, builder.trace.ops[0]);
  CHECK(op.shapes("parts") == std::vector<Shape>{{2, 3}, {4}});
  CHECK(op.size(0, -1) == 3);
  CHECK(op.integer(1) == 7);
  CHECK(op.flag("steps"));
  CHECK(op.integers("sizes") == Shape{1, 2});
  CHECK(op.real("scale") == 0.5);
  CHECK(op.text("mode") == "fast");
  CHECK_FALSE(op.has("bias"));
  CHECK_FALSE(op.has(9));
  CHECK_THROWS_WITH(op.shape(5), ContainsSubstring("myops::mix") && ContainsSubstring("'bias'"));
  CHECK_THROWS_WITH(op.integer("step"), ContainsSubstring("'step'") && ContainsSubstring("steps"));
  CHECK_THROWS_AS(op.integer("sizes"), UsageError);
  CHECK_THROWS_AS(op.size(0, 2), UsageError);
  CHECK_THROWS_AS(op.output(1), UsageError);
}

TEST_CASE("A mistake in a user's formula stops the count", "[cost]") {
  TraceBuilder builder;
  add_on_square(builder, "myops::gemm");
  CostTable table;
  table.set("myops::gemm", [](const OpCall& op) { return Cost{.macs = op.integer("depth")}; });
  CHECK_THROWS_WITH(count_ops(builder.trace, table), ContainsSubstring("'depth'"));
  table.set("myops::gemm", [](const OpCall&) { return Cost{.macs = -1}; });
  CHECK_THROWS_WITH(count_ops(builder.trace, table), ContainsSubstring("negative"));
}

TEST_CASE("A count past 64 bits is an error", "[cost]") {
  const Shape huge{std::int64_t{1} << 22, std::int64_t{1} << 22};
  CHECK_THROWS_WITH(count_call("aten::mm", {tensor("self", huge), tensor("mat2", huge)}, {huge}),
                    ContainsSubstring("aten::mm") && ContainsSubstring("64 bits"));
}

TEST_CASE("No built-in name is empty or listed twice", "[cost]") {
  std::set<std::string> seen{""};
  std::vector<std::string> repeated;
  for (const auto family : detail::cost::builtin_families) {
    for (const detail::cost::Builtin& entry : family) {
      for (const std::string& name : detail::split(entry.names, " ")) {
        if (!seen.insert(name).second) repeated.push_back(name);
      }
    }
  }
  CAPTURE(repeated);
  CHECK(repeated.empty());
}

}  // namespace layerprof::cost_test
