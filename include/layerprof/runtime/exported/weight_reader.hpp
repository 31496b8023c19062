// From the archive's lists of its tensors to a graph's stored tensors.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/exported/subclass.hpp>

namespace layerprof::detail::exported {

/// Reads from the archive's records what its lists of tensors do not say.
struct Records {
  std::function<bool(const std::string&)> is_empty = [](const std::string&) { return false; };
  /// Of a pickled tensor subclass; none if it cannot be read.
  std::function<std::vector<Part>(const std::string&)> parts_of = [](const std::string&) {
    return std::vector<Part>();
  };
};

class WeightReader {
 public:
  WeightReader(graph::Graph& graph, const Json& weights, const Json& constants,
               const Records& records)
      : graph_(graph), weights_(weights), constants_(constants), records_(records) {}

  void add(const std::string& path, Index slot, bool parameter) {
    const bool is_weight = weights_.at("config").contains(path);
    const Json& entry = (is_weight ? weights_ : constants_).at("config").at(path);
    if (!graph_.slots[slot].tensor) throw InputError("its weight '{}' is no tensor.", path);
    const Json& meta = entry.at("tensor_meta");
    graph::StoredTensor stored{
        .path = path,
        .record = (is_weight ? "data/weights/" : "data/constants/") +
                  entry.at("path_name").get<std::string>(),
        .slot = slot,
        .meta = meta.is_null() ? *graph_.slots[slot].tensor : read_meta(meta),
        .parameter = parameter,
        .pickled = entry.value("use_pickle", false)};
    stored.hollow = numel(stored.meta.shape) > 0 && records_.is_empty(stored.record);
    if (stored.hollow)
      graph_.obstruct("it was saved without the values of '" + path + "'",
                      "export it with its weights on the CPU");
    graph_.stored.push_back(stored);
    if (stored.pickled) add_parts(stored, graph_.stored.size() - 1);
  }

  /// The slot of an attribute of a subclass, such as "qdata", or none. An attribute that is itself
  /// a subclass keeps `result`, the slot that the graph gave it.
  Index attribute(Index subclass, const std::string& name, Index result) {
    const auto found = subclasses_.find(subclass);
    if (found == subclasses_.end()) return none;
    const auto [whole, prefix] = found->second;
    const auto part = parts_.find({whole, prefix + name});
    if (part != parts_.end()) return part->second;
    subclasses_[result] = {whole, prefix + name + "."};
    return result;
  }

  /// Only Python can run an operator on the subclass itself.
  void note_use(Index slot) {
    const auto found = subclasses_.find(slot);
    if (found == subclasses_.end()) return;
    graph_.obstruct("its weight '" + graph_.stored[found->second.first].path +
                        "' is a tensor subclass that only Python can use",
                    decompose_advice);
  }

  /// run_decompositions() turns the parts of "fc.weight" into parameters, under the names
  /// "fc.parametrizations.weight.original0" and so on. A weight norm's parts are named so too, but
  /// those are real parameters: none of them is quantized.
  void join_unwrapped_parts() {
    constexpr std::string_view marker = "parametrizations.";
    std::map<std::string, std::vector<graph::StoredTensor*>> by_holder;
    for (graph::StoredTensor& stored : graph_.stored) {
      const std::size_t last = stored.path.rfind(".original");
      if (last != std::string::npos && stored.path.rfind(marker) < last)
        by_holder[stored.path.substr(0, last)].push_back(&stored);
    }
    for (const auto& [holder, parts] : by_holder) {
      graph::StoredTensor* values =
          *std::ranges::max_element(parts, {}, [](auto* each) { return numel(each->meta.shape); });
      const c10::ScalarType dtype = values->meta.dtype;
      if (c10::elementSize(dtype) > 1 && !c10::isIntegralType(dtype, true)) continue;
      const std::size_t at = holder.rfind(marker);
      for (graph::StoredTensor* each : parts) {
        if (each != values) each->part = each->path.substr(holder.size() + 1);
        each->parameter &= each == values;
        each->path = holder.substr(0, at) + holder.substr(at + marker.size());
      }
    }
  }

 private:
  /// The largest part holds the weight's values. The others, such as scales, are buffers.
  void add_parts(const graph::StoredTensor& subclass, Index whole) {
    subclasses_[subclass.slot] = {whole, ""};
    const std::vector<Part> parts = records_.parts_of(subclass.record);
    const auto largest = std::ranges::max_element(
        parts, {}, [](const Part& each) { return numel(each.meta.shape); });
    if (largest != parts.end())
      graph_.stored[whole].values = graph_.stored.size() + (largest - parts.begin());
    for (const Part& part : parts) {
      parts_[{whole, part.name}] = graph_.slots.size();
      graph_.stored.push_back({.path = subclass.path,
                               .record = subclass.record,
                               .slot = graph_.slots.size(),
                               .meta = part.meta,
                               .whole = whole,
                               .part = part.name,
                               .part_record = part.record});
      graph_.slots.push_back({.name = subclass.path + "." + part.name, .tensor = part.meta});
    }
  }

  graph::Graph& graph_;
  const Json& weights_;
  const Json& constants_;
  const Records& records_;
  std::map<Index, std::pair<Index, std::string>> subclasses_;  ///< By slot: its weight and prefix.
  std::map<std::pair<Index, std::string>, Index> parts_;
};

}  // namespace layerprof::detail::exported
