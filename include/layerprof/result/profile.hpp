#pragma once

// The result of profiling. docs/reference/counting.md defines each figure. The figures of a metric
// that was not profiled are zero.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/bound.hpp>
#include <layerprof/result/caveat.hpp>
#include <layerprof/result/dataflow.hpp>
#include <layerprof/result/figures.hpp>
#include <layerprof/result/metric.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof {

/// One row: a leaf module ("layer1.0.conv1"), or what a container runs itself ("layer1.0/add").
struct Layer : SharedFigures {
  std::string name;
  std::string type;
  std::size_t container = 0;  ///< Its place in Profile::containers.
  std::int64_t calls = 0;
  std::vector<Shape> input_shapes;  ///< Of its first call.
  std::vector<Shape> output_shapes;
  bool inferred = false;    ///< The name is a best guess: another layer was possible too.
  double speed_p25_ms = 0;  ///< The middle half of its times lies between these.
  double speed_p75_ms = 0;
  std::int64_t live_bytes = 0;       ///< The most that the pass's tensors held while it ran.
  std::int64_t allocator_bytes = 0;  ///< The most that the allocator held while it ran.
  Bound bound = Bound::none;         ///< By Profile::bound_limits.
  std::vector<std::string> members;  ///< Of a merged row: the rows that went into it.
  std::vector<std::string> uncounted_ops;
  std::string provider;  ///< ONNX Runtime and LiteRT: what ran it, as "CPUExecutionProvider".
  /// ONNX Runtime, LiteRT and jobs: "CPU", "GPU" or "NPU", or several joined by +.
  std::string compute_unit;
  std::string fused_into;  ///< Of compiled code or an engine: the row that has this one's time.
};

/// A module that has rows under it. The first is the model, and a parent precedes its children.
struct Container {
  std::string name{};
  std::string type{};
  std::size_t parent = 0;  ///< The model is its own parent.
};

/// The passes that the layers' times come from.
struct ObservedPasses {
  std::int64_t passes = 0;
  double p50_ms = 0;
  double cost_ms = 0;  ///< Of observing one, by calibration. It is taken off the layers' times.
};

/// A block of memory that the pass allocated, described by the first tensor that used it.
struct LiveTensor {
  std::string layer{};  ///< The row that made it.
  Shape shape{};
  std::string dtype{};
  std::int64_t bytes = 0;
};

struct MemoryPeak {
  std::int64_t bytes = 0;
  std::string layer{};                ///< The row that first reaches it.
  std::vector<LiveTensor> tensors{};  ///< Alive then, the largest first.
  std::int64_t workspace_bytes = 0;   ///< The part of `bytes` that is in none of them.
};

/// Memory at one operator that the model called.
struct MemorySample {
  std::size_t layer = 0;             ///< Its place in Profile::layers.
  std::int64_t live_bytes = 0;       ///< In the pass's tensors, as the operator ends.
  std::int64_t allocator_bytes = 0;  ///< The most that the allocator held while it ran.
};

/// Neither peak includes the inputs or the weights.
struct MemoryUse {
  std::int64_t input_bytes = 0;
  MemoryPeak activations{};  ///< From the lifetimes of tensors.
  MemoryPeak allocator{};    ///< Measured, so with the kernels' workspace.
  std::vector<MemorySample> timeline{};
};

/// All calls of one operator in a pass, nested ones too. A `total` figure includes the operators
/// that it called and a `self` figure does not, so only the latter add up over rows.
struct OperatorRow {
  std::string name{};
  std::vector<Shape> input_shapes{};  ///< Empty unless rows are by shape.
  std::int64_t calls = 0;
  double self_ms = 0;
  double total_ms = 0;
  std::int64_t self_allocated_bytes = 0;
  std::int64_t total_allocated_bytes = 0;
  std::int64_t self_flops = 0;
  std::int64_t total_flops = 0;

  void add(const OperatorRow& other) {
    calls += other.calls;
    self_ms += other.self_ms;
    total_ms += other.total_ms;
    self_allocated_bytes += other.self_allocated_bytes;
    total_allocated_bytes += other.total_allocated_bytes;
    self_flops += other.self_flops;
    total_flops += other.total_flops;
  }
};

/// One call of a region, as places in Dataflow::operations. Those of other threads are not its own.
struct RegionSpan {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// A region with all that ran within it. Its row has only what is in no other row.
struct RegionTime {
  std::string name{};
  std::int64_t calls = 0;
  double total_ms = 0;  ///< The median of its wall time in a pass.
  std::vector<RegionSpan> spans{};
};

struct Profile {
  std::string model;
  std::vector<Metric> metrics;
  std::vector<Shape> input_shapes;
  Context context;
  Mode mode = Mode::raw;
  BoundLimits bound_limits;

  std::vector<Layer> layers;  ///< In execution order; those that never ran come last.
  std::vector<Container> containers;
  Totals totals;  ///< The sums of the rows.

  Timing latency;  ///< Of passes with no observer attached.
  ObservedPasses observer;
  double remainder_ms = 0;  ///< `latency.p50_ms - totals.speed_ms`; noise can make it negative.

  MemoryUse memory;
  Dataflow dataflow;
  /// If asked for: a row for each operator and set of input shapes. See operator_table.
  std::optional<std::vector<OperatorRow>> operators;

  std::vector<std::string> uncounted_ops;  ///< Their arithmetic is missing from `macs` and `flops`.
  std::vector<std::string> warnings;
  std::vector<Caveat> caveats;      ///< A figure that none of them names is exact.
  MachineLoad machine_load;         ///< During the samples of `latency`.
  std::vector<RegionTime> regions;  ///< If speed was profiled.
  /// If speed was profiled on the CPU: the modules whose weights hold denormal numbers.
  std::vector<std::string> denormal_layers;

  [[nodiscard]] bool has(Metric metric) const {
    return std::find(metrics.begin(), metrics.end(), metric) != metrics.end();
  }

  /// The row of this name. Throws UsageError if there is none.
  [[nodiscard]] const Layer& layer(std::string_view name) const {
    std::vector<std::string> names;
    for (const Layer& row : layers) {
      if (row.name == name) return row;
      names.push_back(row.name);
    }
    throw UsageError("the profile has no row named '{}'.{}", name, detail::suggestion(name, names));
  }
};

namespace detail::inline result {

inline bool has_metric_of(const Profile& profile, const FigureSpec& figure) {
  return profile.has(figure.metric) || (figure.other_metric && profile.has(*figure.other_metric));
}

inline bool has_figure(const Profile& profile, const FigureSpec& figure) {
  return has_metric_of(profile, figure) &&
         (figure.required || figure.total_in(profile.totals) != 0 ||
          (figure.of_backward && profile.context.gradients));
}

}  // namespace detail::inline result
}  // namespace layerprof
