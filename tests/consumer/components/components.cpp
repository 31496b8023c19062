// Includes each component's headers, and calls the libraries under them. Profiling here would take
// minutes to compile.

#include <flatbuffers/flatbuffers.h>
#include <onnx/onnx_pb.h>
#include <onnxruntime_cxx_api.h>
#include <torch/torch.h>

#include <layerprof/jobs.hpp>
#include <layerprof/json.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/onnx.hpp>
#include <layerprof/xlsx.hpp>

int main() {
  onnx::ModelProto model;
  model.set_producer_name("layerprof");
  const bool works = torch::ones({2, 3}).sum().item<int>() == 6 &&
                     !model.SerializeAsString().empty() && !Ort::GetAvailableProviders().empty() &&
                     layerprof::job_devices("local").size() == 1;
  fmt::print("The components of layerprof {} {}.\n", layerprof::version, works ? "work" : "fail");
  return works ? 0 : 1;
}
