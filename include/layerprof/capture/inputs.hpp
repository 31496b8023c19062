#pragma once

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <cstdint>
#include <optional>
#include <utility>

#include <layerprof/capture/tensors.hpp>
#include <layerprof/core/input_spec.hpp>

namespace layerprof {

/// An input given by its shape: `layerprof::input({1, 128}, torch::kLong, {{0, 999}})`.
inline InputSpec input(Shape shape, c10::ScalarType dtype = at::kFloat,
                       std::optional<ValueRange> range = std::nullopt) {
  return {.shape = std::move(shape), .dtype = detail::dtype_name(dtype), .range = range};
}

/// Makes the tensor on the CPU. The values depend on `seed` alone, and LibTorch's own random state
/// is not touched. Throws InputError.
inline at::Tensor make_tensor(const InputSpec& spec, std::uint64_t seed = 0) {
  detail::validate(spec);
  const detail::DtypeFacts& facts = detail::find_dtype(spec.dtype);
  at::TensorOptions options;
  for (const auto type : {at::kFloat, at::kHalf, at::kBFloat16, at::kDouble, at::kLong, at::kInt,
                          at::kShort, at::kChar, at::kByte, at::kBool}) {
    if (detail::dtype_name(type) == facts.name) options = options.dtype(type);
  }
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  at::Tensor tensor = at::empty(spec.shape, options);
  if (facts.integral) {
    const ValueRange range = spec.range.value_or(ValueRange{facts.name == "bool" ? 1.0 : 0.0, 1});
    return tensor.random_(static_cast<std::int64_t>(range.low),
                          static_cast<std::int64_t>(range.high) + 1, generator);
  }
  return spec.range ? tensor.uniform_(spec.range->low, spec.range->high, generator)
                    : tensor.normal_(0, 1, generator);
}

}  // namespace layerprof
