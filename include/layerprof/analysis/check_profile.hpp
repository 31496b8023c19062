#pragma once

// What analyses and reports rely on, checked for a profile that comes from a file.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <layerprof/result/profile.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::analysis {

inline void require_sound(bool holds, const char* what) {
  if (!holds) throw InputError("it is damaged: {}.", what);
}

/// Small enough that sums and products of a few stay within 64 bits.
inline constexpr double largest_stored = 1e18;

inline void check_shape(const Shape& shape) {
  double count = 1;
  for (const std::int64_t size : shape) {
    count *= static_cast<double>(std::max<std::int64_t>(size, 1));
    require_sound(size >= 0 && count < largest_stored, "a shape has an impossible size");
  }
}

/// Checks figures one by one, and their sum.
class FigureCheck {
 public:
  template <class... Numbers>
  void operator()(Numbers... numbers) {
    for (const double number : {static_cast<double>(numbers)...}) {
      sum_ += number;
      require_sound(number >= 0 && sum_ < 4 * largest_stored, "a figure is negative or too large");
    }
  }

 private:
  double sum_ = 0;
};

inline void check_dataflow(const Profile& profile, FigureTable table) {
  const Dataflow& flow = profile.dataflow;
  FigureCheck check;
  for (const FlowTensor& tensor : flow.tensors) {
    check_shape(tensor.shape);
    check(tensor.bytes);
    require_sound(tensor.strides.empty() || tensor.strides.size() == tensor.shape.size(),
                  "a tensor's strides do not match its shape");
    for (const std::int64_t stride : tensor.strides) check(stride);
  }
  std::vector<bool> seen(flow.tensors.size());
  const auto note = [&](const std::vector<std::size_t>& tensors, bool made) {
    for (const std::size_t tensor : tensors) {
      require_sound(tensor < seen.size(), "the dataflow names a tensor that it lacks");
      require_sound(!made || !seen[tensor], "a tensor is made after its first use");
      seen[tensor] = true;
    }
  };
  note(flow.inputs, false);
  std::size_t call = 0;
  for (const Operation& op : flow.operations) {
    require_sound(op.layer < profile.layers.size(), "an operation names a layer that is not there");
    require_sound(op.call == call || op.call == call + 1, "the operations' calls are out of order");
    call = op.call;
    require_sound(op.part < (std::size_t{1} << 24U), "an operation's part is too large");
    require_sound(op.repeats >= 0, "an operation repeats fewer than 0 times");
    require_sound(!op.origin || std::cmp_less(*op.origin, &op - flow.operations.data()),
                  "an operation differentiates a later one");
    check(op.made_stashed_bytes);
    note(op.inputs, false);
    note(op.outputs, true);
    for (const FigureSpec& figure : table) check(figure.of_operation.in(op));
  }
  note(flow.outputs, false);
}

/// Throws InputError, or adds a warning for what does no harm.
inline void check_profile(Profile& profile, FigureTable table = all_figures) {
  require_sound(!profile.metrics.empty(), "it has no metrics");
  require_sound(!profile.containers.empty(), "it has no containers");
  std::vector<std::size_t> depths(profile.containers.size());
  for (std::size_t at = 0; at < depths.size(); ++at) {
    const std::size_t parent = profile.containers[at].parent;
    require_sound(parent < std::max<std::size_t>(at, 1), "a container precedes its parent");
    depths[at] = depths[parent] + 1;
    require_sound(depths[at] <= most_module_nesting, "containers are nested more than 1,000 deep");
  }
  const BoundLimits& limits = profile.bound_limits;
  require_sound(limits.memory_below > 0 && limits.memory_below <= limits.compute_above,
                "its bound_limits are out of order");
  FigureCheck check;
  for (const FigureSpec& figure : table)
    figure.visit_total([&](auto member) { check(profile.totals.*member); });
  const MemoryUse& memory = profile.memory;
  check(memory.input_bytes, memory.activations.bytes, memory.allocator.bytes,
        profile.latency.p50_ms);
  for (const RegionTime& region : profile.regions) {
    check(region.calls, region.total_ms);
    const auto is_there = [&](const RegionSpan& span) {
      return span.first < span.end && span.end <= profile.dataflow.operations.size();
    };
    require_sound(std::ranges::all_of(region.spans, is_there),
                  "a region names operations that are not there");
  }
  Figures sum;
  for (const Layer& layer : profile.layers) {
    require_sound(layer.container < depths.size(), "a layer names a container that is not there");
    for (const FigureSpec& figure : table) check(figure.of_row.in(layer));
    add_figures(sum, layer, table);
    check(layer.calls, layer.live_bytes, layer.allocator_bytes);
    for (const Shape& shape : layer.input_shapes) check_shape(shape);
    for (const Shape& shape : layer.output_shapes) check_shape(shape);
  }
  const auto is_edited = [&](const FigureSpec& figure) {
    const auto count = figure.of_row.integer;
    return figure.gated && count != nullptr && sum.*count != profile.totals.*count;
  };
  if (std::ranges::any_of(table, is_edited)) {
    profile.warnings.emplace_back(
        "the file's totals are not the sums of its rows, so it was edited.");
  }
  for (const MemorySample& sample : memory.timeline) {
    require_sound(sample.layer < profile.layers.size(),
                  "the timeline names a layer that is not there");
    check(sample.live_bytes, sample.allocator_bytes);
  }
  require_sound(
      memory.timeline.empty() || memory.timeline.size() == profile.dataflow.operations.size(),
      "the timeline does not match the operations");
  for (const OperatorRow& row : profile.operators.value_or(std::vector<OperatorRow>{})) {
    for (const std::int64_t count : {row.calls, row.self_allocated_bytes, row.total_allocated_bytes,
                                     row.self_flops, row.total_flops}) {
      check(std::abs(static_cast<double>(count)));
    }
  }
  check_dataflow(profile, table);
}

}  // namespace layerprof::detail::analysis
