#pragma once

// Profiles written by hand, for tests without LibTorch.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/bounds.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/result/profile.hpp>

namespace test {

/// A chain of layers with one operation each.
class MadeProfile {
 public:
  explicit MadeProfile(const layerprof::Shape& input = {1, 4},
                       const std::string& dtype = "float32") {
    profile_.model = "Made";
    profile_.metrics = layerprof::all_metrics();
    profile_.input_shapes = {input};
    profile_.context = {"cpu", "Test CPU", 1, "2.14", "optimized"};
    profile_.containers = {{.type = "Made"}};
    last_ = add_tensor(input, dtype, false);
    profile_.dataflow.inputs = {last_};
  }

  /// An empty `output` keeps the shape, and an empty `weight` is none.
  MadeProfile& add(const std::string& name, const std::string& op,
                   const layerprof::Figures& figures, layerprof::Shape output = {},
                   const layerprof::Shape& weight = {}) {
    layerprof::Dataflow& flow = profile_.dataflow;
    const layerprof::FlowTensor input = flow.tensors[last_];
    if (output.empty()) output = input.shape;
    const std::size_t row = profile_.layers.size();
    layerprof::Layer& layer = profile_.layers.emplace_back();
    layer.add(figures);
    layer.name = name;
    layer.type = op;
    layer.calls = 1;
    layer.input_shapes = {input.shape};
    layer.output_shapes = {output};
    layer.speed_p25_ms = layer.speed_p75_ms = figures.speed_ms;
    layer.live_bytes = layer.allocator_bytes = figures.output_bytes;
    layerprof::Operation operation{"aten::" + op, row, row, row, {last_}};
    if (!weight.empty()) operation.inputs.push_back(add_tensor(weight, input.dtype, true));
    operation.outputs = {last_ = add_tensor(output, input.dtype, false)};
    operation.speed_ms = figures.speed_ms;
    operation.output_bytes = figures.output_bytes;
    operation.allocated_bytes = figures.allocated_bytes;
    operation.macs = figures.macs;
    operation.flops = figures.flops;
    operation.bytes = figures.bytes;
    flow.operations.push_back(std::move(operation));
    profile_.memory.timeline.push_back({row, figures.output_bytes, figures.output_bytes});
    return *this;
  }

  [[nodiscard]] layerprof::Profile done() const {
    layerprof::Profile profile = profile_;
    profile.dataflow.outputs = {last_};
    profile.dataflow.tensors[last_].kept = true;
    for (const layerprof::Layer& layer : profile.layers) {
      profile.totals.add(layer);
      if (layer.live_bytes <= profile.totals.peak_activation_bytes) continue;
      profile.totals.peak_activation_bytes = layer.live_bytes;
      profile.memory.allocator = profile.memory.activations = {layer.live_bytes, layer.name};
    }
    for (layerprof::Layer& layer : profile.layers)
      layerprof::detail::analysis::set_shares(layer, profile.totals);
    layerprof::Timing& latency = profile.latency;
    latency.p50_ms = latency.mean_ms = latency.p50_low_ms = latency.p50_high_ms =
        profile.totals.speed_ms;
    latency.samples_ms.assign(10, latency.p50_ms);
    profile.observer.passes = 10;
    layerprof::set_bounds(profile, {});
    return profile;
  }

 private:
  std::size_t add_tensor(const layerprof::Shape& shape, const std::string& dtype, bool weight) {
    const std::int64_t bytes = layerprof::numel(shape) * (dtype == "float16" ? 2 : 4);
    profile_.dataflow.tensors.push_back({shape, {}, dtype, bytes, weight});
    return profile_.dataflow.tensors.size() - 1;
  }

  layerprof::Profile profile_;
  std::size_t last_ = 0;
};

}  // namespace test
