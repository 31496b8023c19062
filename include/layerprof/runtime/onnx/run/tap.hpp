#pragma once

// A tap is a custom operator that shows its inputs to a function while ONNX Runtime runs a graph.

#include <onnxruntime_cxx_api.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

/// Called with the tap's attribute "number" and its inputs. Throwing from it ends the run.
using TapHandler = std::function<void(std::int64_t, const Ort::KernelContext&)>;

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
// ONNX Runtime's template looks these members up by name.
struct TapKernel {
  const TapHandler* handler = nullptr;
  std::int64_t number = 0;

  OrtStatusPtr ComputeV2(OrtKernelContext* raw) const {
    try {
      const Ort::KernelContext context(raw);
      (*handler)(number, context);
      *context.GetOutput(0, nullptr, 0).GetTensorMutableData<std::int64_t>() = 0;
    } catch (const std::exception& error) {
      return Ort::Status(error.what(), ORT_FAIL).release();
    }
    return nullptr;
  }
};

/// A tap takes any tensors. Its output is a dummy number that the next tap reads, which makes taps
/// run in order.
struct Tap : Ort::CustomOpBase<Tap, TapKernel, true> {
  TapHandler handler;
  Ort::CustomOpDomain domain{own_domain};  ///< For a session, which must not outlive it.

  explicit Tap(TapHandler called) : handler(std::move(called)) { domain.Add(this); }

  OrtStatusPtr CreateKernelV2(const OrtApi& api, const OrtKernelInfo* info, void** kernel) const {
    std::int64_t number = 0;
    OrtStatusPtr status = api.KernelInfoGetAttribute_int64(info, "number", &number);
    if (status == nullptr) *kernel = new TapKernel{&handler, number};
    return status;
  }

  static const char* GetName() { return "Tap"; }
  static std::size_t GetInputTypeCount() { return 1; }
  static ONNXTensorElementDataType GetInputType(std::size_t /*place*/) {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  }
  static OrtCustomOpInputOutputCharacteristic GetInputCharacteristic(std::size_t /*place*/) {
    return INPUT_OUTPUT_VARIADIC;
  }
  static bool GetVariadicInputHomogeneity() { return false; }
  static std::size_t GetOutputTypeCount() { return 1; }
  static ONNXTensorElementDataType GetOutputType(std::size_t /*place*/) {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

}  // namespace layerprof::detail::onnx_file
