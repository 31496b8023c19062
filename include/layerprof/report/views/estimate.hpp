#pragma once

// Estimates and headroom.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/estimate/catalogue.hpp>
#include <layerprof/report/views/parts.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

inline std::string precision_of(const Estimate& estimate) {
  return estimate.precision + (estimate.fused ? ", fused" : "");
}

/// "Estimated on t4 (...): at least 1.2 ms, ..."
inline std::string estimate_sentence(const Estimate& estimate) {
  std::vector<std::string> roofs{precision_of(estimate)};
  if (!estimate.stack.empty()) {
    return fmt::format(
        "Predicted on {} ({}): {}, likely {} to {}. This is an estimate, from a fit to "
        "measurements of other models.",
        estimate.target, estimate.precision, analysis::estimated_time(estimate),
        format_time(estimate.low_ms), format_time(estimate.high_ms.value_or(0)));
  }
  if (estimate.tops) roofs.push_back(fmt::format("{:.4g} TOPS", *estimate.tops));
  if (estimate.tf32_tops) roofs.push_back(fmt::format("{:.4g} TOPS in TF32", *estimate.tf32_tops));
  if (estimate.bandwidth_gbs) roofs.push_back(fmt::format("{:.4g} GB/s", *estimate.bandwidth_gbs));
  if (estimate.sram_mb) roofs.push_back(fmt::format("{:.4g} MB of SRAM", *estimate.sram_mb));
  const std::string head = fmt::format("Estimated on {} ({}): {}", estimate.target, join(roofs),
                                       analysis::estimated_time(estimate));
  if (!estimate.high_ms)
    return head + ". This is the roofline's bound, which real kernels do not reach.";
  return fmt::format("{}, likely {} to {}, by calibration. The roofline's bound is {}.", head,
                     format_time(estimate.low_ms), format_time(*estimate.high_ms),
                     format_time(estimate.roofline_ms));
}

/// The rows to show: all in execution order, or else the slowest.
inline std::vector<std::size_t> estimate_rows(const FoldedProfile& folded, const Estimate& estimate,
                                              std::size_t top) {
  std::vector<std::size_t> rows = places_up_to(estimate.layers.size());
  std::erase_if(rows, [&](std::size_t row) { return folded.hidden[row]; });
  if (top == SIZE_MAX) return rows;
  const auto time = [&](std::size_t row) { return estimate.layers[row].estimated_ms; };
  sort_by(rows, std::greater(), time);
  return first_few(rows, top);
}

inline Cell share_cell(double ms, const Estimate& estimate) {
  return percent_cell(analysis::percent(ms, estimate.latency_ms));
}

inline std::vector<std::string> estimate_notes(const Estimate& estimate) {
  std::vector<std::string> notes;
  std::vector<std::string> outside;
  double outside_ms = 0;
  for (const LayerEstimate& layer : estimate.layers) {
    if (!layer.outside_calibration) continue;
    outside.push_back(layer.name);
    outside_ms += layer.estimated_ms;
  }
  if (!outside.empty()) {
    notes.push_back(fmt::format(
        "! marks what lies outside the calibration of {}, {} of the time: {}.", estimate.target,
        share_cell(outside_ms, estimate).words(), join_some(outside, 3)));
  }
  for (const std::string& note : without_caveats(estimate.notes, estimate.caveats))
    notes.push_back("Note: " + note);
  return notes;
}

/// Points from the lower bounds to those of their predicting twins that were not asked for.
inline std::vector<std::string> twin_notes(const std::vector<Estimate>& estimates) {
  std::vector<std::string> twins;
  for (const Estimate& each : estimates) {
    const std::vector<std::string> own = estimate::twins_of(each.target);
    if (own.empty() || each.calibrated) continue;
    if (std::ranges::find(estimates, own.front(), &Estimate::target) == estimates.end())
      add_once(twins, own.front());
  }
  if (twins.empty()) return {};
  return {"Note: for a prediction in place of a lower bound, use --target " + join(twins, ",") +
          "."};
}

inline Cell estimated_cell(const LayerEstimate& layer, const analysis::Certainties& sure) {
  Cell cell(layer.estimated_ms, Unit::ms, sure.of("estimated_ms"));
  if (layer.outside_calibration) cell.prefix = "! ";
  return cell;
}

/// A list of every row gathers the small ones. A list of the slowest has a line for the rest.
inline FoldedProfile fold_for_estimates(const Profile& profile, std::size_t top,
                                        const TextOptions& options) {
  return fold_for(profile, options, top == SIZE_MAX ? Gather::at_the_end : Gather::nowhere);
}

inline void add_estimate(Document& document, const Profile& source, const Estimate& of_rows,
                         std::size_t top, const TextOptions& options) {
  analysis::check_rows(source, of_rows);
  const FoldedProfile folded = fold_for_estimates(source, top, options);
  const Estimate estimate = folded.fold(of_rows);
  const Profile& profile = folded.profile;
  const bool has_roofs = estimate.stack.empty() || (estimate.tops && estimate.bandwidth_gbs);
  Table table({name_column(folded), type_column(3), only_if(has_roofs, number_column("Compute")),
               only_if(has_roofs, number_column("Memory")), number_column("Estimate"),
               number_column("Share", 2),
               only_if(profile.context.gradients, number_column("Backward")),
               only_if(has_roofs, text_column("Bound", 8)),
               only_if(estimate.stack.empty(), text_column("SRAM", 4, 1))});
  const analysis::CaveatIndex index(profile);
  std::vector<bool> shown(profile.layers.size());
  double rest_ms = estimate.latency_ms;
  for (const std::size_t row : estimate_rows(folded, estimate, top)) {
    const LayerEstimate& layer = estimate.layers[row];
    const analysis::Certainties& sure = index.rows[row];
    table.add({layer.name, profile.layers[row].type,
               time_cell(layer.compute_ms, sure.of("compute_ms")),
               time_cell(layer.memory_ms, sure.of("memory_ms")), estimated_cell(layer, sure),
               share_cell(layer.estimated_ms, estimate),
               time_cell(layer.estimated_backward_ms, sure.of("estimated_ms")),
               to_string(layer.bound), layer.fits_sram ? "fits" : "no"});
    shown[row] = true;
    rest_ms -= layer.estimated_ms;
  }
  const auto add_sum = [&](const std::string& name, double ms, const analysis::Certainties& sure) {
    table.add({name, "", "", "", time_cell(ms, sure.of("estimated_ms")), share_cell(ms, estimate)});
  };
  analysis::Certainties of_rest;
  std::int64_t others = 0;
  for (std::size_t row = 0; row < shown.size(); ++row) {
    if (shown[row]) continue;
    of_rest.add(index.rows[row]);
    others += std::ssize(folded.folds[row].rows);
  }
  if (others > 0)
    add_sum("(" + format_plural(others, "other row") + ")", std::max(rest_ms, 0.0), of_rest);
  add_sum("Total", estimate.latency_ms, index.total);
  if (profile.context.gradients)
    add_sum("Of that, backward", estimate.estimated_backward_ms, index.total);
  document.say(estimate_sentence(estimate), Role::finding).add(std::move(table));
  say_if_any(document, fold_legend(folded));
  add_caveats(document, estimate.caveats, options);
  std::vector<std::string> notes = estimate_notes(estimate);
  if (estimate.fits == false) {
    notes.push_back(
        fmt::format("Note: a pass needs about {}, which does not fit in the memory of {}.",
                    format_bytes(estimate.needed_bytes.value_or(0)), estimate.target));
  }
  for (std::string& note : twin_notes({of_rows})) notes.push_back(std::move(note));
  document.add_notes(notes);
}

inline std::vector<Cell> total_cells(const Estimate& estimate, Certainty certainty) {
  const char* basis = estimate.calibrated ? "calibration" : "roofline bound";
  if (!estimate.tops || !estimate.bandwidth_gbs)
    basis = estimate.tops ? "compute roof only" : "memory roof only";
  if (!estimate.stack.empty()) basis = "prediction";
  Cell range("lower bound");
  if (estimate.high_ms)
    range = format_time(estimate.low_ms) + " to " + format_time(*estimate.high_ms);
  Cell fits("-");
  if (estimate.fits) fits = *estimate.fits ? "yes" : "no";
  return {estimate.target,
          precision_of(estimate),
          time_cell(estimate.latency_ms, certainty),
          range,
          fits,
          percent_cell(analysis::memory_bound_percent(estimate)),
          basis};
}

inline Table targets_table(const std::vector<Estimate>& estimates) {
  const bool any_range = std::ranges::any_of(estimates, &Estimate::calibrated);
  Table table({text_column("Target", 18), text_column("Precision", 11), number_column("Estimate"),
               only_if(any_range, number_column("Likely")),
               text_column("Fits", 4, 0, Content::words), number_column("Memory-bound", 2),
               text_column("Basis", 17, any_range ? 1 : 0)});
  for (const Estimate& estimate : estimates)
    table.add(total_cells(estimate, certainty_of(estimate.caveats, "estimated_ms")));
  return table;
}

/// One estimate in detail, or several side by side.
inline Document estimates_view(const Profile& source, std::vector<Estimate> estimates,
                               std::size_t top, const TextOptions& options) {
  Document document;
  if (estimates.size() == 1) add_estimate(document, source, estimates.front(), top, options);
  if (estimates.size() <= 1) return document;
  const FoldedProfile folded = fold_for_estimates(source, top, options);
  const Profile& profile = folded.profile;
  for (Estimate& estimate : estimates) {
    analysis::check_rows(source, estimate);
    estimate = folded.fold(estimate);
  }
  std::vector<Column> columns{name_column(folded)};
  std::vector<std::string> notes;
  const analysis::CaveatIndex index(profile);
  for (const Estimate& estimate : estimates) {
    const bool twin = std::ranges::count(estimates, estimate.target, &Estimate::target) > 1;
    columns.push_back({.title = twin ? estimate.target + " " + estimate.precision : estimate.target,
                       .spare = static_cast<int>(columns.size()) - 1});
    for (const std::string& note : estimate_notes(estimate)) add_once(notes, note);
  }
  for (std::string& note : twin_notes(estimates)) notes.push_back(std::move(note));
  Table layers(std::move(columns));
  for (const std::size_t row : estimate_rows(folded, estimates.front(), top)) {
    std::vector<Cell> cells{profile.layers[row].name};
    for (const Estimate& estimate : estimates)
      cells.push_back(estimated_cell(estimate.layers[row], index.rows[row]));
    layers.add(std::move(cells));
  }
  document.say("Estimated latency").add(targets_table(estimates)).section().add(std::move(layers));
  say_if_any(document, fold_legend(folded));
  add_caveats(document, estimates.front().caveats, options);
  document.add_notes(notes);
  return document;
}

/// The repeats of a layer have one roofline. Their reason is that of the one with the most to win.
inline std::vector<Headroom> folded_headroom(const std::vector<Headroom>& rows) {
  const auto item_of = [](const Headroom& row) {
    return analysis::NamedItem{row.name, fmt::format("{:.6g}", row.roofline_ms)};
  };
  std::vector<Headroom> sums;
  for (const analysis::Fold& fold : analysis::folded_items(mapped(rows, item_of))) {
    Headroom& sum = sums.emplace_back(rows[fold.rows.front()]);
    sum.name = analysis::with_times(fold.name, fold.times);
    for (std::size_t at = 1; at < fold.rows.size(); ++at) {
      const Headroom& row = rows[fold.rows[at]];
      sum.speed_ms += row.speed_ms;
      const double weight = sum.speed_ms > 0 ? row.speed_ms / sum.speed_ms : 0;
      for (const auto rate :
           {&Headroom::achieved_gflops, &Headroom::achieved_gbs, &Headroom::roof_percent})
        sum.*rate += weight * (row.*rate - sum.*rate);
      sum.roofline_ms += row.roofline_ms;
      sum.gain_ms += row.gain_ms;
      sum.certainty = combined(sum.certainty, row.certainty);
    }
    if (std::ranges::any_of(fold.rows, [&](std::size_t at) { return rows[at].why != sum.why; }))
      sum.why = rows[fold.rows.front()].name + ": " + sum.why;
  }
  if (sums.size() < rows.size()) sort_by(sums, std::greater(), &Headroom::gain_ms);
  return sums;
}

inline Document headroom_view(const std::vector<Headroom>& all, std::size_t top, bool unfold) {
  const std::vector<Headroom> rows = unfold ? all : folded_headroom(all);
  Table table({name_column(), number_column("Measured"), number_column("GFLOP/s", 1),
               number_column("GB/s", 2), number_column("Of roof"), number_column("To win")});
  for (const Headroom& row : first_few(rows, top)) {
    table.add({row.name, time_cell(row.speed_ms),
               plain_cell(row.achieved_gflops, "{:.1f}", row.certainty),
               plain_cell(row.achieved_gbs, "{:.1f}", row.certainty),
               percent_cell(row.roof_percent, row.certainty),
               time_cell(row.gain_ms, reversed(row.certainty))});
    table.rows.back().remarks = {row.why};
  }
  return Document().say("Time that could still be won, at most").add(std::move(table));
}

}  // namespace layerprof::detail::report
