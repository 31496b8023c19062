#pragma once

// An operator of our own, which shows its inputs to a function while ONNX Runtime runs a graph.

#include <onnxruntime_cxx_api.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

/// It gets the node's attribute "number", and ends the run by throwing.
using ProbeHandler = std::function<void(std::int64_t, const Ort::KernelContext&)>;

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
// ONNX Runtime's template looks these members up by name.
struct ProbeKernel {
  const ProbeHandler* handler = nullptr;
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

/// It takes any tensors, and gives one number, by which probes are put in a row.
struct Probe : Ort::CustomOpBase<Probe, ProbeKernel, true> {
  ProbeHandler handler;
  Ort::CustomOpDomain domain{own_domain};  ///< For a session, which must not outlive it.

  explicit Probe(ProbeHandler called) : handler(std::move(called)) { domain.Add(this); }

  OrtStatusPtr CreateKernelV2(const OrtApi& api, const OrtKernelInfo* info, void** kernel) const {
    std::int64_t number = 0;
    OrtStatusPtr status = api.KernelInfoGetAttribute_int64(info, "number", &number);
    if (status == nullptr) *kernel = new ProbeKernel{&handler, number};
    return status;
  }

  static const char* GetName() { return "Probe"; }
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
