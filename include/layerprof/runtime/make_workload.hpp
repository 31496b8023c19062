#pragma once

// All that binding a model to its inputs needs.

#include <cstdint>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/state_guard.hpp>
#include <layerprof/runtime/workload.hpp>

namespace layerprof::detail::runtime {

inline at::Tensor make_input(const Runtime& runtime, const InputSpec& spec, std::uint64_t seed) {
  const at::Tensor made = make_tensor(spec, seed);
  return observe::marked_like(made, made.to(runtime.device()));
}

}  // namespace layerprof::detail::runtime
