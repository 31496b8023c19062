#pragma once

// Memory and parameters as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include <layerprof/analysis/memory.hpp>
#include <layerprof/analysis/parameters.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/report/text.hpp>

namespace layerprof {
namespace detail {

inline std::string peak_section(const char* title, const MemoryPeak& peak, std::size_t width) {
  if (peak.bytes == 0) return "";
  constexpr std::size_t most = 10;
  TextTable table({{.title = "Made by", .numeric = false, .min_width = 24},
                   shape_column("Shape", 0),
                   {.title = "Dtype", .numeric = false, .min_width = 8, .spare = 1},
                   {.title = "Bytes"}});
  for (std::size_t i = 0; i < std::min(most, peak.tensors.size()); ++i) {
    const LiveTensor& tensor = peak.tensors[i];
    table.add({tensor.layer, format_shape(tensor.shape), tensor.dtype, format_bytes(tensor.bytes)});
  }
  if (peak.tensors.size() > most) {
    table.add({fmt::format("({} smaller ones)", peak.tensors.size() - most), "", "", ""});
  }
  if (peak.workspace_bytes > 0) {
    table.add({"(kernel workspace)", "", "", format_bytes(peak.workspace_bytes)});
  }
  return "\n" +
         wrap(fmt::format("{}: {}, in {}", title, format_bytes(peak.bytes), peak.layer), width) +
         table.render(width);
}

}  // namespace detail

inline std::string format_memory(const Profile& profile, const TextOptions& options) {
  detail::require_metric(profile, Metric::memory);
  const std::size_t width = detail::width_of(options);
  detail::TextTable table({detail::name_column(),
                           {.title = "Weights"},
                           {.title = "Outputs", .spare = 1},
                           {.title = "New", .spare = 2},
                           {.title = "Live"},
                           {.title = "Allocator"}});
  for (const Layer& layer : profile.layers) {
    table.add({detail::marked_name(layer.name, layer.inferred), format_bytes(layer.weight_bytes),
               format_bytes(layer.output_bytes), format_bytes(layer.allocated_bytes),
               format_bytes(layer.live_bytes), format_bytes(layer.allocator_bytes)});
  }
  const MemoryUse& memory = profile.memory;
  table.add({"Total, or peak", format_bytes(profile.totals.weight_bytes),
             format_bytes(profile.totals.output_bytes),
             format_bytes(profile.totals.allocated_bytes), format_bytes(memory.activations.bytes),
             format_bytes(memory.allocator.bytes)});
  return detail::heading(profile, width) + "\n" + table.render(width) +
         detail::peak_section("Peak of activations", memory.activations, width) +
         detail::peak_section("Peak of the allocator", memory.allocator, width) +
         detail::notes(profile, width);
}

inline std::string format_fit(const Fit& fit, const TextOptions& options) {
  return detail::wrap(
      fmt::format(
          "{} in {}: a pass needs {} (weights {}, inputs {}, peak {}), beside LibTorch itself.",
          fit.fits ? "Fits" : "Does not fit", format_bytes(fit.limit_bytes),
          format_bytes(fit.needed_bytes), format_bytes(fit.weight_bytes),
          format_bytes(fit.input_bytes), format_bytes(fit.peak_bytes)),
      detail::width_of(options));
}

inline std::string format_parameters(const ParameterReport& report, const TextOptions& options) {
  const std::size_t width = detail::width_of(options);
  detail::TextTable table({{.title = "Tensor", .numeric = false, .min_width = 26},
                           detail::shape_column("Shape", 0),
                           {.title = "Dtype", .numeric = false, .min_width = 8, .spare = 2},
                           {.title = "Kind", .numeric = false, .min_width = 6, .spare = 1},
                           {.title = "Count"},
                           {.title = "Bytes"}});
  for (const WeightTensor& tensor : report.tensors) {
    const char* parameter = tensor.trainable ? "param" : "frozen";
    table.add({tensor.name, format_shape(tensor.shape), tensor.dtype,
               tensor.buffer ? "buffer" : parameter, format_exact(tensor.count),
               format_bytes(tensor.bytes)});
  }
  std::string text = table.render(width) + "\n";
  for (const std::string& line :
       {fmt::format("Parameters: {} in {}; {} trainable", format_exact(report.params),
                    format_bytes(report.param_bytes), format_exact(report.trainable_params)),
        fmt::format("Buffers: {} in {}", format_exact(report.buffers),
                    format_bytes(report.buffer_bytes)),
        "Serialized: " + format_bytes(report.serialized_bytes),
        fmt::format("Estimated for the parameters: fp32 {}, fp16 {}, int8 {}",
                    format_bytes(report.fp32_bytes), format_bytes(report.fp16_bytes),
                    format_bytes(report.int8_bytes))}) {
    text += detail::wrap(line, width);
  }
  return text;
}

}  // namespace layerprof
