#pragma once

// Jobs, stored models and devices as text, as a page and as JSON.

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/result/job.hpp>

namespace layerprof {

/// Whether a caveat could turn `Job::fits`, as `Fit::rests_on_caveat` says of a profile.
LAYERPROF_API bool rests_on_caveat(const Job& job);

/// One line, and why it waits or did not succeed.
LAYERPROF_API std::string format_status(const Job& job, const TextOptions& options = {});

/// A job with its result, and its `top` rows.
LAYERPROF_API std::string format_job(const Job& job, std::size_t top = 10,
                                     const TextOptions& options = {});

/// Jobs with their results, side by side.
LAYERPROF_API std::string format_job_results(const std::vector<Job>& jobs,
                                             const TextOptions& options = {});

/// The same as a page, with charts and each layer's times.
LAYERPROF_API std::string format_html(const std::vector<Job>& jobs);

/// A line for each job.
LAYERPROF_API std::string format_jobs(const std::vector<Job>& jobs,
                                      const TextOptions& options = {});

/// A line for each stored model.
LAYERPROF_API std::string format_models(const std::vector<StoredModel>& models,
                                        const TextOptions& options = {});

/// A line for each device, with its attributes.
LAYERPROF_API std::string format_devices(const std::vector<JobDevice>& devices,
                                         const TextOptions& options = {});

/// Its `profile` is a document of its own, which parse_profile reads.
LAYERPROF_API std::string format_json(const Job& job);

/// @{ One JSON document.
LAYERPROF_API std::string format_json(const StoredModel& model);
LAYERPROF_API std::string format_json(const std::vector<Job>& jobs);
LAYERPROF_API std::string format_json(const std::vector<StoredModel>& models);
LAYERPROF_API std::string format_json(const std::vector<JobDevice>& devices);
/// @}

}  // namespace layerprof
