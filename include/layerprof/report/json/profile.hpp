#pragma once

// The keys of a profile and of a parameter report.

#include <type_traits>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/parameters.hpp>
#include <layerprof/report/json/timing.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof::detail::report {

/// A figure's value or its share. One that is not `required` may be missing from a file.
void figure_field(auto& io, const FigureSpec& figure, const char* key, auto& value) {
  if (!has_metric_of(*io.profile, figure)) return;
  if (figure.required) {
    io(key, value);
  } else if (io.reads || has_figure(*io.profile, figure)) {
    io.if_present(key, value);
  }
}

/// The figures that `owner` has members for: `which` is `&FigureSpec::of_row` or the like.
void figure_fields(auto& io, auto& owner, auto which) {
  for (const FigureSpec& figure : io.figures) {
    (figure.*which).visit([&](auto member) {
      figure_field(io, figure, figure.key, owner.*member);
    });
    if constexpr (std::is_same_v<decltype(which), decltype(&FigureSpec::of_row)>) {
      if (figure.ratio != nullptr && has_figure(*io.profile, figure))
        io.derived(figure.key, (owner.*figure.ratio)());
    }
  }
}

void share_fields(auto& io, auto& layer, Metric metric) {
  for (const FigureSpec& figure : io.figures) {
    if (figure.metric == metric && figure.share.member != nullptr)
      figure_field(io, figure, figure.share.key, layer.*figure.share.member);
  }
}

void fields(auto& io, Is<Layer> auto& layer) {
  io("name", layer.name);
  io("type", layer.type);
  io("container", layer.container);
  io("calls", layer.calls);
  io("inferred", layer.inferred);
  io("input_shapes", layer.input_shapes);
  io("output_shapes", layer.output_shapes);
  io.if_set("members", layer.members);
  io.if_set("provider", layer.provider);
  io.if_set("compute_unit", layer.compute_unit);
  io.if_set("fused_into", layer.fused_into);
  figure_fields(io, layer, &FigureSpec::of_row);
  share_fields(io, layer, Metric::speed);
  if (io.has(Metric::speed)) {
    io("speed_p25_ms", layer.speed_p25_ms);
    io("speed_p75_ms", layer.speed_p75_ms);
  }
  share_fields(io, layer, Metric::memory);
  if (io.has(Metric::memory)) {
    io("live_bytes", layer.live_bytes);
    io("allocator_bytes", layer.allocator_bytes);
  }
  share_fields(io, layer, Metric::size);
  share_fields(io, layer, Metric::compute);
  if (io.has(Metric::compute)) {
    io("bound", layer.bound);
    io("uncounted_ops", layer.uncounted_ops);
  }
}

void fields(auto& io, Is<Totals> auto& totals) {
  figure_fields(io, totals, &FigureSpec::of_row);
  figure_fields(io, totals, &FigureSpec::of_model);
}

void fields(auto& io, Is<Container> auto& container) {
  io("name", container.name);
  io("type", container.type);
  io("parent", container.parent);
}

void fields(auto& io, Is<BoundLimits> auto& limits) {
  io("memory_below", limits.memory_below);
  io("compute_above", limits.compute_above);
}

void fields(auto& io, Is<ObservedPasses> auto& observer) {
  io("passes", observer.passes);
  io("p50_ms", observer.p50_ms);
  io("cost_ms", observer.cost_ms);
}

void fields(auto& io, Is<LiveTensor> auto& tensor) {
  io("layer", tensor.layer);
  io("shape", tensor.shape);
  io("dtype", tensor.dtype);
  io("bytes", tensor.bytes);
}

void fields(auto& io, Is<MemoryPeak> auto& peak) {
  io("bytes", peak.bytes);
  io("layer", peak.layer);
  io("workspace_bytes", peak.workspace_bytes);
  io("tensors", peak.tensors);
}

void fields(auto& io, Is<MemorySample> auto& sample) {
  io("layer", sample.layer);
  io("live_bytes", sample.live_bytes);
  io("allocator_bytes", sample.allocator_bytes);
}

void fields(auto& io, Is<MemoryUse> auto& memory) {
  io("input_bytes", memory.input_bytes);
  io("activations", memory.activations);
  io("allocator", memory.allocator);
  io("timeline", memory.timeline);
}

void fields(auto& io, Is<OperatorRow> auto& row) {
  io("name", row.name);
  io("input_shapes", row.input_shapes);
  io("calls", row.calls);
  if (io.has(Metric::speed)) {
    io("self_ms", row.self_ms);
    io("total_ms", row.total_ms);
  }
  if (io.has(Metric::memory)) {
    io("self_allocated_bytes", row.self_allocated_bytes);
    io("total_allocated_bytes", row.total_allocated_bytes);
  }
  if (io.has(Metric::compute)) {
    io("self_flops", row.self_flops);
    io("total_flops", row.total_flops);
  }
}

void fields(auto& io, Is<FlowTensor> auto& tensor) {
  io("shape", tensor.shape);
  io.if_set("strides", tensor.strides);
  io("dtype", tensor.dtype);
  io("bytes", tensor.bytes);
  io.if_set("weight", tensor.weight);
  io.if_set("kept", tensor.kept);
}

void fields(auto& io, Is<Attribute> auto& attribute) {
  io("name", attribute.name);
  io.if_set("integers", attribute.integers);
  io.if_set("reals", attribute.reals);
  io.if_set("text", attribute.text);
}

void fields(auto& io, Is<Operation> auto& operation) {
  io("name", operation.name);
  io("layer", operation.layer);
  io("call", operation.call);
  io("part", operation.part);
  io("inputs", operation.inputs);
  io("outputs", operation.outputs);
  io.if_set("view", operation.view);
  io.if_set("fused", operation.fused);
  if (io.reads || operation.repeats != 1) io.if_set("repeats", operation.repeats);
  figure_fields(io, operation, &FigureSpec::of_operation);
  io.if_set("attributes", operation.attributes);
}

void fields(auto& io, Is<Dataflow> auto& flow) {
  io("inputs", flow.inputs);
  io("outputs", flow.outputs);
  io("tensors", flow.tensors);
  io("operations", flow.operations);
}

void fields(auto& io, Is<Profile> auto& profile) {
  io("model", profile.model);
  io("metrics", profile.metrics);
  io.profile = &profile;
  io("input_shapes", profile.input_shapes);
  io("context", profile.context);
  io("mode", profile.mode);
  io("bound_limits", profile.bound_limits);
  io("totals", profile.totals);
  if (io.has(Metric::speed)) {
    io("latency", profile.latency);
    io("observer", profile.observer);
    io.if_present("machine_load", profile.machine_load);
    io("remainder_ms", profile.remainder_ms);
  }
  io("uncounted_ops", profile.uncounted_ops);
  io.if_present("caveats", profile.caveats);
  io("warnings", profile.warnings);
  io("layers", profile.layers);
  io("containers", profile.containers);
  if (io.has(Metric::memory)) io("memory", profile.memory);
  io.if_set("operators", profile.operators);
  io("dataflow", profile.dataflow);
  if constexpr (std::remove_reference_t<decltype(io)>::reads)
    profile.caveats = analysis::caveats_of(profile);
}

void fields(auto& io, Is<WeightTensor> auto& tensor) {
  io("name", tensor.name);
  io("shape", tensor.shape);
  io("dtype", tensor.dtype);
  io("count", tensor.count);
  io("bytes", tensor.bytes);
  io("buffer", tensor.buffer);
  io("trainable", tensor.trainable);
}

void fields(auto& io, Is<ParameterReport> auto& report) {
  io("params", report.params);
  io("trainable_params", report.trainable_params);
  io("buffers", report.buffers);
  io("param_bytes", report.param_bytes);
  io("buffer_bytes", report.buffer_bytes);
  io("serialized_bytes", report.serialized_bytes);
  io("fp32_bytes", report.fp32_bytes);
  io("fp16_bytes", report.fp16_bytes);
  io("int8_bytes", report.int8_bytes);
  io.if_present("caveats", report.caveats);
  io("tensors", report.tensors);
}

}  // namespace layerprof::detail::report
