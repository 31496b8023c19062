#pragma once

// Finds the built-in formula of an operator.

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>

#include <layerprof/cost/attention.hpp>
#include <layerprof/cost/backward.hpp>
#include <layerprof/cost/builtin.hpp>
#include <layerprof/cost/convolution.hpp>
#include <layerprof/cost/einsum.hpp>
#include <layerprof/cost/elementwise.hpp>
#include <layerprof/cost/fourier.hpp>
#include <layerprof/cost/free.hpp>
#include <layerprof/cost/indexing.hpp>
#include <layerprof/cost/matmul.hpp>
#include <layerprof/cost/norm.hpp>
#include <layerprof/cost/onnx.hpp>
#include <layerprof/cost/pooling.hpp>
#include <layerprof/cost/recurrent.hpp>
#include <layerprof/cost/reduction.hpp>
#include <layerprof/cost/solver.hpp>
#include <layerprof/cost/sparse.hpp>
#include <layerprof/cost/tflite.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

inline constexpr auto builtin_families = std::to_array<std::span<const Builtin>>({
    attention_builtins,
    backward_builtins,
    backward_product_builtins,
    convolution_builtins,
    einsum_builtins,
    elementwise_builtins,
    fourier_builtins,
    free_builtins,
    indexing_builtins,
    matmul_builtins,
    norm_builtins,
    pooling_builtins,
    recurrent_builtins,
    reduction_builtins,
    solver_builtins,
    sparse_builtins,
});

/// "aten::add" for "aten::add_", and "aten::__and__" for "aten::__iand__". Others are unchanged.
inline std::string out_of_place_name(std::string name) {
  if (!name.ends_with("__")) {
    if (name.ends_with('_')) name.pop_back();
  } else if (const std::size_t mark = name.find("::__i"); mark != std::string::npos) {
    name.erase(mark + 4, 1);
  }
  return name;
}

/// Null for an operator that the table lacks.
inline const Builtin* find_builtin(const std::string& name) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const Builtin*> map;
    const auto add = [&](const char* prefix, std::span<const Builtin> family) {
      for (const Builtin& entry : family) {
        for (const std::string& each : split(entry.names, " "))
          map.try_emplace(contains(each, "::") ? each : prefix + each, &entry);
      }
    };
    for (const std::span<const Builtin> family : builtin_families) add("aten::", family);
    add("onnx::", onnx_builtins);
    add("tflite::", tflite_builtins);
    return map;
  }();
  auto found = by_name.find(name);
  if (found == by_name.end()) found = by_name.find(out_of_place_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace layerprof::detail::cost
