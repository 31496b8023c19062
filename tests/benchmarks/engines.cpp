// Our ONNX path, against the same work done bare.

#include <array>
#include <chrono>
#include <thread>

#include <layerprof/onnx.hpp>

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

/// Each turn starts with an untimed pass, and ends when the engine's threads have gone to sleep.
layerprof::detail::measure::Subject settled(layerprof::detail::measure::Subject subject) {
  return [pass = std::move(subject)] {
    pass();
    const double ms = pass();
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    return ms;
  };
}

void onnx_loop(const Settings& settings) {
  const torch::Tensor image = torch::randn({1, 3, 224, 224});
  const layerprof::detail::ScratchFolder folder;
  layerprof::export_onnx(zoo::ResNet18(), image, folder / "m.onnx");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(at::get_num_threads());
  Ort::Session session(layerprof::detail::onnx_file::environment(), (folder / "m.onnx").c_str(),
                       options);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  const Ort::Value input = Ort::Value::CreateTensor(memory, image.data_ptr<float>(), image.numel(),
                                                    image.sizes().data(), 4);
  const std::array names{"input", "output"};
  const auto bare = layerprof::detail::measure::timed(
      [&] { session.Run(Ort::RunOptions{nullptr}, names.data(), &input, 1, &names[1], 1); });
  layerprof::detail::runtime::ModelRunner ours(
      layerprof::detail::make_workload(layerprof::load_onnx(folder / "m.onnx"), image), {});
  const auto result = layerprof::detail::measure::compare_subjects(
      settled(bare), settled([&] { return ours.time_bare(); }),
      {.steps = static_cast<int>(settings.seconds * 5)});
  report("our ONNX latency / a bare loop, ResNet-18", result, 1.03);
}

const bool onnx_added = add("onnx", onnx_loop);

}  // namespace
}  // namespace bench
