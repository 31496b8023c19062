#pragma once

// A torch.export graph with its names resolved: values are numbered slots, and the graphs of
// wrappers such as `with torch.no_grad()` are inlined.

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/ivalue.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <layerprof/observe/layer_tree.hpp>
#include <layerprof/support/size_expression.hpp>

namespace layerprof::detail::graph {

/// A tensor as the file describes it. A dynamic size has its value in the example.
struct TensorMeta {
  c10::ScalarType dtype = at::kFloat;
  Shape shape{};
  Shape strides{};
  std::int64_t offset = 0;
  bool requires_grad = false;
  std::vector<std::string> symbols{};  ///< For each dimension its expression, or "" if it is fixed.
  bool known = true;    ///< False if its size depends on the values in a tensor. It is then 0.
  bool sparse = false;  ///< The file does not say how many elements it stores.
  std::vector<std::string> stride_symbols{};
};

struct Slot {
  std::string name{};
  std::optional<TensorMeta> tensor{};
  c10::IValue example{};     ///< For a number: its value when the model was exported.
  std::string expression{};  ///< For a number that follows from the sizes.
};

/// A slot, a constant, or a list of either.
struct Operand {
  Index slot = none;
  c10::IValue constant{};
  bool is_list = false;
  std::vector<Operand> items{};
  std::int64_t per_batch = 0;  ///< In a recorded pass: how an integer grows with the batch size.

  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    if (slot != none) visit(slot);
    for (const Operand& item : items) item.for_each_slot(visit);
  }
};

template <class Visit>
void for_each_slot(const std::vector<Operand>& operands, const Visit& visit) {
  for (const Operand& operand : operands) operand.for_each_slot(visit);
}

/// One call of a module. `key` differs between two calls of it.
struct ModuleCall {
  std::string key{};
  std::string path{};
  Index module = none;
};

struct Node;

/// A graph that a node runs: a branch, or the test or the body of a loop. It reads the values that
/// it captures from their own slots.
struct Block {
  std::vector<Operand> inputs{};  ///< The carried values, then a slice of each sequence.
  std::vector<Node> nodes;
  std::vector<Operand> outputs{};
  std::vector<Index> frees{};  ///< Its outputs' own slots, to be freed once they are read.
};

enum class Control : std::uint8_t {
  none,
  branch,  ///< torch.cond. The blocks are for true and for false.
  loop,    ///< torch.while_loop. The blocks are the test and the body.
  map,
  scan,
};

// A node of control flow has these three arguments, each a list.
inline constexpr std::size_t carried_values = 0;   ///< Passed from one round to the next.
inline constexpr std::size_t steering_values = 1;  ///< The condition, or the sequences.
inline constexpr std::size_t captured_values = 2;

struct Node {
  std::optional<c10::OperatorHandle> op{};
  std::string function{};            ///< Without `op`: Python's arithmetic on sizes, such as "mul".
  std::vector<Operand> arguments{};  ///< All of the schema's, in order.
  std::vector<Operand> results{};
  std::vector<ModuleCall> calls{};            ///< Outermost first, without the model itself.
  std::vector<Index> frees{};                 ///< The slots that are not needed after it.
  std::optional<c10::ScalarType> autocast{};  ///< Of the torch.autocast region that it is in.
  bool has_stack = true;                      ///< The file names its modules.
  Control control = Control::none;
  std::vector<Block> blocks{};
  std::string unknown{};  ///< Without `op`: the name of an operator that cannot be run.
  std::vector<std::string> argument_names{};  ///< Of that operator.
  bool no_grad = false;                       ///< It is in a torch.no_grad() region.
  std::string name{};  ///< As "conv2d_3", in an exported graph, but not in its blocks.

  [[nodiscard]] bool is_size_math() const { return !function.empty(); }
};

/// Visits each node, and then those in its blocks.
template <class Nodes, class Visit>
void for_each_node(Nodes& nodes, const Visit& visit) {
  for (auto& node : nodes) {
    visit(node);
    for (auto& block : node.blocks) for_each_node(block.nodes, visit);
  }
}

struct StoredTensor {
  std::string path{};    ///< "layer1.0.conv1.weight"
  std::string record{};  ///< Within the archive.
  Index slot = none;
  TensorMeta meta{};
  bool parameter = false;
  bool pickled = false;       ///< A tensor subclass. Its parts follow it.
  bool hollow = false;        ///< Saved without its values.
  Index values = none;        ///< Of a subclass: the part that holds its values.
  Index whole = none;         ///< Of a part: its subclass.
  std::string part{};         ///< Of a part: "scale".
  std::string part_record{};  ///< Within the subclass's record, which is an archive itself.
  Index module = none;
  Index weight = none;  ///< In the layer tree, where tied tensors are one.
};

struct Graph {
  std::vector<Slot> slots;
  std::vector<Node> nodes;
  std::vector<Index> inputs;
  std::vector<Operand> outputs;
  std::vector<StoredTensor> stored;
  std::map<std::string, SizeRange> ranges;
  std::vector<std::string> guards;  ///< What the exporter assumed of the sizes, in Python.
  observe::LayerTree tree;
  /// Some size, or which nodes run, depends on the values in a tensor.
  bool needs_run = false;
  std::vector<std::string> missing;  ///< The operators that no library supplies.
  std::string obstacle;  ///< The first other reason why it cannot run, and the way out. Or empty.

  /// `remedy` completes "To run it, ...".
  void obstruct(const std::string& cause, const char* remedy) {
    if (obstacle.empty()) obstacle = cause + ". To run it, " + remedy + ".";
  }
};

/// Frees each slot from `first_slot` on after its last use in these nodes. Those in `kept` are not
/// freed, and are returned.
inline std::vector<Index> plan_frees(std::vector<Node>& nodes, Index first_slot,
                                     const std::vector<Operand>& kept) {
  std::map<Index, Index> last_use;
  for (Index index = 0; index < nodes.size(); ++index) {
    const auto use = [&](Index slot) {
      if (slot >= first_slot) last_use[slot] = index;
    };
    for_each_slot(nodes[index].arguments, use);
    for_each_slot(nodes[index].results, use);
  }
  std::vector<Index> saved;
  for_each_slot(kept, [&](Index slot) {
    last_use.erase(slot);
    if (slot >= first_slot) saved.push_back(slot);
  });
  for (const auto& [slot, index] : last_use) nodes[index].frees.push_back(slot);
  return saved;
}

inline void plan_frees(Graph& graph) {
  std::vector<Operand> kept = graph.outputs;
  for (const StoredTensor& stored : graph.stored) kept.push_back({.slot = stored.slot});
  for (const Index input : graph.inputs) kept.push_back({.slot = input});
  plan_frees(graph.nodes, 0, kept);
}

/// Tells `leave` and `enter` of the calls that end and start between two nodes.
template <class Leave, class Enter>
void cross_calls(std::span<const ModuleCall> from, std::span<const ModuleCall> to,
                 const Leave& leave, const Enter& enter) {
  std::size_t kept = 0;
  while (kept < from.size() && kept < to.size() && from[kept].key == to[kept].key) ++kept;
  for (std::size_t level = from.size(); level-- > kept;) leave(from[level].module);
  for (std::size_t level = kept; level < to.size(); ++level) enter(to[level].module);
}

}  // namespace layerprof::detail::graph
