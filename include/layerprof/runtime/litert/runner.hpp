#pragma once

// A session of a model's chosen signature. Throws InputError.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/runtime/litert/model_file.hpp>
#include <layerprof/runtime/litert/session.hpp>

namespace layerprof::detail::litert {

/// LiteRT refuses to run with an output whose size only its kernel knows, such as a list that a
/// loop appends to. Such a model runs without handing those over.
class Runner {
 public:
  Runner(const ModelFile& file, const std::vector<Shape>& inputs, const SessionSettings& settings)
      : graph_(file.model().graph()) {
    session_.emplace(file.runnable(), graph_, inputs, settings);
    const Graph fewer = without_loose_outputs(graph_);
    if (fewer.outputs.size() == graph_.outputs.size() || session_->can_start()) return;
    graph_ = fewer;
    patched_ = with_only(file.runnable(), graph_);
    session_.emplace(patched_, graph_, inputs, settings);
  }

  [[nodiscard]] Session& session() { return *session_; }

  /// The position of a model's output among the session's, or none if it was left out.
  [[nodiscard]] Index place_of(const Terminal& output) const {
    for (Index at = 0; at < graph_.outputs.size(); ++at) {
      if (graph_.outputs[at].tensor == output.tensor) return at;
    }
    return none;
  }

 private:
  Graph graph_;
  std::string patched_;
  std::optional<Session> session_;
};

}  // namespace layerprof::detail::litert
