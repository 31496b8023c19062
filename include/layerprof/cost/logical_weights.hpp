#pragma once

// What a quantized model's stored tensors are, from how its operators use them. A 32x32 tensor of
// uint8 that `_weight_int4pack_mm_for_cpu` multiplies 64 features by is a parameter of 32x64,
// whether it was registered as a parameter or a buffer, and its scales are buffers.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/cost/registry.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

struct LogicalWeights {
  std::vector<trace::Weight> weights{};  ///< Those of the trace, in order. Bytes stay as stored.
  std::vector<trace::Doubt> doubts{};
};

class WeightReader {
 public:
  static LogicalWeights read(const trace::Trace& trace) {
    return std::move(WeightReader(trace).result_);
  }

 private:
  /// Their second argument holds output features x input features, in whatever layout.
  static constexpr std::string_view packed_products =
      "aten::_weight_int4pack_mm aten::_weight_int4pack_mm_for_cpu "
      "aten::_weight_int4pack_mm_with_scales_and_zeros aten::_dyn_quant_matmul_4bit "
      "aten::_mixed_dtypes_linear quantized::int4mm_packed_weight_cpu";
  /// Either of their first two arguments may be a weight, of as many elements as it shows.
  static constexpr std::string_view narrow_products =
      "aten::_weight_int8pack_mm aten::_int_mm aten::_scaled_mm aten::_scaled_mm_v2 "
      "aten::_scaled_grouped_mm aten::_scaled_grouped_mm_v2 torchao::int_matmul "
      "torchao::int_scaled_matmul";
  static constexpr std::string_view unpacking_steps =
      "aten::bitwise_and aten::__and__ aten::bitwise_right_shift aten::__rshift__";

  explicit WeightReader(const trace::Trace& trace) : trace_(trace), result_{trace.weights} {
    if (trace.weights.empty() || trace.weights_unpacked) return;
    const std::vector<Index> ops = trace::top_level_ops(trace);
    for (const Index op : ops) note_writes(trace.ops[op]);
    for (const Index op : ops) read_op(trace.ops[op]);
    for (Index weight = 0; weight < trace.weights.size(); ++weight) {
      // The dtype float4_e2m1fn_x2 has two numbers in each element.
      if (trace.weights[weight].dtype.ends_with("_x2") && is_as_stored(weight, 1))
        result_.weights[weight].shape.back() *= 2;
    }
    drop_originals(ops);
    add_doubt();
  }

  /// A tensor that the model writes, such as a quantized cache, is no parameter.
  void note_writes(const trace::Op& op) {
    for (const Index tensor : trace::written_by(op)) written_.insert(trace_.tensors[tensor].weight);
  }

  void read_op(const trace::Op& op) {
    const bool quantizes =
        (op.name.starts_with("quantized_decomposed::") || op.name.starts_with("torchao::")) &&
        contains(op.name, "quantize_");
    if (is_one_of(op.name, packed_products)) {
      unpack(op);
      make_parameter(op, 1);
    } else if (is_one_of(op.name, narrow_products)) {
      make_parameter(op, 0);
      make_parameter(op, 1);
    } else if (!quantizes) {
      if (is_one_of(op.name, unpacking_steps) || find_builtin(op.name) == nullptr) suspect(op);
      return;
    } else if (contains(op.name, "::dequantize_")) {
      make_parameter(op, 0);
    }
    for (const trace::Argument& argument : op.arguments) {
      const std::string name = lowercase(argument.name);
      if (!contains(name, "scale") && !contains(name, "zero")) continue;
      for (const Index tensor : argument.tensors) make_buffer(weight_behind(tensor));
    }
  }

  /// The weight that a tensor is a view, a cast or a copy of; or none.
  [[nodiscard]] Index weight_behind(Index tensor) const {
    for (int step = 0; step < 8 && trace_.tensors[tensor].weight == none; ++step) {
      if (trace_.tensors[tensor].producer == none) break;
      const trace::Op& maker = trace_.ops[trace_.tensors[tensor].producer];
      const Builtin* entry = find_builtin(maker.name);
      if (entry == nullptr || entry->kind == OpKind::computes || maker.name.ends_with("_like") ||
          maker.name.starts_with("aten::new_") || maker.arguments.empty() ||
          maker.arguments[0].tensors.size() != 1)
        break;
      tensor = maker.arguments[0].tensors[0];
    }
    return trace_.tensors[tensor].weight;
  }

  [[nodiscard]] Index weight_at(const trace::Op& op, std::size_t place) const {
    if (place >= op.arguments.size() || op.arguments[place].tensors.empty()) return none;
    return weight_behind(op.arguments[place].tensors[0]);
  }

  /// A runtime may have listed it by its logical shape already.
  [[nodiscard]] bool is_as_stored(Index weight, std::int64_t element_bytes) const {
    const trace::Weight& listed = result_.weights[weight];
    return !listed.shape.empty() && listed.shape == trace_.weights[weight].shape &&
           numel(listed.shape) * element_bytes == listed.bytes;
  }

  void make_parameter(const trace::Op& op, std::size_t place) {
    const Index weight = weight_at(op, place);
    if (weight == none || written_.contains(weight)) return;
    result_.weights[weight].parameter = true;
    understood_.insert(weight);
  }

  void make_buffer(Index weight) {
    if (weight == none) return;
    result_.weights[weight].parameter = result_.weights[weight].trainable = false;
    understood_.insert(weight);
  }

  void unpack(const trace::Op& op) {
    const Index weight = weight_at(op, 1);
    if (weight == none || op.outputs.empty() || op.arguments[0].tensors.empty()) return;
    const OpCall call(trace_, op);
    const trace::Tensor& operand = call.tensor(1);
    if (call.output().empty() || call.shape(0).empty() || operand.bytes == 0) return;
    const Shape logical{call.output().back(), call.size(0, -1) + one_if(holds_its_bias(call))};
    trace::Weight& listed = result_.weights[weight];
    if (operand.dtype != listed.dtype) {
      // The pass itself packs it, from whole numbers or from pairs in bytes.
      if (2 * numel(listed.shape) == checked_product({logical[0], call.size(0, -1)}))
        listed.shape = {logical[0], call.size(0, -1)};
    } else if (is_as_stored(weight, operand.element_bytes)) {
      // The operand may be a part of it, such as one expert of a stack.
      const double parts = static_cast<double>(listed.bytes) / static_cast<double>(operand.bytes);
      listed.shape = {std::llround(parts * static_cast<double>(logical[0])), logical[1]};
    }
  }

  /// `convert_pt2e` leaves each float weight in the model, unused, beside the buffer that replaces
  /// it.
  void drop_originals(const std::vector<Index>& ops) {
    std::multiset<Shape> replaced;
    for (const Index weight : understood_) {
      if (result_.weights[weight].parameter && !trace_.weights[weight].parameter)
        replaced.insert(result_.weights[weight].shape);
    }
    if (replaced.empty()) return;
    std::set<Index> used;
    for (const Index op : ops) {
      for (const Index input : trace::inputs_of(trace_.ops[op]))
        used.insert(trace_.tensors[input].weight);
    }
    for (Index weight = 0; weight < trace_.weights.size(); ++weight) {
      const trace::Weight& listed = trace_.weights[weight];
      const auto twin = replaced.find(listed.shape);
      if (twin == replaced.end() || !listed.parameter || used.contains(weight) ||
          !is_one_of(listed.dtype, "float32 float16 bfloat16"))
        continue;
      replaced.erase(twin);
      make_buffer(weight);
    }
  }

  /// Matrices of bytes or words that are taken apart by bits, or by code that we do not know.
  void suspect(const trace::Op& op) {
    for (const Index input : trace::inputs_of(op)) {
      const Index weight = weight_behind(input);
      if (weight == none) continue;
      const trace::Weight& listed = trace_.weights[weight];
      if (listed.shape.size() > 1 && is_one_of(listed.dtype, "uint8 int8 int32 uint32") &&
          listed.bytes >= numel(listed.shape) && !written_.contains(weight))
        suspects_.insert(weight);
    }
  }

  void add_doubt() {
    std::erase_if(suspects_, [&](Index weight) { return understood_.contains(weight); });
    if (suspects_.empty()) return;
    result_.doubts.push_back(
        {.caveat = {.kind = CaveatKind::unknown_weights,
                    .figures = {"params"},
                    .message = "the model unpacks integer weights with code of its own, so they "
                               "and their scales count as they are stored and registered."},
         .weights = {suspects_.begin(), suspects_.end()}});
  }

  const trace::Trace& trace_;
  LogicalWeights result_;
  std::set<Index> written_;
  std::set<Index> understood_;
  std::set<Index> suspects_;
};

}  // namespace layerprof::detail::cost
