#pragma once

// Benchmarks, sweeps and a service's profile as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/api/text.hpp>
#include <layerprof/report/views/profile.hpp>
#include <layerprof/result/benchmark_result.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof {
namespace detail::report {

inline std::string describe_stop(const Timing& timing) {
  const std::vector<const char*> reasons{"as asked", "until the median was known to 1%",
                                         "until the time cap", "until interrupted"};
  return fmt::format("{} after {} to warm up, {}",
                     format_plural(std::ssize(timing.samples_ms), "sample"), timing.warmup,
                     reasons[static_cast<std::size_t>(timing.stop)]);
}

inline std::string format_rate(double per_second) {
  return fmt::format("{:.{}f}/s", per_second, per_second < 100 ? 2 : 0);
}

inline std::string label_of(const SweepPoint& point, SweepKind kind) {
  const std::string batch = "batch " + std::to_string(point.batch_size);
  const std::string threads = format_plural(point.threads, "thread");
  if (kind == SweepKind::shape) return format_shapes(point.input_shapes);
  if (kind == SweepKind::batch_and_threads) return batch + ", " + threads;
  return kind == SweepKind::batch ? batch : threads;
}

/// The cells of a point that caveats may touch.
struct PointCells {
  std::string median;
  std::string per_sample;
  std::string throughput;
  std::string memory;  ///< Empty if it is not known.

  PointCells(const Sweep& sweep, const SweepPoint& point) {
    const Certainty time = certainty_of(sweep.caveats, "latency_ms");
    median = marked(time, format_time(point.p50_ms));
    per_sample = marked(time, format_time(point.per_sample_ms));
    throughput = marked(reversed(time), format_rate(point.throughput_s));
    if (point.peak_memory_bytes > 0) {
      memory = marked(certainty_of(sweep.caveats, "needed_bytes"),
                      format_bytes(point.peak_memory_bytes));
    }
  }
};

inline std::string advice_text(const Sweep& sweep, std::size_t width) {
  const SweepAdvice& advice = sweep.advice;
  std::vector<std::string> limits;
  if (advice.limits.max_latency_ms) limits.push_back(format_time(*advice.limits.max_latency_ms));
  if (advice.limits.max_memory_bytes)
    limits.push_back(format_bytes(*advice.limits.max_memory_bytes));
  const std::string within = limits.empty() ? "" : " within " + join(limits, " and ");
  if (!advice.best) return wrap("No point ran" + within + ".", width);

  const SweepPoint& best = sweep.points[*advice.best];
  std::string text =
      wrap(fmt::format("{}{}: {}, with {} at {} a pass.",
                       sweep.kind == SweepKind::shape ? "Largest input" : "Best throughput", within,
                       label_of(best, sweep.kind), format_rate(best.throughput_s),
                       format_time(best.p50_ms)),
           width);
  if (advice.enough && advice.enough != advice.best) {
    const SweepPoint& enough = sweep.points[*advice.enough];
    text += wrap(fmt::format("Past {}, more buys under 5%: it has {} at {} a pass.",
                             label_of(enough, sweep.kind), format_rate(enough.throughput_s),
                             format_time(enough.p50_ms)),
                 width);
  }
  const bool rests = certainty_of(sweep.caveats, "latency_ms") != Certainty::exact ||
                     (advice.limits.max_memory_bytes &&
                      certainty_of(sweep.caveats, "needed_bytes") != Certainty::exact);
  return rests ? text + "The advice rests on a caveat.\n" : text;
}

}  // namespace detail::report

inline std::string format_benchmark(const BenchmarkResult& result, const TextOptions& options) {
  const Certainty certainty = certainty_of(result.caveats, "latency_ms");
  const std::vector<std::string> lines{
      fmt::format("{} on {}: {}", result.model, format_shapes(result.input_shapes),
                  detail::describe(result.context)),
      fmt::format("Median {} (95% interval {} to {}); throughput {}",
                  detail::qualified(certainty, format_time(result.p50_ms)),
                  format_time(result.p50_low_ms), format_time(result.p50_high_ms),
                  detail::qualified(detail::reversed(certainty),
                                    detail::report::format_rate(result.throughput_s))),
      fmt::format("Mean {}, deviation {}, p90 {}, p99 {}; first call {}",
                  format_time(result.mean_ms), format_time(result.stddev_ms),
                  format_time(result.p90_ms), format_time(result.p99_ms),
                  format_time(result.first_call_ms)),
      detail::report::describe_stop(result)};
  std::string text;
  for (const std::string& line : lines)
    text += detail::report::wrap(line, detail::report::width_of(options));
  return text + detail::report::warning_text(result.caveats, result.warnings, options);
}

inline std::string format_speed_comparison(const SpeedComparison& comparison,
                                           const TextOptions& options) {
  return detail::report::wrap(
      fmt::format("{}: {:.3f}x the baseline's time (99% interval {:.3f} to {:.3f})",
                  comparison.verdict == Verdict::cannot_tell ? "cannot tell"
                                                             : to_string(comparison.verdict),
                  comparison.ratio, comparison.ratio_low, comparison.ratio_high),
      options.width);
}

inline std::string format_sweep(const Sweep& sweep, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table({{.title = "Point", .numeric = false, .min_width = 21},
                                   {.title = "Median"},
                                   {.title = "+-", .spare = 1},
                                   {.title = "p90", .spare = 3},
                                   {.title = "Per sample", .spare = 2},
                                   {.title = "Throughput"},
                                   {.title = "Memory"},
                                   {.title = "Samples", .spare = 4}});
  std::string notes =
      sweep.interrupted ? "Interrupted: the figures are from the samples so far.\n" : "";
  notes += detail::report::caveat_text(sweep.caveats, options);
  for (const SweepPoint& point : sweep.points) {
    const std::string label = detail::report::label_of(point, sweep.kind);
    if (!point.failure.empty()) {
      table.add({label, "-", "", "", "", "-", "-", ""});
      notes += detail::report::wrap(fmt::format("Failed, {}: {}", label, point.failure), width);
      continue;
    }
    const double margin =
        detail::analysis::percent((point.p50_high_ms - point.p50_low_ms) / 2, point.p50_ms);
    const detail::report::PointCells cells(sweep, point);
    table.add({label, cells.median, detail::report::format_percent(margin),
               format_time(point.p90_ms), cells.per_sample, cells.throughput,
               cells.memory.empty() ? "-" : cells.memory, std::to_string(point.samples_ms.size())});
    for (const std::string& warning : detail::without_caveats(point.warnings, sweep.caveats)) {
      notes += detail::report::wrap(fmt::format("Warning, {}: {}", label, warning), width);
    }
  }
  const bool fixed_threads = sweep.kind == SweepKind::batch || sweep.kind == SweepKind::shape;
  return detail::report::wrap(sweep.model + ": " + detail::describe(sweep.context, fixed_threads),
                              width) +
         "\n" + table.render(width) + "\n" + detail::report::advice_text(sweep, width) + notes;
}

inline std::string format_service(const ServiceProfile& profile, std::size_t top,
                                  const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  const std::int64_t partial = profile.partly_attributed_requests;
  std::string text = detail::report::wrap(
      fmt::format(
          "{}: {} of {} timed{}", profile.model, format_exact(profile.timed_requests),
          detail::format_plural(profile.requests, "request"),
          partial == 0 ? "" : fmt::format(", {} with operators of no known layer", partial)),
      width);
  if (profile.timed_requests == 0) return text;

  std::vector<ServiceLayer> layers = profile.layers;
  std::stable_sort(layers.begin(), layers.end(),
                   [](const auto& a, const auto& b) { return a.speed_ms > b.speed_ms; });
  layers.resize(std::min(top, layers.size()));
  detail::report::TextTable table({detail::report::name_column(),
                                   detail::report::type_column(3),
                                   {.title = "Calls", .spare = 2},
                                   {.title = "Mean"},
                                   {.title = "Share"},
                                   {.title = "Median", .spare = 1},
                                   {.title = "p99"}});
  for (const ServiceLayer& layer : layers) {
    table.add({detail::report::marked_name(layer.name, layer.inferred), layer.type,
               fmt::format("{:.3g}", layer.calls), format_time(layer.speed_ms),
               detail::report::format_percent(layer.speed_percent), format_time(layer.p50_ms),
               format_time(layer.p99_ms)});
  }
  double spike_ms = 0;
  for (const ServiceLayer& layer : profile.layers) spike_ms += layer.spike_ms;
  const std::string spikes =
      spike_ms > 0 ? fmt::format(" ({} of that in spikes, as from stalls)", format_time(spike_ms))
                   : "";
  return text +
         detail::report::wrap(
             fmt::format("Mean {}, of which in no layer {}{}; median {}, p99 {}",
                         format_time(profile.mean_ms), format_time(profile.remainder_ms), spikes,
                         format_time(profile.p50_ms), format_time(profile.p99_ms)),
             width) +
         table.render(width);
}

}  // namespace layerprof
