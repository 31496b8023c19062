#pragma once

// Memory through a pass, whether it fits, and the parameters.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/analysis/memory.hpp>
#include <layerprof/report/views/parts.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// Equal tensors that the repeats of one layer made become one, as the caches of all blocks do.
inline std::vector<LiveTensor> folded_tensors(const std::vector<LiveTensor>& tensors,
                                              const Profile& profile, const FoldedProfile& folded) {
  if (!folded.has_folds) return tensors;
  std::map<std::string, std::size_t> rows;
  for (std::size_t row = 0; row < profile.layers.size(); ++row)
    rows.emplace(profile.layers[row].name, row);
  const auto key_of = [&](std::size_t at) {
    const LiveTensor& tensor = tensors[at];
    const auto row = rows.find(tensor.layer);
    const std::size_t fold = row == rows.end() ? none - at : folded.folding.fold_of[row->second];
    return std::tuple(fold, tensor.shape, tensor.dtype, tensor.bytes);
  };
  std::vector<LiveTensor> sums;
  for (const auto& alike : analysis::grouped_by(places_up_to(tensors.size()), key_of)) {
    LiveTensor& sum = sums.emplace_back(tensors[alike.front()]);
    if (alike.size() == 1) continue;
    std::set<std::size_t> makers;
    for (const std::size_t at : alike) makers.insert(rows.at(tensors[at].layer));
    sum.layer = analysis::with_times(folded.folding.namer.name({makers.begin(), makers.end()}),
                                     alike.size());
    sum.bytes *= std::ssize(alike);
  }
  sort_by(sums, std::greater(), &LiveTensor::bytes);
  return sums;
}

inline void add_peak(Document& document, const char* title, const MemoryPeak& peak,
                     Certainty certainty) {
  if (peak.bytes == 0) return;
  constexpr std::size_t most = 10;
  Table table({text_column("Made by"), text_column("Shape", 13), text_column("Dtype", 8, 1),
               number_column("Bytes")});
  for (const LiveTensor& tensor : first_few(peak.tensors, most))
    table.add({tensor.layer, format_shape(tensor.shape), tensor.dtype, bytes_cell(tensor.bytes)});
  if (peak.tensors.size() > most)
    table.add({fmt::format("({} smaller ones)", peak.tensors.size() - most)});
  if (peak.workspace_bytes > 0)
    table.add({"(kernel workspace)", "", "", bytes_cell(peak.workspace_bytes)});
  const std::string bytes = qualified(certainty, format_bytes(peak.bytes));
  document.section()
      .say(fmt::format("{}: {}, in {}", title, bytes, peak.layer))
      .add(std::move(table));
}

inline Document memory_view(const Profile& profile, const TextOptions& options) {
  analysis::require_metric(profile, Metric::memory);
  const FoldedProfile folded(profile, {options.unfold, Gather::at_the_end});
  Table table({name_column(folded), number_column("Weights"), number_column("Outputs", 1),
               number_column("New", 2),
               only_if(profile.context.gradients, number_column("Stashed")),
               only_if(profile.context.gradients, number_column("Gradients", 3)),
               number_column("Live"), number_column("Allocator")});
  const analysis::CaveatIndex index(folded.profile);
  // What is alive while a row runs may come from any other.
  const Certainty peak = index.total.of("peak_activation_bytes");
  const auto add = [&](const std::string& name, const Figures& row,
                       const analysis::Certainties& sure, std::int64_t live_bytes,
                       std::int64_t allocator_bytes) {
    table.add({name, bytes_cell(row.weight_bytes, sure.of("weight_bytes")),
               bytes_cell(row.output_bytes, sure.of("output_bytes")),
               bytes_cell(row.allocated_bytes, sure.of("allocated_bytes")),
               bytes_cell(row.stashed_bytes, sure.of("stashed_bytes")),
               bytes_cell(row.gradient_bytes, sure.of("gradient_bytes")),
               bytes_cell(live_bytes, peak), bytes_cell(allocator_bytes, peak)});
  };
  for (std::size_t row = 0; row < folded.folds.size(); ++row) {
    const Layer& layer = folded.profile.layers[row];
    add(marked_name(layer.name, layer.inferred), layer, index.rows[row], layer.live_bytes,
        layer.allocator_bytes);
  }
  MemoryUse memory = profile.memory;
  for (MemoryPeak* each : {&memory.activations, &memory.allocator})
    each->tensors = folded_tensors(each->tensors, profile, folded);
  add("Total, or peak", profile.totals, index.total, memory.activations.bytes,
      memory.allocator.bytes);
  Document document = heading_view(profile);
  document.section().add(std::move(table));
  add_peak(document, "Peak of activations", memory.activations, peak);
  add_peak(document, "Peak of the allocator", memory.allocator, peak);
  return with_fold_notes(std::move(document), profile, folded, options);
}

inline Document fit_view(const Fit& fit, const TextOptions& options) {
  const auto part = [&](const char* figure, std::int64_t bytes) {
    return qualified(certainty_of(fit.caveats, figure), format_bytes(bytes));
  };
  const bool refused = fit.rests_on_caveat && !fit.fits && fit.needed_bytes <= fit.limit_bytes;
  const char* verdict = fit.fits ? "Fits" : "Does not fit";
  Document document;
  document.say(
      fmt::format("{} in {}: a pass needs {} (weights {}{}, inputs {}, peak {}), beside "
                  "LibTorch itself.{}",
                  refused ? "Failed as strict, since it may not fit" : verdict,
                  format_bytes(fit.limit_bytes), part("needed_bytes", fit.needed_bytes),
                  part("weight_bytes", fit.weight_bytes),
                  fit.state_bytes == 0 ? "" : ", state " + format_bytes(fit.state_bytes),
                  format_bytes(fit.input_bytes), part("peak_activation_bytes", fit.peak_bytes),
                  fit.rests_on_caveat ? " The verdict rests on a caveat." : ""),
      Role::verdict);
  add_caveats(document, fit.caveats, options, /*legend=*/false);
  return document;
}

inline Document parameters_view(const ParameterReport& report, const TextOptions& options) {
  Table table({text_column("Tensor", 26), text_column("Shape", 13), text_column("Dtype", 8, 2),
               text_column("Kind", 6, 1), number_column("Count"), number_column("Bytes")});
  Certainty weighed = Certainty::exact;
  Certainty of_buffers = Certainty::exact;
  for (const WeightTensor& tensor : report.tensors) {
    Certainty& of_kind = tensor.buffer ? of_buffers : weighed;
    of_kind = combined(of_kind, certainty_of(report.caveats, "weight_bytes", tensor.name));
    const char* parameter = tensor.trainable ? "param" : "frozen";
    table.add({tensor.name, format_shape(tensor.shape), tensor.dtype,
               tensor.buffer ? "buffer" : parameter, exact_cell(tensor.count),
               bytes_cell(tensor.bytes)});
  }
  const Certainty counted = certainty_of(report.caveats, "params");
  const auto qualify = [](Certainty certainty, std::int64_t value, const auto& format) {
    const bool none = value == 0 && certainty == Certainty::at_most;
    return qualified(none ? Certainty::exact : certainty, format(value));
  };
  Document document;
  document.add(std::move(table)).section();
  document.say(fmt::format("Parameters: {} in {}; {} trainable",
                           qualify(counted, report.params, format_exact),
                           qualify(weighed, report.param_bytes, format_bytes),
                           qualify(counted, report.trainable_params, format_exact)));
  document.say(fmt::format("Buffers: {} in {}", qualify(of_buffers, report.buffers, format_exact),
                           qualify(of_buffers, report.buffer_bytes, format_bytes)));
  document.say("Serialized: " + format_bytes(report.serialized_bytes));
  document.say(fmt::format("Estimated for the parameters: fp32 {}, fp16 {}, int8 {}",
                           qualify(counted, report.fp32_bytes, format_bytes),
                           qualify(counted, report.fp16_bytes, format_bytes),
                           qualify(counted, report.int8_bytes, format_bytes)));
  add_caveats(document, report.caveats, options, /*legend=*/false);
  return document;
}

}  // namespace layerprof::detail::report
