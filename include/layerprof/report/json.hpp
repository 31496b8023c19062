#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <layerprof/analysis/bounds.hpp>
#include <layerprof/analysis/check_profile.hpp>
#include <layerprof/api/json.hpp>
#include <layerprof/estimate/catalogue.hpp>
#include <layerprof/report/json/comparison.hpp>
#include <layerprof/report/json/diagnosis.hpp>
#include <layerprof/report/json/diff.hpp>
#include <layerprof/report/json/generation.hpp>
#include <layerprof/report/json/profile.hpp>
#include <layerprof/report/json/target.hpp>
#include <layerprof/support/read_file.hpp>

namespace layerprof {

inline std::string format_json(const Profile& profile) {
  return detail::report::dump(detail::report::document_of("profile", profile));
}

inline std::string format_json(const ParameterReport& report) {
  return detail::report::dump(detail::report::document_of("parameters", report));
}

inline std::string format_json(const BenchmarkResult& result) {
  return detail::report::dump(detail::report::document_of("benchmark", result));
}

inline std::string format_json(const Sweep& sweep) {
  return detail::report::dump(detail::report::document_of("sweep", sweep));
}

inline std::string format_json(const ServiceProfile& profile) {
  return detail::report::dump(detail::report::document_of("service", profile));
}

inline std::string format_json(const Target& target) {
  return detail::report::dump(detail::report::json_of(target));
}

inline std::string format_json(const std::vector<Target>& targets) {
  detail::report::Json json = detail::report::json_header("targets");
  json["targets"] = detail::report::Json::array();
  for (const Target& target : targets) json["targets"].push_back(detail::report::json_of(target));
  return detail::report::dump(json);
}

inline std::string format_json(const TargetFit& fit) {
  return detail::report::dump(detail::report::json_of(fit));
}

inline std::string format_json(const PredictionCheck& check) {
  return detail::report::dump(detail::report::document_of("check", check));
}

inline std::string format_json(const Diff& diff) {
  return detail::report::dump(detail::report::document_of("diff", diff));
}

inline std::string format_json(const Comparison& comparison) {
  return detail::report::dump(detail::report::document_of("comparison", comparison));
}

inline std::string format_json(const Diagnosis& diagnosis) {
  return detail::report::dump(detail::report::document_of("diagnosis", diagnosis));
}

inline std::string format_json(const InputList& list) {
  return detail::report::dump(detail::report::document_of("inputs", list));
}

inline std::string format_json(const Generation& generation) {
  return detail::report::dump(detail::report::document_of("generation", generation));
}

inline std::string format_json(const std::vector<Generation>& generations) {
  if (generations.empty()) throw UsageError("there is no generation to report.");
  detail::report::JsonWriter io{{}, detail::report::document_of("generation", generations.front())};
  io.if_set("others", std::vector(generations.begin() + 1, generations.end()));
  return detail::report::dump(io.json);
}

inline std::string format_json(const Profile& profile, const std::vector<Estimate>& estimates,
                               const std::vector<Headroom>& headroom) {
  return detail::report::dump(detail::report::json_of(profile, estimates, headroom));
}

inline std::string format_json(const Profile& profile, const std::vector<Estimate>& estimates,
                               const std::vector<Headroom>& headroom,
                               const std::optional<RunCost>& run,
                               const std::optional<LargestBatch>& batch) {
  detail::report::JsonWriter io{{}, detail::report::json_of(profile, estimates, headroom)};
  io.if_set("run", run);
  io.if_set("largest_batch", batch);
  return detail::report::dump(io.json);
}

namespace detail::report {

inline Profile profile_from(const Json& json) {
  auto profile = read_document<Profile>(json, "profile estimate");
  analysis::check_profile(profile);
  set_bounds(profile, profile.bound_limits);  // An estimate's rows have its target's bounds.
  return profile;
}

inline Sweep sweep_from(const Json& json) {
  auto sweep = read_document<Sweep>(json, "sweep");
  for (const auto& place : {sweep.advice.best, sweep.advice.enough}) {
    analysis::require_sound(!place || *place < sweep.points.size(),
                            "its advice names a point that is not there");
  }
  analysis::FigureCheck check;
  for (const SweepPoint& point : sweep.points) {
    check(point.p50_ms, point.p50_low_ms, point.p50_high_ms, point.throughput_s, point.batch_size,
          point.peak_memory_bytes);
  }
  return sweep;
}

}  // namespace detail::report

inline Profile parse_profile(std::string_view json) {
  return detail::report::profile_from(detail::report::parse_object(json));
}

inline Profile load_profile(const std::filesystem::path& path) {
  return detail::parse_file(path, parse_profile);
}

inline Sweep parse_sweep(std::string_view json) {
  return detail::report::sweep_from(detail::report::parse_object(json));
}

inline Sweep load_sweep(const std::filesystem::path& path) {
  return detail::parse_file(path, parse_sweep);
}

inline std::variant<Profile, Sweep> load_profile_or_sweep(const std::filesystem::path& path) {
  return detail::parse_file(path, [](std::string_view text) -> std::variant<Profile, Sweep> {
    const detail::report::Json json = detail::report::parse_object(text);
    if (detail::report::kind_of(json) == "sweep") return detail::report::sweep_from(json);
    return detail::report::profile_from(json);
  });
}

inline Target parse_target(std::string_view json, const std::string& name) {
  return detail::report::target_from(detail::report::parse_object(json), name);
}

inline Target load_target(const std::string& name_or_path) {
  std::error_code ignored;
  const bool exists = std::filesystem::is_regular_file(name_or_path, ignored);
  const std::size_t ending =
      exists ? std::string::npos : detail::lowercase(name_or_path).rfind(".json@");
  const std::filesystem::path path(
      ending == std::string::npos ? name_or_path : name_or_path.substr(0, ending + 5));
  const bool file = path.has_parent_path() || detail::lowercase(path.string()).ends_with(".json");
  if (!file && !exists) return catalogue_target(name_or_path);
  Target target = detail::parse_file(
      path, [&](std::string_view json) { return parse_target(json, path.stem().string()); });
  if (ending == std::string::npos) return target;
  return with_stack(std::move(target),
                    detail::estimate::parse_stack(name_or_path.substr(ending + 6)));
}

}  // namespace layerprof
