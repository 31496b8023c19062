#pragma once

// Finds the branches, loop counts and shapes of a pass, by running a copy of the graph with taps in
// it (tap.hpp).
//
// Each graph and subgraph gets a chain of taps that note the shapes of its tensors. The last tap
// ends a round, which is one run of that graph. A round with the same shapes as an earlier one only
// adds to its count. So a million rounds take no more memory than one, and a tap can stop an
// endless loop.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/assumed_course.hpp>
#include <layerprof/runtime/onnx/run/tap.hpp>

namespace layerprof::detail::onnx_file {

class ObservedCourse {
 public:
  /// `facts` are what is known without a run.
  ObservedCourse(const ModelProto& model, const Facts& facts) : course_{facts} {
    for (const NodeProto* node : followed_nodes(model.graph())) {
      // With control flow every tensor is tapped: shape inference sees only a loop's first round,
      // or one branch.
      everything_ |= is_control(*node);
      for (int place = 0; place < node->input_size(); ++place) {
        if (formula_needs_values(*node, place) || (is_op(*node, "Loop") && place == 0))
          with_values_.insert(node->input(place));
      }
    }
    watch(model.graph(), nullptr, 0);
  }

  /// Whether the model has control flow, or shapes that cannot be inferred without a run.
  [[nodiscard]] bool is_needed() const {
    return graphs_.size() > 1 || !graphs_.front().names.empty();
  }

  /// Call it once, with the same model. Throws InputError, and Unrunnable.
  Course run(const ModelProto& model, const std::vector<RawTensor>& inputs,
             const SessionSettings& settings) {
    ModelProto tapped = model;
    import_domain(tapped, own_domain);
    std::unordered_map<const GraphProto*, GraphProto*> copies;
    const std::vector<GraphProto*> graphs = all_graphs(*tapped.mutable_graph());
    for (const GraphProto* graph : all_graphs(model.graph()))
      copies.emplace(graph, graphs[copies.size()]);
    for (std::size_t place = 0; place < graphs_.size(); ++place)
      add_taps(*copies.at(graphs_[place].graph), place);
    Tap tap(
        [this](std::int64_t number, const Ort::KernelContext& context) { note(number, context); });
    Session session(tapped, {.optimization = OnnxOptimization::none,
                             .threads = settings.threads,
                             .folder = settings.folder,
                             .plugin = compiled_for(model).empty() ? std::nullopt : settings.plugin,
                             .operators = tap.domain});
    try {
      session.run(inputs);
    } catch (const InputError&) {
      if (is_endless()) refuse_endless_pass();
      throw;
    }
    end_round(graphs_.front());
    return std::move(course_);
  }

 private:
  /// A tap keeps its tensors alive, so it takes only a few.
  static constexpr std::size_t per_tap = 8;

  struct Watched {
    const GraphProto* graph = nullptr;
    const NodeProto* holder = nullptr;
    std::size_t parent = 0;
    std::vector<std::string> names{};
    std::vector<TensorFacts> seen{};              ///< For each name, in the round that is running.
    std::map<std::size_t, std::int64_t> inner{};  ///< As in Round, for that round.
    std::map<Integers, std::size_t> rounds{};     ///< Those that differ, by all that was seen.
    std::size_t latest = 0;
    bool loop = false;
    bool has_length = false;  ///< The last name is that of its Loop's trip count.
  };

  [[nodiscard]] bool wants(const std::string& name) const {
    const TensorFacts& facts = facts_about(course_.facts, name);
    if (name.empty() || facts.kind != ValueKind::tensor) return false;
    // A tap cannot take the types that came after bfloat16.
    if (facts.type > TensorProto::BFLOAT16) return !facts.shape;
    return everything_ || !facts.shape || (with_values_.contains(name) && !facts.values);
  }

  void watch(const GraphProto& graph, const NodeProto* holder, std::size_t parent) {
    Watched watched{&graph, holder, parent};
    const auto add = [&](const std::string& name) {
      if (wants(name)) watched.names.push_back(name);
    };
    const auto cycle = holder == nullptr ? std::nullopt : cycle_of(*holder);
    for (int at = 0; cycle && at < cycle->inputs(); ++at) add(cycle->taken(at));
    for (const NodeProto& node : graph.node()) {
      if (!is_op(node, "Constant")) std::for_each(node.output().begin(), node.output().end(), add);
    }
    watched.loop = cycle.has_value();
    watched.has_length = cycle && !cycle->scan && !holder->input(0).empty();
    if (watched.has_length) watched.names.push_back(holder->input(0));
    watched.seen.resize(watched.names.size());
    const std::size_t place = graphs_.size();
    graphs_.push_back(std::move(watched));
    for (const NodeProto& node : graph.node()) {
      if (!is_control(node)) continue;
      for (const GraphProto* body : bodies_of(node)) watch(*body, &node, place);
    }
  }

  /// Taps are appended after all other nodes, which makes ONNX Runtime run each as soon as its
  /// inputs are ready.
  void add_taps(GraphProto& graph, std::size_t place) {
    const std::vector<std::string>& names = graphs_[place].names;
    const auto fresh = [&] {
      return fmt::format("{}::{}::{}", own_domain, place, graph.node_size());
    };
    // A round ends only after its inner loops, also if those give no tensor.
    std::vector<std::string> ends;
    for (const NodeProto& node : graphs_[place].graph->node()) {
      if (!is_control(node) || node.output().empty()) continue;
      const ValueKind kind = facts_about(course_.facts, node.output(0)).kind;
      if (kind != ValueKind::sequence && kind != ValueKind::optional) continue;
      add_node(graph, kind == ValueKind::sequence ? "SequenceLength" : "OptionalHasElement",
               {node.output(0)}, ends.emplace_back(fresh()));
    }
    std::string before = fresh();
    add_integers(graph, before, 0);
    for (std::size_t first = 0; first == 0 || first < names.size(); first += per_tap) {
      std::vector<std::string> inputs{before};
      for (std::size_t at = first; at < std::min(first + per_tap, names.size()); ++at)
        inputs.push_back(names[at]);
      if (first + per_tap >= names.size()) inputs.insert(inputs.end(), ends.begin(), ends.end());
      before = fresh();
      add_node(graph, "Tap", inputs, before, {{"number", std::ssize(taps_)}})
          .set_domain(own_domain);
      taps_.emplace_back(place, first);
    }
  }

  void note(std::int64_t number, const Ort::KernelContext& context) {
    const auto [place, first] = taps_[number];
    Watched& watched = graphs_[place];
    for (std::size_t at = first; at < std::min(first + per_tap, watched.names.size()); ++at) {
      const Ort::ConstValue value = context.GetInput(1 + at - first);
      const auto described = value.GetTensorTypeAndShapeInfo();
      TensorFacts& seen =
          watched.seen[at] = {static_cast<int>(described.GetElementType()), described.GetShape()};
      if (with_values_.contains(watched.names[at]) && numel(*seen.shape) <= most_known_values)
        seen.values = integers_at(value.GetTensorRawData(), seen.type, numel(*seen.shape));
    }
    if (place == 0 || first + per_tap < watched.names.size()) return;
    ++graphs_[watched.parent].inner[end_round(watched)];
    count_work(place);
    if (is_endless()) refuse_endless_pass();
  }

  /// Counts a round toward the limit on a pass. Its operators count too, unless every loop around
  /// it has a trip count within the limit, and so is sure to end.
  void count_work(std::size_t place) {
    rounds_run_ += cost::one_if(graphs_[place].loop);
    for (std::size_t at = place; at != 0; at = graphs_[at].parent) {
      const Watched& outer = graphs_[at];
      if (!outer.loop || is_op(*outer.holder, "Scan")) continue;
      const Integers length =
          outer.has_length ? outer.seen.back().values.value_or(Integers{0}) : Integers{INT64_MAX};
      if (length.empty() || length[0] <= allowed_) continue;
      operators_run_ += graphs_[place].graph->node_size();
      return;
    }
  }

  [[nodiscard]] bool is_endless() const { return std::max(rounds_run_, operators_run_) > allowed_; }

  static Integers key_of(const Watched& watched) {
    Integers key;
    for (const TensorFacts& seen : watched.seen) {
      for (const auto* part : {&seen.shape, &seen.values}) {
        if (*part) key.insert(key.end(), (*part)->begin(), (*part)->end());
        key.push_back(INT64_MIN);
      }
    }
    for (const auto& [round, count] : watched.inner)
      key.insert(key.end(), {static_cast<std::int64_t>(round), count});
    return key;
  }

  /// Returns the round's place in the course.
  std::size_t end_round(Watched& watched) {
    Integers key = key_of(watched);
    if (const auto found = watched.rounds.find(key); found != watched.rounds.end()) {
      watched.latest = found->second;
    } else if (watched.rounds.empty() || listed_ < most_listed_operators) {
      watched.latest = watched.rounds[std::move(key)] = course_.rounds.size();
      add_round(watched);
    } else if (!course_.doubts.contains(watched.holder)) {
      course_.doubt(
          *watched.holder, CaveatKind::loop,
          fmt::format("'{}' ran in more than {} ways, and the others count as the last of those.",
                      label_of(*watched.holder), watched.rounds.size()));
    }
    watched.inner.clear();
    return watched.latest;
  }

  void add_round(const Watched& watched) {
    Round round{watched.graph, {}, {watched.inner.begin(), watched.inner.end()}};
    for (std::size_t at = 0; at < watched.names.size(); ++at)
      round.facts[watched.names[at]] = watched.seen[at];
    std::size_t size = watched.graph->node_size() + 1;
    for (const auto& [inner, count] : round.inner) size += sizes_[inner];
    if (watched.rounds.size() > 1) listed_ += size;
    sizes_.push_back(size);
    course_.rounds.push_back(std::move(round));
  }

  Course course_;
  bool everything_ = false;
  NameSet with_values_;
  std::vector<Watched> graphs_;                            ///< The main graph is first.
  std::vector<std::pair<std::size_t, std::size_t>> taps_;  ///< Each one's graph and first name.
  std::vector<std::size_t> sizes_;  ///< For each round, the operators that it lists.
  std::size_t listed_ = 0;
  std::int64_t allowed_ =
      static_cast<std::int64_t>(std::min<std::size_t>(operators_allowed(), INT64_MAX));
  std::int64_t rounds_run_ = 0;
  std::int64_t operators_run_ = 0;
};

/// The course that a run shows, if one is needed and ONNX Runtime can run the model. Otherwise the
/// course that is assumed from the file.
inline Course course_of(const ModelProto& model, const std::vector<RawTensor>& inputs,
                        const SessionSettings& settings) {
  Course assumed = AssumedCourse::of(model, inputs, false);
  ObservedCourse observed(model, assumed.facts);
  if (assumed.too_long || !observed.is_needed()) return assumed;
  try {
    return observed.run(model, inputs, settings);
  } catch (const Unrunnable&) {
    return AssumedCourse::of(model, inputs, true);
  }
}

}  // namespace layerprof::detail::onnx_file
