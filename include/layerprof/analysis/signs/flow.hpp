#pragma once

// What the signs of a slow model are read from: a profile's operations, and what each costs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/result/diagnosis.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::analysis {

using Places = std::vector<Index>;

/// A finding that nothing has measured yet, and the share of a pass that it concerns.
struct Sign {
  Finding finding{};
  double share = 1;
};

class Flow {
 public:
  const Profile& profile;
  const std::vector<Operation>& ops;
  const std::vector<FlowTensor>& tensors;

  explicit Flow(const Profile& of)
      : profile(of),
        ops(of.dataflow.operations),
        tensors(of.dataflow.tensors),
        producers_(tensors.size(), none),
        readers_(tensors.size()),
        bases_(places_up_to(tensors.size())) {
    for (Index at = 0; at < ops.size(); ++at) {
      const bool known = ops[at].name.starts_with("aten::") && !ops[at].backward;
      names_.push_back(known ? trace::base_name(ops[at].name) : "");
      for (const Index input : ops[at].inputs) readers_[input].push_back(at);
      for (const Index output : ops[at].outputs) {
        if (producers_[output] != none) continue;
        producers_[output] = at;
        if (ops[at].view && !ops[at].inputs.empty()) bases_[output] = bases_[ops[at].inputs[0]];
      }
      total_ += cost_of(at);
    }
  }

  /// Whether it is one of these forward operators of LibTorch's, which have spaces between them.
  [[nodiscard]] bool is(Index op, std::string_view names) const {
    return op != none && !names_[op].empty() && is_one_of(names_[op], names);
  }

  [[nodiscard]] bool is_libtorchs(Index op) const { return !names_[op].empty(); }
  [[nodiscard]] Index producer(Index tensor) const { return producers_[tensor]; }
  [[nodiscard]] const Places& readers(Index tensor) const { return readers_[tensor]; }
  [[nodiscard]] bool is_timed() const { return profile.has(Metric::speed); }

  /// An empty tensor where it has none.
  [[nodiscard]] const FlowTensor& input(Index op, std::size_t place = 0) const {
    return place < ops[op].inputs.size() ? tensors[ops[op].inputs[place]] : nothing_;
  }
  [[nodiscard]] const FlowTensor& output(Index op) const {
    return ops[op].outputs.empty() ? nothing_ : tensors[ops[op].outputs.front()];
  }

  /// The tensor that this one is a view of, or itself.
  [[nodiscard]] Index base_of(Index tensor) const { return bases_[tensor]; }

  [[nodiscard]] Places where(const auto& holds) const {
    Places found;
    for (Index op = 0; op < ops.size(); ++op) {
      if (is_libtorchs(op) && holds(op)) found.push_back(op);
    }
    return found;
  }

  /// A sign about these operations, unless they are less than `least` of a pass. Its evidence gets
  /// their share, and its layers are theirs.
  [[nodiscard]] std::optional<Sign> sign(const Places& about, double least, Finding finding) const {
    std::map<std::size_t, double> by_layer;
    double sum = 0;
    for (const Index op : about) {
      by_layer[ops[op].layer] += cost_of(op);
      sum += cost_of(op);
    }
    const double share = total_ > 0 ? sum / total_ : 0;
    if (about.empty() || share < least) return std::nullopt;
    std::vector<std::pair<std::size_t, double>> ranked(by_layer.begin(), by_layer.end());
    sort_by(ranked, std::greater(), &std::pair<std::size_t, double>::second);
    for (const auto& [layer, cost] : ranked) finding.layers.push_back(profile.layers[layer].name);
    finding.evidence += fmt::format(" Their share of {1} is {0:.0f}%.", 100 * share,
                                    is_timed() ? "the layers' time" : "the work, by estimate");
    return Sign{std::move(finding), share};
  }

 private:
  /// Without times, a byte is taken to cost as much as ten FLOPs, and a call as 200,000.
  [[nodiscard]] double cost_of(Index op) const {
    const Operation& own = ops[op];
    if (is_timed()) return std::max(own.speed_ms, 0.0);
    return static_cast<double>(own.flops) + 10 * static_cast<double>(own.bytes) + 2e5;
  }

  std::vector<std::string> names_;
  Places producers_;
  std::vector<Places> readers_;
  Places bases_;
  FlowTensor nothing_;
  double total_ = 0;
};

inline std::string counted(const Places& ops, const char* one, const char* many = nullptr) {
  return format_plural(std::ssize(ops), one, many);
}

}  // namespace layerprof::detail::analysis
