#pragma once

// The export that a package was compiled from. It gives the package its inputs, layers and counts.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <layerprof/runtime/aot/package.hpp>
#include <layerprof/runtime/exported/runtime.hpp>
#include <layerprof/support/platform/memory.hpp>

namespace layerprof::detail::aot {

/// Why the source's inputs are not the package's, or "".
inline std::string other_inputs(const graph::Graph& source, const PackageFacts& package) {
  std::vector<Index> slots = source.inputs;
  std::erase_if(slots, [&](Index slot) { return !source.slots[slot].tensor; });
  if (package.input_count.value_or(slots.size()) != slots.size()) {
    return fmt::format("it takes {}, and the package {}.",
                       format_plural(std::ssize(slots), "tensor"), *package.input_count);
  }
  for (std::size_t at = 0; at < package.inputs.size(); ++at) {
    const graph::Slot& slot = source.slots[slots[at]];
    const graph::TensorMeta& meta = *slot.tensor;
    const PackageInput& input = package.inputs[at];
    const std::string own = fmt::format("its input '{}' is {}, and the package", slot.name,
                                        exported::describe_expected(meta));
    if (!input.dtype.empty() && input.dtype != observe::dtype_name(meta.dtype))
      return fmt::format("{} takes {}.", own, input.dtype);
    for (const auto& [axis, size] : input.fixed_sizes) {
      if (axis >= meta.shape.size() || meta.shape[axis] != size)
        return fmt::format("{} takes {} in dimension {}.", own, size, axis);
    }
  }
  return {};
}

/// The compiler drops weights, and makes new ones whose names start with an underscore.
inline std::string other_weights(const graph::Graph& source, const PackageFacts& package) {
  for (const auto& [path, shape] : package.weights) {
    const auto own = std::ranges::find(source.stored, path, &graph::StoredTensor::path);
    if (own != source.stored.end() && own->meta.shape != shape) {
      return fmt::format("its '{}' is {}, and the package's is {}.", path,
                         format_shape(own->meta.shape), format_shape(shape));
    }
    const bool unpacked = std::ranges::any_of(source.stored, &graph::StoredTensor::pickled);
    if (own == source.stored.end() && !path.starts_with('_') && !unpacked)
      return fmt::format("it lacks the package's weight '{}'.", path);
  }
  return {};
}

/// The first node that the package names and the source lacks, or "".
inline std::string unknown_node(const graph::Graph& source, const PackageFacts& package) {
  std::set<std::string> known;
  for (const graph::Slot& slot : source.slots) known.insert(slot.name);
  graph::for_each_node(source.nodes, [&](const graph::Node& node) { known.insert(node.name); });
  for (const CallSite& site : package.sites) {
    for (const std::string& node : site.nodes) {
      if (!known.contains(node)) return node;
    }
  }
  return {};
}

/// The mean gap over the mean size, in the worst floating-point output. It is 1 if the shapes
/// differ, and unset if there is no such output.
inline std::optional<double> gap_between(const Tensors& expected, const Tensors& found) {
  if (expected.size() != found.size()) return 1;
  const auto finite = [](const at::Tensor& tensor) {
    return tensor.to(at::kDouble).nan_to_num(0, 0, 0);
  };
  std::optional<double> worst;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    if (expected[at].sizes() != found[at].sizes()) return 1;
    if (!expected[at].is_floating_point() || !found[at].is_cpu()) continue;
    const auto gap = (finite(expected[at]) - finite(found[at])).abs().sum().item<double>();
    const auto size = finite(expected[at]).abs().sum().item<double>();
    worst = std::max(worst.value_or(0), gap / std::max(size, 1e-30));
  }
  return worst;
}

/// Dropout, attention and recurrent layers draw only in training, which two runs show.
inline bool draws_numbers(const graph::Graph& source) {
  bool draws = false;
  graph::for_each_node(source.nodes, [&](const graph::Node& node) {
    if (!node.op || !node.op->hasTag(at::Tag::nondeterministic_seeded)) return;
    const auto has = [&](const char* part) { return contains(node.op->schema().name(), part); };
    draws |= !has("dropout") && !has("attention") && !has("lstm") && !has("gru") && !has("rnn");
  });
  return draws;
}

using PackageCall = std::function<c10::IValue(const std::vector<Keyword>&)>;

/// Runs both on the source's example. Unset if that would say nothing: the source cannot run here,
/// or draws random numbers, or keeps a state.
inline std::optional<double> output_gap(const std::filesystem::path& path,
                                        const PackageCall& package) {
  const exported::ExportedRuntime source(path);  // Its weights go with it.
  if (!source.why_it_cannot_run().empty() || draws_numbers(source.program()) ||
      source.serialized_bytes() > available_memory().value_or(INT64_MAX) / 2)
    return std::nullopt;
  const c10::NoGradGuard no_grad;
  const auto outputs_of = [&](const auto& run) {
    return mapped(tensors_in(run(source.example_inputs())),
                  [](const at::Tensor& output) { return output.clone(); });
  };
  const auto own = [&](const std::vector<Keyword>& inputs) { return source.call(inputs); };
  const Tensors expected = outputs_of(own);
  if (gap_between(expected, outputs_of(own)).value_or(1) > 0) return std::nullopt;
  const Tensors found = outputs_of(package);
  // A package returns a size as a tensor, and the source as a number.
  const bool has_numbers = expected.size() < source.program().outputs.size();
  return has_numbers && found.size() != expected.size() ? std::nullopt
                                                        : gap_between(expected, found);
}

struct SourceMatch {
  std::string mismatch{};  ///< Why it is not the export that the package was compiled from, or "".
  bool outputs_agree = false;
};

inline SourceMatch match_source(const std::filesystem::path& path, const graph::Graph& source,
                                const PackageFacts& package, const PackageCall& call) {
  for (const auto check : {other_inputs, other_weights}) {
    if (const std::string cause = check(source, package); !cause.empty()) return {cause};
  }
  const std::optional<double> gap = output_gap(path, call);
  // A pass of the compiler may add nodes, which equal outputs excuse.
  if (const std::string node = unknown_node(source, package);
      !node.empty() && gap.value_or(1) > 1e-3)
    return {fmt::format("it lacks the package's node '{}'.", node)};
  // Rounding alone moves the outputs of half precision or int8 by a few percent.
  const bool coarse = std::ranges::any_of(source.slots, [](const graph::Slot& slot) {
    return slot.tensor && slot.tensor->dtype != at::kBool &&
           c10::elementSize(slot.tensor->dtype) < 4;
  });
  if (gap.value_or(0) <= (coarse ? 0.1 : 0.005)) return {.outputs_agree = gap.has_value()};
  return {fmt::format(
      "on its example inputs, their outputs differ by {:.1f}%. Does it have other weights?",
      100 * *gap)};
}

}  // namespace layerprof::detail::aot
