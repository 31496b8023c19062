// Finds the counts that depend on made-up input values, or on random draws.
//
// In `y = fc(x[x.sum(1) > 0])`, the values of x flow through `sum` and `gt` into the mask, which
// steers: it decides how many rows `index` gives. What runs from there on could differ for another
// x. In `y = fc(x) + randn_like(x)` nothing steers, so the counts are exact.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::analysis {

inline const trace::Argument* argument_named(const trace::Op& op, std::string_view names) {
  const auto found = std::ranges::find_if(
      op.arguments, [&](const auto& each) { return is_one_of(each.name, names); });
  return found == op.arguments.end() ? nullptr : &*found;
}

/// `name` is the operator's base name in lower case, here and below.
inline bool draws_at_random(const trace::Op& op, const std::string& name) {
  if (name.starts_with("rand") ||
      is_one_of(name,
                "bernoulli binomial cauchy exponential geometric log_normal multinomial normal "
                "poisson uniform _standard_gamma _sample_dirichlet"))
    return true;
  if (!name.ends_with("dropout") && !name.starts_with("rrelu")) return false;
  const trace::Argument* training = argument_named(op, "train training");
  return training != nullptr && training->integers == std::vector<std::int64_t>{1};
}

/// Whether an argument's values can reach the results, and not only its shape or its dtype.
inline bool reads_values(const std::string& name, const trace::Argument& argument) {
  if (name.ends_with("like")) return name == "castlike" && argument.name != "target_type";
  if (name.starts_with("new_") || name.starts_with("sym_") ||
      is_one_of(name, "shape size rank numel dim stride _shape_as_tensor"))
    return false;
  return argument.name != "other" || !(name.ends_with("_as") || name == "to");
}

/// The tensors whose values an operator hands to the model's code, or turns into a shape.
inline std::vector<Index> steering_tensors(const trace::Trace& trace, const trace::Op& op,
                                           const std::string& name) {
  if (!op.name.starts_with("aten::") && !op.name.starts_with("torchvision::")) return {};
  const auto of = [&](std::string_view names) {
    const trace::Argument* found = argument_named(op, names);
    return found == nullptr ? std::vector<Index>() : found->tensors;
  };
  const auto is_open = [&](std::string_view size) {
    const trace::Argument* found = argument_named(op, size);
    return found == nullptr || found->integers.empty() || found->integers[0] < 0;
  };
  if (is_one_of(name,
                "item _local_scalar_dense is_nonzero equal allclose nonzero nonzero_numpy argwhere "
                "bincount nms") ||
      contains(name, "unique") || contains(name, "to_sparse") ||
      (name == "where" && op.arguments.size() == 1) ||
      (name == "one_hot" && is_open("num_classes")))
    return trace::inputs_of(op);
  if (name == "masked_select" || name.starts_with("_nested_tensor_from_mask")) return of("mask");
  if (name == "repeat_interleave" && is_open("output_size")) return of("repeats");
  if (name == "_pack_padded_sequence") return of("lengths");
  if (name == "tensor_split") return of("tensor_indices_or_sections");
  if (name != "index") return {};
  std::vector<Index> masks = of("indices");
  std::erase_if(masks,
                [&](Index each) { return !is_one_of(trace.tensors[each].dtype, "bool uint8"); });
  return masks;
}

/// Follows some values through a pass. Views and in-place results share their storage's mark.
class ValueFlow {
 public:
  explicit ValueFlow(const trace::Trace& trace)
      : trace_(trace), marked_(trace.storages.size() + trace.tensors.size()) {}

  void mark(Index tensor) { marked_[place_of(tensor)] = true; }

  /// The first operator that they steer, or none.
  Index first_steered(bool from_draws) {
    if (!from_draws && std::ranges::find(marked_, true) == marked_.end()) return none;
    for (const Index index : trace::top_level_ops(trace_)) {
      const trace::Op& op = trace_.ops[index];
      const std::string name = lowercase(trace::base_name(op.name));
      if (any_marked(steering_tensors(trace_, op, name))) return index;
      const bool reached = std::ranges::any_of(op.arguments, [&](const trace::Argument& each) {
        return any_marked(each.tensors) && reads_values(name, each);
      });
      if (reached || (from_draws && draws_at_random(op, name))) mark_results(op);
      if (any_marked(op.steers)) return index;  // The last operator's own results may be read.
    }
    return none;
  }

 private:
  void mark_results(const trace::Op& op) {
    for (const Index output : op.outputs) mark(output);
    for (const Index written : trace::written_by(op)) mark(written);
  }

  [[nodiscard]] std::size_t place_of(Index tensor) const {
    const Index storage = trace_.tensors[tensor].storage;
    return storage == none ? trace_.storages.size() + tensor : storage;
  }

  [[nodiscard]] bool any_marked(const std::vector<Index>& tensors) const {
    return std::ranges::any_of(tensors, [&](Index each) { return marked_[place_of(each)]; });
  }

  const trace::Trace& trace_;
  std::vector<bool> marked_;
};

/// Other values could change any operator from `first` on, or call a layer that did not run.
inline void doubt_from(trace::Trace& trace, Index first, CaveatKind kind, std::string message) {
  trace::Doubt doubt{{.kind = kind, .figures = work_figures(), .message = std::move(message)}};
  doubt.caveat.figures.emplace_back("speed_ms");
  std::vector<bool> read(trace.weights.size());
  for (const Index op : trace::top_level_ops(trace)) {
    if (op >= first) doubt.ops.push_back(op);
    for (const Index input : trace::inputs_of(trace.ops[op])) {
      if (trace.tensors[input].weight != none) read[trace.tensors[input].weight] = true;
    }
  }
  for (Index weight = 0; weight < read.size(); ++weight) {
    if (!read[weight] && trace.weights[weight].parameter) doubt.weights.push_back(weight);
  }
  trace.doubts.push_back(std::move(doubt));
}

/// A tensor without dimensions that no operator reads was turned into a number for the model.
inline bool stands_for_a_number(const trace::Trace& trace, Index input) {
  return trace.tensors[input].shape.empty() &&
         std::ranges::none_of(trace.ops, [&](const trace::Op& op) {
           return std::ranges::count(trace::inputs_of(op), input) > 0 ||
                  std::ranges::count(op.steers, input) > 0;
         });
}

/// `made_up` has an entry for each of the model's input tensors.
inline void doubt_steering(trace::Trace& trace, const std::vector<bool>& made_up) {
  const auto place = [&](Index op) {
    return trace::row_name(trace.modules, trace.calls[trace.ops[op].call].module, trace.ops[op]);
  };
  ValueFlow of_inputs(trace);
  bool number = false;
  const std::vector<Index>& inputs = trace.calls.front().inputs;
  for (std::size_t at = 0; at < std::min(inputs.size(), made_up.size()); ++at) {
    if (!made_up[at]) continue;
    of_inputs.mark(inputs[at]);
    number |= stands_for_a_number(trace, inputs[at]);
  }
  if (number) {
    doubt_from(trace, 0, CaveatKind::made_up_inputs,
               "the model was given a made-up number, which may decide what runs. Give its value "
               "as a range, as in scalar:int64:8..8.");
  } else if (const Index op = of_inputs.first_steered(false); op != none) {
    doubt_from(trace, op, CaveatKind::made_up_inputs,
               fmt::format("from '{}' on, what runs may depend on the inputs' values, which were "
                           "made up. Give real ones, as in --input FILE.npy.",
                           place(op)));
  }
  if (const Index op = ValueFlow(trace).first_steered(true); op != none) {
    doubt_from(trace, op, CaveatKind::random_draws,
               fmt::format("from '{}' on, what runs may depend on random numbers that the model "
                           "draws. The counts are those of one draw.",
                           place(op)));
  }
}

}  // namespace layerprof::detail::analysis
