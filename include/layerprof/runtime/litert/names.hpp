#pragma once

// The layers of a .tflite graph, from the names that its converter gave the tensors.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/runtime/litert/graph.hpp>

namespace layerprof::detail::litert {

/// A convolution, a matrix product or a recurrent layer.
inline bool is_heavy(const std::string& type) {
  return contains(type, "CONV") || contains(type, "LSTM") || contains(type, "RNN") ||
         is_one_of(type, "FULLY_CONNECTED BATCH_MATMUL SVDF STABLEHLO_DOT_GENERAL");
}

/// The modules in a tensor's name. TensorFlow's converter lists all that it fused, as in
/// "net/relu/Relu6;net/conv/convolution". PyTorch's writes "pkg.Net/pkg.Conv2d_conv1;".
inline std::vector<std::string> modules_in(const std::string& name, bool heavy) {
  std::vector<std::string> chosen;
  for (const std::string& source : split(name, ";")) {
    const std::vector<std::string> parts = split(source, "/");
    const std::string last = lowercase(parts.back());
    const bool main = heavy && (contains(last, "conv") || last.starts_with("depthwise") ||
                                last.starts_with("matmul"));
    if (parts.size() > 1 && (chosen.empty() || main)) chosen = parts;
    if (parts.size() > 1 && main) break;
  }
  if (!chosen.empty() && !contains(chosen.back(), ".")) chosen.pop_back();
  for (std::string& part : chosen) {
    const std::size_t dot = part.rfind('.');
    const bool of_class = dot != std::string::npos && part[dot + 1] >= 'A' && part[dot + 1] <= 'Z';
    if (of_class) part.erase(0, std::max(part.find('_', dot) + 1, dot + 1));
    std::replace(part.begin(), part.end(), '.', '_');
  }
  return chosen;
}

inline std::vector<std::string> modules_of(const Graph& graph, const FileOp& op) {
  return modules_in(op.outputs.empty() ? "" : graph.tensors[op.outputs[0]].name, is_heavy(op.type));
}

/// The model's own name, if every named operator starts with it.
inline std::string root_of(const Graph& graph) {
  std::string root;
  for (const FileOp& op : graph.ops) {
    const std::vector<std::string> parts = modules_of(graph, op);
    if (parts.empty()) continue;
    if (!root.empty() && parts.front() != root) return "";
    root = parts.front();
  }
  return root;
}

inline std::string dotted(const std::string& parent, const std::string& child) {
  return parent.empty() || child.empty() ? parent + child : parent + "." + child;
}

/// The dotted path of an operator, without `root`. If its result's name has no modules, as in
/// "StatefulPartitionedCall:0", the path is "softmax_64" or the like, under `caller`.
inline std::string path_of(const Graph& graph, Index place, const std::string& root,
                           const std::string& caller) {
  std::vector<std::string> parts = modules_of(graph, graph.ops[place]);
  if (parts.empty())
    return dotted(caller, lowercase(graph.ops[place].type) + "_" + std::to_string(place));
  if (parts.front() == root) parts.erase(parts.begin());
  return join(parts, ".");
}

}  // namespace layerprof::detail::litert
