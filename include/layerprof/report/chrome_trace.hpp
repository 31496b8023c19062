#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/api/reports.hpp>
#include <layerprof/report/escape.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {
namespace detail::report {

/// Slices that begin and end in order, so that viewers nest them whatever their lengths.
class TraceEvents {
 public:
  std::size_t thread = 0;
  std::int64_t now_ns = 0;
  std::string text;
  /// When each operation of this thread began and ended, by its place.
  std::map<std::size_t, std::pair<std::int64_t, std::int64_t>> drawn;

  void add(const std::string& fields) {
    text += fmt::format(R"({}{{"pid":1,"tid":{},"ts":{}.{:03},{}}})",
                        text.empty() && thread == 0 ? "\n" : ",\n", thread + 1, now_ns / 1000,
                        now_ns % 1000, fields);
  }

  void name(const std::string& lane) {
    add(fmt::format(R"("ph":"M","name":"thread_name","args":{{"name":"{}"}})", lane));
  }

  void begin(const char* category, const std::string& name, const std::string& arguments) {
    add(fmt::format(R"("ph":"B","cat":"{}","name":{},"args":{{{}}})", category, json_string(name),
                    arguments));
  }

  void end() { add(R"("ph":"E")"); }

  /// Ends and begins the slices of containers until those above this one are open. The old ones end
  /// now, and the new ones begin at `start_ns`.
  void move_to(const Profile& profile, std::size_t container, std::int64_t start_ns) {
    std::vector<std::size_t> path{container};
    while (path.back() != 0) path.push_back(profile.containers[path.back()].parent);
    std::reverse(path.begin(), path.end());
    close_to(static_cast<std::size_t>(std::ranges::mismatch(open_, path).in1 - open_.begin()));
    now_ns = start_ns;
    while (open_.size() < path.size()) {
      const Container& module = profile.containers[open_.emplace_back(path[open_.size()])];
      begin("module", open_.size() == 1 ? profile.model : module.name,
            R"("type":)" + json_string(module.type));
    }
  }

  void close_to(std::size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) end();
  }

 private:
  std::vector<std::size_t> open_;
};

inline std::string trace_arguments(const Profile& profile, const Operation& op) {
  const auto shapes =
      mapped(op.inputs, [&](std::size_t at) { return profile.dataflow.tensors[at].shape; });
  const std::string inputs = R"("inputs":)" + json_string(format_shapes(shapes));
  return profile.has(Metric::compute)
             ? fmt::format(R"({},"flops":{},"bytes":{})", inputs, op.flops, op.bytes)
             : inputs;
}

/// What a layer's slice says of its caveats, after its other arguments.
inline std::string caveat_arguments(const analysis::Certainties& sure) {
  if (sure.caveats.empty()) return "";
  std::vector<std::string> keys;
  for (const FigureSpec& figure :
       figures_led_by("speed_ms macs flops bytes params weight_bytes", all_figures)) {
    if (figure.of_row && sources_of(figure.key).empty()) keys.emplace_back(figure.key);
  }
  return fmt::format(R"(,"caveats":{},"inexact":{})", json_string(kinds_of(sure.caveats)),
                     json_string(sure.list(join(keys, " "))));
}

inline std::int64_t nanoseconds(double ms) { return std::llround(std::min(ms, 1e9) * 1e6); }

/// Adds the operations at these places, which ran on one thread.
inline void add_lane(TraceEvents& events, const Profile& profile,
                     const analysis::CaveatIndex& index, const std::vector<std::size_t>& places) {
  const std::vector<Operation>& ops = profile.dataflow.operations;
  const auto same_slice = [&](std::size_t before) {
    const Operation& a = ops[places[before]];
    const Operation& b = ops[places[before + 1]];
    return a.layer == b.layer && a.backward == b.backward &&
           (a.call == b.call || b.fused || profile.mode == Mode::block);
  };
  double elapsed_ms = 0;
  for (std::size_t at = 0; at < places.size(); ++at) {
    const Operation& op = ops[places[at]];
    const Layer& layer = profile.layers[op.layer];
    elapsed_ms = std::max(elapsed_ms, op.start_ms);
    if (at == 0 || !same_slice(at - 1)) {
      if (at > 0 && op.backward != ops[places[at - 1]].backward) events.close_to(1);
      events.move_to(profile, layer.container, nanoseconds(elapsed_ms));
      events.begin("layer", op.backward ? layer.name + " (backward)" : layer.name,
                   R"("type":)" + json_string(layer.type) + caveat_arguments(index.rows[op.layer]));
    }
    events.now_ns = nanoseconds(elapsed_ms);
    if (places[at] < profile.memory.timeline.size()) {
      const MemorySample& sample = profile.memory.timeline[places[at]];
      events.add(fmt::format(
          R"("ph":"C","name":"Memory","args":{{"tensors":{},"workspace":{}}})", sample.live_bytes,
          std::max<std::int64_t>(sample.allocator_bytes - sample.live_bytes, 0)));
    }
    events.begin("operator", op.name, trace_arguments(profile, op));
    const std::int64_t end_ns = nanoseconds(elapsed_ms += op.speed_ms);
    events.drawn[places[at]] = {std::exchange(events.now_ns, end_ns), end_ns};
    events.end();
    if (at + 1 == places.size() || !same_slice(at)) events.end();
  }
}

/// Regions may start and end within modules, so they need a lane of their own.
inline std::string region_lane(const Profile& profile, const TraceEvents& pass,
                               std::size_t thread) {
  std::vector<std::pair<RegionSpan, const RegionTime*>> calls;
  for (const RegionTime& region : profile.regions) {
    for (const RegionSpan& span : region.spans) calls.emplace_back(span, &region);
  }
  if (calls.empty()) return "";
  detail::sort_by(calls, {}, [](const auto& call) { return call.first.first; });
  TraceEvents events;
  events.thread = thread;
  events.name("Regions");
  for (const auto& [span, region] : calls) {
    const auto first = pass.drawn.lower_bound(span.first);
    const auto end = pass.drawn.lower_bound(span.end);
    if (first == end) continue;
    events.now_ns = first->second.first;
    const std::int64_t ns = std::prev(end)->second.second - events.now_ns;
    events.add(fmt::format(R"("ph":"X","cat":"region","name":{},"dur":{}.{:03})",
                           json_string(region->name), ns / 1000, ns % 1000));
  }
  return events.text;
}

}  // namespace detail::report

inline std::string format_chrome_trace(const Profile& profile) {
  using namespace detail::report;
  detail::analysis::require_metric(profile, Metric::speed);
  const detail::analysis::CaveatIndex index(profile);
  const std::vector<Operation>& ops = profile.dataflow.operations;
  std::map<std::size_t, std::vector<std::size_t>> lanes{{0, {}}};
  for (std::size_t at = 0; at < ops.size(); ++at) lanes[ops[at].thread].push_back(at);
  std::string text;
  for (const auto& [thread, places] : lanes) {
    TraceEvents events;
    events.thread = thread;
    if (thread == 0) {
      events.add(R"("ph":"M","name":"process_name","args":{"name":)" + json_string(profile.model) +
                 "}");
    }
    events.name(thread == 0 ? "A typical pass" : fmt::format("Its thread {}", thread));
    if (thread == 0) events.move_to(profile, 0, 0);
    add_lane(events, profile, index, places);
    if (ops.empty()) events.now_ns = nanoseconds(profile.totals.speed_ms);
    events.close_to(0);
    text += events.text;
    if (thread == 0) text += region_lane(profile, events, lanes.rbegin()->first + 1);
  }
  return fmt::format(
      "{{\"displayTimeUnit\":\"ms\",\"otherData\":{{\"notes\":{}}},\"traceEvents\":[{}\n]}}\n",
      json_string(detail::join(detail::analysis::notes_of(profile, {}), " ")), text);
}

}  // namespace layerprof
