// libFuzzer's entry for an ONNX model, which is read and counted without a run.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/observe/tensors.hpp>
#include <layerprof/runtime/onnx/read/assumed_course.hpp>
#include <layerprof/runtime/onnx/read/ports.hpp>

#include "onnx_mutator.hpp"

namespace file = fuzz::file;

/// An open size is 2, unless the weights take only one value.
static std::vector<file::RawTensor> hollow_inputs(const file::GraphProto& graph) {
  std::vector<file::RawTensor> inputs;
  for (const layerprof::detail::runtime::Port& port : file::PortReader::read(graph)) {
    file::RawTensor& input = inputs.emplace_back(port.name, file::code_of(port.dtype));
    for (const auto& size : port.sizes)
      input.shape.push_back(size.is_open() ? size.usual.value_or(2) : size.value);
    file::bytes_of(input.shape, input.type);  // Refuses what no tensor could hold.
  }
  return inputs;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  file::ModelProto model;
  if (seed % 4 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, room);
  fuzz::OnnxMutator(seed).change(model);
  return model.SerializeToArray(data, static_cast<int>(room)) ? model.ByteSizeLong() : size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using layerprof::Metric;
  try {
    const file::ModelProto model = file::parse_model({data, data + size}, "no such folder");
    const std::vector<file::RawTensor> inputs = hollow_inputs(model.graph());
    const file::Course course = file::AssumedCourse::of(model, inputs, size % 2 == 0);
    layerprof::detail::analysis::build_profile(
        file::Tracer::trace_of(model.graph(), course, inputs).trace,
        {Metric::memory, Metric::size, Metric::compute}, {});
  } catch (const layerprof::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
