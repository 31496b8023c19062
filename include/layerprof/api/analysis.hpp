#pragma once

// What can be read from a profile or a sweep.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof {

/// The `count` costliest rows by a metric, or with `ascending` the cheapest. Ties stay in execution
/// order. Throws UsageError if the metric was not profiled.
LAYERPROF_API std::vector<Layer> top(const Profile& profile, Metric metric, std::size_t count = 10,
                                     bool ascending = false);

/// A row, or a container with the subtotals of all that is under it.
struct TreeNode : SharedFigures {
  std::string name;   ///< In full: "layer1.0.conv1".
  std::string label;  ///< Within its parent: "conv1".
  std::string type;
  std::size_t depth = 0;
  bool is_container = false;
  std::int64_t calls = 0;  ///< Of a row.
  bool inferred = false;
  std::size_t index = 0;  ///< Its place in Profile::layers, or in Profile::containers.
};

/// The model's tree, depth first, with each container's members in execution order.
LAYERPROF_API std::vector<TreeNode> layer_tree(const Profile& profile);

/// A figure that lies on a limit is balanced.
LAYERPROF_API Bound bound_of(const Figures& figures, const BoundLimits& limits = {});

/// Tags every row anew. Throws UsageError for limits that are out of order.
LAYERPROF_API void set_bounds(Profile& profile, const BoundLimits& limits);

/// The slowest layers, the peak of memory and what limits the model, as far as they were profiled.
LAYERPROF_API std::vector<std::string> findings(const Profile& profile);

/// Whether one pass fits in some memory. LibTorch's own code and caches come on top.
struct Fit {
  bool fits = false;
  std::int64_t limit_bytes = 0;
  std::int64_t needed_bytes = 0;  ///< The sum of the weights, the inputs, the peak and the state.
  std::int64_t weight_bytes = 0;
  std::int64_t input_bytes = 0;
  std::int64_t peak_bytes = 0;             ///< The greater of the two peaks.
  Certainty certainty = Certainty::exact;  ///< Of `needed_bytes`.
  bool rests_on_caveat = false;            ///< The true need may lie on the limit's other side.
  std::vector<Caveat> caveats{};           ///< Those on `needed_bytes`.
  std::int64_t state_bytes = 0;
};

/// Throws UsageError unless memory was profiled, and InputError for compiled code.
LAYERPROF_API Fit fit_in(const Profile& profile, std::int64_t limit_bytes);

/// The same, but `fits` is false where it would rest on a caveat.
LAYERPROF_API Fit fit_in_strictly(const Profile& profile, std::int64_t limit_bytes);

struct GraphNode {
  enum class Kind : std::uint8_t { input, layer, output };
  Kind kind = Kind::layer;
  std::size_t index = 0;  ///< Its place in Profile::layers, or among the inputs or the outputs.
};

struct GraphEdge {
  std::size_t from = 0;  ///< Places in Graph::nodes.
  std::size_t to = 0;
  Shape shape{};
};

/// A node for each call of a row, or for each block, in execution order. Views that a container
/// takes are left out, and their edges go through.
struct Graph {
  std::vector<GraphNode> nodes{};
  std::vector<GraphEdge> edges{};
};

LAYERPROF_API Graph dataflow_graph(const Profile& profile);

struct Group {
  std::string name{};
  /// Paths of modules or names of rows, in which `*` stands for any text.
  std::vector<std::string> patterns{};
};

struct GroupOptions {
  Mode mode = Mode::raw;
  std::size_t depth = 1;  ///< Of the modules that are blocks; the model's children have 1.
  /// Blocks in place of those by depth. A row goes to the first that picks it, or else to "other".
  std::vector<Group> groups{};
};

/// Reads "backbone=conv1,layer*". Throws InputError.
LAYERPROF_API Group parse_group(std::string_view text);

/// Throws UsageError if a profile of these metrics cannot be grouped so. Call it before long work.
LAYERPROF_API void check_grouping(const GroupOptions& options, const std::vector<Metric>& metrics);

/// The profile with its rows merged. Parameters, MACs, FLOPs and time total the same; in `cba` the
/// inner tensors go from `bytes` to `saved_bytes`. Blocks can be made of `cba` rows too, but no
/// merging can be undone. Throws UsageError.
LAYERPROF_API Profile group(const Profile& profile, const GroupOptions& options);

enum class OperatorColumn : std::uint8_t {
  name,
  calls,
  self_ms,
  total_ms,
  self_allocated_bytes,
  total_allocated_bytes,
  self_flops,
  total_flops,
};

constexpr detail::Choices<OperatorColumn> choices_of(OperatorColumn /*any*/) {
  return {"column",
          "name calls self_ms total_ms self_allocated_bytes total_allocated_bytes self_flops "
          "total_flops"};
}

struct OperatorTableOptions {
  bool by_shape = false;  ///< A row for each operator and set of input shapes.
  /// Numbers sort downwards. Unset: the self figure of the first metric that was profiled.
  std::optional<OperatorColumn> sort_by{};
  std::size_t top = SIZE_MAX;
};

/// Throws UsageError unless the profile was made with `operators`, and with the column's metric.
LAYERPROF_API std::vector<OperatorRow> operator_table(const Profile& profile,
                                                      const OperatorTableOptions& options = {});

/// A parameter or a buffer. One that layers share is listed once.
struct WeightTensor {
  std::string name{};
  Shape shape{};
  std::string dtype{};
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  bool buffer = false;
  bool trainable = false;
};

struct ParameterReport {
  std::vector<WeightTensor> tensors{};
  std::int64_t params = 0;
  std::int64_t trainable_params = 0;
  std::int64_t buffers = 0;  ///< Elements.
  std::int64_t param_bytes = 0;
  std::int64_t buffer_bytes = 0;
  std::int64_t serialized_bytes = 0;  ///< Of the model as LibTorch saves it, or of its .pt2 file.
  // What the parameters alone would take at 4, 2 and 1 bytes each, without quantization's scales.
  std::int64_t fp32_bytes = 0;
  std::int64_t fp16_bytes = 0;
  std::int64_t int8_bytes = 0;
  /// As a profile's: those on "params" touch the counts, and those on "weight_bytes" the sizes.
  std::vector<Caveat> caveats{};
};

/// Kinds of rows that a table can leave out.
enum class RowKind : std::uint8_t {
  norms,
  activations,
  containers,  ///< What containers run themselves, such as `layer1.0/add`.
};

constexpr detail::Choices<RowKind> choices_of(RowKind /*any*/) {
  return {"kind of row", "norms activations containers"};
}

/// Picks from a sweep's points under some limits, which need not be those that it was made with.
LAYERPROF_API SweepAdvice advise(const Sweep& sweep, const SweepLimits& limits = {});

}  // namespace layerprof
