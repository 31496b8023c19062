#pragma once

// The export that a package was compiled from. It gives the package its inputs, layers and counts.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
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

/// The mean gap over the mean size, in the worst floating-point output; 1 if the shapes differ.
inline double gap_between(const Tensors& expected, const Tensors& found) {
  if (expected.size() != found.size()) return 1;
  double worst = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    if (expected[at].sizes() != found[at].sizes()) return 1;
    if (!expected[at].is_floating_point() || !found[at].is_cpu()) continue;
    const at::Tensor wanted = expected[at].to(at::kDouble).nan_to_num(0, 0, 0);
    const double gap =
        (wanted - found[at].to(at::kDouble).nan_to_num(0, 0, 0)).abs().sum().item<double>();
    worst = std::max(worst, gap / std::max(wanted.abs().sum().item<double>(), 1e-30));
  }
  return worst;
}

using PackageCall = std::function<c10::IValue(const std::vector<Keyword>&)>;

/// Runs both on the source's example. Unset if that would say nothing: the source cannot run here,
/// or draws random numbers, or keeps a state.
inline std::optional<double> output_gap(const std::filesystem::path& path,
                                        const PackageCall& package) {
  const exported::ExportedRuntime source(path);  // Its weights go with it.
  if (!source.why_it_cannot_run().empty() ||
      source.serialized_bytes() > available_memory().value_or(INT64_MAX) / 2)
    return std::nullopt;
  const c10::NoGradGuard no_grad;
  const auto outputs_of = [&](const auto& run) {
    return mapped(tensors_in(run(source.example_inputs())),
                  [](const at::Tensor& output) { return output.clone(); });
  };
  const auto own = [&](const std::vector<Keyword>& inputs) { return source.call(inputs); };
  bool draws = false;
  graph::for_each_node(source.program().nodes, [&](const graph::Node& node) {
    const std::string name = node.op ? node.op->schema().name() : "";
    draws |= node.op && node.op->hasTag(at::Tag::nondeterministic_seeded) &&
             !contains(name, "dropout") && !contains(name, "attention") &&
             !contains(name, "lstm") && !contains(name, "gru");
  });
  if (draws) return std::nullopt;
  const Tensors expected = outputs_of(own);
  if (gap_between(expected, outputs_of(own)) > 0) return std::nullopt;
  return gap_between(expected, outputs_of(package));
}

/// Why an export is not the one that a package was compiled from, or "".
inline std::string mismatch(const std::filesystem::path& path, const graph::Graph& source,
                            const PackageFacts& package, const PackageCall& call) {
  for (const auto check : {other_inputs, other_weights}) {
    if (std::string cause = check(source, package); !cause.empty()) return cause;
  }
  // Half precision alone moves outputs by a few percent.
  constexpr double most_gap = 0.1;
  const std::optional<double> gap = output_gap(path, call);
  // A pass of the compiler may add nodes, which equal outputs excuse.
  if (const std::string node = unknown_node(source, package);
      !node.empty() && gap.value_or(1) > 1e-3)
    return fmt::format("it lacks the package's node '{}'.", node);
  if (gap.value_or(0) <= most_gap) return {};
  return fmt::format(
      "on its example inputs, their outputs differ by {:.0f}%. Are its weights others?",
      100 * *gap);
}

}  // namespace layerprof::detail::aot
