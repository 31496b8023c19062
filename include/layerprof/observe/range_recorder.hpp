#pragma once

// Records the regions and the LayerScopes of a pass. Once the layers are known, each region becomes
// a module of the trace, and takes the operators in it that no layer called from within it ran:
//
//     const Region region("post");    // "post" gets the softmax, and `head` keeps its product
//     return head(x).softmax(1);

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/api/region.hpp>
#include <layerprof/observe/recorder.hpp>

namespace layerprof::detail::observe {

class RangeRecorder final : private RangeWatcher {
 public:
  explicit RangeRecorder(Recorder& recorder) : recorder_(recorder), trace_(recorder.trace()) {
    start_watching();
  }

  /// Call it when the operators have their layers.
  void finish() {
    stop_watching();
    if (trace_.ranges.empty()) return;
    std::vector<std::vector<Index>> calls_of(trace_.modules.size());
    for (Index call = 0; call < trace_.calls.size(); ++call)
      calls_of[trace_.calls[call].module].push_back(call);
    std::vector<Index> innermost(trace_.ops.size(), none);
    for (Index at = 0; at < trace_.ranges.size(); ++at) {
      trace::Range& range = trace_.ranges[at];
      range.call = range.is_region() ? add_region(range) : call_of(range, calls_of[range.module]);
      for (Index op = range.first_op; range.is_region() && op < range.end_op; ++op)
        innermost[op] = at;
    }
    for (const Index op : trace::top_level_ops(trace_)) {
      if (trace_.ops[op].is_backward() || innermost[op] == none) continue;
      const trace::Call& call = trace_.calls[trace_.ops[op].call];
      if (!ran_within(call, innermost[op])) {
        give(op, innermost[op]);
      } else if (!can_read_stack && !call.exact && !trace_.modules[call.module].standard) {
        // The region may as well lie within that layer, and own the operator.
        trace_.calls[trace_.ranges[innermost[op]].call].inferred |= trace_.ops[op].inferred;
      }
    }
    trace::sort_calls(trace_);
  }

 private:
  bool range_opened(std::string_view name, const void* module) override {
    const auto known = recorder_.model().modules.find(module);
    const bool is_ours = module == nullptr || known != recorder_.model().modules.end();
    if (!is_ours || !recorder_.is_between_ops() || in_backward()) return false;
    trace_.ranges.push_back({.name = std::string(name),
                             .module = module == nullptr ? none : known->second,
                             .parent = running_,
                             .first_op = trace_.ops.size()});
    places_.push_back(module == nullptr ? recorder_.place() : Place{});
    running_ = trace_.ranges.size() - 1;
    return true;
  }

  void range_closed() override {
    trace_.ranges[running_].end_op = trace_.ops.size();
    running_ = trace_.ranges[running_].parent;
  }

  /// `calls` are those of the scope's module.
  [[nodiscard]] Index call_of(const trace::Range& scope, const std::vector<Index>& calls) const {
    auto found = std::ranges::upper_bound(calls, scope.first_op, {},
                                          [&](Index call) { return trace_.calls[call].first_op; });
    while (found != calls.begin()) {
      if (trace_.calls[*--found].end_op >= scope.end_op) return *found;
    }
    return 0;
  }

  Index add_region(const trace::Range& region) {
    const Index outer = trace::region_around(trace_.ranges, region);
    const Index parent = outer == none ? 0 : trace_.ranges[outer].call;
    trace_.calls.push_back({.module = module_of(region.name, trace_.calls[parent].module),
                            .parent = parent,
                            .first_op = region.first_op,
                            .end_op = region.end_op});
    return trace_.calls.size() - 1;
  }

  Index module_of(const std::string& name, Index parent) {
    const auto [entry, is_new] = regions_.try_emplace({parent, name}, trace_.modules.size());
    if (!is_new) return entry->second;
    std::size_t depth = 1;
    for (Index at = parent; at != 0; at = trace_.modules[at].parent) ++depth;
    check_module_depth(depth);
    if (parent != 0) trace_.modules[parent].children.push_back(entry->second);
    const std::string path =
        trace::region_path(trace_.modules[parent].path, name, recorder_.model().tree.modules);
    trace_.modules.push_back({.path = path, .type = "Region", .parent = parent, .region = true});
    return entry->second;
  }

  /// Whether a layer was called from within a region. If both have the same operators, the stack at
  /// the region's start shows whether the layer was running already.
  [[nodiscard]] bool ran_within(const trace::Call& call, Index region) const {
    const trace::Range& range = trace_.ranges[region];
    if (call.module == 0 || call.first_op < range.first_op || call.end_op > range.end_op)
      return false;
    return !was_running(call, region);
  }

  [[nodiscard]] bool was_running(const trace::Call& call, Index region) const {
    const Place& place = places_[region];
    const auto is_its_frame = [&](const Frame& frame) {
      return recorder_.model().tree.is_a(call.module, frame.class_id);
    };
    return call.module == place.exact_module || std::ranges::any_of(place.frames, is_its_frame);
  }

  void give(Index index, Index region) {
    trace::Op& op = trace_.ops[index];
    const trace::Call& from = trace_.calls[op.call];
    const Index to = trace_.ranges[region].call;
    trace::Call& call = trace_.calls[to];
    // A leaf whose extent is a guess may have been called from within the region after all.
    op.inferred =
        from.inferred && trace::is_leaf(trace_.modules, from.module) && !was_running(from, region);
    op.call = to;
    for (const Index input : trace::inputs_of(op)) {
      const trace::Tensor& tensor = trace_.tensors[input];
      const bool own = tensor.producer != none && trace_.ops[tensor.producer].call == to;
      if (!own && tensor.weight == none && std::ranges::count(call.inputs, input) == 0)
        call.inputs.push_back(input);
    }
    for (const Index output : op.outputs) {
      const trace::Tensor& tensor = trace_.tensors[output];
      // A parameter or a cache that it changes in place is no output.
      if (!trace::written_by(op).empty() && tensor.storage != none &&
          trace_.storages[tensor.storage].producer == none)
        continue;
      if (tensor.last_reader == none || tensor.last_reader >= call.end_op)
        call.outputs.push_back(output);
    }
  }

  Recorder& recorder_;
  trace::Trace& trace_;
  std::vector<Place> places_;                               ///< Where each range began.
  std::map<std::pair<Index, std::string>, Index> regions_;  ///< Modules, by parent and name.
  Index running_ = none;
};

}  // namespace layerprof::detail::observe
