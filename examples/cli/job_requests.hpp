#pragma once

// What the command line asks of the job store.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "requests.hpp"

namespace cli {

/// Of every command of the store. Each fills in what it takes.
struct JobRequest {
  std::vector<std::string> ids;
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::vector<std::string> devices;
  std::string name;
  std::optional<std::string> compile_to;
  std::vector<std::string> calibration;
  std::string precision;
  std::optional<std::string> max_memory;
  std::optional<double> time_limit_seconds;
  bool wait = false;
  std::optional<double> timeout_seconds;
  std::size_t top = 10;
  std::string out;
  std::optional<std::string> state;
  std::optional<std::string> of_model;
  std::optional<std::string> on_device;
  std::int64_t limit = 50;
  std::string destination;
  std::optional<std::string> device_command;
};

// These return the exit status, or throw layerprof::Error.
int upload_model(const JobRequest& request);
int list_models(const JobRequest& request);
int download_model(const JobRequest& request);
int remove_models(const JobRequest& request);
int list_devices(const JobRequest& request);
int add_device(const JobRequest& request);
int remove_device(const JobRequest& request);
int submit_jobs(const JobRequest& request);
int submit_calibration(const JobRequest& request);
int rerun_job(const JobRequest& request);
int list_jobs(const JobRequest& request);
int show_jobs(const JobRequest& request);
int show_status(const JobRequest& request);
int wait_for_jobs(const JobRequest& request);
int cancel_jobs(const JobRequest& request);
int show_log(const JobRequest& request);
int download_result(const JobRequest& request);
int remove_jobs(const JobRequest& request);
int work_on_job(const JobRequest& request);

}  // namespace cli
