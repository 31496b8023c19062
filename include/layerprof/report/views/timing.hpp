#pragma once

// Benchmarks, sweeps and the profile of a service.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/shares.hpp>
#include <layerprof/report/charts/sweep.hpp>
#include <layerprof/report/views/common.hpp>
#include <layerprof/report/views/energy.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

inline std::string format_rate(double per_second) {
  return fmt::format("{:.{}f}/s", per_second, per_second < 100 ? 2 : 0);
}

inline void add_misses(Document& document, std::optional<double> deadline_ms, std::int64_t misses,
                       std::int64_t of) {
  if (!deadline_ms) return;
  document.say(
      fmt::format("{} of {} missed the deadline of {} ({:.3g}%)", format_exact(misses),
                  format_exact(of), format_time(*deadline_ms), analysis::percent(misses, of)),
      Role::finding);
}

inline Document benchmark_view(const BenchmarkResult& result, const TextOptions& options) {
  const Certainty certainty = certainty_of(result.caveats, "latency_ms");
  Document document(result.model + " on " + format_shapes(result.input_shapes),
                    describe(result.context));
  document.say(fmt::format("Median {} (95% interval {} to {}); throughput {}",
                           qualified(certainty, format_time(result.p50_ms)),
                           format_time(result.p50_low_ms), format_time(result.p50_high_ms),
                           qualified(reversed(certainty), format_rate(result.throughput_s))),
               Role::finding);
  document.say(fmt::format("Mean {}, deviation {}, p90 {}, p99 {}, slowest {}; first call {}",
                           format_time(result.mean_ms), format_time(result.stddev_ms),
                           format_time(result.p90_ms), format_time(result.p99_ms),
                           format_time(result.max_ms), format_time(result.first_call_ms)));
  add_misses(document, result.deadline_ms, result.deadline_misses, std::ssize(result.samples_ms));
  constexpr std::array reasons{"as asked",
                               "until the median was known to 1%",
                               "until the time cap",
                               "until interrupted",
                               "until the rows were known",
                               "until there were enough for a profile"};
  document.say(fmt::format("{} after {} to warm up, {}",
                           format_plural(std::ssize(result.samples_ms), "sample"), result.warmup,
                           reasons.at(static_cast<std::size_t>(result.stop))));
  add_energy(document, result.energy);
  add_modes(document, result.context);
  add_warnings(document, result.caveats, result.warnings, options);
  return document;
}

inline Document speed_comparison_view(const SpeedComparison& comparison) {
  const Verdict verdict = comparison.verdict;
  return Document().say(
      fmt::format("{}: {:.3f}x the baseline's time (99% interval {:.3f} to {:.3f})",
                  verdict == Verdict::cannot_tell ? "cannot tell" : to_string(verdict),
                  comparison.ratio, comparison.ratio_low, comparison.ratio_high),
      Role::verdict);
}

inline Certainty time_certainty(const Sweep& sweep) {
  if (sweep.target.empty()) return certainty_of(sweep.caveats, "latency_ms");
  const Certainty own = certainty_of(sweep.caveats, "estimated_ms");
  return sweep.calibrated ? own : combined(own, Certainty::at_least);
}

inline std::vector<std::string> advice_of(const Sweep& sweep) {
  const SweepAdvice& advice = sweep.advice;
  std::vector<std::string> limits;
  if (advice.limits.max_latency_ms) limits.push_back(format_time(*advice.limits.max_latency_ms));
  if (advice.limits.max_memory_bytes)
    limits.push_back(format_bytes(*advice.limits.max_memory_bytes));
  const std::string within = limits.empty() ? "" : " within " + join(limits, " and ");
  if (!advice.best) return {"No point ran" + within + "."};

  const SweepPoint& best = sweep.points[*advice.best];
  std::vector<std::string> sentences{fmt::format(
      "{}{}{}: {}, with {} at {} a pass.",
      sweep.kind == SweepKind::shape || sweep.kind == SweepKind::dim ? "Largest input"
                                                                     : "Best throughput",
      within, sweep.target.empty() ? "" : ", by estimate", label_of(best, sweep.kind),
      format_rate(best.throughput_s), format_time(best.p50_ms))};
  if (advice.enough && advice.enough != advice.best) {
    const SweepPoint& enough = sweep.points[*advice.enough];
    sentences.push_back(fmt::format("Past {}, more buys under 5%: it has {} at {} a pass.",
                                    label_of(enough, sweep.kind), format_rate(enough.throughput_s),
                                    format_time(enough.p50_ms)));
  }
  if (certainty_of(sweep.caveats, sweep.target.empty() ? "latency_ms" : "estimated_ms") !=
          Certainty::exact ||
      (advice.limits.max_memory_bytes &&
       certainty_of(sweep.caveats, "needed_bytes") != Certainty::exact))
    sentences.emplace_back("The advice rests on a caveat.");
  return sentences;
}

inline Table point_table(const Sweep& sweep, Extent extent) {
  const bool full = extent == Extent::full;
  const bool measured = sweep.target.empty();
  Table table({text_column("Point", 21), number_column(measured ? "Median" : "Estimate"),
               only_if((full && measured) || sweep.calibrated,
                       number_column(measured ? "95% interval" : "Range")),
               only_if(!full && measured, number_column("+-", 1)),
               only_if(measured, number_column("p90", 3)), number_column("Per sample", 2),
               number_column("Throughput"), number_column("Memory"),
               only_if(measured, number_column("Samples", 4))});
  const Certainty time = time_certainty(sweep);
  for (const SweepPoint& point : sweep.points) {
    if (!point.failure.empty()) {
      Row& row =
          table.add({label_of(point, sweep.kind), full ? "failed" : "-", "", "", "", "", "-", "-"});
      row.tone = Tone::bad;
      continue;
    }
    const double margin =
        analysis::percent((point.p50_high_ms - point.p50_low_ms) / 2, point.p50_ms);
    const Cell memory(point.peak_memory_bytes, Unit::bytes,
                      certainty_of(sweep.caveats, "needed_bytes"));
    table.add(
        {label_of(point, sweep.kind), time_cell(point.p50_ms, time),
         format_time(point.p50_low_ms) + " to " + format_time(point.p50_high_ms),
         percent_cell(margin), time_cell(point.p90_ms), time_cell(point.per_sample_ms, time),
         Cell(point.throughput_s, Unit::plain, reversed(time), format_rate(point.throughput_s)),
         point.peak_memory_bytes > 0 ? memory : "-", whole_cell(std::ssize(point.samples_ms))});
  }
  return table;
}

/// Each warning stands once, with the points that have it.
inline void add_point_notes(Document& document, const Sweep& sweep) {
  std::vector<std::string> warnings;
  std::map<std::string, std::vector<std::string>> labels;
  for (const SweepPoint& point : sweep.points) {
    const std::string label = label_of(point, sweep.kind);
    if (!point.failure.empty()) {
      document.add_notes({point.failure}, "Failed, " + label + ": ");
      continue;
    }
    for (const std::string& warning : without_caveats(point.warnings, sweep.caveats)) {
      add_once(warnings, warning);
      add_once(labels[warning], label);
    }
  }
  for (const std::string& warning : warnings) {
    const std::vector<std::string>& own = labels[warning];
    const bool all = own.size() > 1 && own.size() == sweep.points.size();
    document.add_notes({warning}, "Warning, " + (all ? "every point" : join(own, "; ")) + ": ");
  }
}

inline Document sweep_view(const Sweep& sweep, Extent extent, const TextOptions& options = {}) {
  const bool fixed_threads =
      sweep.kind != SweepKind::threads && sweep.kind != SweepKind::batch_and_threads;
  Document document(sweep.model, sweep.target.empty() ? describe(sweep.context, fixed_threads)
                                                      : estimate_words(sweep));
  if (sweep.context.gradients) document.say(gradient_modes(sweep.context));
  // The advice goes where it is seen first: at the end of a terminal's text, or the top of a page.
  const auto add_energies = [&] {
    add_energy_table(document, "Point", sweep.points,
                     [&](const SweepPoint& point) { return label_of(point, sweep.kind); });
  };
  if (extent == Extent::brief) {
    document.section().add(point_table(sweep, extent));
    add_energies();
    document.section();
  }
  for (const std::string& sentence : advice_of(sweep)) document.say(sentence, Role::finding);
  if (sweep.interrupted)
    document.say("Interrupted: the figures are from the samples so far.", Role::note);
  add_caveats(document, sweep.caveats, options);
  if (extent == Extent::full) {
    document.section("Curves").add(Charts{sweep_canvases(sweep)});
    document.section("Points").add(point_table(sweep, extent));
    add_energies();
  }
  add_point_notes(document, sweep);
  return document;
}

inline Table slowest_table(const ServiceProfile& profile) {
  Table table({number_column("Slowest timed"), number_column("In no layer"),
               text_column("Furthest over its median"), number_column("Took"),
               number_column("Median")});
  for (const SlowRequest& request : profile.slowest) {
    const SlowLayer layer = request.layers.empty() ? SlowLayer{} : request.layers.front();
    table.add({time_cell(request.ms), time_cell(request.remainder_ms), layer.name,
               time_cell(layer.ms), time_cell(layer.usual_ms)});
  }
  return table;
}

inline Document service_view(const ServiceProfile& profile, std::size_t top) {
  const std::int64_t partial = profile.partly_attributed_requests;
  Document document(
      profile.model,
      fmt::format(
          "{} of {} timed{}", format_exact(profile.timed_requests),
          format_plural(profile.requests, "request"),
          partial == 0 ? "" : fmt::format(", {} with operators of no known layer", partial)));
  add_misses(document, profile.deadline_ms, profile.deadline_misses, profile.clocked_requests);
  if (profile.recorded_misses > 0) {
    document.say(
        fmt::format("{} more missed it while being recorded in full, which slows a request.",
                    format_exact(profile.recorded_misses)),
        Role::note);
  }
  if (profile.timed_requests == 0) return document;

  double spike_ms = 0;
  for (const ServiceLayer& layer : profile.layers) spike_ms += layer.spike_ms;
  const std::string spikes =
      spike_ms > 0 ? fmt::format(" ({} of that in spikes, as from stalls)", format_time(spike_ms))
                   : "";
  document.say(fmt::format("Mean {}, of which in no layer {}{}; median {}, p99 {}, slowest {}",
                           format_time(profile.mean_ms), format_time(profile.remainder_ms), spikes,
                           format_time(profile.p50_ms), format_time(profile.p99_ms),
                           format_time(profile.max_ms)),
               Role::finding);
  add_modes(document, profile.context);
  if (profile.remainder_ms - spike_ms > profile.mean_ms / 4) {
    document.say(
        "A service sees only the request's own thread. Time in no layer is plain code, or a wait "
        "for other threads, whose layers are not listed.",
        Role::note);
  }
  if (profile.timed_requests < 100)
    document.say("Under 100 requests were timed, which is too few for p99.", Role::note);
  std::vector<ServiceLayer> layers = profile.layers;
  sort_by(layers, std::greater(), &ServiceLayer::speed_ms);
  Table table({name_column(), type_column(3), number_column("Calls", 2),
               number_column(spikes.empty() ? "Mean" : "Mean less spikes"), number_column("Share"),
               only_if(profile.context.gradients, number_column("Backward")),
               number_column("Median", 1), number_column("p99")});
  for (const ServiceLayer& layer : first_few(layers, top)) {
    table.add({marked_name(layer.name, layer.inferred), layer.type,
               plain_cell(layer.calls, "{:.3g}"), time_cell(layer.speed_ms),
               percent_cell(layer.speed_percent), time_cell(layer.backward_ms),
               time_cell(layer.p50_ms), time_cell(layer.p99_ms)});
  }
  document.add(std::move(table));
  if (!profile.slowest.empty()) document.section().add(slowest_table(profile));
  return document;
}

}  // namespace layerprof::detail::report
