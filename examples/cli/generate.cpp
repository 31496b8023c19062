// The commands `generate` and `inputs`.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/json.hpp>

#include "interruptible.hpp"
#include "lists.hpp"
#include "models.hpp"
#include "output.hpp"
#include "what_ifs.hpp"

namespace cli {
namespace {

layerprof::GenerateOptions options_of(const GenerateRequest& request) {
  const auto quantization = [](const std::optional<std::string>& word) {
    return word ? std::optional(layerprof::from_string<layerprof::Quantization>(*word))
                : std::nullopt;
  };
  layerprof::GenerateOptions options{.prompt = request.prompt,
                                     .tokens = request.tokens,
                                     .batch = request.batch,
                                     .weights = quantization(request.weights),
                                     .group_size = request.group_size,
                                     .cache = quantization(request.kv_cache),
                                     .threads = request.run.threads,
                                     .warmup = request.run.warmup,
                                     .steps = request.run.steps,
                                     .token_input = request.token_input,
                                     .position_input = request.position_input,
                                     .dims = parse_dims(request.model),
                                     .energy = request.run.energy};
  if (request.fits) options.memory_bytes = layerprof::parse_bytes(*request.fits);
  if (request.contexts) {
    std::vector<std::string> words = items_of(*request.contexts);
    std::ranges::transform(words, words.begin(), tokens_in_full);
    options.contexts =
        parse_counts<std::int64_t>(fmt::to_string(fmt::join(words, ",")), "--contexts");
  }
  if (request.run.device) options.device = layerprof::parse_device(*request.run.device);
  options.max_seconds = request.run.max_seconds.value_or(options.max_seconds);
  if (request.target.precisions)
    options.precision = parse_one_precision(*request.target.precisions);
  if (request.target.fused) throw layerprof::InputError("generate has no --fused.");
  for (const std::string& list : request.cache) {
    for (const std::string& pattern : items_of(list)) options.cache_names.push_back(pattern);
  }
  return options;
}

/// One for each target, or else one that is measured.
std::vector<layerprof::Generation> generations_of(const GenerateRequest& request) {
  layerprof::GenerateOptions options = options_of(request);
  TargetRequest named = request.target;
  named.precisions.reset();
  const WhatIfs what_ifs(named);
  const layerprof::LoadedModel model = open_model(request.model);
  const auto run = [&] {
    return is_zoo(request.model.model) ? generate_in_zoo(model.name, options)
                                       : layerprof::generate(model, options);
  };
  if (what_ifs.targets().empty()) return {interruptibly(options, run)};
  std::vector<layerprof::Generation> results;
  for (const layerprof::Target& target : what_ifs.targets()) {
    options.target = target;
    results.push_back(run());
  }
  return results;
}

}  // namespace

int generate(const GenerateRequest& request) {
  const OutputRequest& output = request.output;
  std::vector<std::string> sources = request.target.targets;
  sources.push_back(request.model.model);
  check_output(output, sources);
  std::vector<layerprof::Generation> results;
  try {
    results = generations_of(request);
  } catch (const layerprof::Cancelled&) {
    return status_or(0);
  }
  const auto write_charts = [&] {
    if (!output.charts) return;
    for (const layerprof::Chart& chart : layerprof::generation_charts(results))
      layerprof::write_file(std::filesystem::path(*output.charts) / (chart.name + ".svg"),
                            chart.svg);
  };
  const layerprof::Generation& first = results.front();
  deliver(layerprof::format_generation(results, request.top,
                                       {.width = output.width, .unfold = output.unfold}),
          {{output.json, [&] { return layerprof::format_json(results); }},
           {output.html, [&] { return layerprof::format_generation_html(results); }}},
          layerprof::format_warnings(first.warnings, first.caveats), write_charts);
  const bool too_large = request.fits && first.fit && !first.fit->fits;
  return status_or(std::max(too_large ? 1 : 0, strict_status(output, first.caveats)));
}

int list_inputs(const ParametersRequest& request) {
  check_output(request.output, {request.model.model});
  const layerprof::InputList list =
      open_model(request.model).list_inputs(parse_dims(request.model), parse_inputs(request.model));
  deliver(layerprof::format_inputs(list, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(list); }}});
  return 0;
}

}  // namespace cli
