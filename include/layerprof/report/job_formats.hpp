#pragma once

// Jobs, stored models and devices as text, and as a page.

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/api/job_reports.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/views/job_lists.hpp>

namespace layerprof {

inline bool rests_on_caveat(const Job& job) { return detail::report::fit_rests_on_caveat(job); }

inline std::string format_status(const Job& job, const TextOptions& options) {
  return as_text(detail::report::status_view(job), options);
}

inline std::string format_job(const Job& job, std::size_t top, const TextOptions& options) {
  return as_text(detail::report::job_view(job, top, options), options);
}

inline std::string format_job_results(const std::vector<Job>& jobs, const TextOptions& options) {
  return as_text(detail::report::job_results_view(jobs, detail::report::Extent::brief), options);
}

inline std::string format_html(const std::vector<Job>& jobs) {
  return write_html(detail::report::job_results_view(jobs, detail::report::Extent::full));
}

inline std::string format_jobs(const std::vector<Job>& jobs, const TextOptions& options) {
  return as_text(detail::report::jobs_view(jobs), options);
}

inline std::string format_models(const std::vector<StoredModel>& models,
                                 const TextOptions& options) {
  return as_text(detail::report::models_view(models), options);
}

inline std::string format_devices(const std::vector<JobDevice>& devices,
                                  const TextOptions& options) {
  return as_text(detail::report::devices_view(devices), options);
}

}  // namespace layerprof
