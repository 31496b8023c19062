#pragma once

// What the lowerings of all kinds of operation share.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/analysis/roles.hpp>
#include <layerprof/estimate/calibrated/kernel.hpp>
#include <layerprof/estimate/calibrated/layout.hpp>

namespace layerprof::detail::estimate {

struct Lowered {
  std::vector<Kernel> kernels{};
  bool exact = true;  ///< False if they only resemble the operation.
};

/// Of an operation that has an input and an output.
class OpLowering {
 public:
  OpLowering(const Dataflow& flow, const Operation& op, int threads, Lowered& result)
      : flow_(flow),
        op_(op),
        threads_(threads),
        name_(trace::base_name(op.name)),
        result_(result) {}

 protected:
  using enum Family;

  [[nodiscard]] const FlowTensor& in(std::size_t place = 0) const {
    return flow_.tensors[op_.inputs[place]];
  }
  [[nodiscard]] const FlowTensor& out() const { return flow_.tensors[op_.outputs.front()]; }
  [[nodiscard]] bool is(std::string_view names) const { return is_one_of(name_, names); }
  void add(const Kernel& kernel) { result_.kernels.push_back(kernel); }

  void add_flat(Family family, std::int64_t count, bool in_place = false) {
    add({family, {1, count, in_place ? 1 : 0}});
  }

  /// A loop of elements that lie `step` apart in its source.
  void add_strided(Family family, std::int64_t count, const InnerLoop& loop) {
    const std::int64_t middle = std::clamp<std::int64_t>(loop.longest_step, 1, count / loop.length);
    add({family, {std::max<std::int64_t>(count / loop.length / middle, 1), middle, loop.length}});
  }

  /// Into the layout of `like`, or else a contiguous one.
  void add_copy(const FlowTensor& source, const FlowTensor* like = nullptr) {
    const bool same_rank = like != nullptr && like->shape.size() == source.shape.size();
    const InnerLoop loop =
        inner_loop({source.shape, same_rank ? like->strides : Shape{}}, {&source});
    const std::int64_t count = std::max<std::int64_t>(numel(source.shape), loop.length);
    if (loop.longest_step > 1) {
      add_strided(transpose, count, loop);
    } else {
      add({copy, {count / loop.length, loop.length}});
    }
  }

  const Dataflow& flow_;
  const Operation& op_;
  int threads_;
  std::string name_;
  Lowered& result_;
};

}  // namespace layerprof::detail::estimate
