#pragma once

// Memory and parameters as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include <layerprof/analysis/memory.hpp>
#include <layerprof/analysis/parameters.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/report/views/profile.hpp>

namespace layerprof {
namespace detail::report {

inline std::string peak_section(const char* title, const MemoryPeak& peak, Certainty certainty,
                                std::size_t width) {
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
         wrap(fmt::format("{}: {}, in {}", title, qualified(certainty, format_bytes(peak.bytes)),
                          peak.layer),
              width) +
         table.render(width);
}

}  // namespace detail::report

inline std::string format_memory(const Profile& profile, const TextOptions& options) {
  detail::analysis::require_metric(profile, Metric::memory);
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table({detail::report::name_column(),
                                   {.title = "Weights"},
                                   {.title = "Outputs", .spare = 1},
                                   {.title = "New", .spare = 2},
                                   {.title = "Live"},
                                   {.title = "Allocator"}});
  const detail::analysis::CaveatIndex index(profile);
  // What is alive while a row runs may come from any other.
  const Certainty peak = index.total.of("peak_activation_bytes");
  const auto add = [&](const std::string& name, const Figures& row,
                       const detail::analysis::Certainties& sure, std::int64_t live_bytes,
                       std::int64_t allocator_bytes) {
    table.add({name, sure.mark("weight_bytes", format_bytes(row.weight_bytes)),
               sure.mark("output_bytes", format_bytes(row.output_bytes)),
               sure.mark("allocated_bytes", format_bytes(row.allocated_bytes)),
               detail::marked(peak, format_bytes(live_bytes)),
               detail::marked(peak, format_bytes(allocator_bytes))});
  };
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    const Layer& layer = profile.layers[row];
    add(detail::report::marked_name(layer.name, layer.inferred), layer, index.rows[row],
        layer.live_bytes, layer.allocator_bytes);
  }
  const MemoryUse& memory = profile.memory;
  add("Total, or peak", profile.totals, index.total, memory.activations.bytes,
      memory.allocator.bytes);
  return detail::report::heading(profile, width) + "\n" + table.render(width) +
         detail::report::peak_section("Peak of activations", memory.activations, peak, width) +
         detail::report::peak_section("Peak of the allocator", memory.allocator, peak, width) +
         detail::report::notes(profile, options);
}

inline std::string format_fit(const Fit& fit, const TextOptions& options) {
  const auto part = [&](const char* figure, std::int64_t bytes) {
    return detail::qualified(certainty_of(fit.caveats, figure), format_bytes(bytes));
  };
  const bool refused = fit.rests_on_caveat && !fit.fits && fit.needed_bytes <= fit.limit_bytes;
  const char* verdict = fit.fits ? "Fits" : "Does not fit";
  return detail::report::wrap(
             fmt::format("{} in {}: a pass needs {} (weights {}, inputs {}, peak {}), beside "
                         "LibTorch itself.{}",
                         refused ? "Failed as strict, since it may not fit" : verdict,
                         format_bytes(fit.limit_bytes), part("needed_bytes", fit.needed_bytes),
                         part("weight_bytes", fit.weight_bytes), format_bytes(fit.input_bytes),
                         part("peak_activation_bytes", fit.peak_bytes),
                         fit.rests_on_caveat ? " The verdict rests on a caveat." : ""),
             detail::report::width_of(options)) +
         detail::report::caveat_text(fit.caveats, options, false);
}

inline std::string format_parameters(const ParameterReport& report, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table({{.title = "Tensor", .numeric = false, .min_width = 26},
                                   detail::report::shape_column("Shape", 0),
                                   {.title = "Dtype", .numeric = false, .min_width = 8, .spare = 2},
                                   {.title = "Kind", .numeric = false, .min_width = 6, .spare = 1},
                                   {.title = "Count"},
                                   {.title = "Bytes"}});
  Certainty weighed = Certainty::exact;
  Certainty of_buffers = Certainty::exact;
  for (const WeightTensor& tensor : report.tensors) {
    Certainty& of_kind = tensor.buffer ? of_buffers : weighed;
    of_kind = detail::combined(of_kind, certainty_of(report.caveats, "weight_bytes", tensor.name));
    const char* parameter = tensor.trainable ? "param" : "frozen";
    table.add({tensor.name, format_shape(tensor.shape), tensor.dtype,
               tensor.buffer ? "buffer" : parameter, format_exact(tensor.count),
               format_bytes(tensor.bytes)});
  }
  const Certainty counted = certainty_of(report.caveats, "params");
  const auto qualify = [](Certainty certainty, std::int64_t value, const auto& format) {
    const bool none = value == 0 && certainty == Certainty::at_most;
    return detail::qualified(none ? Certainty::exact : certainty, format(value));
  };
  std::string text = table.render(width) + "\n";
  for (const std::string& line :
       {fmt::format("Parameters: {} in {}; {} trainable",
                    qualify(counted, report.params, format_exact),
                    qualify(weighed, report.param_bytes, format_bytes),
                    qualify(counted, report.trainable_params, format_exact)),
        fmt::format("Buffers: {} in {}", qualify(of_buffers, report.buffers, format_exact),
                    qualify(of_buffers, report.buffer_bytes, format_bytes)),
        "Serialized: " + format_bytes(report.serialized_bytes),
        fmt::format("Estimated for the parameters: fp32 {}, fp16 {}, int8 {}",
                    qualify(counted, report.fp32_bytes, format_bytes),
                    qualify(counted, report.fp16_bytes, format_bytes),
                    qualify(counted, report.int8_bytes, format_bytes))}) {
    text += detail::report::wrap(line, width);
  }
  return text + detail::report::caveat_text(report.caveats, options, false);
}

}  // namespace layerprof
