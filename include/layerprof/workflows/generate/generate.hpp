#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/api/generate.hpp>
#include <layerprof/workflows/generate/counting.hpp>
#include <layerprof/workflows/generate/file_decoder.hpp>
#include <layerprof/workflows/generate/measuring.hpp>
#include <layerprof/workflows/generate/native_decoder.hpp>

namespace layerprof {
namespace detail::workflows {

inline std::vector<std::string> what_ifs_of(const GenerateOptions& options) {
  std::vector<std::string> words;
  if (options.precision) words.push_back(to_string(*options.precision));
  if (options.weights == Quantization::int8) words.emplace_back("int8 weights");
  if (options.weights == Quantization::int4)
    words.push_back(fmt::format("int4 weights in groups of {}", options.group_size));
  if (options.cache) words.push_back("an " + to_string(*options.cache) + " cache");
  return words;
}

/// By time if there is any, and else by traffic. A target with only one roof cannot tell.
inline Bound main_bound(const GenerationPhase& phase) {
  if (phase.estimate && !(phase.estimate->tops && phase.estimate->bandwidth_gbs))
    return Bound::none;
  std::map<Bound, double> sums{{Bound::none, 0}};
  for (std::size_t row = 0; row < phase.profile.layers.size(); ++row) {
    const Layer& layer = phase.profile.layers[row];
    double cost =
        phase.profile.has(Metric::speed) ? layer.speed_ms : static_cast<double>(layer.bytes);
    if (phase.estimate) cost = phase.estimate->layers[row].estimated_ms;
    if (const Bound bound = analysis::bound_at(phase.profile, phase.estimate, row);
        bound != Bound::none)
      sums[bound] += cost;
  }
  return std::ranges::max_element(sums, {}, [](const auto& each) { return each.second; })->first;
}

inline void conclude(GenerationPhase& phase, std::int64_t tokens, Generation& result) {
  phase.bound = main_bound(phase);
  phase.ms_per_token = phase.ms / static_cast<double>(tokens);
  if (phase.ms > 0)
    phase.tokens_per_second = 1000 * static_cast<double>(result.batch) / phase.ms_per_token;
  std::vector<Caveat> caveats = analysis::caveats_of(phase.profile);
  for (Caveat& caveat : caveats) {
    // A generation takes no inputs of the user's, so that advice is left out.
    if (caveat.kind == CaveatKind::made_up_inputs)
      caveat.message = caveat.message.substr(0, caveat.message.find(" Give "));
  }
  merge_caveats(result.caveats, caveats);
  for (const Caveat& caveat : caveats) add_once(result.warnings, caveat.message);
  if (!phase.estimate) return;
  for (const std::string& note : without_caveats(phase.estimate->notes, phase.estimate->caveats)) {
    if (!contains(note, "SRAM")) add_once(result.warnings, note);  // No language model fits in it.
  }
}

/// Why the times cannot be measured here, or "".
inline std::string obstacle_to_measuring(const runtime::Runtime& model, const DecoderFacts& facts,
                                         const Generation& result) {
  if (const std::string cause = model.why_it_cannot_run(); !cause.empty())
    return "the model cannot run: " + cause;
  if (!result.what_ifs.empty()) return "a what-if cannot be run.";
  const std::int64_t available = available_memory().value_or(INT64_MAX);
  const std::int64_t loaded = facts.counts_by_running ? result.weight_bytes : 0;
  if (result.needed_bytes - loaded <= available) return {};
  return fmt::format("it needs {} of memory, and {} is available.",
                     format_bytes(result.needed_bytes), format_bytes(available));
}

/// How far the curve goes by itself. Each point costs a run, unless it is counted from a graph.
inline std::int64_t curve_reach(const DecoderFacts& facts, const Generation& result,
                                bool measures) {
  const std::int64_t own = result.prompt + result.tokens;
  if (!measures && !facts.counts_by_running) return std::max<std::int64_t>(own, 131'072);
  if (facts.counts_by_running) return facts.context.most ? std::max<std::int64_t>(own, 512) : own;
  const std::int64_t affordable =
      (std::int64_t{256} << 20U) /
      std::max<std::int64_t>(result.cache_bytes_per_token * result.batch, 1);
  return std::max(own, std::min<std::int64_t>(affordable, 2048));
}

inline void measure_generation(Decoder& decoder, const GenerationPlan& plan,
                               const GenerateOptions& options, Generation& result) {
  {
    GenerationTimer timer(decoder, plan, options);
    timer.add_times(result);
    timer.add_curve(result.curve);
  }
  result.prefill.profile = timed_profile(decoder, plan.prefill(), options);
  result.decode.profile = timed_profile(decoder, plan.middle_step(), options);
}

inline Generation generate_with(Decoder& decoder, const runtime::Runtime& model,
                                const std::string& name, const GenerateOptions& options) {
  const DecoderFacts& facts = decoder.facts();
  const GenerationPlan plan = plan_generation(facts, options);
  Generation result{.model = name,
                    .batch = plan.batch,
                    .prompt = plan.prompt,
                    .tokens = plan.tokens,
                    .target = options.target ? options.target->name : "",
                    .what_ifs = what_ifs_of(options),
                    .cache = facts.cache,
                    .max_context = facts.context.most,
                    .warnings = facts.notes};
  GenerationCounter counter(decoder, plan, options, result);
  counter.add_phases();
  counter.add_memory();
  result.model = result.decode.profile.model;
  const std::string obstacle = options.target ? "" : obstacle_to_measuring(model, facts, result);
  const bool measures = !options.target && obstacle.empty();
  if (!obstacle.empty())
    result.warnings.push_back("there are no times, as " + obstacle +
                              " Give a --target for estimates.");
  for (const std::int64_t context :
       curve_contexts(facts, plan, options, curve_reach(facts, result, measures))) {
    try {
      result.curve.push_back(counter.point_at(context));
    } catch (const Error&) {
      if (!options.contexts.empty()) throw;  // Else the model has a limit that it does not show.
    }
  }
  if (measures) measure_generation(decoder, plan, options, result);
  if (options.energy && !measures)
    result.energy.emplace().failure = "the model was not run, and energy is never estimated.";
  conclude(result.prefill, plan.prompt, result);
  conclude(result.decode, 1, result);
  result.total_ms = result.prefill.ms + static_cast<double>(plan.tokens) * result.decode.ms;
  return result;
}

inline Generation generate_natively(Workload prefill, Workload step,
                                    std::shared_ptr<std::int64_t> position,
                                    const GenerateOptions& options) {
  check_options(options);
  const std::shared_ptr<runtime::Runtime> model = step.runtime;
  NativeDecoder decoder(std::move(prefill), std::move(step), std::move(position), options);
  return generate_with(decoder, *model, {}, options);
}

}  // namespace detail::workflows

inline Generation generate(const LoadedModel& model, const GenerateOptions& options) {
  detail::workflows::check_options(options);
  detail::workflows::FileDecoder decoder(model, options);
  return detail::workflows::generate_with(decoder, *model.runtime, model.name, options);
}

}  // namespace layerprof
