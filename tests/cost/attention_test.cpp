#include <catch2/catch_test_macros.hpp>

#include <cstdint>
#include <vector>

#include "trace_builder.hpp"

namespace layerprof::cost_test {

TEST_CASE("Random grouped-query cross attention matches a loop", "[cost]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::int64_t batch = dice.between(1, 3);
    const std::int64_t key_heads = dice.between(1, 2);
    const std::int64_t heads = key_heads * dice.between(1, 3);
    const std::int64_t queries = dice.between(1, 5);
    const std::int64_t keys = dice.between(1, 5);
    const std::int64_t width = dice.between(1, 4);
    const std::int64_t value_width = dice.between(1, 4);
    const bool causal = dice.toss();
    const bool shared_queries = dice.toss();

    std::int64_t macs = 0;
    std::int64_t scores = 0;
    for_each_index({batch, heads, queries, keys}, [&](const Shape&) {
      macs += width + value_width;
      ++scores;
    });
    for (const char* name : {"aten::scaled_dot_product_attention",
                             "aten::_scaled_dot_product_flash_attention_for_cpu"}) {
      const OpCount count =
          count_call(name,
                     {tensor("query", {shared_queries ? 1 : batch, heads, queries, width}),
                      tensor("key", {batch, key_heads, keys, width}),
                      tensor("value", {batch, key_heads, keys, value_width}), real("dropout_p", 0),
                      integer("is_causal", causal)},
                     {{batch, heads, queries, value_width}});
      REQUIRE(count.macs == macs);
      REQUIRE(elementwise_of(count) == scores * (causal ? 7 : 6));
    }
    REQUIRE(count_call("aten::_flash_attention_forward",
                       {tensor("query", {batch, queries, heads, width}),
                        tensor("key", {batch, keys, key_heads, width}),
                        tensor("value", {batch, keys, key_heads, value_width})},
                       {{batch, queries, heads, value_width}})
                .macs == macs);
  }
}

TEST_CASE("Fused multi-head attention counts its projections", "[cost]") {
  const auto macs = [](const Shape& query, const Shape& key) {
    return count_call("aten::_native_multi_head_attention",
                      {tensor("query", query), tensor("key", key), tensor("value", key),
                       integer("embed_dim", 16), integer("num_head", 2)},
                      {query})
        .macs;
  };
  CHECK(macs({1, 8, 16}, {1, 8, 16}) == 10'240);
  CHECK(macs({3, 8, 16}, {3, 5, 16}) == 3 * ((8 + 5 + 5 + 8) * 16 * 16 + 2 * 8 * 5 * 16));
}

TEST_CASE("A fused encoder layer equals the sum of its steps", "[cost]") {
  const auto layer = [](const Shape& source, const Shape& lengths = {}) {
    std::vector<Given> arguments{tensor("src", source), integer("embed_dim", 16),
                                 integer("num_heads", 2), tensor("ffn_weight_1", {32, 16}),
                                 none("mask")};
    if (!lengths.empty()) arguments.push_back(integers("nested_lengths", lengths));
    return count_call("aten::_transformer_encoder_layer_fwd", arguments, {source});
  };
  const OpCount dense = layer({1, 8, 16});
  CHECK(dense.macs == 18'432);
  const std::int64_t biases = 8 * (48 + 16 + 32 + 16);
  const std::int64_t scores = 2 * 8 * 8 * 6;
  const std::int64_t activation = 8 * 32;
  const std::int64_t residuals_and_norms = 2 * 8 * 16 * (1 + 7);
  CHECK(elementwise_of(dense) == biases + scores + activation + residuals_and_norms);

  const OpCount nested = layer({11, 16}, {8, 3});
  CHECK(nested.macs == dense.macs + layer({1, 3, 16}).macs);
  CHECK(nested.flops == dense.flops + layer({1, 3, 16}).flops);
}

TEST_CASE("Attention on a nested tensor counts each sequence by itself", "[cost]") {
  CHECK(count_call("aten::scaled_dot_product_attention",
                   {tensor("query", {5, 8}), tensor("key", {5, 8}), tensor("value", {5, 8}),
                    integers("nested_lengths", {2, 3})},
                   {{5, 8}})
            .macs == 2 * (2 * 2 + 3 * 3) * 8);
}

}  // namespace layerprof::cost_test
