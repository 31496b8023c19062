#pragma once

// Shape inference for the operators that libonnx does not know: the commonest of ONNX Runtime's,
// so that a language model is counted without a run, and those that stand for a loop's wiring.

#include <onnx/defs/schema.h>
#include <onnx/defs/shape_inference.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include <layerprof/runtime/onnx/read/bounded_rules.hpp>
#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

/// None unless all of its sizes are numbers.
inline std::optional<Shape> fixed_shape(const ONNX_NAMESPACE::TensorShapeProto& stated) {
  Shape shape;
  for (const auto& dim : stated.dim()) {
    if (!dim.has_dim_value() || dim.dim_value() < 0) return std::nullopt;
    shape.push_back(dim.dim_value());
  }
  return shape;
}

inline void describe_type(ONNX_NAMESPACE::TypeProto& described, int type, const Shape& shape) {
  auto& tensor = *described.mutable_tensor_type();
  tensor.set_elem_type(type);
  tensor.mutable_shape()->clear_dim();
  for (const std::int64_t size : shape) tensor.mutable_shape()->add_dim()->set_dim_value(size);
}

class ShapeRules final : public ONNX_NAMESPACE::ISchemaRegistry {
 public:
  static const ShapeRules& instance() {
    static const ShapeRules rules;
    return rules;
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  const ONNX_NAMESPACE::OpSchema* GetSchema(const std::string& key, int version,
                                            const std::string& domain) const override {
    if (const auto* schema = ONNX_NAMESPACE::OpSchemaRegistry::Schema(key, version, domain)) {
      const std::scoped_lock lock(mutex_);
      if (!bounded_.contains(schema)) bounded_.emplace(schema, bounded(*schema));
      return &bounded_.at(schema);
    }
    const auto found = rules_.find(domain + "::" + key);
    return found == rules_.end() ? nullptr : &found->second;
  }

 private:
  using Context = ONNX_NAMESPACE::InferenceContext;

  ShapeRules() {
    add("", "SimplifiedLayerNormalization", like_input);
    add("com.microsoft",
        "MoE QMoE Gelu FastGelu BiasGelu QuickGelu RotaryEmbedding SkipLayerNormalization "
        "SkipSimplifiedLayerNormalization",
        like_input);
    add("com.microsoft", "MatMulNBits MatMulBnb4", packed_product);
    add("com.microsoft", "GroupQueryAttention", grouped_attention);
    add("com.microsoft", "GatherBlockQuantized", packed_lookup);
    add("com.microsoft", "MultiHeadAttention", multi_head_attention);
    add(own_domain, "Carry", like_input);
    add(own_domain, "Unstack", unstack);
    add(own_domain, "Stack", stack);
  }

  void add(const std::string& domain, const char* types, void (*rule)(Context&)) {
    for (const std::string& type : split(types, " "))
      rules_[join({domain, type}, "::")]
          .SetName(type)
          .SetDomain(domain)
          .TypeAndShapeInferenceFunction(rule);
  }

  static std::optional<Shape> shape_at(const Context& node, std::size_t place) {
    const auto* type = place < node.getNumInputs() ? node.getInputType(place) : nullptr;
    if (type == nullptr || !type->tensor_type().has_shape()) return std::nullopt;
    return fixed_shape(type->tensor_type().shape());
  }

  static std::optional<std::int64_t> value_at(const Context& node, std::size_t place) {
    if (place >= node.getNumInputs()) return std::nullopt;
    const TensorProto* stored = node.getInputData(place);
    const auto* computed = node.getSymbolicInput(place);
    std::optional<Integers> values;
    if (computed != nullptr) values = fixed_shape(*computed);
    if (stored != nullptr) values = integers_of(*stored);
    return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
  }

  static std::int64_t attribute(const Context& node, const char* name, std::int64_t otherwise = 0) {
    const AttributeProto* found = node.getAttribute(name);
    return found == nullptr ? otherwise : found->i();
  }

  /// Gives the output at `place` a shape, and the dtype of the input at `like`.
  static void give(Context& node, std::size_t place, const Shape& shape, std::size_t like = 0) {
    if (place >= node.getNumOutputs()) return;
    describe_type(*node.getOutputType(place), node.getInputType(like)->tensor_type().elem_type(),
                  shape);
  }

  /// Outputs 0 and 3 are like the input: the latter is the sum in a SkipLayerNormalization.
  static void like_input(Context& node) {
    if (node.getNumInputs() == 0 || node.getInputType(0) == nullptr) return;
    for (std::size_t place = 0; place < node.getNumOutputs(); place += 3)
      *node.getOutputType(place) = *node.getInputType(0);
  }

  static void packed_product(Context& node) {
    std::optional<Shape> shape = shape_at(node, 0);
    if (!shape || shape->empty() || shape->back() != attribute(node, "K") ||
        attribute(node, "transB", 1) == 0)
      return;
    shape->back() = attribute(node, "N");
    give(node, 0, *shape);
  }

  /// Rows of a table, which the scales give their dtype. Bytes may hold several values each.
  static void packed_lookup(Context& node) {
    const std::optional<Shape> table = shape_at(node, 0);
    std::optional<Shape> shape = shape_at(node, 1);
    if (!table || table->size() != 2 || !shape || !shape_at(node, 2) ||
        attribute(node, "gather_axis") != 0)
      return;
    const bool bytes = node.getInputType(0)->tensor_type().elem_type() == TensorProto::UINT8;
    shape->push_back(table->back() *
                     (bytes ? 8 / std::clamp<std::int64_t>(attribute(node, "bits", 4), 1, 8) : 1));
    give(node, 0, *shape, 2);
  }

  /// Of separate queries, keys and values, with a cache that grows.
  static void multi_head_attention(Context& node) {
    const std::optional<Shape> query = shape_at(node, 0);
    const std::optional<Shape> value = shape_at(node, 2);
    const std::int64_t heads = attribute(node, "num_heads");
    if (!query || !value || query->size() != 3 || value->size() != 3 || heads < 1 ||
        node.hasInput(8))
      return;
    give(node, 0, {query->at(0), query->at(1), value->at(2)});
    const std::optional<Shape> past = node.hasInput(6) ? shape_at(node, 6) : Shape(4);
    if (!past || past->size() != 4) return;
    give(node, 1, {value->at(0), heads, past->at(2) + value->at(1), query->at(2) / heads});
    give(node, 2, {value->at(0), heads, past->at(2) + value->at(1), value->at(2) / heads});
  }

  /// The cache grows to the total length, unless it has room for that already.
  static void grouped_attention(Context& node) {
    std::optional<Shape> query = shape_at(node, 0);
    const std::int64_t heads = attribute(node, "num_heads");
    const std::int64_t shared = attribute(node, "kv_num_heads");
    if (!query || query->size() != 3 || heads < 1 || node.getNumInputs() < 7) return;
    const std::int64_t width = query->back() / (node.hasInput(1) ? heads : heads + 2 * shared);
    query->back() = heads * width;
    give(node, 0, *query);
    const auto total = value_at(node, 6);
    std::optional<Shape> cache =
        node.hasInput(3) ? shape_at(node, 3) : Shape{query->front(), shared, 0, width};
    if (!total || !cache || cache->size() != 4) return;
    cache->at(2) = std::max(cache->at(2), *total);
    for (const std::size_t place : {1, 2}) give(node, place, *cache, node.hasInput(3) ? 3 : 0);
  }

  /// Output 0 is one slice of the input. Output 1 is a vector as long as there are slices.
  static void unstack(Context& node) {
    std::optional<Shape> shape = shape_at(node, 0);
    const auto axis = shape ? axis_in(attribute(node, "axis"), std::ssize(*shape)) : std::nullopt;
    if (!axis) return;
    give(node, 1, {shape->at(*axis)});
    shape->erase(shape->begin() + *axis);
    give(node, 0, *shape);
  }

  /// Stacks the input as many times as the second input is long, or else `rounds` times.
  static void stack(Context& node) {
    std::optional<Shape> shape = shape_at(node, 0);
    const auto axis =
        shape ? axis_in(attribute(node, "axis"), std::ssize(*shape) + 1) : std::nullopt;
    const auto length =
        node.getNumInputs() > 1 ? shape_at(node, 1) : Shape{attribute(node, "rounds")};
    if (!axis || !length) return;
    shape->insert(shape->begin() + *axis, length->at(0));
    give(node, 0, *shape);
  }

  std::map<std::string, ONNX_NAMESPACE::OpSchema> rules_;
  mutable std::mutex mutex_;
  mutable std::map<const ONNX_NAMESPACE::OpSchema*, ONNX_NAMESPACE::OpSchema> bounded_;
};

}  // namespace layerprof::detail::onnx_file
