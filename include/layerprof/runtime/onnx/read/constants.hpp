#pragma once

// The values of a model that no input changes, and the stored tensors that each comes from.
// Their names, values and uses tell parameters from buffers.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <layerprof/cost/checked.hpp>
#include <layerprof/cost/registry.hpp>
#include <layerprof/runtime/onnx/read/course.hpp>
#include <layerprof/runtime/onnx/read/file.hpp>
#include <layerprof/runtime/onnx/read/operands.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::onnx_file {

/// Rotary tables, a norm's statistics, and what calls itself a buffer.
inline bool is_named_as_buffer(const std::string& name) {
  constexpr std::array parts{"inv_freq",    "cos_cache",   "sin_cache", "running_mean",
                             "running_var", "moving_mean", "moving_var"};
  // The ending counts in the tensor's own name, and not in that of its module.
  const std::string own = "_" + name.substr(name.find_last_of("./") + 1);
  return own.ends_with("_buffer") ||
         std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

inline bool is_zeros(const TensorProto& tensor) {
  if (tensor.data_location() == TensorProto::EXTERNAL) return false;
  const std::string& bytes = tensor.raw_data();
  if (!bytes.empty()) return bytes.find_first_not_of('\0') == std::string::npos;
  const auto& floats = tensor.float_data();
  return !floats.empty() && std::count(floats.begin(), floats.end(), 0.0f) == floats.size();
}

/// The tensor must hold floats, in the model's own file.
inline bool has_at_most_two_values(const TensorProto& tensor) {
  const auto width = static_cast<std::size_t>(element_type(tensor.data_type()).bytes_for(1));
  const std::string_view bytes = tensor.raw_data();
  std::set<std::string_view> raw;
  for (std::size_t at = 0; at < bytes.size() && raw.size() < 3; at += width)
    raw.insert(bytes.substr(at, width));
  const auto few = [](const auto& values) {
    std::set<std::size_t> seen;
    for (int at = 0; at < values.size() && seen.size() < 3; ++at)
      seen.insert(std::hash<double>{}(values[at]));
    return seen.size() < 3;
  };
  return raw.size() < 3 && few(tensor.float_data()) && few(tensor.double_data()) &&
         few(tensor.int32_data());
}

/// Whether what a Where chooses from is a fill value or a mask, and not a learned token.
inline bool is_fill_or_mask(const TensorProto& tensor) {
  const Shape shape = shape_of(tensor);
  if (numel(shape) <= 1 || !contains(element_type(tensor.data_type()).name, "float")) return true;
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return shape.size() > 1 && shape.back() > 1 && shape.back() == shape[shape.size() - 2];
  // A token that was never trained is often all zeros.
  const bool vector = numel(shape) == *std::max_element(shape.begin(), shape.end());
  return has_at_most_two_values(tensor) && !(vector && is_zeros(tensor));
}

inline bool is_random(const NodeProto& node) {
  return node.op_type().starts_with("Random") || is_op(node, "Bernoulli Multinomial");
}

/// A value that no input changes.
struct Fixed {
  /// The tensors that it is made of, the largest first.
  std::vector<std::string> sources{};
  bool stored = false;                ///< The sources are in the file, not made by a node.
  bool narrow = false;                ///< It has passed through DequantizeLinear.
  std::vector<std::string> scales{};  ///< Its scales, zero points and other buffers.
};

class Constants {
 public:
  Constants(const GraphProto& root, const Facts& facts)
      : facts_(facts), stored_(stored_by_name(root)) {
    add_graph(root);
    const std::vector<const NodeProto*> nodes = all_nodes(root);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) find_tables(**node);
  }

  /// Null for a value that an input may change.
  [[nodiscard]] const Fixed* find(const std::string& name) const {
    const auto found = fixed_.find(name);
    return found == fixed_.end() ? nullptr : &found->second;
  }

  /// Whether a node is left out of the trace, since it makes a weight from constants. A product of
  /// constants, as with learned queries, still counts as work, and so does quantizing its inputs.
  [[nodiscard]] bool folds(const NodeProto& node) const {
    const bool known =
        is_op(node, "Constant") || cost::find_builtin("onnx::" + node.op_type()) != nullptr;
    return std::ranges::all_of(
               node.input(),
               [&](const std::string& name) { return name.empty() || fixed_.contains(name); }) &&
           known && is_standard(node) && !is_random(node) && bodies_of(node).empty() &&
           !is_contraction(node) && !is_op(node, "DynamicQuantizeLinear SequenceEmpty");
  }

  /// By its name or its use: a rotary table is a buffer, and so are the zeros that start a loop.
  [[nodiscard]] bool is_buffer(const std::string& name) const {
    return buffers_.contains(name) || is_named_as_buffer(name);
  }

  /// The input must be one that `find` knows.
  [[nodiscard]] bool is_parameter(const NodeProto& node, int place) const {
    const TensorProto* tensor = stored_behind(*find(node.input(place)));
    const bool is_mask = is_op(node, "Where") && tensor != nullptr &&
                         !find(node.input(place))->narrow && is_fill_or_mask(*tensor);
    return takes_parameter(node, place) && !is_mask;
  }

  /// How many tensors a name stands for in turn: 1, unless a Scan takes it from a stack, a slice
  /// each round. Estimates must know that such rounds do not read the same weights again.
  [[nodiscard]] std::int64_t slices_of(const std::string& name) const {
    return mapped_or(slices_, name, 1);
  }

 private:
  void add_graph(const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer())
      fixed_[tensor.name()] = {{tensor.name()}, true};
    for (const auto& sparse : graph.sparse_initializer())
      fixed_[sparse.values().name()] = {{sparse.values().name()}, true};
    for (const NodeProto& node : graph.node()) {
      if (const auto cycle = cycle_of(node)) hand_in(*cycle);
      for (const GraphProto* body : bodies_of(node)) add_graph(*body);
      pass_on_slices(node);
      if (!folds(node)) continue;
      for (const std::string& output : node.output()) {
        if (!output.empty()) fixed_[output] = origin_of(node, output);
      }
      // The angles of a rotary table are positions times frequencies, and both are buffers.
      const Fixed* angles = is_op(node, "Sin Cos") ? find(input_of(node, 0)) : nullptr;
      if (angles != nullptr && angles->sources.size() > 1)
        buffers_.insert(angles->sources.begin(), angles->sources.end());
    }
  }

  /// A loop's input is a weight in its body too if it is passed on unchanged, or if it is a stack
  /// of which a Scan takes one slice each round.
  void hand_in(const Cycle& cycle) {
    for (int at = 0; at < cycle.inputs(); ++at) {
      const Fixed* given = find(cycle.given(at));
      if (given == nullptr) continue;
      slices_[cycle.taken(at)] =
          cost::checked_product({slices_of(cycle.given(at)), stack_length(cycle, at)});
      const bool stays = at < cycle.carried
                             ? behind_identities(*cycle.body, cycle.result(at)) == cycle.taken(at)
                             : given->stored && shape_called(facts_, cycle.given(at)).size() > 2;
      if (stays) fixed_[cycle.taken(at)] = *given;
      const TensorProto* start = stored_behind(*given);
      if (!stays && at < cycle.carried && start != nullptr && is_zeros(*start))
        buffers_.insert(cycle.given(at));
    }
  }

  /// 1 for an input that is carried, or whose shape is unknown.
  [[nodiscard]] std::int64_t stack_length(const Cycle& cycle, int at) const {
    if (at < cycle.carried) return 1;
    const Shape shape = shape_called(facts_, cycle.given(at));
    const auto axis = axis_in(cycle.axis("scan_input_axes", at), std::ssize(shape));
    return axis ? std::max<std::int64_t>(shape[*axis], 1) : 1;
  }

  void pass_on_slices(const NodeProto& node) {
    std::int64_t slices = 1;
    for (const std::string& input : node.input()) slices = std::max(slices, slices_of(input));
    if (slices == 1 || !(folds(node) || is_op(node, "Reshape Flatten Squeeze Unsqueeze Identity")))
      return;
    for (const std::string& output : node.output()) {
      if (!output.empty()) slices_[output] = slices;
    }
  }

  /// The largest of its sources, or null.
  [[nodiscard]] const TensorProto* stored_behind(const Fixed& fixed) const {
    return mapped_or(stored_, fixed.sources.front(), nullptr);
  }

  [[nodiscard]] bool is_quantized(const Fixed& fixed) const {
    const int type = facts_about(facts_, fixed.sources.front()).type;
    return fixed.narrow || (type != TensorProto::BOOL && element_type(type).bits <= 8) ||
           is_one_of(element_type(type).name, "int16 uint16 int32 uint32");
  }

  struct Ingredient {
    const Fixed* fixed;
    std::int64_t size;
    bool learned;  ///< It may be a parameter, unlike an epsilon or a norm's statistics.
  };

  /// What a folded node is made of, the main one first.
  [[nodiscard]] std::vector<Ingredient> ingredients_of(const NodeProto& node) const {
    std::vector<Ingredient> parts;
    for (int place = 0; place < node.input_size(); ++place) {
      if (const Fixed* part = node.input(place).empty() ? nullptr : find(node.input(place))) {
        const std::int64_t size = numel(shape_called(facts_, part->sources.front()));
        parts.push_back({part, size, part->stored && size > 1 && is_parameter(node, place)});
      }
      if (is_op(node,
                "DequantizeLinear QuantizeLinear Reshape Slice Unsqueeze Expand Gather CastLike"))
        break;
    }
    const auto rank = [](const Ingredient& part) {
      return std::tuple(part.learned, part.fixed->stored && part.size > 1, part.size);
    };
    sort_by(parts, std::greater{}, rank);
    return parts;
  }

  [[nodiscard]] Fixed origin_of(const NodeProto& node, const std::string& output) const {
    Fixed fixed{{output}, is_op(node, "Constant")};
    if (is_op(node, "ConstantOfShape Shape Size Range")) return fixed;
    const std::vector<Ingredient> parts = ingredients_of(node);
    if (parts.empty()) return fixed;
    const Fixed& chief = *parts.front().fixed;
    if (is_op(node, "Concat") && !chief.stored) return fixed;
    fixed = chief;
    for (const Ingredient& part : parts) {
      if (part.fixed == &chief || !part.fixed->stored) continue;
      // A tensor that is combined with a quantized weight is its scale, unless it is quantized too.
      const bool weight = part.learned && (part.fixed->narrow || !is_quantized(chief));
      merge(weight || is_op(node, "Concat") ? fixed.sources : fixed.scales, part.fixed->sources);
      merge(fixed.scales, part.fixed->scales);
    }
    if (!is_op(node, "DequantizeLinear")) return fixed;
    fixed.narrow = true;
    for (const int place : {1, 2}) {
      const Fixed* scale = find(input_of(node, place));
      if (scale != nullptr && scale->stored) merge(fixed.scales, scale->sources);
    }
    return fixed;
  }

  static void merge(std::vector<std::string>& names, const std::vector<std::string>& more) {
    for (const std::string& name : more) add_once(names, name);
  }

  /// Marks rotary tables as buffers, and follows them back through branches and lookups.
  void find_tables(const NodeProto& node) {
    for (int place = 0; place < node.input_size(); ++place) {
      if (is_rotary_table(node, place)) buffers_.insert(node.input(place));
    }
    const auto branches = branches_of(node);
    for (int at = 0; at < node.output_size(); ++at) {
      if (node.output(at).empty() || !buffers_.contains(node.output(at))) continue;
      if (branches)
        buffers_.insert(
            {branches->then->output(at).name(), branches->otherwise->output(at).name()});
      if (is_op(node, rearrangements)) buffers_.insert(input_of(node, 0));
    }
  }

  const Facts& facts_;
  StoredByName stored_;
  std::unordered_map<std::string, Fixed> fixed_;
  std::unordered_map<std::string, std::int64_t> slices_;
  NameSet buffers_;
};

}  // namespace layerprof::detail::onnx_file
