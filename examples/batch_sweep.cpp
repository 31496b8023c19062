// Finds the batch size with the most throughput under a latency and a memory limit.

#include <torch/torch.h>

#include <layerprof/layerprof.hpp>

#include "zoo/mlp.hpp"

int main() {
  const layerprof::Sweep sweep = layerprof::sweep_batch_sizes(
      zoo::Mlp(), torch::randn({1, 784}), {1, 8, 64, 512},
      {.max_seconds = 0.5, .limits = {.max_latency_ms = 1000, .max_memory_bytes = 4 << 20}});
  fmt::print("{}", layerprof::format_sweep(sweep));
}
