#pragma once

// Reads the log of ONNX Runtime's profiler.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <istream>
#include <string>
#include <tuple>
#include <vector>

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
  std::sort(events.begin(), events.end(), [](const NodeEvent& a, const NodeEvent& b) {
    return std::tie(a.start_us, a.ms, a.node) < std::tie(b.start_us, b.ms, b.node);
  });
  std::vector<std::vector<NodeEvent>> passes(starts.size());
  for (NodeEvent& event : events) {
    const auto later =
        std::upper_bound(starts.begin(), starts.end(), event.start_us) - starts.begin();
    if (later > 0) passes[later - 1].push_back(std::move(event));
  }
  return passes;
}

}  // namespace layerprof::detail::onnx_file
