#pragma once

// The result of profiling. docs/counting.md defines each figure. The figures of a metric that was
// not profiled are zero.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/bound.hpp>
#include <layerprof/result/caveat.hpp>
#include <layerprof/result/dataflow.hpp>
#include <layerprof/result/memory.hpp>
#include <layerprof/result/metric.hpp>
#include <layerprof/result/operator_row.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof {

/// The figures that add up from rows to subtotals and totals.
struct Figures {
  double speed_ms = 0;
  std::int64_t output_bytes = 0;
  std::int64_t allocated_bytes = 0;  ///< Of new tensors: 0 for a view or an in-place operator.
  std::int64_t params = 0;
  std::int64_t weight_bytes = 0;  ///< Of parameters and buffers.
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;        ///< Traffic: inputs, outputs and weights.
  std::int64_t saved_bytes = 0;  ///< Traffic that fusion took out of `bytes`.

  /// The arithmetic intensity, or 0 where nothing moves.
  [[nodiscard]] double flops_per_byte() const {
    return bytes == 0 ? 0 : static_cast<double>(flops) / static_cast<double>(bytes);
  }

  void add(const Figures& other) {
    speed_ms += other.speed_ms;
    output_bytes += other.output_bytes;
    allocated_bytes += other.allocated_bytes;
    params += other.params;
    weight_bytes += other.weight_bytes;
    macs += other.macs;
    flops += other.flops;
    bytes += other.bytes;
    saved_bytes += other.saved_bytes;
  }
};

/// Figures with their shares of the totals, from 0 to 100.
struct SharedFigures : Figures {
  double speed_percent = 0;
  double output_bytes_percent = 0;
  double params_percent = 0;
  double macs_percent = 0;
  double flops_percent = 0;
};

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
  std::string provider;      ///< In another engine: what ran it, as "CPUExecutionProvider".
  std::string compute_unit;  ///< There, and in a job: "CPU", "GPU" or "NPU", or several with +.
  std::string fused_into;    ///< In another engine: the row that has its time, if it has none.
};

/// A module that has rows under it. The first is the model, and a parent precedes its children.
struct Container {
  std::string name{};
  std::string type{};
  std::size_t parent = 0;  ///< The model is its own parent.
};

struct Totals : Figures {
  std::int64_t trainable_params = 0;
  std::int64_t buffers = 0;  ///< Elements.
  std::int64_t peak_activation_bytes = 0;
};

/// The passes that the layers' times come from.
struct ObservedPasses {
  std::int64_t passes = 0;
  double p50_ms = 0;
  double cost_ms = 0;  ///< Of observing one, by calibration. It is taken off the layers' times.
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
  std::vector<Caveat> caveats;  ///< A figure that none of them names is exact.
  MachineLoad machine_load;     ///< During the samples of `latency`.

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
    throw UsageError("the profile has no row named '" + std::string(name) + "'." +
                     detail::suggestion(name, names));
  }
};

}  // namespace layerprof
