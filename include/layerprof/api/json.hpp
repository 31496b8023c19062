#pragma once

// Results as JSON, and back; docs/reference/reports.md lists the keys.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <layerprof/api/diff.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/api/fit_target.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/api/training_costs.hpp>
#include <layerprof/result/comparison.hpp>
#include <layerprof/result/diagnosis.hpp>
#include <layerprof/result/generation.hpp>
#include <layerprof/result/input_list.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof {

/// The `format_version` of every JSON document. A file with a later one is refused.
inline constexpr int json_format_version = 1;

/// @{ A result as one JSON document.
LAYERPROF_API std::string format_json(const Profile& profile);
LAYERPROF_API std::string format_json(const ParameterReport& report);
LAYERPROF_API std::string format_json(const BenchmarkResult& result);
LAYERPROF_API std::string format_json(const Sweep& sweep);
LAYERPROF_API std::string format_json(const ServiceProfile& profile);
LAYERPROF_API std::string format_json(const Target& target);
LAYERPROF_API std::string format_json(const std::vector<Target>& targets);
LAYERPROF_API std::string format_json(const TargetFit& fit);
LAYERPROF_API std::string format_json(const PredictionCheck& check);
LAYERPROF_API std::string format_json(const Diff& diff);
LAYERPROF_API std::string format_json(const Comparison& comparison);
LAYERPROF_API std::string format_json(const Diagnosis& diagnosis);
LAYERPROF_API std::string format_json(const InputList& list);
LAYERPROF_API std::string format_json(const Generation& generation);
/// @}

/// The first, with the rest under "others". Throws UsageError if there is none.
LAYERPROF_API std::string format_json(const std::vector<Generation>& generations);

/// The profile with estimates that were made from it.
LAYERPROF_API std::string format_json(const Profile& profile,
                                      const std::vector<Estimate>& estimates,
                                      const std::vector<Headroom>& headroom = {});

/// The same, with what else was worked out for the profile.
LAYERPROF_API std::string format_json(const Profile& profile,
                                      const std::vector<Estimate>& estimates,
                                      const std::vector<Headroom>& headroom,
                                      const std::optional<RunCost>& run,
                                      const std::optional<LargestBatch>& batch = {});

/// Reads what format_json wrote of a profile, or of a profile with estimates. Throws InputError.
LAYERPROF_API Profile parse_profile(std::string_view json);

/// As parse_profile(), from a file.
LAYERPROF_API Profile load_profile(const std::filesystem::path& path);

/// Reads what format_json() wrote of a sweep. Throws InputError.
LAYERPROF_API Sweep parse_sweep(std::string_view json);

/// As parse_sweep(), from a file.
LAYERPROF_API Sweep load_sweep(const std::filesystem::path& path);

/// Whichever of the two the file holds. Throws InputError.
LAYERPROF_API std::variant<Profile, Sweep> load_profile_or_sweep(const std::filesystem::path& path);

/// `name` is for a target that gives none. Throws InputError, which names the key at fault.
LAYERPROF_API Target parse_target(std::string_view json, const std::string& name = "custom");

/// A target of the catalogue by its name, or one from a file. "gpu.json@pytorch" is a file with a
/// stack. Throws InputError.
LAYERPROF_API Target load_target(const std::string& name_or_path);

}  // namespace layerprof
