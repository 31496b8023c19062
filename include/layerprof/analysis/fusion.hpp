#pragma once

// Finds each convolution or linear map with the norm and the activation that follow it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include <layerprof/analysis/roles.hpp>

namespace layerprof::detail::analysis {

class Fusion {
 public:
  /// Marks the operations that are merged, takes the inner tensors off their `bytes`, and gives
  /// each merged set of calls a new `part`. A second run changes nothing.
  static void apply(Dataflow& flow) {
    Fusion fusion(flow);
    for (std::size_t op = 0; op < flow.operations.size(); ++op) fusion.merge_from(op);
    fusion.renumber();
  }

 private:
  static constexpr std::size_t several = none - 1;

  explicit Fusion(Dataflow& flow) : flow_(flow), reader_(flow.tensors.size(), none) {
    for (std::size_t index = 0; index < flow.operations.size(); ++index) {
      const Operation& op = flow.operations[index];
      roles_.push_back(op.backward ? Role::other : role_of(flow, op));
      trains_ |= op.backward;
      if (op.backward || (op.outputs.empty() && roles_.back() == Role::view)) continue;
      for (const std::size_t input : op.inputs)
        reader_[input] = reader_[input] == none ? index : several;
    }
    leader_ = places_up_to(flow.operations.empty() ? 0 : flow.operations.back().call + 1);
    merged_.resize(leader_.size());
  }

  /// The only operation that reads what this one makes, if nothing else can.
  [[nodiscard]] std::size_t next_of(std::size_t index) const {
    const Operation& op = flow_.operations[index];
    if (op.outputs.empty() || (op.view && op.outputs.size() > 1)) return none;
    const std::size_t output = op.outputs.front();
    if (flow_.tensors[output].kept || reader_[output] >= several) return none;
    const Operation& next = flow_.operations[reader_[output]];
    return (next.inputs.front() == output || adds_bias(next)) && !next.fused ? reader_[output]
                                                                             : none;
  }

  [[nodiscard]] bool adds_bias(const Operation& op) const {
    if (lowercase(trace::base_name(op.name)) != "add" || op.inputs.size() != 2) return false;
    const FlowTensor& other = flow_.tensors[op.inputs[flow_.tensors[op.inputs[0]].weight ? 0 : 1]];
    return other.weight && !other.shape.empty() &&
           numel(other.shape) == std::ranges::max(other.shape);
  }

  void merge_from(std::size_t head) {
    if (roles_[head] != Role::convolution && roles_[head] != Role::linear) return;
    const Operation& first = flow_.operations[head];
    if (first.outputs.empty()) return;
    const std::int64_t elements = numel(flow_.tensors[first.outputs.front()].shape);
    std::vector<std::size_t> chain{head};
    std::size_t length = 1;  // Up to the last norm or activation.
    Role reached = Role::other;
    for (std::size_t at = next_of(head); at != none; at = next_of(at)) {
      const Operation& op = flow_.operations[at];
      const Role role = roles_[at];
      const bool follows = (role == Role::norm || role == Role::activation) && role > reached;
      const bool whole =
          !op.outputs.empty() && numel(flow_.tensors[op.outputs[0]].shape) == elements;
      const bool bias = reached == Role::other && adds_bias(op);
      if (!whole || (!follows && !bias && role != Role::view)) break;
      chain.push_back(at);
      if (!follows) continue;
      reached = role;
      length = chain.size();
    }
    chain.resize(length);
    merge(chain);
  }

  void merge(const std::vector<std::size_t>& chain) {
    Operation* writer = &flow_.operations[chain.front()];
    for (std::size_t link = 1; link < chain.size(); ++link) {
      Operation& op = flow_.operations[chain[link]];
      const std::size_t a = find(writer->call);
      const std::size_t b = find(op.call);
      leader_[std::max(a, b)] = std::min(a, b);
      merged_[std::min(a, b)] = true;
      op.fused = true;
      if (roles_[chain[link]] == Role::view || trains_) continue;
      const std::int64_t inner =
          flow_.tensors[flow_.operations[chain[link - 1]].outputs.front()].bytes;
      for (Operation* each : {writer, &op}) {
        const std::int64_t rounds = std::max<std::int64_t>(each->repeats, 1);
        each->bytes -= std::min(inner, each->bytes / rounds) * rounds;
      }
      writer = &op;
    }
  }

  std::size_t find(std::size_t call) {
    while (leader_[call] != call) call = leader_[call] = leader_[leader_[call]];
    return call;
  }

  /// Sets of calls of the same layers share a part, as the calls of one layer do.
  void renumber() {
    std::map<std::size_t, std::vector<std::size_t>> members;
    std::size_t next = 0;
    for (const Operation& op : flow_.operations) {
      next = std::max(next, op.part + 1);
      if (!merged_[find(op.call)]) continue;
      std::vector<std::size_t>& parts = members[find(op.call)];
      if (parts.empty() || parts.back() != op.part) parts.push_back(op.part);
    }
    std::map<std::vector<std::size_t>, std::size_t> numbers;
    for (Operation& op : flow_.operations) {
      if (op.origin) op.part = flow_.operations[*op.origin].part;
      const auto found = members.find(find(op.call));
      if (found == members.end() || found->second.size() == 1) continue;
      op.part = numbers.try_emplace(found->second, next + numbers.size()).first->second;
    }
  }

  Dataflow& flow_;
  std::vector<std::size_t> reader_;  ///< For each tensor: an operation, `none` or `several`.
  std::vector<Role> roles_;
  std::vector<std::size_t> leader_;  ///< For each call, an earlier one that it is merged with.
  std::vector<bool> merged_;
  bool trains_ = false;  ///< A backward pass needs the inner tensors, so no traffic is saved.
};

}  // namespace layerprof::detail::analysis
