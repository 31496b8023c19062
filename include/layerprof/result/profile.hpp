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
  std::string name;  ///< The module's dotted path, with "/" and an operator for a container's own.
  std::string type;  ///< Without namespace or `Impl`: "Conv2d".
  std::size_t container = 0;  ///< The place of its parent in Profile::containers.
  std::int64_t calls = 0;     ///< In one pass; 0 if it never ran.
  /// @{ The shapes of its first call.
  std::vector<Shape> input_shapes;
  std::vector<Shape> output_shapes;
  /// @}
  bool inferred = false;  ///< The name is a best guess: another layer was possible too.
  /// @{ The middle half of its times lies between these two.
  double speed_p25_ms = 0;
  double speed_p75_ms = 0;
  /// @}
  std::int64_t live_bytes = 0;             ///< The most that the pass's tensors held while it ran.
  std::int64_t allocator_bytes = 0;        ///< The most that the allocator held while it ran.
  Bound bound = Bound::none;               ///< What limits it, by Profile::bound_limits.
  std::vector<std::string> members;        ///< For a merged row: the rows that went into it.
  std::vector<std::string> uncounted_ops;  ///< Its operators whose arithmetic is missing.
  std::string provider;  ///< ONNX Runtime and LiteRT: what ran it, as "CPUExecutionProvider".
  /// ONNX Runtime, LiteRT and jobs: "CPU", "GPU" or "NPU", or several joined by +.
  std::string compute_unit;
  std::string fused_into;  ///< Compiled code and engines: the row that has this one's time, if any.
};

/// A module that has rows under it. The first is the model, and a parent precedes its children.
struct Container {
  std::string name{};      ///< Its dotted path. Empty for the model.
  std::string type{};      ///< As in "Sequential".
  std::size_t parent = 0;  ///< A place in Profile::containers. The model is its own parent.
};

/// The passes that the layers' times come from.
struct ObservedPasses {
  std::int64_t passes = 0;  ///< How many were observed.
  double p50_ms = 0;        ///< Their median time, to set beside Profile::latency.
  double cost_ms = 0;       ///< What observing adds to one. It is taken off the layers' times.
};

/// A block of memory that the pass allocated, described by the first tensor that used it.
struct LiveTensor {
  std::string layer{};  ///< The row that made it.
  /// @{ That of the first tensor in the block.
  Shape shape{};
  std::string dtype{};
  /// @}
  std::int64_t bytes = 0;  ///< The size of the whole block.
};

/// The moment at which a pass holds the most memory.
struct MemoryPeak {
  std::int64_t bytes = 0;             ///< What it holds then.
  std::string layer{};                ///< The row that first reaches it.
  std::vector<LiveTensor> tensors{};  ///< Those alive then, the largest first.
  std::int64_t workspace_bytes = 0;   ///< The part of `bytes` that is in none of them.
};

/// Memory at one operator that the model called.
struct MemorySample {
  std::size_t layer = 0;             ///< The place of its row in Profile::layers.
  std::int64_t live_bytes = 0;       ///< In the pass's tensors, as the operator ends.
  std::int64_t allocator_bytes = 0;  ///< The most that the allocator held while it ran.
};

/// The memory of one pass. Neither peak includes the inputs or the weights.
struct MemoryUse {
  std::int64_t input_bytes = 0;  ///< The size of the inputs.
  MemoryPeak activations{};      ///< The peak by the lifetimes of tensors.
  MemoryPeak allocator{};  ///< The measured peak, with the kernels' workspace; 0 if unmeasured.
  std::vector<MemorySample> timeline{};  ///< A sample at each operator, in the order that they ran.
};

/// All calls of one operator in a pass, nested ones too. A `total` figure includes the operators
/// that it called and a `self` figure does not, so only the latter add up over rows.
struct OperatorRow {
  std::string name{};                 ///< With its namespace: "aten::conv2d".
  std::vector<Shape> input_shapes{};  ///< Empty unless rows are by shape.
  std::int64_t calls = 0;             ///< In one pass.
  /// @{ Its time in one pass, if speed was profiled.
  double self_ms = 0;
  double total_ms = 0;
  /// @}
  /// @{ The memory that it allocated, if memory was profiled.
  std::int64_t self_allocated_bytes = 0;
  std::int64_t total_allocated_bytes = 0;
  /// @}
  /// @{ Its arithmetic, if compute was profiled.
  std::int64_t self_flops = 0;
  std::int64_t total_flops = 0;
  /// @}

  /// Adds the other's calls and figures to this row's.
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
  std::size_t first = 0;  ///< Its first operation.
  std::size_t end = 0;    ///< One past its last operation.
};

/// A region with all that ran within it. Its row has only what is in no other row.
struct RegionTime {
  std::string name{};               ///< As its row's: "post.nms".
  std::int64_t calls = 0;           ///< In one pass.
  double total_ms = 0;              ///< The median of its wall time in a pass.
  std::vector<RegionSpan> spans{};  ///< One for each call.
};

/// What LayerProfiler::profile() found. Every report, estimate and gate works from this plain
/// struct. The figures of a metric that was not profiled are 0.
struct Profile {
  std::string model;                ///< LoadedModel::name, or else the module's type.
  std::vector<Metric> metrics;      ///< Those that were profiled.
  std::vector<Shape> input_shapes;  ///< One for each input tensor.
  Context context;                  ///< Where and how it was measured.
  Mode mode = Mode::raw;            ///< Whether its rows are merged: see group().
  BoundLimits bound_limits;         ///< What each Layer::bound was judged by.

  std::vector<Layer> layers;          ///< In execution order; those that never ran come last.
  std::vector<Container> containers;  ///< The modules above the rows; the model first.
  Totals totals;                      ///< The sums of the rows.

  Timing latency;           ///< Whole passes with no observer attached.
  ObservedPasses observer;  ///< The other passes, in which the layers were timed.
  double remainder_ms = 0;  ///< `latency.p50_ms - totals.speed_ms`; noise can make it negative.

  MemoryUse memory;   ///< The peaks and the timeline, if memory was profiled.
  Dataflow dataflow;  ///< The operators of the pass, and the tensors between them.
  /// With ProfileOptions::operators: a row for each operator and set of input shapes. See
  /// operator_table().
  std::optional<std::vector<OperatorRow>> operators;

  std::vector<std::string> uncounted_ops;  ///< Operators missing from `macs` and `flops`.
  std::vector<std::string> warnings;  ///< Sentences, such as on noise, and the caveats' messages.
  std::vector<Caveat> caveats;        ///< A figure that none of them names is exact.
  MachineLoad machine_load;           ///< What else ran during the samples of `latency`.
  std::vector<RegionTime> regions;    ///< Each Region's time, if speed was profiled.
  /// If speed was profiled on the CPU: the modules whose weights hold denormal numbers.
  std::vector<std::string> denormal_layers;

  /// Whether this metric was profiled.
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
