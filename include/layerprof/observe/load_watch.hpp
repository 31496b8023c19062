#pragma once

#include <ATen/ATen.h>

#include <layerprof/measure/load_watch.hpp>

namespace layerprof::detail::observe {

/// The reference is elementwise work that is too small for a second thread, which even a tiny
/// product would get. It is LibTorch's code, so its time does not depend on how the user's program
/// was compiled.
inline measure::LoadWatch load_watch_for(c10::Device device) {
  if (!device.is_cpu()) return measure::LoadWatch({});
  const at::Tensor ones = at::ones({2048}, at::kFloat);
  return measure::LoadWatch({.reference = [ones, sum = at::empty_like(ones)]() mutable {
    const double start_ms = measure::steady_ms();
    for (int run = 0; run < 8; ++run) at::addcmul_out(sum, ones, ones, ones);
    return measure::steady_ms() - start_ms;
  }});
}

}  // namespace layerprof::detail::observe
