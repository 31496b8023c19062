// Tells, without running an operator, whether its result is new memory.
#pragma once

#include <ATen/TensorUtils.h>

#include <algorithm>
#include <string>

#include <layerprof/graph/graph.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::exported {

inline bool same_strides(const graph::TensorMeta& a, const graph::TensorMeta& b) {
  if (a.shape != b.shape) return false;
  for (std::size_t dim = 0; dim < a.shape.size(); ++dim) {
    if (a.shape[dim] > 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return true;
}

/// Whether a result lies in the memory of the operator's first argument. The schema says so for
/// plain views, but not when `reshape` copies, or that dropout in evaluation does nothing.
inline bool shares_memory(const trace::Op& op, bool schema_aliases, const graph::TensorMeta& input,
                          const graph::TensorMeta& output) {
  const auto flag = [&](const char* name) {
    return std::any_of(op.arguments.begin(), op.arguments.end(), [&](const trace::Argument& each) {
      return each.name == name && !each.integers.empty() && each.integers.front() != 0;
    });
  };
  const std::string name = op.name.substr(op.name.rfind(':') + 1);
  if (is_one_of(name, "reshape reshape_as flatten ravel")) {
    return at::detail::computeStride(input.shape, input.strides, output.shape).has_value();
  }
  if (is_one_of(name, "contiguous to type_as")) {
    return input.dtype == output.dtype && same_strides(input, output) && !flag("copy");
  }
  if (name.ends_with("dropout") && name != "native_dropout") return !flag("train");
  return schema_aliases || name == "_unsafe_view";
}

}  // namespace layerprof::detail::exported
