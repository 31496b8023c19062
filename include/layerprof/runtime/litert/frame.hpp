#pragma once

// Where the tracer is in a model's subgraphs, and what it leaves for mapping times to operators.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <layerprof/runtime/litert/run_log.hpp>

namespace layerprof::detail::litert {

/// The main graph, or a subgraph as one branch or loop calls it. A composite has its caller's site.
struct Site {
  std::int64_t rounds = 0;
  /// For each operator of the subgraph, its index in the trace. One that only unpacks a weight has
  /// the index of the first operator that reads that weight.
  std::vector<Index> ops{};
  std::vector<Index> members{};  ///< All of the site's operators in the trace, in order.
  std::vector<Index> inlined{};  ///< The members that come from composites.
};

struct SourceTrace {
  trace::Trace trace{};
  std::map<Route, Site> sites{};
};

struct Frame;

/// A tensor, in the graph that made or stores it.
struct Value {
  Frame* frame = nullptr;
  Index tensor = none;
  Index* unpacker = nullptr;  ///< The entry in Site::ops of the operator that unpacked it.
  bool state = false;         ///< It is the first value of something that a loop changes.
  bool dense = false;         ///< It is stored sparse, and has passed through DENSIFY.
};

/// One call of a graph.
struct Frame {
  const Graph* graph = nullptr;
  Route route{};
  Site* site = nullptr;
  std::string path{};    ///< The layer of the operator that calls the graph.
  std::string prefix{};  ///< The path of the enclosing composite, which tells its calls apart.
  bool inlined = false;  ///< The graph is a composite's.
  std::map<Index, Value> aliases{};  ///< Tensors that stand for others: inputs, unpacked weights.
  std::map<Index, Index> traced{};   ///< From the graph's tensors to the trace's.
  std::vector<bool> unsure{};  ///< For each operator, whether its shapes are a guess; or empty.

  Value value_of(Index tensor) {
    const auto found = aliases.find(tensor);
    return found == aliases.end() ? Value{this, tensor} : found->second;
  }

  /// The route to a subgraph that the operator at `place` calls.
  [[nodiscard]] Route route_to(Index place, Index subgraph) const {
    Route longer = route;
    longer.emplace_back(inlined ? none : place, subgraph);
    return longer;
  }
};

inline const FileTensor& facts_of(const Value& value) {
  return value.frame->graph->tensors[value.tensor];
}

}  // namespace layerprof::detail::litert
