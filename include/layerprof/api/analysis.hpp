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
  std::string name;           ///< The full path: "layer1.0.conv1". Empty for the model.
  std::string label;          ///< The name within its parent: "conv1".
  std::string type;           ///< As in Layer: "Conv2d".
  std::size_t depth = 0;      ///< 0 for the model, and 1 for its children.
  bool is_container = false;  ///< Its figures are the subtotals of the rows under it.
  std::int64_t calls = 0;     ///< As in Layer; 0 for a container.
  bool inferred = false;      ///< As in Layer; false for a container.
  std::size_t index = 0;      ///< Its place in Profile::layers, or in Profile::containers.
};

/// The model's tree, depth first, with each container's members in execution order.
LAYERPROF_API std::vector<TreeNode> layer_tree(const Profile& profile);

/// What limits a layer, judged by its FLOP/byte. A ratio that equals a limit is balanced.
LAYERPROF_API Bound bound_of(const Figures& figures, const BoundLimits& limits = {});

/// Sets every row's `bound` by other limits. Throws UsageError if they are out of order.
LAYERPROF_API void set_bounds(Profile& profile, const BoundLimits& limits);

/// Sentences on the slowest layers, the peak of memory and what limits the model, as far as those
/// were profiled.
LAYERPROF_API std::vector<std::string> findings(const Profile& profile);

/// Whether one pass fits in some memory. LibTorch's own code and caches come on top.
struct Fit {
  bool fits = false;              ///< `needed_bytes` is at most `limit_bytes`.
  std::int64_t limit_bytes = 0;   ///< The memory that was asked about.
  std::int64_t needed_bytes = 0;  ///< The sum of the weights, the inputs, the peak and the state.
  std::int64_t weight_bytes = 0;  ///< The model's parameters and buffers.
  std::int64_t input_bytes = 0;   ///< The inputs of one pass.
  std::int64_t peak_bytes = 0;    ///< The greater of the activations' peak and the allocator's.
  Certainty certainty = Certainty::exact;  ///< How exact `needed_bytes` is.
  bool rests_on_caveat = false;            ///< The true need may lie on the limit's other side.
  std::vector<Caveat> caveats{};           ///< Those that touch `needed_bytes`.
  std::int64_t state_bytes = 0;            ///< Caches and unregistered weights.
};

/// Whether a pass fits in `limit_bytes`. Throws UsageError unless memory was profiled, and
/// InputError for compiled code.
LAYERPROF_API Fit fit_in(const Profile& profile, std::int64_t limit_bytes);

/// As fit_in(), but `fits` is false where it would rest on a caveat.
LAYERPROF_API Fit fit_in_strictly(const Profile& profile, std::int64_t limit_bytes);

/// A box of the dataflow graph.
struct GraphNode {
  /// What a node stands for.
  enum class Kind : std::uint8_t {
    input,  ///< A tensor that the model takes.
    layer,  ///< A call of a row, or a block.
    output  ///< A tensor that the model returns.
  };
  Kind kind = Kind::layer;  ///< Tells which list `index` points into.
  std::size_t index = 0;    ///< Its place in Profile::layers, or among the inputs or the outputs.
};

/// A tensor that goes from one node to another.
struct GraphEdge {
  std::size_t from = 0;  ///< The place in Graph::nodes of the node that made or changed it.
  std::size_t to = 0;    ///< The place of the node that reads it.
  Shape shape{};         ///< The tensor's shape, as that node reads it.
};

/// A node for each call of a row, or for each block, in execution order. Views that a container
/// takes are left out, and their edges go through.
struct Graph {
  std::vector<GraphNode> nodes{};  ///< The inputs first, and the outputs last.
  std::vector<GraphEdge> edges{};  ///< Tensors of one shape between two nodes share an edge.
};

/// The dataflow of the forward pass between a profile's rows. format_dot() draws it.
LAYERPROF_API Graph dataflow_graph(const Profile& profile);

/// Rows that the block mode merges into one: `{"backbone", {"conv1", "layer*"}}`.
struct Group {
  std::string name{};  ///< What the merged row is called.
  /// Paths of modules or names of rows, in which `*` stands for any text.
  std::vector<std::string> patterns{};
};

/// How to merge a profile's rows.
struct GroupOptions {
  Mode mode = Mode::raw;  ///< `cba` needs the compute metric, and `groups` need `block`.
  /// The level of the modules that become blocks; 1 is the model's children.
  std::size_t depth = 1;
  /// Named blocks in place of those by depth. A row goes to the first that picks it, or to "other".
  std::vector<Group> groups{};
};

/// Reads "backbone=conv1,layer*". Throws InputError.
LAYERPROF_API Group parse_group(std::string_view text);

/// Throws UsageError if these options cannot group a profile of these metrics. Call it before long
/// work.
LAYERPROF_API void check_grouping(const GroupOptions& options, const std::vector<Metric>& metrics);

/// The profile with its rows merged. Parameters, MACs, FLOPs and time total the same; in `cba` the
/// inner tensors go from `bytes` to `saved_bytes`. Blocks can be made of `cba` rows too, but no
/// merging can be undone. Throws UsageError.
LAYERPROF_API Profile group(const Profile& profile, const GroupOptions& options);

/// What the operator table can be sorted by. Each is a field of OperatorRow.
enum class OperatorColumn : std::uint8_t {
  name,                   ///< Alphabetical.
  calls,                  ///< The most called first.
  self_ms,                ///< Needs the speed metric.
  total_ms,               ///< Needs the speed metric.
  self_allocated_bytes,   ///< Needs the memory metric.
  total_allocated_bytes,  ///< Needs the memory metric.
  self_flops,             ///< Needs the compute metric.
  total_flops,            ///< Needs the compute metric.
};

constexpr detail::Choices<OperatorColumn> choices_of(OperatorColumn /*any*/) {
  return {"column",
          "name calls self_ms total_ms self_allocated_bytes total_allocated_bytes self_flops "
          "total_flops"};
}

/// Which rows operator_table() gives, and in what order.
struct OperatorTableOptions {
  bool by_shape = false;  ///< A row for each operator and set of input shapes.
  /// Numbers sort downwards. Unset: the self figure of the first metric that was profiled.
  std::optional<OperatorColumn> sort_by{};
  std::size_t top = SIZE_MAX;  ///< The most rows to keep, after sorting.
};

/// A row for each operator, nested ones too. Throws UsageError unless the profile was made with
/// ProfileOptions::operators, and with the metric of the column to sort by.
LAYERPROF_API std::vector<OperatorRow> operator_table(const Profile& profile,
                                                      const OperatorTableOptions& options = {});

/// A parameter or a buffer. One that layers share is listed once.
struct WeightTensor {
  std::string name{};      ///< With its module's path: "layer1.0.conv1.weight".
  Shape shape{};           ///< Its dimensions, whose product is `count`.
  std::string dtype{};     ///< As in "float32".
  std::int64_t count = 0;  ///< Its elements.
  std::int64_t bytes = 0;  ///< Its size as it is stored.
  bool buffer = false;     ///< False for a parameter.
  bool trainable = false;  ///< False for a frozen parameter.
};

/// A model's weights and their totals, from parameter_report().
struct ParameterReport {
  std::vector<WeightTensor> tensors{};  ///< Parameters and buffers alike.
  std::int64_t params = 0;              ///< The elements of all parameters, frozen ones too.
  std::int64_t trainable_params = 0;    ///< The part of `params` that is not frozen.
  std::int64_t buffers = 0;             ///< The elements of all buffers.
  /// @{ What the parameters, and the buffers, take as they are stored.
  std::int64_t param_bytes = 0;
  std::int64_t buffer_bytes = 0;
  /// @}
  std::int64_t serialized_bytes = 0;  ///< The model as LibTorch saves it, or its .pt2 file.
  /// @{ What the parameters alone would take at 4, 2 or 1 bytes each, without any scales.
  std::int64_t fp32_bytes = 0;
  std::int64_t fp16_bytes = 0;
  std::int64_t int8_bytes = 0;
  /// @}
  /// Those that name "params" touch the counts, and those that name "weight_bytes" the sizes.
  std::vector<Caveat> caveats{};
};

/// Kinds of rows that a table can leave out.
enum class RowKind : std::uint8_t {
  norms,        ///< Rows that only normalize, such as a batch norm or a layer norm.
  activations,  ///< Rows that only apply an activation, such as ReLU or GELU.
  containers,   ///< What containers run themselves, such as `layer1.0/add`.
};

constexpr detail::Choices<RowKind> choices_of(RowKind /*any*/) {
  return {"kind of row", "norms activations containers"};
}

/// Picks from a sweep's points under some limits, which need not be those that it was made with.
LAYERPROF_API SweepAdvice advise(const Sweep& sweep, const SweepLimits& limits = {});

}  // namespace layerprof
