#pragma once

// Traces a model with what only a run can show: its branches, its rounds and its open sizes.

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/session.hpp>
#include <layerprof/runtime/litert/tracer.hpp>

namespace layerprof::detail::litert {

class Surveyor {
 public:
  using Writer = std::function<void(const Session&)>;

  /// `write` gives a session the inputs, which have these shapes. A model that cannot run is still
  /// traced at the file's own shapes. Throws InputError.
  static SourceTrace trace_of(const ModelFile& file, const std::vector<Shape>& inputs,
                              const Writer& write) {
    const FileModel& model = file.model();
    Surveyor surveyor(file);
    std::optional<RunLog> log;
    if (!states_shapes(model.graph(), inputs)) surveyor.find_own_shapes(inputs, write);
    std::optional<Runner> runner;
    const auto open = [&] { runner.emplace(file, inputs, SessionSettings{.profiled = true}); };
    if (model.has_control_flow && attempt(open)) {
      write(runner->session());
      runner->session().run();
      log = runner->session().log(model);
    }
    const auto shaped = [&](const Graph& graph, const std::vector<Shape>& shapes) {
      return surveyor.find(graph, shapes);
    };
    return Tracer::trace_of(model, inputs, {log ? &*log : nullptr, shaped});
  }

 private:
  explicit Surveyor(const ModelFile& file) : file_(file) {}

  static bool attempt(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  void find_own_shapes(const std::vector<Shape>& inputs, const Writer& write) {
    const Graph& graph = file_.model().graph();
    std::optional<Graph>& found = known_[{graph.subgraph, inputs}];
    bool opened = false;
    try {
      found = probe(graph, inputs, [&](const Session& session) {
        opened = true;
        write(session);
      });
    } catch (const InputError&) {
      if (opened || inputs != graph.input_shapes()) throw;
    }
  }

  /// A subgraph with its shapes, which are found by running it alone on zeros. Null if that fails.
  const Graph* find(const Graph& graph, const std::vector<Shape>& inputs) {
    const auto [entry, is_new] = known_.try_emplace({graph.subgraph, inputs});
    std::optional<Graph>& found = entry->second;
    const auto write_zeros = [&](const Session& session) {
      for (std::size_t at = 0; at < inputs.size(); ++at) {
        const FileTensor input{.shape = inputs[at],
                               .type = graph.tensors[graph.inputs[at].tensor].type};
        session.zero_input(at, static_cast<std::size_t>(input.bytes()));
      }
    };
    if (is_new) attempt([&] { found = probe(graph, inputs, write_zeros); });
    return found ? &*found : nullptr;
  }

  [[nodiscard]] Graph probe(Graph graph, const std::vector<Shape>& inputs,
                            const Writer& write) const {
    // LiteRT tells only the shapes of inputs and outputs, and an input needs no buffer. So each
    // inner tensor becomes an input of a patched file.
    Graph widened = without_loose_outputs(graph);
    const std::vector<Index> inner = inner_tensors(widened);
    for (const Index tensor : inner) widened.inputs.push_back({.tensor = tensor});
    const std::string bytes = with_only(file_.runnable(), widened);
    Session session(bytes, widened, inputs, {.only_shapes = true});
    write(session);
    session.run();
    for (std::size_t at = 0; at < inner.size(); ++at)
      graph.tensors[inner[at]].shape = session.input_shape(inputs.size() + at);
    for (std::size_t at = 0; at < widened.outputs.size(); ++at)
      graph.tensors[widened.outputs[at].tensor].shape = session.output_shapes().at(at);
    for (std::size_t at = 0; at < inputs.size(); ++at)
      graph.tensors[graph.inputs[at].tensor].shape = inputs[at];
    return graph;
  }

  const ModelFile& file_;
  std::map<std::pair<Index, std::vector<Shape>>, std::optional<Graph>> known_;
};

}  // namespace layerprof::detail::litert
