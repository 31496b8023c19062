// The commands that show a profile. They compile without LibTorch.

#include "profiles.hpp"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "fitting.hpp"
#include "presenter.hpp"

namespace cli {
namespace {

Profile open_or_profile(const ProfileRequest& request) {
  if (!has_ending(request.model.model, ".json")) return profile_model(request);
  if (!request.model.inputs.empty() || !request.model.dims.empty()) {
    throw layerprof::InputError(
        "a saved profile keeps its own inputs. Give --input and --dim with the model itself.");
  }
  if (request.run.backward) {
    throw layerprof::InputError(
        "a saved profile keeps its own passes. Give --backward with the model itself.");
  }
  return layerprof::load_profile(request.model.model);
}

/// Throws InputError if the name is a model's and the file is no saved result.
auto load_saved(const std::string& path, const auto& load) {
  try {
    return load(path);
  } catch (const layerprof::InputError&) {
    if (!names_a_model(path)) throw;
    throw layerprof::InputError(
        fmt::format("'{}' names a model, not a saved profile. Save one with `layerprof profile "
                    "MODEL --json FILE`.",
                    path));
  }
}

}  // namespace

int profile(const ProfileRequest& request) {
  const Presenter presenter(request);
  return presenter.show(profile_model(request), false);
}

int estimate(const ProfileRequest& request) {
  const Presenter presenter(request);
  if (!presenter.has_target()) {
    throw layerprof::InputError(
        "name a --target, or give --tops, --bandwidth-gbs and --sram-mb. "
        "`layerprof targets` lists the built-in ones.");
  }
  return presenter.show(open_or_profile(request), true);
}

void show_sweep(const layerprof::Sweep& sweep, const OutputRequest& output) {
  deliver(layerprof::format_sweep(sweep, {output.width}),
          {{output.json, [&] { return layerprof::format_json(sweep); }},
           {output.html, [&] { return layerprof::format_html(sweep); }}},
          layerprof::format_warnings({}, sweep.caveats), [&] { write_charts(output, sweep); });
}

void show_comparison(const layerprof::Comparison& comparison, const OutputRequest& output) {
  deliver(layerprof::format_comparison(comparison, {output.width}),
          {{output.json, [&] { return layerprof::format_json(comparison); }},
           {output.html, [&] { return layerprof::format_html(comparison); }}},
          layerprof::format_warnings(comparison.warnings, comparison.caveats),
          [&] { write_charts(output, comparison); });
}

int report(const ProfileRequest& request) {
  const Presenter presenter(request);
  auto saved = load_saved(request.model.model, layerprof::load_profile_or_sweep);
  if (auto* profile = std::get_if<Profile>(&saved))
    return presenter.show(std::move(*profile), false);
  const OutputRequest& output = request.output;
  const auto is_for_profiles = [](const auto& destination) {
    return destination.first != "--json" && destination.first != "--html";
  };
  if (std::ranges::any_of(destinations(output), is_for_profiles) || presenter.has_target() ||
      presenter.has_gates() || request.samples) {
    throw layerprof::InputError("this is a sweep, which has only --html, --charts and --json.");
  }
  const auto& sweep = std::get<layerprof::Sweep>(saved);
  show_sweep(sweep, output);
  return strict_status(output, sweep.caveats);
}

int diff(const DiffRequest& request) {
  const OutputRequest& output = request.output;
  check_output(output, {request.before, request.after});
  const Profile before = load_saved(request.before, layerprof::load_profile);
  const Profile after = load_saved(request.after, layerprof::load_profile);
  const layerprof::Diff result = layerprof::diff(before, after,
                                                 {.threshold_percent = request.threshold_percent,
                                                  .strict = output.strict,
                                                  .unfold = output.unfold});
  deliver(layerprof::format_diff(result, request.top, {output.width}),
          {{output.json, [&] { return layerprof::format_json(result); }},
           {output.markdown, [&] { return layerprof::format_markdown(result); }},
           {output.html, [&] { return layerprof::format_html(result); }}},
          layerprof::format_warnings(result.warnings, result.caveats));
  return result.passed ? 0 : 1;
}

int calibrate_from_list(const CalibrateRequest& request) { return Fitting(request).run(); }

int targets(const TargetsRequest& request) {
  check_output(request.output, request.names);
  const layerprof::TextOptions options{request.output.width};
  std::vector<layerprof::Target> chosen;
  std::string text;
  for (const std::string& name : request.names)
    text += layerprof::format_target(chosen.emplace_back(layerprof::load_target(name)), options);
  if (chosen.empty()) {
    chosen = layerprof::catalogue();
    text = layerprof::format_targets(chosen, options) +
           "\n`layerprof targets NAME` says where each figure comes from.\n";
  }
  deliver(text, {{request.output.json, [&] {
                    return chosen.size() == 1 ? layerprof::format_json(chosen.front())
                                              : layerprof::format_json(chosen);
                  }}});
  return 0;
}

}  // namespace cli
