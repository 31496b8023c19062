#pragma once

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <c10/core/Device.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <string_view>

#include <layerprof/api/inputs.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {

inline c10::Device parse_device(std::string_view text) {
  try {
    return {detail::lowercase(detail::trim(text))};
  } catch (const c10::Error&) {
    throw InputError(detail::unknown_word("device", text, {"cpu", "cuda", "cuda:0", "mps", "xpu"}));
  }
}

namespace detail::observe {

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
}  // namespace layerprof
