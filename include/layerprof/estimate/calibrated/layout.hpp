#pragma once

// How tensors lie in memory, which decides the loops that LibTorch runs over them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <layerprof/result/dataflow.hpp>

namespace layerprof::detail::estimate {

/// Counted from the end, and 1 where there is no such dimension.
inline std::int64_t size_from_end(const FlowTensor& tensor, std::size_t place) {
  return place <= tensor.shape.size() ? tensor.shape[tensor.shape.size() - place] : 1;
}

/// Counted from the end, and 0 where the tensor broadcasts.
inline std::int64_t stride_from_end(const FlowTensor& tensor, std::size_t place) {
  if (size_from_end(tensor, place) == 1) return 0;
  if (!tensor.strides.empty()) return tensor.strides[tensor.shape.size() - place];
  std::int64_t stride = 1;
  for (std::size_t later = 1; later < place; ++later) stride *= size_from_end(tensor, later);
  return stride;
}

inline bool is_channels_last(const FlowTensor& tensor) {
  return tensor.shape.size() >= 4 && !tensor.strides.empty() && tensor.strides[1] == 1;
}

/// Whether all but the last `kept` dimensions can be viewed as one.
inline bool folds(const FlowTensor& tensor, std::size_t kept) {
  double expected = 0;
  for (std::size_t place = kept + 1; place <= tensor.shape.size(); ++place) {
    if (size_from_end(tensor, place) == 1) continue;
    const auto stride = static_cast<double>(stride_from_end(tensor, place));
    if (stride == 0 || (expected != 0 && stride != expected)) return false;
    expected = stride * static_cast<double>(size_from_end(tensor, place));
  }
  return true;
}

/// The innermost loop of an elementwise operator. It follows the output, and spans as many
/// dimensions as every operand allows.
struct InnerLoop {
  std::int64_t length = 1;
  std::int64_t longest_step = 0;  ///< Of any operand, in elements.
  bool holds_one = false;         ///< An operand stays the same along it.
  bool repeats_one = false;       ///< An operand is smaller than the output.
};

inline InnerLoop inner_loop(const FlowTensor& output,
                            const std::vector<const FlowTensor*>& inputs) {
  std::vector<std::size_t> places;
  for (std::size_t place = 1; place <= output.shape.size(); ++place) {
    if (size_from_end(output, place) > 1) places.push_back(place);
  }
  std::ranges::stable_sort(places, {}, [&](std::size_t at) { return stride_from_end(output, at); });
  InnerLoop loop;
  for (const std::size_t place : places) {
    const auto continues = [&](const FlowTensor* tensor) {
      return static_cast<double>(stride_from_end(*tensor, place)) ==
             static_cast<double>(stride_from_end(*tensor, places[0])) *
                 static_cast<double>(loop.length);
    };
    if (!continues(&output) || !std::ranges::all_of(inputs, continues)) break;
    loop.length *= size_from_end(output, place);
  }
  for (const FlowTensor* input : inputs) {
    if (places.empty() || numel(input->shape) == 1) continue;
    loop.longest_step = std::max(loop.longest_step, stride_from_end(*input, places[0]));
    loop.holds_one |= stride_from_end(*input, places[0]) == 0;
    loop.repeats_one |= numel(input->shape) < numel(output.shape);
  }
  return loop;
}

}  // namespace layerprof::detail::estimate
