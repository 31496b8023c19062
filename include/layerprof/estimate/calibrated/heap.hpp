#pragma once

// How much of a pass's memory is new to the process each time. First touching it can take half of
// a pass. glibc maps every block over 32 MiB anew, and gives the top of its heap back whenever that
// is free for twice the largest block below that size.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include <layerprof/estimate/calibrated/lowering.hpp>

namespace layerprof::detail::estimate {

class HeapModel {
 public:
  HeapModel(const Dataflow& flow, const std::vector<Lowered>& lowered)
      : operations_(lowered.size()) {
    // A block of memory is known by the operation that made it.
    std::vector<std::size_t> block_of(flow.tensors.size(), operations_);
    std::vector<std::size_t> last_use(operations_ + 1);
    std::vector<double> sizes(operations_);
    for (std::size_t at = 0; at < operations_; ++at) {
      const Operation& op = flow.operations[at];
      const bool aliases = !op.inputs.empty() && (op.view || op.name.ends_with('_'));
      last_use[at] = at;
      for (const std::size_t input : op.inputs) last_use[block_of[input]] = at;
      for (const std::size_t output : op.outputs) {
        block_of[output] = aliases ? block_of[op.inputs.front()] : at;
        if (!aliases) sizes[at] += static_cast<double>(flow.tensors[output].bytes);
      }
    }
    std::vector<std::vector<double>> freed(operations_);
    for (std::size_t at = 0; at < operations_; ++at) freed[last_use[at]].push_back(sizes[at]);
    for (std::size_t at = 0; at < operations_; ++at) {
      allocate(at, lowered[at].kernels.back(), sizes[at]);
      for (const double bytes : freed[at]) events_.push_back({at, -bytes});
    }
  }

  /// For each operation. Whether the heap shrinks also depends on small blocks that happen to lie
  /// at its top, so this is an expectation, and the surer the further the limit is passed.
  [[nodiscard]] std::vector<double> fresh_bytes() const {
    std::vector<double> fresh(operations_);
    double largest = 128 * 1024;
    for (const auto& [op, bytes] : events_) {
      if (bytes > mapped_above) fresh[op] += bytes;
      if (bytes <= mapped_above) largest = std::max(largest, bytes);
    }
    add_regrowth(2 * largest, 0.45, fresh);
    add_regrowth(2.5 * largest, 0.25, fresh);
    return fresh;
  }

 private:
  static constexpr double mapped_above = 32 * 1024 * 1024;

  struct Event {
    std::size_t op;
    double bytes;  ///< Negative for a release.
  };

  void allocate(std::size_t op, const Kernel& kernel, double result) {
    const auto add = [&](std::initializer_list<double> sizes) {
      for (const double bytes : sizes) events_.push_back({op, bytes});
    };
    const Work work = work_of(kernel);
    const double weights = 4 * work.weights;
    const bool reorders = facts_of(kernel.family).geometry == Geometry::convolution &&
                          kernel.family != Family::conv_native &&
                          kernel.family != Family::conv_1x1_native;
    if (reorders && kernel.dims[9] == 0) {
      // oneDNN copies the input, the weights and the result between its layout and LibTorch's.
      const double input = kernel.family == Family::conv_stem ? 0 : 4 * work.read;
      add({input, weights, result, -weights, -input, result, -result});
    } else if (reorders) {
      add({weights, result, -weights});
    } else if (kernel.family == Family::max_pool) {
      add({result, 2 * result, -2 * result});  // The indices of the maxima.
    } else {
      add({result});
    }
  }

  void add_regrowth(double limit, double chance, std::vector<double>& fresh) const {
    double held = 0;
    for (const double weight : {0.0, chance}) {  // The first pass only fills the heap.
      double live = 0;
      for (const auto& [op, bytes] : events_) {
        if (std::abs(bytes) > mapped_above) continue;
        live += bytes;
        fresh[op] += weight * std::max(live - held, 0.0);
        if (live > held || held - live >= limit) held = live;
      }
    }
  }

  std::size_t operations_;
  std::vector<Event> events_;
};

}  // namespace layerprof::detail::estimate
