#pragma once

// Signs in the dtypes and the layouts of a model's tensors.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <layerprof/analysis/signs/flow.hpp>

namespace layerprof::detail::analysis {

inline constexpr const char* convolutions = "conv2d convolution _convolution";

inline bool is_channels_last(const FlowTensor& tensor) {
  return tensor.strides.size() >= 4 && tensor.strides[1] == 1 &&
         tensor.strides.back() == tensor.shape[1];
}

inline std::optional<Sign> float64_sign(const Flow& flow) {
  const Places wide = flow.where(
      [&](Index op) { return !flow.ops[op].view && flow.output(op).dtype == "float64"; });
  return flow.sign(wide, 0.05,
                   {.cause = "float64",
                    .summary = "It computes in float64: use float32.",
                    .evidence = "It has " + counted(wide, "operator") +
                                " in float64, with twice the bytes and none of oneDNN's kernels.",
                    .cure = "Convert the model and its inputs with to(torch::kFloat32).",
                    .code = {"fast = layerprof::to_fp32(fast);"}});
}

inline std::optional<Sign> memory_format_sign(const Flow& flow) {
  const Places planar = flow.where([&](Index op) {
    const FlowTensor& made = flow.output(op);
    return flow.is(op, convolutions) && made.shape.size() == 4 && made.strides.empty() &&
           made.shape[1] > 1 && made.shape[2] * made.shape[3] > 1;
  });
  return flow.sign(planar, 0.1,
                   {.cause = "memory-format",
                    .summary = "Convolutions may be faster in the channels-last layout.",
                    .evidence = "It has " + counted(planar, "convolution") +
                                " on channels-first tensors, which the kernels copy into their own "
                                "layout and back.",
                    .cure = "Give each convolution's weight the layout at::MemoryFormat::"
                            "ChannelsLast. The activations follow it, so call contiguous() on an "
                            "output that you read by pointer.",
                    .code = {"fast = layerprof::channels_last(fast);"}});
}

inline std::optional<Sign> strided_input_sign(const Flow& flow) {
  const std::vector<std::size_t>& inputs = flow.profile.dataflow.inputs;
  std::string example;
  const Places readers = flow.where([&](Index op) {
    const auto is_strided = [&](Index read) {
      const Index base = flow.base_of(read);
      const FlowTensor& tensor = flow.tensors[base];
      if (tensor.strides.empty() || is_channels_last(tensor) ||
          std::ranges::count(tensor.strides, 0) > 0 || std::ranges::count(inputs, base) == 0)
        return false;
      example = fmt::format("The input of {} has the strides {}.", format_shape(tensor.shape),
                            fmt::join(tensor.strides, ", "));
      return true;
    };
    return !flow.ops[op].view && std::ranges::any_of(flow.ops[op].inputs, is_strided);
  });
  return flow.sign(readers, 0.02,
                   {.cause = "strided-input",
                    .summary = "An input is not contiguous, so its readers copy it or skip about.",
                    .evidence = example + " It has " + counted(readers, "reader") + ".",
                    .cure = "Have what makes the input write it contiguously. The speed-up leaves "
                            "out the cost of that.",
                    .code = {"input = input.contiguous();"}});
}

inline std::optional<Sign> casts_sign(const Flow& flow) {
  const Places casts = flow.where([&](Index op) {
    return flow.is(op, "to _to_copy type_as") && !flow.input(op).weight &&
           flow.input(op).dtype != flow.output(op).dtype;
  });
  return flow.sign(
      casts, 0.05,
      {.cause = "casts",
       .summary = "Tensors are cast from one dtype to another in each pass.",
       .evidence = "It has " + counted(casts, "cast") + ", each of which copies its tensor.",
       .cure = "Keep to one dtype, or cast once at each end of the model."});
}

/// `ops` are products with a float32 weight, which the CPU's kernels first copy into blocks.
inline std::optional<Sign> repacking_sign(const Flow& flow, Places ops, const char* kind,
                                          const char* call) {
  // A model in float64 is in float32 by the time that it is packed.
  std::erase_if(ops,
                [&](Index op) { return !is_one_of(flow.output(op).dtype, "float32 float64"); });
  std::int64_t bytes = 0;
  for (const Index op : ops) {
    for (const Index read : flow.ops[op].inputs)
      bytes += flow.tensors[read].weight ? flow.tensors[read].bytes : 0;
  }
  if (flow.profile.context.device != "cpu") return std::nullopt;
  return flow.sign(
      ops, 0.05,
      {.cause = "weight-layout",
       .summary = fmt::format("The weights of {}s are laid out anew in each pass.", kind),
       .evidence = fmt::format("It has {} with {} of weights, which the kernels copy into "
                               "blocks before they multiply.",
                               counted(ops, kind), format_bytes(bytes)),
       .cure = "Pack them once, for this processor and these shapes.",
       .code = {fmt::format("fast = layerprof::{}(fast);", call)}});
}

inline std::optional<Sign> convolution_weights_sign(const Flow& flow) {
  const Places ops = flow.where(
      [&](Index op) { return flow.is(op, convolutions) && flow.output(op).shape.size() == 4; });
  return repacking_sign(flow, ops, "convolution", "pack_convolutions");
}

inline std::optional<Sign> linear_weights_sign(const Flow& flow) {
  const Places ops = flow.where([&](Index op) {
    const auto is_weight = [&](Index read) { return flow.tensors[read].weight; };
    return flow.is(op,
                   "linear addmm matmul mm _native_multi_head_attention "
                   "_transformer_encoder_layer_fwd") &&
           std::ranges::any_of(flow.ops[op].inputs, is_weight);
  });
  std::optional<Sign> sign = repacking_sign(flow, ops, "linear layer", "pack_linear_layers");
  if (sign)
    sign->finding.cure += " The plain weights stay too, so they take over twice the memory.";
  return sign;
}

}  // namespace layerprof::detail::analysis
