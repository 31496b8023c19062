#pragma once

// The course that a pass takes through a graph: its tensors, its branches and its loops' rounds.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

enum class ValueKind : std::uint8_t { tensor, sequence, optional, map };

struct TensorFacts {
  int type = 0;  ///< 0 if it is unknown, or no tensor.
  std::optional<Shape> shape{};
  std::optional<Integers> values{};  ///< Known for some sizes, lengths and conditions.
  ValueKind kind = ValueKind::tensor;
};

using Facts = std::unordered_map<std::string, TensorFacts>;

inline const TensorFacts& facts_about(const Facts& facts, const std::string& name) {
  static const TensorFacts nothing;
  const auto found = facts.find(name);
  return found == facts.end() ? nothing : found->second;
}

/// An unknown shape is given as a scalar's.
inline Shape shape_called(const Facts& facts, const std::string& name) {
  return facts_about(facts, name).shape.value_or(Shape{});
}

/// One way through one graph. A loop's rounds are one Round as long as they are alike.
struct Round {
  const GraphProto* graph = nullptr;
  Facts facts{};  ///< These override Course::facts during the round.
  /// The rounds of its nodes' bodies, as places in Course::rounds, each with how often it ran.
  std::vector<std::pair<std::size_t, std::int64_t>> inner{};
};

struct Course {
  Facts facts{};
  std::vector<Round> rounds{};  ///< The last is the pass itself.
  /// What is not known of a branch or a loop.
  std::unordered_multimap<const NodeProto*, Caveat> doubts{};
  bool too_long = false;  ///< The file alone shows that a run would exceed the operator limit.

  void doubt(const NodeProto& node, CaveatKind kind, std::string message) {
    doubts.emplace(&node,
                   Caveat{.kind = kind, .figures = work_figures(), .message = std::move(message)});
  }
};

}  // namespace layerprof::detail::onnx_file
