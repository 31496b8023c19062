#pragma once

// Which values of a float32 program `model.half()` would hold in half precision.
//
//     wide = x.float()                               # to(x, float32)
//     wide = wide * rsqrt(wide.pow(2).mean(-1))
//     return weight * wide.to(x.dtype)               # to(wide, float32)
//
// Recorded in float32, both casts read alike. Where recorded_casts.hpp could not learn which is
// which, they are told by their use. The first is worked on by itself, by `pow`, so it stays. All
// that reads the second also reads a half tensor, so it follows the model's dtype. In doubt a value
// stays float32, which costs a little time and no accuracy.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/variants/dtypes.hpp>

namespace layerprof::detail::variants {

/// What an operator makes of tensors of two dtypes.
enum class Mixing : std::uint8_t {
  promotes,
  keeps_first,  ///< Views, writes and their like: that of the first, or of the one written to.
  refuses,      ///< Products and norms. The model must have cast its way back before one.
};

/// Whether an operator takes only the shape, dtype and device of its tensor.
inline bool imitates(const std::string& name) {
  return name.ends_with("_like") || name.starts_with("new_");
}

inline Mixing mixing_of(const Node& node) {
  const std::string name = name_of(node);
  if (node.op->schema().is_mutable() || may_alias(node) || imitates(name) ||
      contains(name, "scatter") ||
      is_one_of(name, "index_put index_add index_copy index_fill masked_fill copy fill"))
    return Mixing::keeps_first;
  for (const char* part : {"conv", "_norm", "attention", "lstm", "gru", "rnn", "transformer"}) {
    if (contains(name, part)) return Mixing::refuses;
  }
  return is_one_of(name,
                   "linear bilinear matmul mm bmm mv dot addmm addmv addbmm baddbmm einsum "
                   "tensordot _grouped_mm prelu embedding_bag")
             ? Mixing::refuses
             : Mixing::promotes;
}

inline bool takes_dtype_of_other(const Node& node) {
  return name_of(node) == "type_as" ||
         (name_of(node) == "to" && node.op->schema().overload_name() == "other");
}

inline bool is_cast(const Node& node) {
  return takes_dtype_of_other(node) ||
         (is_one_of(name_of(node), "to _to_copy convert_element_type") && dtype_argument(node));
}

class CastJudge {
 public:
  struct Value {
    std::optional<c10::ScalarType> dtype{};  ///< As recorded.
    Shape shape{};
    bool flags = false;    ///< It is cast from a tensor of zeros and ones.
    bool fixed = false;    ///< A constant, or a view of one.
    bool half = false;     ///< The verdict.
    bool alone = false;    ///< Something works on it without reading a half tensor.
    bool escapes = false;  ///< With no cast on the way, it gets to a product with a half tensor.
    Index cast_of = none;  ///< The float32 value that it is a cast of, if nothing writes to them.

    [[nodiscard]] bool floating() const { return dtype && at::isFloatingType(*dtype); }
    [[nodiscard]] bool single() const { return dtype == at::kFloat; }
  };

  std::vector<Value> values;
  std::size_t guesses = 0;  ///< The casts that were judged by their use.

  /// Changes the program too: see read_past_casts.
  CastJudge(ProgramData& program, c10::ScalarType dtype)
      : values(program.graph.slots.size()), program_(program), dtype_(dtype) {
    const std::vector<Index> bases = bases_of(program.graph);
    look(bases);
    mark_sources(bases);
    for (const Node& node : program.graph.nodes) mark(node, false);
    for (auto node = program.graph.nodes.rbegin(); node != program.graph.nodes.rend(); ++node)
      note_uses(*node);
    for (const auto& [slot, constant] : program.constants) {
      Value& value = values[slot];
      value.half |= value.single() && !program.casts && !value.alone && value.escapes;
    }
    for (Node& node : program.graph.nodes) {
      read_past_casts(node);
      mark(node, follows_model(node));
    }
  }

  [[nodiscard]] bool works_in_half(const Node& node) const {
    if (is_cast(node) || dtype_argument(node) || floats_of(node).empty()) {
      const Index result = first_result(node);
      return result != none && values[result].half;
    }
    return operands_give_half(node);
  }

 private:
  [[nodiscard]] std::vector<Index> floats_of(const Node& node) const {
    std::vector<Index> slots = slots_in(node.arguments);
    std::erase_if(slots, [&](Index slot) { return !values[slot].floating(); });
    return slots;
  }

  /// Runs the program once, to learn the dtype and shape of each value.
  void look(const std::vector<Index>& bases) {
    const c10::NoGradGuard no_grad;
    graph::Interpreter interpreter = interpreter_for(program_, cloned(program_.example));
    const auto note = [&](Index slot) {
      if (!interpreter.get(slot).isTensor() || !interpreter.get(slot).toTensor().defined()) return;
      values[slot].dtype = interpreter.get(slot).toTensor().scalar_type();
      values[slot].shape = observe::describe_tensor(interpreter.get(slot).toTensor()).shape;
    };
    for (const Index slot : program_.graph.inputs) note(slot);
    for (const auto& entry : program_.constants) note(entry.first);
    std::vector<bool> written(bases.size());
    for (const Node& node : program_.graph.nodes)
      for_each_written(node, [&](Index slot) { written[bases[slot]] = true; });
    for (Index slot = 0; slot < bases.size(); ++slot)
      values[slot].fixed = program_.constants.contains(bases[slot]);
    for (const Node& node : program_.graph.nodes) {
      interpreter.compute(node);
      for_each_slot(node.results, note);
      const Index source = is_cast(node) ? node.arguments[0].slot : none;
      if (source != none && values[first_result(node)].single()) {
        Value& result = values[first_result(node)];
        const at::Tensor& tensor = interpreter.get(source).toTensor();
        result.flags =
            !tensor.is_floating_point() && tensor.eq(0).logical_or(tensor.eq(1)).all().item<bool>();
        if (values[source].single() && !written[bases[source]] &&
            !written[bases[first_result(node)]])
          result.cast_of = source;
      }
      for (const Index slot : node.frees) interpreter.set(slot, {});
    }
  }

  /// Marks inputs, parameters and buffers as half. A frozen model's weights show only by their use.
  void mark_sources(const std::vector<Index>& bases) {
    for (const Index slot : program_.graph.inputs) values[slot].half = values[slot].single();
    for (const auto& [slot, constant] : program_.constants) {
      // torch.export stores what `torch.tensor(...)` makes among the buffers.
      values[slot].half = values[slot].single() && constant.module != none &&
                          !constant.name.starts_with("lifted_tensor");
    }
    for (const Node& node : program_.graph.nodes) {
      if (program_.casts || !is_one_of(name_of(node), "linear convolution embedding")) continue;
      const Index weight = find_argument(node, "weight")->slot;
      if (values[weight].fixed && program_.constants.at(bases[weight]).module == none)
        values[bases[weight]].half = values[weight].single();
    }
    for (Value& value : values) value.half |= value.dtype == dtype_;
  }

  /// For a node that reads a float.
  [[nodiscard]] bool operands_give_half(const Node& node) const {
    const std::vector<Index> floats = floats_of(node);
    const auto is_half = [&](Index slot) { return values[slot].half; };
    const Mixing mixing = mixing_of(node);
    if (mixing == Mixing::refuses) return std::ranges::any_of(floats, is_half);
    if (mixing == Mixing::keeps_first) {
      Index first = floats.front();
      for_each_written(node, [&](Index slot) { first = slot; });
      return is_half(first);
    }
    // A tensor with no dimensions gives way to those that have some.
    const auto is_lone = [&](Index slot) { return values[slot].shape.empty(); };
    const bool all_lone = std::ranges::all_of(floats, is_lone);
    return std::ranges::all_of(
        floats, [&](Index slot) { return is_half(slot) || (!all_lone && is_lone(slot)); });
  }

  /// Sets `half` of a node's results. `follows` decides if it names a dtype or reads no float.
  void mark(const Node& node, bool follows) {
    bool half =
        dtype_argument(node) || floats_of(node).empty() ? follows : operands_give_half(node);
    if (takes_dtype_of_other(node)) half = follows || values[node.arguments[1].slot].half;
    for_each_slot(node.results, [&](Index slot) {
      if (values[slot].single()) values[slot].half = half;
    });
  }

  /// Sets `alone` and `escapes` of the values that a node reads, as if every cast stayed float32.
  void note_uses(const Node& node) {
    const std::string name = name_of(node);
    if (imitates(name)) return;
    bool alone = false;
    bool escapes = false;
    for_each_slot(node.results, [&](Index slot) {
      alone |= values[slot].alone || !values[slot].single();
      escapes |= values[slot].escapes && values[slot].single();
    });
    if (is_cast(node) || is_view(node) || is_one_of(name, "dropout clone lift_fresh_copy")) {
      node.arguments[0].for_each_slot([&](Index slot) {
        values[slot].alone |= alone;
        values[slot].escapes |= escapes && !is_cast(node);
      });
      return;
    }
    const std::vector<Index> floats = floats_of(node);
    const bool meets = std::ranges::any_of(
        floats, [&](Index slot) { return values[slot].half && !values[slot].shape.empty(); });
    for (const Index slot : floats) {
      values[slot].alone |= !meets;
      values[slot].escapes |= escapes || (meets && mixing_of(node) == Mixing::refuses);
    }
  }

  /// In float32 `x.float()` is `x` itself, so tracers and torch.export take later reads of `x` for
  /// reads of the cast. That of a residual connection would widen the whole model.
  void read_past_casts(Node& node) {
    if (program_.casts) {
      std::size_t place = 0;
      change_slots(node.arguments, [&](Index slot) {
        const auto found = program_.casts->reads.find({first_result(node), place++, slot});
        return found != program_.casts->reads.end() && values[found->second].dtype ? found->second
                                                                                   : slot;
      });
      return;
    }
    const std::vector<Index> floats = floats_of(node);
    if (name_of(node) != "add" || node.op->schema().is_mutable() || floats.size() != 2) return;
    change_slots(node.arguments, [&](Index slot) {
      const Value& own = values[slot];
      const Value& other = values[floats[slot == floats[0] ? 1 : 0]];
      const bool residual = own.cast_of != none && own.alone && values[own.cast_of].half &&
                            other.half && !other.fixed && other.shape == own.shape;
      return residual ? own.cast_of : slot;
    });
  }

  /// Whether the float32 that it names, or takes by default, stands for the model's dtype.
  bool follows_model(const Node& node) {
    const Index slot = first_result(node);
    if (slot == none || !values[slot].single()) return false;
    if (program_.casts) return program_.casts->following.contains(slot);
    const Value& result = values[slot];
    const std::string name = name_of(node);
    if (!is_cast(node)) {
      return result.escapes &&
             (imitates(name) ||
              is_one_of(name, "zeros ones full empty empty_strided eye scalar_tensor"));
    }
    if (node.arguments[0].slot == none) return false;
    const Value& source = values[node.arguments[0].slot];
    if (!source.floating()) return result.flags && result.escapes;
    if (takes_dtype_of_other(node) && values[node.arguments[1].slot].cast_of == none) return false;
    ++guesses;
    // Python's `to(device)` is recorded in this form, with the dtype that the tensor has.
    const bool moves = node.op->schema().overload_name() == "dtype_layout";
    return !result.alone && (!source.half || source.fixed || result.escapes || moves);
  }

  ProgramData& program_;
  c10::ScalarType dtype_;
};

}  // namespace layerprof::detail::variants
