#pragma once

// A workload's inputs at other sizes.

#include <ATen/ATen.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/workload.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::runtime {

inline std::vector<Shape> shapes_of(const Tensors& tensors) {
  return mapped(tensors,
                [](const at::Tensor& tensor) { return observe::describe_tensor(tensor).shape; });
}

/// Each input's batch dimension, or nothing for one that has none.
using BatchDims = std::vector<std::optional<int>>;

/// The batch dimension of each input. If only one is given, it applies to every input whose size in
/// that dimension equals the first input's. Throws UsageError.
inline BatchDims batch_dims_of(const std::vector<Shape>& shapes, const BatchDims& given) {
  const bool for_all = given.size() == 1;
  if (!for_all && given.size() != shapes.size()) {
    throw UsageError(
        "batch_dims has {} entries, and the model has {} input tensors. Give one for "
        "all, or one for each.",
        given.size(), shapes.size());
  }
  BatchDims dims;
  std::optional<std::int64_t> batch;
  for (const Shape& shape : shapes) {
    std::optional<int> dim = given[for_all ? 0 : dims.size()];
    const bool exists = dim && *dim >= 0 && *dim < std::ssize(shape);
    if (dim && !exists && !for_all)
      throw UsageError("an input of shape {} has no dimension {}.", format_shape(shape), *dim);
    if (exists && !batch) batch = shape[static_cast<std::size_t>(*dim)];
    if (!exists || (for_all && shape[static_cast<std::size_t>(*dim)] != batch)) dim.reset();
    dims.push_back(dim);
  }
  return dims;
}

/// The size of the first batch dimension, if any input has one.
inline std::optional<std::int64_t> batch_size_of(const std::vector<Shape>& shapes,
                                                 const BatchDims& dims) {
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (dims[i] && *dims[i] < std::ssize(shapes[i]))
      return shapes[i][static_cast<std::size_t>(*dims[i])];
  }
  return std::nullopt;
}

[[noreturn]] inline void fail_without_batch(const std::vector<Shape>& shapes) {
  throw UsageError("no input has the batch dimension; their shapes are {}.", format_shapes(shapes));
}

inline std::vector<Shape> with_batch(std::vector<Shape> shapes, const BatchDims& dims,
                                     std::int64_t size) {
  if (!batch_size_of(shapes, dims)) fail_without_batch(shapes);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (dims[i]) shapes[i][static_cast<std::size_t>(*dims[i])] = size;
  }
  return shapes;
}

/// The tensor cut or repeated to a shape. Its values stay its own, so token ids stay valid.
inline at::Tensor resized(at::Tensor tensor, const Shape& shape) {
  if (tensor.dim() != std::ssize(shape)) {
    throw InputError("an input of shape {} cannot be made {}.", format_shape(tensor.sizes().vec()),
                     format_shape(shape));
  }
  check_size(shape, tensor.element_size());
  // An empty cache has no values to repeat.
  if (tensor.numel() == 0)
    return make_tensor(input(shape, tensor.scalar_type())).to(tensor.options());
  // Shrinking first keeps every step within the size of the result or of the original.
  for (const bool growing : {false, true}) {
    for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
      const std::int64_t size = shape[static_cast<std::size_t>(dim)];
      if (size == tensor.size(dim) || (size > tensor.size(dim)) != growing) continue;
      const at::Tensor picks = at::arange(size, at::dtype(at::kLong).device(tensor.device()));
      tensor = tensor.index_select(dim, picks.remainder(tensor.size(dim)));
    }
  }
  return tensor;
}

/// The same model with these tensors in place of its own. Throws UsageError.
inline Workload with_inputs(const Workload& workload, const Tensors& inputs) {
  if (const auto count = std::ssize(inputs_of(workload)); count != std::ssize(inputs))
    throw UsageError("the model takes {}, not {}.", format_plural(count, "tensor"), inputs.size());
  const auto bind = [original = workload.bind, inputs](const TensorMap& map) {
    std::size_t next = 0;
    return original([&](const at::Tensor& /*original*/) { return map(inputs[next++]); });
  };
  return {.runtime = workload.runtime, .bind = bind};
}

/// The same model on inputs of these shapes, one for each of its input tensors.
inline Workload with_shapes(const Workload& workload, const std::vector<Shape>& shapes) {
  const Tensors originals = inputs_of(workload);
  Tensors inputs;
  std::unordered_map<const void*, at::Tensor> made;
  for (std::size_t i = 0; i < originals.size(); ++i) {
    at::Tensor& input = made[originals[i].unsafeGetTensorImpl()];
    if (!input.defined() || input.sizes() != shapes[i]) {
      input = resized(originals[i], shapes[i]).contiguous(originals[i].suggest_memory_format());
      input = observe::marked_like(originals[i], input);
    }
    inputs.push_back(input);
  }
  return with_inputs(workload, inputs);
}

}  // namespace layerprof::detail::runtime
