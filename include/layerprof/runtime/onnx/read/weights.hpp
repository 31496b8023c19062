#pragma once

// Lists a model's weights. A stored tensor is a weight of the module that first reads it.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/runtime/onnx/read/constants.hpp>

namespace layerprof::detail::onnx_file {

/// A tensor whose shape is not known gets no elements.
inline trace::Tensor tensor_of(const TensorFacts& facts) {
  const ElementType type = element_type(facts.type);
  trace::Tensor tensor{.shape = facts.shape.value_or(Shape{0}),
                       .dtype = std::string(type.name),
                       .element_bytes = type.bytes_for(1)};
  tensor.bytes = bytes_of(tensor.shape, facts.type);
  // Several int4 share a byte. With `stored`, sizes come from `bytes` and not `element_bytes`.
  if (type.bits % 8 != 0) tensor.stored = numel(tensor.shape);
  return tensor;
}

/// The logical shape of an input that packs several weights into each byte, as in MatMulNBits.
inline std::optional<Shape> unpacked_shape(const NodeProto& node, int place, const Facts& facts) {
  const TensorFacts& stored = facts_about(facts, node.input(place));
  const std::int64_t bits = packed_bits(node, place);
  if (bits == 0 || stored.type != TensorProto::UINT8 || !stored.shape || stored.shape->empty())
    return std::nullopt;
  std::optional<Shape> shape = stored.shape;
  shape->back() = shape->back() * 8 / bits;
  if (is_op(node, "MatMulNBits MatMulBnb4")) shape = {integer_of(node, "N"), integer_of(node, "K")};
  if (is_op(node, "MatMulFpQ4")) shape = facts_about(facts, input_of(node, 2)).values;
  if (shape) bytes_of(*shape, 0);  // Refuses an impossible shape.
  return shape;
}

class WeightList {
 public:
  WeightList(const GraphProto& root, const Facts& facts, trace::Trace& trace)
      : constants(root, facts), root_(root), facts_(facts), trace_(trace) {
    for (const NodeProto* node : all_nodes(root)) {
      if (is_op(*node, "DynamicQuantizeLinear") && node->output_size() > 1)
        scales_.insert(node->output(1));
    }
  }

  Constants constants;

  /// Whether this input of a node is a weight, or a view of one. A value that is not stored, such
  /// as that of a ConstantOfShape, is one only as the weight of a convolution, norm or product.
  [[nodiscard]] bool is_weight(const NodeProto& node, int place) const {
    const Fixed* fixed = constants.find(node.input(place));
    const bool layer = contains(node.op_type(), "Conv") || contains(node.op_type(), "Norm") ||
                       is_op(node, "Gemm MatMul PRelu");
    return fixed != nullptr && (fixed->stored || (layer && place > 0)) &&
           std::ranges::any_of(fixed->sources, [&](const auto& source) { return counts(source); });
  }

  /// Lists what a weight of a node is made of, and returns the largest of that.
  Index add(const NodeProto& node, int place, Index module) {
    const bool rescales = is_op(node, "Mul") && scales_.contains(input_of(node, 0));
    const Index known = trace_.weights.size();
    const Index weight =
        add(node.input(place), module, constants.is_parameter(node, place) && !rescales);
    if (weight == none) return none;
    trace::Weight& listed = trace_.weights[weight];
    const std::optional<Shape> shape = unpacked_shape(node, place, facts_);
    if (shape && listed.bytes == tensor_of(facts_about(facts_, node.input(place))).bytes)
      listed.shape = *shape;
    if (weight >= known && !is_standard(node) && listed.shape.size() > 1 &&
        is_one_of(listed.dtype, "uint8 int8 int32 uint32"))
      doubtful_.push_back(weight);
    return weight;
  }

  Index add(const std::string& name, Index module, bool parameter) {
    const Fixed& fixed = *constants.find(name);
    Index first = none;
    for (const std::string& source : fixed.sources) {
      const Index weight = list(source, module, parameter && !constants.is_buffer(name));
      if (first == none) first = weight;
    }
    for (const std::string& scale : fixed.scales) list(scale, module, false);
    return first;
  }

  /// Lists the initializers that nothing reads.
  void finish() {
    for (const GraphProto* graph : all_graphs(root_)) {
      for (const TensorProto& tensor : graph->initializer()) list(tensor.name(), 0, false);
      for (const auto& sparse : graph->sparse_initializer()) {
        const Index weight = list(sparse.values().name(), 0, false);
        if (weight == none) continue;
        trace_.weights[weight].bytes =
            bytes_of(shape_of(sparse.values()), sparse.values().data_type()) +
            bytes_of(shape_of(sparse.indices()), sparse.indices().data_type());
      }
    }
    doubt(doubtful_,
          "a custom operator reads integer weights, which may be packed. They count as they are "
          "stored.");
    doubt(unpacked_by_hand(),
          "the graph unpacks integer weights with shifts and masks of its own, so they count as "
          "they are stored.");
  }

 private:
  void doubt(const std::vector<Index>& weights, const char* message) {
    if (weights.empty()) return;
    trace_.doubts.push_back(
        {.caveat = {.kind = CaveatKind::unknown_weights, .figures = {"params"}, .message = message},
         .weights = weights});
  }

  /// The integer matrices that reach a shift or a mask, directly or through lookups and reshapes.
  [[nodiscard]] std::vector<Index> unpacked_by_hand() const {
    NameSet names;
    const std::vector<const NodeProto*> nodes = all_nodes(root_);
    for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
      const NodeProto& node = **each;
      const bool leads =
          node.output_size() > 0 && names.contains(node.output(0)) && is_op(node, rearrangements);
      if (leads || is_op(node, "BitShift BitwiseAnd Mod")) names.insert(input_of(node, 0));
      if (is_op(node, "BitwiseAnd")) names.insert(input_of(node, 1));
    }
    std::set<Index> weights;
    for (const std::string& name : names) {
      const Fixed* fixed = constants.find(name);
      const auto found = fixed == nullptr ? listed_.end() : listed_.find(fixed->sources.front());
      if (found == listed_.end()) continue;
      const trace::Weight& weight = trace_.weights[found->second];
      if (std::ranges::count_if(weight.shape, [](std::int64_t size) { return size > 1; }) > 1 &&
          is_one_of(weight.dtype, "uint8 int8 uint16 int16 int32 uint32 int64 uint64"))
        weights.insert(found->second);
    }
    return {weights.begin(), weights.end()};
  }

  /// Lone numbers and sizes are no weights.
  [[nodiscard]] bool counts(const std::string& source) const {
    const TensorFacts& facts = facts_about(facts_, source);
    return facts.shape && !facts.shape->empty() &&
           (facts.type != TensorProto::INT64 || numel(*facts.shape) > 8);
  }

  Index list(const std::string& source, Index module, bool parameter) {
    if (!counts(source)) return none;
    const auto [entry, is_new] = listed_.try_emplace(source, trace_.weights.size());
    if (!is_new) return entry->second;
    const trace::Tensor tensor = tensor_of(facts_about(facts_, source));
    trace_.weights.push_back({name_in_file(source), module, tensor.shape, tensor.dtype,
                              tensor.bytes,
                              parameter && !is_one_of(tensor.dtype, "int64 bool string") &&
                                  !constants.is_buffer(source)});
    return entry->second;
  }

  const GraphProto& root_;
  const Facts& facts_;
  trace::Trace& trace_;
  std::unordered_map<std::string, Index> listed_;
  NameSet scales_;  ///< Activations' scales. A constant that multiplies one is a weight's scale.
  std::vector<Index> doubtful_;
};

}  // namespace layerprof::detail::onnx_file
