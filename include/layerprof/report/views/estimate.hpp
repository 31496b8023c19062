#pragma once

// Estimates, headroom and targets as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/estimate/target.hpp>
#include <layerprof/report/views/profile.hpp>
#include <layerprof/result/estimate.hpp>

namespace layerprof {
namespace detail::report {

inline std::string format_figure(std::optional<double> figure) {
  return figure ? fmt::format("{:.4g}", *figure) : "-";
}

inline std::string roofs_text(const Estimate& estimate) {
  std::vector<std::string> parts{estimate.precision + (estimate.fused ? ", fused" : "")};
  if (estimate.tops) parts.push_back(format_figure(estimate.tops) + " TOPS");
  if (estimate.tf32_tops) parts.push_back(format_figure(estimate.tf32_tops) + " TOPS in TF32");
  if (estimate.bandwidth_gbs) parts.push_back(format_figure(estimate.bandwidth_gbs) + " GB/s");
  if (estimate.sram_mb) parts.push_back(format_figure(estimate.sram_mb) + " MB of SRAM");
  return join(parts);
}

/// "Estimated on t4 (...): at least 1.2 ms, ..."
inline std::string estimate_sentence(const Estimate& estimate) {
  const std::string head =
      fmt::format("Estimated on {} ({}): ", estimate.target, roofs_text(estimate));
  if (!estimate.high_ms) {
    return head + analysis::estimated_time(estimate) +
           ". This is the roofline's bound, which real kernels do not reach.";
  }
  return head + fmt::format("{}, likely {} to {}, by calibration. The roofline's bound is {}.",
                            analysis::estimated_time(estimate), format_time(estimate.low_ms),
                            format_time(*estimate.high_ms), format_time(estimate.roofline_ms));
}

/// The rows to show: all in execution order, or else the slowest.
inline std::vector<std::size_t> estimate_rows(const Profile& profile, const Estimate& estimate,
                                              std::size_t top, const TextOptions& options) {
  analysis::check_rows(profile, estimate);
  std::vector<std::size_t> rows(estimate.layers.size());
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<bool> hidden = analysis::rows_of_kinds(profile, options.hide);
  std::erase_if(rows, [&](std::size_t row) { return hidden[row]; });
  if (top == SIZE_MAX) return rows;
  std::stable_sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) {
    return estimate.layers[a].estimated_ms > estimate.layers[b].estimated_ms;
  });
  rows.resize(std::min(top, rows.size()));
  return rows;
}

inline double rest_ms(const Estimate& estimate, const std::vector<std::size_t>& shown) {
  double ms = estimate.latency_ms;
  for (const std::size_t row : shown) ms -= estimate.layers[row].estimated_ms;
  return std::max(ms, 0.0);
}

inline analysis::Certainties rest_certainties(const analysis::CaveatIndex& index,
                                              const std::vector<std::size_t>& shown) {
  std::vector<bool> is_shown(index.rows.size());
  for (const std::size_t row : shown) is_shown[row] = true;
  analysis::Certainties rest;
  for (std::size_t row = 0; row < is_shown.size(); ++row) {
    if (!is_shown[row]) rest.add(index.rows[row]);
  }
  return rest;
}

inline std::string rest_name(std::size_t all, std::size_t shown) {
  return "(" + format_plural(static_cast<std::int64_t>(all - shown), "other row") + ")";
}

inline std::string estimate_notes(const Estimate& estimate, std::size_t width) {
  std::string text;
  std::vector<std::string> outside;
  double outside_ms = 0;
  for (const LayerEstimate& layer : estimate.layers) {
    if (!layer.outside_calibration) continue;
    outside.push_back(layer.name);
    outside_ms += layer.estimated_ms;
  }
  if (!outside.empty()) {
    text += wrap(fmt::format("! marks what lies outside the calibration of {}, {} of the time: {}.",
                             estimate.target,
                             format_percent(analysis::percent(outside_ms, estimate.latency_ms)),
                             join_some(outside, 3)),
                 width);
  }
  for (const std::string& note : without_caveats(estimate.notes, estimate.caveats))
    text += wrap("Note: " + note, width);
  return text;
}

inline std::string marked_time(const LayerEstimate& layer, const analysis::Certainties& sure) {
  return (layer.outside_calibration ? "! " : "") +
         sure.mark("estimated_ms", format_time(layer.estimated_ms));
}

inline std::string cache_text(const Calibration& calibration) {
  std::vector<std::string> levels;
  for (const CacheLevel& level : calibration.readings().caches) {
    levels.push_back(fmt::format("{} of {} at {:.0f} GB/s", level.name, format_bytes(level.bytes),
                                 level.bandwidth_gbs));
  }
  return join(levels);
}

}  // namespace detail::report

inline std::string format_estimate(const Profile& profile, const Estimate& estimate,
                                   std::size_t top, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table(
      {detail::report::name_column(),
       detail::report::type_column(3),
       {.title = "Compute"},
       {.title = "Memory"},
       {.title = "Estimate"},
       {.title = "Share", .spare = 2},
       {.title = "Bound", .numeric = false, .min_width = 8},
       {.title = "SRAM", .numeric = false, .min_width = 4, .spare = 1}});
  const auto share = [&](double ms) {
    return detail::report::format_percent(detail::analysis::percent(ms, estimate.latency_ms));
  };
  const std::vector<std::size_t> rows =
      detail::report::estimate_rows(profile, estimate, top, options);
  const detail::analysis::CaveatIndex index(profile);
  for (const std::size_t row : rows) {
    const LayerEstimate& layer = estimate.layers[row];
    const detail::analysis::Certainties& sure = index.rows[row];
    table.add({layer.name, profile.layers[row].type,
               sure.mark("compute_ms", format_time(layer.compute_ms)),
               sure.mark("memory_ms", format_time(layer.memory_ms)),
               detail::report::marked_time(layer, sure), share(layer.estimated_ms),
               to_string(layer.bound), layer.fits_sram ? "fits" : "no"});
  }
  if (rows.size() < estimate.layers.size()) {
    const double ms = detail::report::rest_ms(estimate, rows);
    table.add({detail::report::rest_name(estimate.layers.size(), rows.size()), "", "", "",
               detail::report::rest_certainties(index, rows).mark("estimated_ms", format_time(ms)),
               share(ms), "", ""});
  }
  table.add({"Total", "", "", "",
             index.total.mark("estimated_ms", format_time(estimate.latency_ms)),
             share(estimate.latency_ms), "", ""});
  return detail::report::wrap(detail::report::estimate_sentence(estimate), width) +
         table.render(width) + detail::report::caveat_text(estimate.caveats, options) +
         detail::report::estimate_notes(estimate, width);
}

inline std::string format_estimate(const Profile& profile, const std::vector<Estimate>& estimates,
                                   std::size_t top, const TextOptions& options) {
  if (estimates.empty()) return "";
  if (estimates.size() == 1) return format_estimate(profile, estimates.front(), top, options);
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable totals({{.title = "Target", .numeric = false, .min_width = 18},
                                    {.title = "Precision", .numeric = false, .min_width = 11},
                                    {.title = "Estimate"},
                                    {.title = "Memory-bound", .spare = 1},
                                    {.title = "Basis", .numeric = false, .min_width = 17}});
  std::vector<detail::report::Column> columns{detail::report::name_column()};
  const detail::analysis::CaveatIndex index(profile);
  std::string notes = detail::report::caveat_text(estimates.front().caveats, options);
  for (const Estimate& estimate : estimates) {
    detail::analysis::check_rows(profile, estimate);
    double memory_ms = 0;
    for (const LayerEstimate& layer : estimate.layers)
      memory_ms += layer.bound == Bound::memory ? layer.estimated_ms : 0;
    std::string basis = estimate.calibrated ? "calibration" : "roofline bound";
    if (!estimate.tops || !estimate.bandwidth_gbs)
      basis = estimate.tops ? "compute roof only" : "memory roof only";
    totals.add(
        {estimate.target, estimate.precision + (estimate.fused ? ", fused" : ""),
         index.total.mark("estimated_ms", format_time(estimate.latency_ms)),
         detail::report::format_percent(detail::analysis::percent(memory_ms, estimate.latency_ms)),
         basis});
    const bool twin = std::count_if(estimates.begin(), estimates.end(), [&](const Estimate& other) {
                        return other.target == estimate.target;
                      }) > 1;
    columns.push_back({.title = twin ? estimate.target + " " + estimate.precision : estimate.target,
                       .spare = static_cast<int>(columns.size()) - 1});
    const std::string own = detail::report::estimate_notes(estimate, width);
    if (notes.find(own) == std::string::npos) notes += own;
  }
  detail::report::TextTable layers(std::move(columns));
  for (const std::size_t row :
       detail::report::estimate_rows(profile, estimates.front(), top, options)) {
    std::vector<std::string> cells{profile.layers[row].name};
    for (const Estimate& estimate : estimates)
      cells.push_back(detail::report::marked_time(estimate.layers[row], index.rows[row]));
    layers.add(std::move(cells));
  }
  return "Estimated latency\n" + totals.render(width) + "\n" + layers.render(width) + notes;
}

inline std::string format_headroom(const std::vector<Headroom>& rows, std::size_t top,
                                   const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table({detail::report::name_column(),
                                   {.title = "Measured"},
                                   {.title = "GFLOP/s", .spare = 1},
                                   {.title = "GB/s", .spare = 2},
                                   {.title = "Of roof"},
                                   {.title = "To win"}});
  for (std::size_t at = 0; at < std::min(top, rows.size()); ++at) {
    const Headroom& row = rows[at];
    table.add({row.name, format_time(row.speed_ms),
               detail::marked(row.certainty, fmt::format("{:.1f}", row.achieved_gflops)),
               detail::marked(row.certainty, fmt::format("{:.1f}", row.achieved_gbs)),
               detail::marked(row.certainty, detail::report::format_percent(row.roof_percent)),
               detail::marked(detail::reversed(row.certainty), format_time(row.gain_ms))});
    table.add_remark(row.why);
  }
  return "Time that could still be won, at most\n" + table.render(width);
}

inline std::string format_targets(const std::vector<Target>& targets, const TextOptions& options) {
  detail::report::TextTable table(
      {{.title = "Target", .numeric = false, .min_width = 20},
       {.title = "fp32"},
       {.title = "tf32", .spare = 1},
       {.title = "fp16"},
       {.title = "bf16", .spare = 1},
       {.title = "int8"},
       {.title = "GB/s"},
       {.title = "SRAM MB"},
       {.title = "Hardware", .numeric = false, .min_width = 22, .spare = 2}});
  for (const Target& target : targets) {
    const auto tops = [&](Precision precision) {
      return detail::report::format_figure(target.tops_at(precision));
    };
    table.add({target.name, tops(Precision::fp32), detail::report::format_figure(target.peaks.tf32),
               tops(Precision::fp16), tops(Precision::bf16), tops(Precision::int8),
               detail::report::format_figure(target.bandwidth_gbs),
               detail::report::format_figure(target.sram_mb), target.description});
  }
  return "Dense TOPS by precision; - is unknown\n" +
         table.render(detail::report::width_of(options));
}

inline std::string format_target(const Target& target, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  std::string text = detail::report::wrap(
      target.name + (target.description.empty() ? "" : ": " + target.description), width);
  const auto line = [&](const std::string& figure, const std::string& source) {
    text +=
        detail::report::wrap(figure + "." + (source.empty() ? "" : " " + source + "."), width, 2);
  };
  std::vector<std::string> peaks;
  for (const Precision precision :
       {Precision::fp32, Precision::fp16, Precision::bf16, Precision::int8}) {
    if (const auto tops = target.tops_at(precision))
      peaks.push_back(to_string(precision) + " " + detail::report::format_figure(tops));
  }
  if (target.peaks.tf32)
    peaks.push_back("tf32 " + detail::report::format_figure(target.peaks.tf32));
  line("TOPS: " + (peaks.empty() ? "unknown" : detail::join(peaks)), target.sources.compute);
  line("GB/s: " +
           (target.bandwidth_gbs ? detail::report::format_figure(target.bandwidth_gbs) : "unknown"),
       target.sources.bandwidth);
  line("SRAM: " + (target.sram_mb ? fmt::format("{:.4g} MB, {:.3g} times as fast", *target.sram_mb,
                                                target.sram_speedup)
                                  : "unknown"),
       target.sources.sram);
  if (!target.calibration) return text;
  const CalibrationReadings& readings = target.calibration->readings();
  std::int64_t probes = 0;
  for (const ProbeFamily& family : readings.families) probes += std::ssize(family.probes);
  if (!readings.caches.empty())
    line("Caches: " + detail::report::cache_text(*target.calibration), "");
  line(fmt::format(
           "Calibrated: {} of {} operator families; a call costs {}; the reference probe took {}, "
           "and varied by {:.0f}%",
           detail::format_plural(probes, "probe"), readings.families.size(),
           format_time(readings.dispatch_ms), format_time(readings.reference_ms),
           100 * readings.reference_spread),
       "");
  return text;
}

inline std::string format_drift(const Target& target, double drift, const TextOptions& options) {
  return detail::report::wrap(
      fmt::format("The reference probe takes {:.2f} times what it did for {}. {}", drift,
                  target.name,
                  std::abs(drift - 1) <= 0.1
                      ? "The calibration still holds."
                      : "This machine is busy, has changed or is another: calibrate again."),
      detail::report::width_of(options));
}

}  // namespace layerprof
