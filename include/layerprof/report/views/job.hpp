#pragma once

// One job with its result. Every estimated figure is labelled as an estimate.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/views/energy.hpp>
#include <layerprof/report/views/estimate.hpp>
#include <layerprof/result/job.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// "local", "fast (node1)" or "t4 (estimate)".
inline std::string device_label(const Job& job) {
  const std::optional<Precision>& precision = job.options.precision;
  if (job.estimated())
    return job.device + (precision ? " (" + to_string(*precision) + " " : " (") + "estimate)";
  const bool routed =
      job.device_kind == DeviceKind::slurm && !job.host.empty() && job.host != job.device;
  return routed ? job.device + " (" + job.host + ")" : job.device;
}

/// The caveats on its latency or its memory. A job in a list has no result, and so none.
inline std::vector<Caveat> caveats_of(const Job& job) {
  if (!job.profile) return {};
  const std::vector<Caveat> all = analysis::caveats_of(*job.profile);
  std::vector<Caveat> caveats = caveats_on(all, job.estimated() ? "estimated_ms" : "latency_ms");
  // A measured process holds the weights, however they were counted.
  merge_caveats(caveats,
                caveats_on(all, job.estimated() ? "needed_bytes" : "peak_activation_bytes"));
  return caveats;
}

inline Certainty latency_certainty(const Job& job) {
  return certainty_of(caveats_of(job), job.estimated() ? "estimated_ms" : "latency_ms");
}

inline Certainty memory_certainty(const Job& job) {
  return certainty_of(caveats_of(job), job.estimated() ? "needed_bytes" : "peak_activation_bytes");
}

inline bool fit_rests_on_caveat(const Job& job) {
  return job.fits && could_turn(memory_certainty(job), *job.fits);
}

/// "NPU 58, CPU 3": the rows on each.
inline std::string unit_tally(const Job& job) {
  if (!job.profile) return "";
  std::map<std::string, int, std::greater<>> rows;
  for (const Layer& layer : job.profile->layers) {
    if (!layer.compute_unit.empty()) ++rows[layer.compute_unit];
  }
  return join(
      mapped(rows, [](const auto& on) { return fmt::format("{} {}", on.first, on.second); }));
}

inline std::string kind_label(const Job& job) {
  return job.compile_to ? "compile " + to_string(*job.compile_to) : to_string(job.kind);
}

inline void add_measurements(Document& document, const Job& job) {
  const Timing& latency = job.profile->latency;
  document.say(fmt::format("Inference: {} (median of {}; fastest {}, p90 {}); {}",
                           qualified(latency_certainty(job), format_time(latency.p50_ms)),
                           latency.samples_ms.size(), format_time(latency.min_ms),
                           format_time(latency.p90_ms), describe(job.profile->context)));
  document.say(fmt::format("Load: first {}, warm {}", format_time(job.load->first_ms),
                           format_time(job.load->warm_ms)));
  document.say(fmt::format("Peak process memory: {} in loading and {} in inference, from {} before",
                           format_bytes(job.memory->load_peak_bytes),
                           format_bytes(job.memory->inference_peak_bytes),
                           format_bytes(job.memory->baseline_bytes)));
}

/// What the machine's state was while the job ran. A machine that was throttled gets two sentences.
inline std::vector<std::string> condition_sentences(const Job& job) {
  if (!job.conditions) return {};
  const Conditions& seen = *job.conditions;
  std::vector<std::string> facts;
  if (!seen.governor.empty()) facts.push_back("governor " + seen.governor);
  if (seen.clock_mhz) {
    facts.push_back(fmt::format("clock {:.0f} MHz", *seen.clock_mhz) +
                    (seen.max_clock_mhz ? fmt::format(" of {:.0f}", *seen.max_clock_mhz) : ""));
  }
  if (seen.start_celsius && seen.max_celsius) {
    facts.push_back(fmt::format("{:.0f} C at the start and {:.0f} C at most", *seen.start_celsius,
                                *seen.max_celsius));
  }
  if (seen.throttled) facts.emplace_back(*seen.throttled ? "throttled" : "not throttled");
  std::vector<std::string> sentences{"Machine: " + join(facts, "; ") + "."};
  if (!seen.throttling.empty()) {
    sentences.push_back("It was throttled by " + join(seen.throttling, " and ") +
                        ", so its times may be longer than usual.");
  }
  return sentences;
}

inline std::string memory_verdict(const Job& job) {
  const std::string need = "The model needs " + qualified(memory_certainty(job),
                                                          (job.estimated() ? "an estimated " : "") +
                                                              format_bytes(*job.needed_bytes));
  if (!job.fits) return need + ".";
  return fmt::format("{}, which {} in {}.{}", need, *job.fits ? "fits" : "does not fit",
                     format_bytes(job.options.max_memory_bytes.value_or(0)),
                     fit_rests_on_caveat(job) ? " The verdict rests on a caveat." : "");
}

/// The slowest rows; or without times, those that fall back to the CPU, and then the heaviest.
inline Table unit_table(const Profile& profile, std::size_t top) {
  const bool timed = profile.has(Metric::speed);
  std::vector<Layer> rows =
      layerprof::top(profile, timed ? Metric::speed : Metric::compute, SIZE_MAX);
  if (!timed) {
    std::stable_partition(rows.begin(), rows.end(),
                          [](const Layer& row) { return contains(row.compute_unit, "CPU"); });
  }
  Table table({name_column(), type_column(1), text_column("Unit", 7),
               number_column(timed ? "Time" : "MACs"), number_column("Share")});
  const std::vector<Caveat> caveats = analysis::caveats_of(profile);
  for (const Layer& row : first_few(rows, top)) {
    const Certainty certainty = certainty_of(caveats, timed ? "speed_ms" : "macs", row.name);
    table.add({marked_name(row.name, row.inferred), row.type, row.compute_unit,
               timed ? time_cell(row.speed_ms, certainty) : count_cell(row.macs, certainty),
               percent_cell(timed ? row.speed_percent : row.macs_percent)});
  }
  return table;
}

inline Document status_view(const Job& job) {
  return Document(
      job.id, fmt::format("{}{}{} on {}: {}{}{}", kind_label(job),
                          job.model_name.empty() ? "" : " of ", job.model_name, device_label(job),
                          to_string(job.state), job.message.empty() ? "" : "; ", job.message));
}

inline Document job_view(const Job& job, std::size_t top, const TextOptions& options) {
  Document document = status_view(job);
  if (!job.options.name.empty()) document.say("Name: " + job.options.name);
  if (job.profile) document.say("Inputs: " + format_shapes(job.profile->input_shapes));
  if (job.profile && job.load && job.memory) add_measurements(document, job);
  if (job.needed_bytes) document.say(memory_verdict(job));
  add_energy(document, job.energy);
  for (const std::string& sentence : condition_sentences(job)) document.say(sentence);
  if (job.relative_error) {
    document.say(
        fmt::format("It made the model {}, whose outputs are within {:.1e} of its source's.",
                    job.compiled_model, *job.relative_error));
  }
  document.add_notes(job.notes);
  if (!job.profile) return document;
  if (!job.estimate) {
    const FoldedProfile folded = fold_for(*job.profile, options);
    document.section()
        .say("Rows on each unit: " + unit_tally(job))
        .add(unit_table(folded.profile, top));
    return with_fold_notes(std::move(document), *job.profile, folded, options);
  }
  // The job's caveats take the place of the estimate's, since they cover the memory too.
  add_estimate(document.section(), *job.profile, *job.estimate, top,
               {.hide = options.hide, .caveats = false, .unfold = options.unfold});
  add_caveats(document, caveats_of(job), options);
  return document;
}

}  // namespace layerprof::detail::report
