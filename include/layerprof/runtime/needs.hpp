#pragma once

// The one place that refuses what a runtime cannot do.

#include <string>
#include <string_view>

#include <layerprof/runtime/runtime.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::runtime {

inline bool shows_layers(const Runtime& runtime) {
  return runtime.why_it_shows_no_layers().empty();
}

/// For counts, memory and parameters. Throws UsageError.
inline void require_layers(const Runtime& runtime) {
  if (!shows_layers(runtime)) throw UsageError(runtime.why_it_shows_no_layers());
}

/// Throws UsageError unless LibTorch's autograd can see the model's operators.
inline void require_autograd(Runtime& runtime) {
  if (runtime.instrumentation() != nullptr) return;
  throw UsageError(
      "a backward pass takes a native module, TorchScript or an exported program. {} has no "
      "gradients: profile the model that it was made from.",
      runtime.engine().empty() ? "Compiled code" : "A model that " + runtime.engine() + " runs");
}

/// For what follows the operators while they run. `wish` completes "cannot ... this model", as in
/// "put hooks on". Throws UsageError.
inline Instrumentation& require_dispatcher(Runtime& runtime, std::string_view wish) {
  if (Instrumentation* found = runtime.instrumentation()) return *found;
  const std::string cause = shows_layers(runtime)
                                ? runtime.engine() +
                                      " runs it, and shows its layers only while it is profiled. "
                                      "Use the model that it was made from."
                                : runtime.why_it_shows_no_layers();
  throw UsageError(
      "cannot {} this model, as that takes a native module, TorchScript or an exported program: {}",
      wish, cause);
}

}  // namespace layerprof::detail::runtime
