#pragma once

// Which operator of the source gets the time of each place in the compiled code.
//
// The compiler lists the source's nodes for each place, and lists too many: a kernel that only
// reorders a convolution's weights also names the norm before that convolution. So library calls
// take their operators first. A generated kernel then takes those that it names and whose inputs
// exist by then, and its time goes to the layer among them that does the most work.

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <layerprof/analysis/file_trace.hpp>
#include <layerprof/cost/count.hpp>
#include <layerprof/runtime/aot/package.hpp>
#include <layerprof/runtime/aot/steps.hpp>

namespace layerprof::detail::aot {

class KernelMap {
 public:
  std::vector<Index> receivers;      ///< For each site. None if it names no operator.
  std::vector<Index> hosts;          ///< For each operator: the one whose time includes its own.
  std::vector<Index> lost_products;  ///< Operators with MACs that no site was seen to run.

  /// `nodes` has the source's name for each operator of the trace.
  KernelMap(const trace::Trace& trace, const std::vector<std::string>& nodes,
            const std::vector<CallSite>& sites)
      : receivers(sites.size(), none),
        hosts(trace.ops.size(), none),
        trace_(trace),
        nodes_(nodes),
        counts_(cost::count_ops(trace)),
        ready_at_(trace.ops.size()) {
    for (Index op = 0; op < nodes.size(); ++op) ops_.try_emplace(nodes[op], op);
    for (Index site = 0; site < sites.size(); ++site) {
      if (is_call(sites[site])) take_for_call(site, sites[site]);
    }
    for (Index site = 0; site < sites.size(); ++site) {
      if (receivers[site] == none && multiplies(sites[site])) take_by_weight(site, sites[site]);
    }
    for (Index op = 0; op < trace.ops.size(); ++op) {
      for (const Index maker : makers_of(op))
        ready_at_[op] = std::max(ready_at_[op], ready_at_[maker]);
    }
    for (Index site = 0; site < sites.size(); ++site)
      is_call(sites[site]) ? take_epilogue(site, sites[site]) : take_for_kernel(site, sites[site]);
    for (Index op = 0; op < trace.ops.size(); ++op) follow_its_input(op);
  }

 private:
  [[nodiscard]] bool is_product(Index op) const { return counts_.ops[op].macs > 0; }

  /// In the order of the source.
  [[nodiscard]] std::set<Index> named_by(const CallSite& site) const {
    std::set<Index> named;
    for (const std::string& node : site.nodes) {
      if (const auto found = ops_.find(node); found != ops_.end()) named.insert(found->second);
    }
    return named;
  }

  [[nodiscard]] std::vector<Index> makers_of(Index op) const {
    std::vector<Index> makers = mapped(trace::inputs_of(trace_.ops[op]), [&](Index tensor) {
      return trace_.tensors[tensor].producer;
    });
    std::erase(makers, none);
    return makers;
  }

  /// The products that no call has yet, among the named operators and those that lead up to them.
  [[nodiscard]] std::set<Index> free_products(const std::set<Index>& named) const {
    std::set<Index> seen;
    for (std::vector<Index> open(named.begin(), named.end()); !open.empty();) {
      const Index op = open.back();
      open.pop_back();
      if (hosts[op] != none || !seen.insert(op).second) continue;
      for (const Index maker : makers_of(op)) open.push_back(maker);
    }
    std::erase_if(seen, [&](Index op) { return !is_product(op) || nodes_[op].empty(); });
    return seen;
  }

  /// A frozen package's call may name only later operators than its own, so the weight that it is
  /// passed is the best sign, unless it names one product alone. Else it is the last that it names,
  /// since the others lead up to that.
  [[nodiscard]] Index product_of(const std::set<Index>& named, const CallSite& site) const {
    if (named.size() == 1 && is_product(*named.begin())) return *named.begin();
    const std::set<Index> free = free_products(named);
    for (const Index op : free) {
      if (has_its_weight(op, site)) return op;
    }
    Index last = none;
    for (const Index op : named) {
      if (is_product(op) && (last == none || free.contains(op) || !free.contains(last))) last = op;
    }
    return last != none || free.empty() ? last : *free.begin();
  }

  [[nodiscard]] bool has_its_weight(Index op, const CallSite& site) const {
    return std::ranges::any_of(trace::inputs_of(trace_.ops[op]), [&](Index input) {
      const trace::Tensor& tensor = trace_.tensors[input];
      return tensor.weight != none && tensor.shape.size() > 1 &&
             std::ranges::count(site.input_shapes, tensor.shape) > 0;
    });
  }

  /// A template stands in for a library call.
  static bool is_call(const CallSite& site) {
    return site.is_template || is_library_call(site.name);
  }

  static bool multiplies(const CallSite& site) {
    const auto has = [&](const char* part) { return contains(site.name, part); };
    return site.is_template || (is_call(site) && (has("mm") || has("conv") || has("linear") ||
                                                  has("attention") || has("rnn")));
  }

  void take_for_call(Index at, const CallSite& site) {
    const std::set<Index> named = named_by(site);
    if (named.empty()) return;
    const Index op = multiplies(site) ? product_of(named, site) : none;
    give(at, op == none ? *named.rbegin() : op);
  }

  /// For a call that names nothing.
  void take_by_weight(Index at, const CallSite& site) {
    for (Index op = 0; op < hosts.size() && receivers[at] == none; ++op) {
      if (hosts[op] == none && is_product(op) && !nodes_[op].empty() && has_its_weight(op, site))
        give(at, op);
    }
  }

  /// A frozen package's call also does what it names after its product, such as an activation.
  void take_epilogue(Index at, const CallSite& site) {
    for (const Index op : named_by(site)) {
      if (hosts[op] == none && op > receivers[at] && ready_at_[op] == at) hosts[op] = receivers[at];
    }
  }

  void give(Index at, Index op) {
    receivers[at] = op;
    if (hosts[op] == none) ready_at_[op] = at;
    hosts[op] = op;
    called_.insert(op);
  }

  /// What a kernel moves to lay an operator's weights out for its library call.
  [[nodiscard]] std::int64_t reordered_bytes(Index op, const CallSite& site) const {
    std::int64_t bytes = 0;
    for (const Index tensor : trace::inputs_of(trace_.ops[op])) {
      if (trace_.tensors[tensor].weight == none) continue;
      const trace::Weight& weight = trace_.weights[trace_.tensors[tensor].weight];
      const std::string& owner = trace_.modules[weight.module].path;
      if (std::ranges::count(site.weights, (owner.empty() ? "" : owner + ".") + weight.name) > 0)
        bytes += 2 * weight.bytes;
    }
    return bytes;
  }

  /// The operator with the most work, of the layer with the most.
  [[nodiscard]] Index heaviest(const std::map<Index, double>& work) const {
    const auto layer_of = [&](Index op) {
      const Index call = trace_.ops[op].call;
      return trace::is_leaf(trace_.modules, trace_.calls[call].module) ? call
                                                                       : trace_.calls.size() + op;
    };
    std::map<Index, double> of_layers;
    for (const auto& [op, own] : work) of_layers[layer_of(op)] += own;
    return std::ranges::max_element(work, {},
                                    [&](const auto& each) {
                                      return std::pair(of_layers[layer_of(each.first)],
                                                       each.second);
                                    })
        ->first;
  }

  void take_for_kernel(Index at, const CallSite& site) {
    const std::set<Index> named = named_by(site);
    if (named.empty()) return;
    std::map<Index, double> work;
    std::map<Index, double> repeated;  // An earlier kernel has done these, and this one may again.
    for (const Index op : named) {
      const cost::OpCount& count = counts_.ops[op];
      if (called_.contains(op)) {
        const std::int64_t bytes = ready_at_[op] > at ? reordered_bytes(op, site) : 0;
        if (bytes > 0) work[op] = static_cast<double>(bytes);
      } else if (ready_at_[op] <= at && count.bytes > 0) {
        // A FLOP weighs as much as a float that is moved.
        (hosts[op] == none ? work : repeated)[op] =
            static_cast<double>(count.bytes) + 4 * static_cast<double>(count.flops);
      }
    }
    if (work.empty()) work = repeated;
    const Index receiver = work.empty() ? served_by(at, named) : heaviest(work);
    receivers[at] = receiver;
    for (const auto& each : work) {
      if (hosts[each.first] == none) hosts[each.first] = receiver;
    }
    hosts[receiver] = receiver;
  }

  /// A kernel with no operator of its own copies the input of a library call, or finishes its work.
  [[nodiscard]] Index served_by(Index at, const std::set<Index>& named) const {
    for (const Index op : named) {
      if (ready_at_[op] > at) return receivers[ready_at_[op]];
    }
    const auto called =
        std::find_if(named.rbegin(), named.rend(), [&](Index op) { return called_.contains(op); });
    return called == named.rend() ? *named.rbegin() : *called;
  }

  /// An operator that no site took was folded into the one before it, or is not run at all.
  void follow_its_input(Index op) {
    if (hosts[op] != none) return;
    if (is_product(op)) lost_products.push_back(op);
    const Index maker = analysis::latest_producer(trace_, op);
    const bool follows =
        maker != none && !is_product(op) && std::ranges::count(receivers, hosts[maker]) > 0;
    hosts[op] = follows ? hosts[maker] : op;
  }

  const trace::Trace& trace_;
  const std::vector<std::string>& nodes_;  ///< Empty for an operator within a branch or a loop.
  cost::Counts counts_;
  std::map<std::string, Index> ops_;  ///< By the name of their node.
  std::set<Index> called_;            ///< The operators that library calls run.
  std::vector<Index> ready_at_;       ///< For each operator, the last library call that it needs.
};

}  // namespace layerprof::detail::aot
