#pragma once

// Finds the built-in formula of an operator.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include <layerprof/cost/attention.hpp>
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

/// Calls `visit(name, entry)` for every name in the table.
template <typename Visit>
void for_each_builtin(Visit visit) {
  for (const std::span<const Builtin> family : builtin_families) {
    for (const Builtin& entry : family) {
      for (std::string_view rest = entry.names; !rest.empty();) {
        const std::size_t space = rest.find(' ');
        visit(rest.substr(0, space), entry);
        rest.remove_prefix(space == std::string_view::npos ? rest.size() : space + 1);
      }
    }
  }
}

/// "aten::add" for "aten::add_", and "aten::__and__" for "aten::__iand__". Others are unchanged.
inline std::string out_of_place_name(std::string name) {
  if (!name.ends_with("__")) {
    if (name.ends_with('_')) name.pop_back();
  } else if (const std::size_t mark = name.find("::__i"); mark != std::string::npos) {
    name.erase(mark + 4, 1);
  }
  return name;
}

inline const Builtin* find_builtin_exactly(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Builtin*> map;
    for_each_builtin([&map](std::string_view each, const Builtin& entry) { map[each] = &entry; });
    return map;
  }();
  const auto among = [&](std::span<const Builtin> family) {
    const std::string_view bare = name.substr(name.find("::") + 2);
    const auto found = std::ranges::find_if(
        family, [&](const Builtin& entry) { return is_one_of(bare, entry.names); });
    return found == family.end() ? nullptr : &*found;
  };
  if (name.starts_with("onnx::")) return among(onnx_builtins);
  if (name.starts_with("tflite::")) return among(tflite_builtins);
  constexpr std::string_view aten = "aten::";
  // A bare name is no operator of PyTorch's, even where it is spelled like one.
  if (!contains(name, "::")) return nullptr;
  if (name.starts_with(aten)) name.remove_prefix(aten.size());
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

/// Null for an operator that the table lacks.
inline const Builtin* find_builtin(const std::string& name) {
  if (const Builtin* entry = find_builtin_exactly(name)) return entry;
  return find_builtin_exactly(out_of_place_name(name));
}

}  // namespace layerprof::detail::cost
