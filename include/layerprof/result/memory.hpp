#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/support/shape.hpp>

namespace layerprof {

/// A block of memory that the pass allocated, described by the first tensor that used it.
struct LiveTensor {
  std::string layer{};  ///< The row that made it.
  Shape shape{};
  std::string dtype{};
  std::int64_t bytes = 0;
};

struct MemoryPeak {
  std::int64_t bytes = 0;
  std::string layer{};                ///< The row that first reaches it.
  std::vector<LiveTensor> tensors{};  ///< Alive then, the largest first.
  std::int64_t workspace_bytes = 0;   ///< The part of `bytes` that is in none of them.
};

/// Memory at one operator that the model called.
struct MemorySample {
  std::size_t layer = 0;             ///< Its place in Profile::layers.
  std::int64_t live_bytes = 0;       ///< In the pass's tensors, as the operator ends.
  std::int64_t allocator_bytes = 0;  ///< The most that the allocator held while it ran.
};

/// Neither peak includes the inputs or the weights.
struct MemoryUse {
  std::int64_t input_bytes = 0;
  MemoryPeak activations{};  ///< From the lifetimes of tensors.
  MemoryPeak allocator{};    ///< Measured, so with the kernels' workspace.
  std::vector<MemorySample> timeline{};
};

}  // namespace layerprof
