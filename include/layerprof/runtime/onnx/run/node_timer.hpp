#pragma once

// The times of an ONNX model's nodes, from ONNX Runtime's profiler.
//
// The event of an If or a loop includes its nodes' time, and the profiler's overhead on them. So it
// is left out, and the time of the If or the loop itself ends up in the remainder.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/measure/node_timer.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/runtime/onnx/run/placement.hpp>
#include <layerprof/support/scratch_folder.hpp>

namespace layerprof::detail::onnx_file {

struct NodeEvent {
  double start_us = 0;
  double ms = 0;
  std::string node{};
  std::string type{};
  std::string provider{};
};

/// The events of each pass, by their start. Their order in the log does not matter.
inline std::vector<std::vector<NodeEvent>> read_events(std::istream& log) {
  using Json = nlohmann::json;
  std::vector<double> starts;
  std::vector<NodeEvent> events;
  // The parser drops each event once it is read, since parsed JSON takes ten times the memory.
  const auto take = [&](int depth, Json::parse_event_t step, const Json& event) {
    if (depth != 1 || step != Json::parse_event_t::object_end) return true;
    const std::string name = event.value("name", "");
    if (name == "model_run") starts.push_back(event.value("ts", 0.0));
    if (name.ends_with("_kernel_time") && event.contains("args")) {
      events.push_back({event.value("ts", 0.0), event.value("dur", 0.0) / 1000,
                        name.substr(0, name.rfind("_kernel_time")),
                        event["args"].value("op_name", ""), event["args"].value("provider", "")});
    }
    return false;
  };
  if (Json::parse(log, take, false).is_discarded()) return {};
  std::sort(starts.begin(), starts.end());
  std::ranges::sort(events, {}, [](auto& one) { return std::tie(one.start_us, one.ms, one.node); });
  std::vector<std::vector<NodeEvent>> passes(starts.size());
  for (NodeEvent& event : events) {
    const auto later = std::ranges::upper_bound(starts, event.start_us) - starts.begin();
    if (later > 0) passes[later - 1].push_back(std::move(event));
  }
  return passes;
}

class OnnxNodeTimer final : public measure::NodeTimer {
 public:
  /// `owner` keeps the inputs' memory alive.
  OnnxNodeTimer(ModelProto model, SourceTrace traced, SessionSettings settings,
                std::vector<RawTensor> inputs, std::shared_ptr<void> owner)
      : traced_(std::move(traced)), inputs_(std::move(inputs)), owner_(std::move(owner)) {
    GraphProto& graph = *model.mutable_graph();
    // A compiled graph finds its inputs by their names.
    if (compiled_for(model).empty()) {
      for (GraphProto* each : all_graphs(graph))
        for_each_name(*each, [](std::string& name, bool /*made*/) { name = plain_name(name); });
      for (RawTensor& input : inputs_) input.name = plain_name(input.name);
    }
    mark_nodes(graph, traced_);
    settings.profile_prefix = folder_ / "profile";
    // A graph with compiled parts cannot be saved.
    if (!settings.plugin) {
      settings.optimized_path = folder_ / "optimized.onnx";
      map_.emplace(graph, traced_);
    }
    ShortLoops loops(graph, traced_);
    most_passes_ =
        std::max<std::size_t>(static_cast<std::size_t>(30'000 / (loops.events() + 2)), 6);
    note_holders(graph);
    rounds_timed_ = loops.apply();
    try {
      open(model, settings);
    } catch (const InputError&) {
      if (rounds_timed_ == 0) throw;
      session_.reset();
    }
  }

  double run() override {
    if (!session_) return 0;
    if (passes_++ == most_passes_) log_ = session_->end_profiling();
    return measure::ms_taken_by([&] { session_->run(inputs_); });
  }

  measure::NodeTimes finish() override {
    measure::NodeTimes times{.providers = std::vector<std::string>(traced_.trace.ops.size())};
    if (!session_) {
      times.passes.emplace_back(times.providers.size());
      for (Index op = 0; op < times.providers.size(); ++op) times.hosts.push_back(op);
      doubt(times, Certainty::at_least,
            "the layers have no times: a loop is too long for ONNX Runtime's profiler, and the "
            "model does not run with fewer rounds.");
      return times;
    }
    if (log_.empty()) log_ = session_->end_profiling();
    std::ifstream log(log_);
    const std::vector<std::vector<NodeEvent>> passes = read_events(log);
    if (passes.size() <= warmup) throw Error("ONNX Runtime's profiler recorded no pass.");
    share_out();
    for (std::size_t pass = warmup; pass < passes.size(); ++pass)
      times.passes.push_back(times_of(passes[pass], times.providers));
    if (placement_) {
      times = placement_->describe(std::move(times.passes));
    } else {
      add_hosts(times);
    }
    if (rounds_timed_ > 0) {
      doubt(times, Certainty::uncertain,
            fmt::format("long loops were timed over their first {}, and the layers' times are "
                        "scaled up from that.",
                        format_plural(rounds_timed_, "round")));
    }
    if (strayed_)
      doubt(times, Certainty::at_least,
            "a timed pass took a branch that the counted one did not, which the layers' times "
            "leave out.");
    return times;
  }

 private:
  static constexpr std::size_t warmup = 2;

  void open(const ModelProto& model, const SessionSettings& settings) {
    session_.emplace(model, settings);
    if (settings.plugin) {
      placement_.emplace(traced_.trace, *session_, *settings.plugin);
    } else {
      ModelProto optimized;
      if (!optimized.ParseFromString(read_bytes(settings.optimized_path, SIZE_MAX)))
        throw Error("ONNX Runtime's optimized graph cannot be read.");
      sort_nodes(*optimized.mutable_graph());
      map_->match(optimized.graph());
    }
    for (std::size_t pass = 0; pass < warmup; ++pass) run();
  }

  void note_holders(const GraphProto& graph) {
    for (const NodeProto* node : all_nodes(graph)) {
      if (bodies_of(*node).empty()) continue;
      holders_.insert(node->op_type());
      // The profiler's events for the subgraphs of such a node cannot be foreseen, so only one pass
      // is logged.
      if (!is_control(*node)) most_passes_ = warmup + 1;
    }
  }

  /// A node in a loop may be several operators of the trace. They share its time in proportion to
  /// their FLOPs and bytes.
  void share_out() {
    const cost::Counts counts = cost::count_ops(traced_.trace);
    for (Index op = 0; op < traced_.nodes.size(); ++op) {
      Listed& node = listed_[traced_.nodes[op]];
      const auto repeats = static_cast<double>(traced_.trace.ops[op].repeats);
      node.ops.emplace_back(
          op, repeats + static_cast<double>(counts.ops[op].flops + counts.ops[op].bytes));
      node.work += node.ops.back().second;
      node.calls += repeats;
    }
  }

  measure::PassTimes times_of(const std::vector<NodeEvent>& events,
                              std::vector<std::string>& providers) {
    std::unordered_map<std::string, double> calls;
    for (const NodeEvent& event : events) ++calls[event.node];
    measure::PassTimes pass(providers.size());
    Index last = 0;
    for (const NodeEvent& event : events) {
      const Index op = map_ ? map_->receiver(event.node, last)
                            : placement_->receiver(event.node, event.provider);
      strayed_ |=
          op == none && rounds_timed_ == 0 && holders_.contains("If") && is_arithmetic(event.type);
      if (op >= pass.size()) continue;
      const Listed& node = listed_.at(traced_.nodes[last = op]);
      const double scale = rounds_timed_ > 0 ? node.calls / calls[event.node] : 1;
      for (const auto& [each, work] : node.ops) {
        if (!holders_.contains(event.type)) pass[each] += event.ms * scale * work / node.work;
        providers[each] = event.provider;
      }
    }
    return pass;
  }

  static bool is_arithmetic(const std::string& type) {
    const cost::Builtin* entry = cost::find_builtin("onnx::" + type);
    return entry != nullptr && entry->kind == cost::OpKind::computes && type != "DequantizeLinear";
  }

  void add_hosts(measure::NodeTimes& times) const {
    std::size_t fused = 0;
    for (Index op = 0; op < times.providers.size(); ++op) {
      const Index first = listed_.at(traced_.nodes[op]).ops.front().first;
      const bool ran = !times.providers[op].empty();
      times.hosts.push_back(ran ? op : map_->host_of(first));
      fused += !ran && op == first ? 1 : 0;
    }
    for (Index op = 0; op < times.hosts.size(); ++op)
      times.providers[op] = times.providers[times.hosts[op]];
    if (fused == 0) return;
    times.warnings.push_back(
        fmt::format("ONNX Runtime fused or dropped {} of the file's {} operators; their time is in "
                    "the rows that they went into.",
                    fused, listed_.size()));
  }

  static void doubt(measure::NodeTimes& times, Certainty certainty, std::string message) {
    times.doubts.push_back(
        {{CaveatKind::missing_times, certainty, {"speed_ms"}, {}, std::move(message)}});
  }

  struct Listed {
    std::vector<std::pair<Index, double>> ops{};  ///< Each with its work.
    double work = 0;
    double calls = 0;
  };

  ScratchFolder folder_;
  SourceTrace traced_;
  std::vector<RawTensor> inputs_;
  std::shared_ptr<void> owner_;
  std::optional<Session> session_;
  std::optional<FusionMap> map_;
  std::optional<Placement> placement_;              ///< With a plug-in, in place of `map_`.
  std::unordered_map<std::size_t, Listed> listed_;  ///< By SourceTrace::nodes.
  NameSet holders_{"Loop"};  ///< The types of the nodes with graphs. A SequenceMap runs as a Loop.
  std::int64_t rounds_timed_ = 0;  ///< 0 if no loop is cut short.
  bool strayed_ = false;
  std::size_t most_passes_ = 0;
  std::size_t passes_ = 0;
  std::filesystem::path log_;
};

}  // namespace layerprof::detail::onnx_file
