#pragma once

// Reports of a diagnosis, and the advice that a profile alone gives.

#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/reports.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/result/diagnosis.hpp>

namespace layerprof {

/// What may make the model slow, as far as a profile shows it, the weightiest first. Nothing is
/// measured; diagnose() does that.
LAYERPROF_API std::vector<Finding> advice(const Profile& profile);

/// The best recipes with their waterfalls, and each finding with its cure.
LAYERPROF_API std::string format_diagnosis(const Diagnosis& diagnosis,
                                           const TextOptions& options = {});

/// A diagnosis as one HTML page that needs no other file.
LAYERPROF_API std::string format_diagnosis_html(const Diagnosis& diagnosis);

/// The waterfall of each recipe that gains something.
LAYERPROF_API std::vector<Chart> diagnosis_charts(const Diagnosis& diagnosis);

}  // namespace layerprof
