// Why a graph that can be counted cannot be run, and what would change that.
#pragma once

#include <string>

#include <layerprof/graph/graph.hpp>
#include <layerprof/observe/failure.hpp>

namespace layerprof::detail::exported {

inline const char* way_out_of(graph::Obstacle obstacle) {
  switch (obstacle) {
    case graph::Obstacle::no_values:
      return "To run it, export it with its weights on the CPU.";
    case graph::Obstacle::undecomposed:
      return "To run it, save what run_decompositions() makes of the exported program.";
    case graph::Obstacle::other_arguments:
      return "To run it, export it with the PyTorch that matches this LibTorch.";
    case graph::Obstacle::construct:
      break;
  }
  return "To run it, export the model without that.";
}

/// Empty if it can run.
inline std::string why_it_cannot_run(const graph::Graph& graph) {
  if (graph.obstacle) return graph.obstacle->second + ". " + way_out_of(graph.obstacle->first);
  return graph.missing.empty() ? "" : observe::missing_operators(graph.missing);
}

}  // namespace layerprof::detail::exported
