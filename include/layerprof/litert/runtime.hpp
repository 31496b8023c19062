#pragma once

// A .tflite model as one that layerprof can run and profile.

#include <ATen/Parallel.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/capture/resize_inputs.hpp>
#include <layerprof/core/read_file.hpp>
#include <layerprof/litert/session.hpp>
#include <layerprof/measure/idle_threads.hpp>
#include <layerprof/runtime/foreign.hpp>

namespace layerprof::detail::litert {

inline void write_inputs(const Session& session, const Tensors& inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at)
    session.write_input(at, inputs[at].const_data_ptr(), inputs[at].nbytes());
}

class LiteRtNodeTimer final : public NodeTimer {
 public:
  LiteRtNodeTimer(const std::string& bytes, const Graph& graph, Tensors inputs)
      : traced_(Tracer::trace_of(graph)),
        inputs_(std::move(inputs)),
        session_(bytes, graph, shapes_of(inputs_), {at::get_num_threads(), true}) {
    write_inputs(session_, inputs_);
    for (int warmup = 0; warmup < 2; ++warmup) session_.run();
  }

  double run() override {
    if (at::get_num_threads() > 1) take_turn(&session_);
    write_inputs(session_, inputs_);
    const auto start = std::chrono::steady_clock::now();
    session_.run();
    const std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;
    const std::vector<Event> events = session_.events();
    if (!map_ || events.size() != event_count_) map_.emplace(traced_, events);
    event_count_ = events.size();
    passes_.push_back(map_->times_of(events));
    return ms.count();
  }

  NodeTimes finish() override {
    if (!map_) run();
    return map_->describe(std::move(passes_));
  }

 private:
  SourceTrace traced_;
  Tensors inputs_;
  Session session_;
  std::optional<EventMap> map_;
  std::size_t event_count_ = 0;
  std::vector<PassTimes> passes_;
};

inline std::vector<Port> ports_of(const Graph& graph) {
  std::vector<Port> ports;
  for (const Terminal& input : graph.inputs) {
    const FileTensor& tensor = graph.tensors[input.tensor];
    Port& port = ports.emplace_back(Port{input.name, std::string(tensor.type.name)});
    for (const std::int64_t size : tensor.stated.empty() ? tensor.shape : tensor.stated)
      port.sizes.push_back({size});
  }
  return ports;
}

class LiteRtRuntime final : public ForeignRuntime {
 public:
  LiteRtRuntime(std::string bytes, Graph graph)
      : ForeignRuntime("LiteRT", ports_of(graph)),
        bytes_(std::move(bytes)),
        graph_(std::move(graph)) {}

  [[nodiscard]] std::string engine() const override { return "LiteRT"; }

  [[nodiscard]] Tensors run(Tensors inputs) const override {
    conform(inputs);
    const std::scoped_lock lock(mutex_);
    Session& own = session(inputs);
    write_inputs(own, inputs);
    own.run();
    Tensors outputs(graph_.outputs.size());
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const std::string_view dtype = graph_.tensors[graph_.outputs[at].tensor].type.name;
      if (!libtorch_takes(dtype)) continue;
      outputs[at] = at::empty(own.output_shapes().at(at), dtype_called(dtype));
      own.read_output(at, outputs[at].data_ptr(), outputs[at].nbytes());
    }
    return outputs;
  }

  void get_ready(const Tensors& given) const override {
    Tensors inputs = given;
    conform(inputs);
    const std::scoped_lock lock(mutex_);
    const Session& next = session(inputs);
    rest_libtorch_threads();
    if (at::get_num_threads() > 1) take_turn(&next);
  }

  [[nodiscard]] std::optional<trace::Trace> trace_without_running(
      const Tensors& given) const override {
    Tensors inputs = given;
    conform(inputs);
    const auto write = [&](const Session& probe) { write_inputs(probe, inputs); };
    return Tracer::trace_of(with_shapes(bytes_, graph_, shapes_of(inputs), write)).trace;
  }

  [[nodiscard]] std::unique_ptr<NodeTimer> node_timer(const Tensors& given) const override {
    Tensors inputs = given;
    conform(inputs);
    return std::make_unique<LiteRtNodeTimer>(bytes_, graph_, std::move(inputs));
  }

  [[nodiscard]] LayerTree layers() const override {
    return tree_of(Tracer::trace_of(graph_).trace);
  }
  [[nodiscard]] std::int64_t serialized_bytes() const override { return std::ssize(bytes_); }

 private:
  /// A sweep goes back and forth between its points, so each keeps its own.
  Session& session(const Tensors& inputs) const {
    const std::pair key(at::get_num_threads(), shapes_of(inputs));
    if (!sessions_.contains(key) && sessions_.size() >= 32) sessions_.clear();
    return sessions_.try_emplace(key, bytes_, graph_, key.second, SessionSettings{key.first})
        .first->second;
  }

  std::string bytes_;
  Graph graph_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, std::vector<Shape>>, Session> sessions_;
};

inline LoadedModel load(const std::filesystem::path& path, const std::string& signature) {
  const auto open = [&](std::string bytes) {
    Graph graph = read_graph(bytes, signature);
    return std::make_shared<LiteRtRuntime>(std::move(bytes), std::move(graph));
  };
  return foreign_model(parse_file(path, open, most_graph_bytes), path.filename().string());
}

}  // namespace layerprof::detail::litert
