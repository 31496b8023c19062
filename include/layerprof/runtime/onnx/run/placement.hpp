#pragma once

// Which operators a plug-in provider took, and which fall back to the CPU.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/measure/node_timer.hpp>
#include <layerprof/runtime/onnx/run/fusion_map.hpp>

namespace layerprof::detail::onnx_file {

class Placement {
 public:
  /// The session's model went through mark_nodes.
  Placement(const trace::Trace& trace, const Session& session, const Plugin& plugin)
      : name_(plugin.name),
        unit_(plugin.unit),
        hosts_(trace.ops.size(), none),
        taken_(hosts_.size()) {
    const cost::Counts counts = cost::count_ops(trace);
    for (const Ort::ConstEpAssignedSubgraph& part : session.assignment()) {
      std::vector<Index> ops;
      for (const Ort::ConstEpAssignedNode& node : part.GetNodes()) {
        const Index op = marked_in(node.GetName(), hosts_.size());
        if (op != none) ops.push_back(hosts_[op] = op);
      }
      if (part.GetEpName() != name_ || ops.empty()) continue;
      // A part runs as one, so its time goes to the operator with the most arithmetic.
      const Index heaviest =
          std::ranges::max(ops, {}, [&](Index op) { return counts.ops[op].flops; });
      for (const Index op : ops) {
        hosts_[op] = heaviest;
        taken_[op] = true;
      }
      parts_.push_back(heaviest);
    }
    std::sort(parts_.begin(), parts_.end());
    // An operator in no part was optimized away. It counts with its producer, or if it has none,
    // with the next operator.
    for (Index op = 0; op < hosts_.size(); ++op) {
      const Index before = analysis::latest_producer(trace, op);
      if (hosts_[op] == none && before != none) hosts_[op] = hosts_[before];
    }
    for (Index op = hosts_.size(); op-- > 0;) {
      if (hosts_[op] == none) hosts_[op] = op + 1 < hosts_.size() ? hosts_[op + 1] : op;
    }
  }

  /// The operator that gets the time of a node that ran. Nodes come in the order that they ran.
  Index receiver(const std::string& node, const std::string& provider) {
    if (provider == name_ && !parts_.empty()) {
      const std::size_t part = seen_.try_emplace(node, seen_.size()).first->second;
      return last_ = parts_[std::min(part, parts_.size() - 1)];
    }
    const Index marked = marked_in(node, hosts_.size());
    if (contains(node, untraced_mark)) return none;
    return marked == none ? last_ : last_ = marked;
  }

  [[nodiscard]] measure::NodeTimes describe(std::vector<measure::PassTimes> passes = {}) const {
    measure::NodeTimes times{.passes = std::move(passes), .hosts = hosts_};
    for (const Index host : hosts_) {
      times.providers.push_back(taken_[host] ? name_ : "CPUExecutionProvider");
      times.units.push_back(taken_[host] ? unit_ : "CPU");
    }
    if (!times.passes.empty() && !parts_.empty()) {
      times.warnings.push_back(name_ +
                               " times each of its parts as one, which is in the row with the most "
                               "arithmetic.");
    }
    return times;
  }

 private:
  std::string name_;
  std::string unit_;
  std::vector<Index> hosts_;
  std::vector<bool> taken_;
  std::vector<Index> parts_;
  std::map<std::string, std::size_t> seen_;
  Index last_ = 0;
};

}  // namespace layerprof::detail::onnx_file
