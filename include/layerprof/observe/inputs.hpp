#pragma once

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/DeviceAccelerator.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <layerprof/api/inputs.hpp>
#include <layerprof/observe/made_up.hpp>
#include <layerprof/observe/tensors.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/npy.hpp>
#include <layerprof/support/read_file.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {

inline InputSpec input(Shape shape, c10::ScalarType dtype, std::optional<ValueRange> range) {
  return {.shape = std::move(shape), .dtype = detail::observe::dtype_name(dtype), .range = range};
}

namespace detail::observe {

/// The dtype that people mean by "fp16", "long" and the like. Throws InputError.
inline c10::ScalarType dtype_called(std::string_view typed) {
  return c10::getStringToDtypeMap().at(std::string(find_dtype(typed).name));
}

/// The device with its index filled in. Throws UsageError if this machine lacks it.
inline c10::Device require_device(c10::Device device) {
  if (device.is_cpu()) return at::kCPU;
  if (at::getAccelerator(false) != device.type()) {
    throw UsageError(
        "device '{}' is not available: this LibTorch was built without it. Use the CPU, or link a "
        "LibTorch that has it.",
        device.str());
  }
  const c10::impl::VirtualGuardImpl backend(device.type());
  if (backend.deviceCount() <= std::max<c10::DeviceIndex>(device.index(), 0)) {
    throw UsageError("device '{}' is not available: this machine has {} of that kind.",
                     device.str(), static_cast<int>(backend.deviceCount()));
  }
  return device.has_index() ? device : backend.getDevice();
}

}  // namespace detail::observe

inline at::Tensor load_npy(const std::filesystem::path& path) {
  detail::NpyArray array = detail::parse_file(path, detail::parse_npy, detail::most_input_bytes);
  const c10::ScalarType dtype = detail::observe::dtype_called(array.dtype);
  Shape order(array.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (array.column_major) {
    std::reverse(array.shape.begin(), array.shape.end());
    std::reverse(order.begin(), order.end());
  }
  const at::Tensor stored =
      at::from_blob(array.data.data(), array.shape, dtype == at::kBool ? at::kByte : dtype);
  return stored.permute(order).to(dtype, false, true, at::MemoryFormat::Contiguous);
}

inline at::Tensor make_tensor(const InputSpec& spec, std::uint64_t seed) {
  if (!spec.file.empty()) {
    const at::Tensor tensor = load_npy(spec.file);
    return spec.dtype.empty() ? tensor : tensor.to(detail::observe::dtype_called(spec.dtype));
  }
  detail::validate(spec);
  const detail::DtypeFacts& facts = detail::find_dtype(spec.dtype);
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  at::Tensor tensor = at::empty(spec.shape, detail::observe::dtype_called(spec.dtype));
  if (facts.integral) {
    const ValueRange range = spec.range.value_or(ValueRange{facts.name == "bool" ? 1.0 : 0.0, 1});
    tensor.random_(static_cast<std::int64_t>(range.low), static_cast<std::int64_t>(range.high) + 1,
                   generator);
  } else if (spec.range) {
    tensor.uniform_(spec.range->low, spec.range->high, generator);
  } else {
    tensor.normal_(0, 1, generator);
  }
  // A range of one value is the user's own choice of it.
  return spec.range && spec.range->low == spec.range->high
             ? tensor
             : detail::observe::marked_made_up(tensor);
}

inline c10::Device parse_device(std::string_view text) {
  try {
    return {detail::lowercase(detail::trim(text))};
  } catch (const c10::Error&) {
    // The nearest name would be "cpu".
    if (detail::lowercase(detail::trim(text)).starts_with("gpu"))
      throw InputError("unknown device '{}'. LibTorch calls a GPU cuda, mps or xpu.", text);
    throw InputError(detail::unknown_word("device", text, {"cpu", "cuda", "cuda:0", "mps", "xpu"}));
  }
}

}  // namespace layerprof
