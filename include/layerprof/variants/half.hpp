#pragma once

// A program in half precision, as `model.half()` and `model.bfloat16()` make a model.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/variants/cast_judge.hpp>

namespace layerprof::detail::variants {

/// Turns a float32 program into `dtype`, as the judge says. Its inputs and outputs stay float32.
class Halver {
 public:
  Halver(ProgramData program, const CastJudge& judge, c10::ScalarType dtype)
      : rewriter_(std::move(program)), judge_(judge), dtype_(dtype), masks_(judge.values.size()) {}

  ProgramData run() {
    for (auto& [slot, constant] : rewriter_.program.constants) {
      if (!judge_.values[slot].single()) continue;
      const at::Tensor tensor = constant.value.toTensor();
      if (judge_.values[slot].half) {
        constant.value = saturated(tensor, dtype_);
      } else {
        masks_[slot] = holds_filler(tensor);
      }
    }
    cast_inputs(rewriter_, at::kFloat, dtype_);
    rewriter_.run([&](Node& node) { return adapt(node); });
    for (Operand& output : rewriter_.program.graph.outputs) {
      if (output.slot != none && judge_.values[output.slot].single())
        output = rewriter_.emit("to.dtype", {output, at::kFloat});
    }
    rewriter_.program.casts.reset();
    return rewriter_.finish();
  }

 private:
  /// Whether an operator runs on tensors of two dtypes as they are.
  static bool takes_mixed(const Node& node) {
    const std::string name = name_of(node);
    return (node.op->hasTag(at::Tag::pointwise) && name != "lerp") || name == "copy" ||
           dtype_argument(node) || is_view(node);
  }

  bool adapt(Node& node) {
    const bool half = judge_.works_in_half(node);
    const bool mixes = takes_mixed(node);
    bool masks = false;
    change_slots(node.arguments, [&](Index slot) {
      const CastJudge::Value& value = judge_.values[slot];
      masks |= masks_[slot];
      if (!value.single() || value.half == half || (mixes && !(half && masks_[slot]))) return slot;
      return converted(slot, half);
    });
    if (node.op->schema().is_mutable()) conversions_.clear();
    const Index result = first_result(node);
    const bool single = result != none && judge_.values[result].single();
    if (half) {
      saturate_numbers(node, dtype_);
      if (single) set_dtype_argument(node, dtype_);
    } else {
      note_masks(node, masks);
    }
    if (!single || !takes_dtype_of_other(node)) return false;
    rewriter_.emit("to.dtype", {node.arguments[0], half ? dtype_ : at::kFloat}, node.results[0]);
    return true;
  }

  /// A float32 value that may hold a mask's filler is clamped when it is narrowed.
  void note_masks(Node node, bool reads_mask) {
    const bool ends = mixing_of(node) == Mixing::refuses ||
                      is_one_of(name_of(node), "softmax _softmax _safe_softmax exp sigmoid");
    if (ends || (!reads_mask && !saturate_numbers(node, dtype_))) return;
    for_each_slot(node.results, [&](Index slot) { masks_[slot] = judge_.values[slot].single(); });
  }

  Index converted(Index slot, bool half) {
    const Index source = judge_.values[slot].cast_of;
    if (half && source != none && judge_.values[source].half) return source;
    const auto [known, is_new] = conversions_.try_emplace(slot);
    if (!is_new) return known->second;
    Operand value{.slot = slot};
    const double largest = largest_of(dtype_);
    if (masks_[slot]) value = rewriter_.emit("clamp", {value, -largest, largest});
    return known->second = rewriter_.emit("to.dtype", {value, half ? dtype_ : at::kFloat}).slot;
  }

  Rewriter rewriter_;
  const CastJudge& judge_;
  c10::ScalarType dtype_;
  std::vector<bool> masks_;
  std::map<Index, Index> conversions_;  ///< Each value in its other dtype, until the next write.
};

/// In another floating-point dtype, but for its inputs and outputs. The model's own casts stay.
inline ProgramData in_dtype(ProgramData program, c10::ScalarType dtype) {
  const c10::ScalarType own = main_dtype(program);
  if (own == dtype) return program;
  if (writes_to_inputs(program.graph)) {
    program.notes.emplace_back(
        "The model writes to one of its inputs. If that input is cast, the write reaches only the "
        "copy.");
  }
  if (own != at::kFloat) return retyped(std::move(program), own, dtype);
  require_unquantized(program);
  const CastJudge judge(program, dtype);
  if (judge.guesses > 0) {
    program.notes.emplace_back(
        "The recording cannot tell the model's .float() from its .to(x.dtype), so each cast is "
        "judged by its use, and in doubt stays float32.");
  }
  return Halver(std::move(program), judge, dtype).run();
}

}  // namespace layerprof::detail::variants
