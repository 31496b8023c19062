// The commands of the job store. They compile without LibTorch.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include <layerprof/jobs.hpp>

#include "job_requests.hpp"
#include "lists.hpp"
#include "output.hpp"

namespace cli {
namespace {

using layerprof::Job;

/// The user's store. A rebuild is told of on standard error.
class JobStore : public layerprof::JobStore {
 public:
  JobStore()
      : layerprof::JobStore({.on_rebuild = [](const std::string& news) {
          fmt::print(stderr, "layerprof: {}\n", layerprof::printable(news));
        }}) {}
};

layerprof::JobOptions options_of(const JobRequest& request) {
  layerprof::JobOptions options{
      .name = request.name,
      .inputs = parse_inputs(request.model),
      .threads = request.run.threads,
      .warmup = request.run.warmup,
      .steps = request.run.steps,
      .max_seconds = request.run.max_seconds,
      .torch_device = request.run.device.value_or(""),
      .method = request.model.method,
      .libraries = request.model.libraries,
      .provider = request.model.provider,
      .provider_options = layerprof::parse_settings(request.model.provider_options),
      .calibration = request.calibration,
      .dims = parse_dims(request.model),
      .energy = request.run.energy,
      .source = request.model.source};
  if (!request.precision.empty()) options.precision = layerprof::parse_precision(request.precision);
  if (request.model.optimization)
    options.optimization =
        layerprof::from_string<layerprof::OnnxOptimization>(*request.model.optimization);
  options.time_limit_seconds = request.time_limit_seconds.value_or(options.time_limit_seconds);
  if (request.max_memory) options.max_memory_bytes = layerprof::parse_bytes(*request.max_memory);
  return options;
}

std::string file_to_write(const JobRequest& request) {
  if (request.out == "-") throw layerprof::InputError("--out takes a file, not standard output.");
  return request.out;
}

void check_zoo_name(const std::string& model) {
  if (is_zoo(model)) layerprof::parse_choice(model.substr(4), "zoo model", zoo_names());
}

/// The JSON is a list of jobs, unless `alone` and there is one.
/// It returns the exit status that --strict asks for.
int print_results(const std::vector<Job>& jobs, const JobRequest& request, bool alone) {
  const layerprof::TextOptions text{.width = request.output.width, .unfold = request.output.unfold};
  const auto json = [&] {
    return alone && jobs.size() == 1 ? layerprof::format_json(jobs[0])
                                     : layerprof::format_json(jobs);
  };
  deliver(jobs.size() == 1 ? layerprof::format_job(jobs[0], request.top, text)
                           : layerprof::format_job_results(jobs, text),
          {{request.output.json, json},
           {request.output.html, [&] { return layerprof::format_html(jobs); }}});
  std::set<std::string> caveats;  // Jobs of one model repeat them.
  for (const Job& job : jobs) {
    if (!job.profile || (job.fits && !layerprof::rests_on_caveat(job))) continue;
    for (const layerprof::Caveat& caveat : job.profile->caveats) caveats.insert(caveat.message);
  }
  return strict_status(request.output, caveats);
}

void print_states(const std::vector<Job>& jobs, const JobRequest& request) {
  std::string text;
  for (const Job& job : jobs) text += layerprof::format_status(job, {request.output.width});
  deliver(text, {{request.output.json, [&] { return layerprof::format_json(jobs); }}});
}

/// Fails on an unknown id before anything is done with the others.
std::vector<Job> named_jobs(JobStore& store, const JobRequest& request) {
  check_output(request.output, {});
  std::vector<Job> jobs;
  jobs.reserve(request.ids.size());
  for (const std::string& id : request.ids) jobs.push_back(store.status(id));
  return jobs;
}

int wait_and_print(JobStore& store, std::vector<Job> jobs, const JobRequest& request) {
  const auto start = std::chrono::steady_clock::now();
  bool passed = true;
  std::set<std::string> told;
  for (Job& job : jobs) {
    // Why a job waits may change, as when its device cannot be reached.
    for (bool patient = true; patient;) {
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      const double left = request.timeout_seconds.value_or(HUGE_VAL) - waited.count();
      job = store.wait(job.id, std::min(left, 10.0));
      patient = !job.finished() && left > 10;
      if (patient && !job.message.empty() && told.insert(job.id + job.message).second)
        print_notice(layerprof::format_status(job, {request.output.width}));
    }
    passed &= job.passed();
  }
  const int status = print_results(jobs, request, false);
  return passed ? status : 1;
}

template <class Submit>
int submit_with(const JobRequest& request, const Submit& submit) {
  std::vector<std::string> sources = request.devices;
  sources.insert(sources.end(), {request.model.model, request.model.source});
  sources.insert(sources.end(), request.calibration.begin(), request.calibration.end());
  for (const layerprof::InputSpec& input : parse_inputs(request.model))
    sources.push_back(input.file);
  check_output(request.output, sources);
  if (request.output.html && !request.wait) throw layerprof::InputError("--html needs --wait.");
  if (request.output.strict && !request.wait) throw layerprof::InputError("--strict needs --wait.");
  JobStore store;
  const std::vector<Job> jobs = submit(store);
  if (!request.wait) {
    print_states(jobs, request);
    return std::any_of(jobs.begin(), jobs.end(), [](const Job& job) { return job.finished(); }) ? 1
                                                                                                : 0;
  }
  for (const Job& job : jobs) print_notice(layerprof::format_status(job, {request.output.width}));
  return wait_and_print(store, jobs, request);
}

}  // namespace

int upload_model(const JobRequest& request) {
  check_output(request.output, {request.model.model});
  check_zoo_name(request.model.model);
  const layerprof::StoredModel model =
      JobStore().upload(request.model.model, {request.name, parse_inputs(request.model)});
  deliver(model.id + "\n", {{request.output.json, [&] { return layerprof::format_json(model); }}});
  return 0;
}

int list_models(const JobRequest& request) {
  check_output(request.output, {});
  JobStore store;
  std::vector<layerprof::StoredModel> models;
  if (request.ids.empty()) models = store.models();
  for (const std::string& id : request.ids) models.push_back(store.model(id));
  deliver(layerprof::format_models(models, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(models); }}});
  return 0;
}

int download_model(const JobRequest& request) {
  JobStore().download_model(request.ids.front(), file_to_write(request));
  return 0;
}

int remove_models(const JobRequest& request) {
  JobStore store;
  std::set<std::string> ids;
  for (const std::string& id : request.ids) ids.insert(store.model(id).id);
  for (const std::string& id : ids) store.remove_model(id);
  return 0;
}

int list_devices(const JobRequest& request) {
  check_output(request.output, {});
  const std::vector<layerprof::JobDevice> devices = layerprof::job_devices(request.name);
  deliver(layerprof::format_devices(devices, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(devices); }}});
  return 0;
}

int add_device(const JobRequest& request) {
  check_output(request.output, {});
  layerprof::DeviceOptions options;
  options.command = request.device_command.value_or(options.command);
  const std::vector devices{JobStore().add_device(request.name, request.destination, options)};
  deliver(layerprof::format_devices(devices, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(devices); }}});
  return 0;
}

int remove_device(const JobRequest& request) {
  JobStore().remove_device(request.name);
  return 0;
}

int submit_jobs(const JobRequest& request) {
  check_zoo_name(request.model.model);
  const layerprof::JobOptions options = options_of(request);
  return submit_with(request, [&](JobStore& store) {
    if (!request.compile_to)
      return store.submit_profile(request.model.model, request.devices, options);
    return store.submit_compile(
        request.model.model, layerprof::from_string<layerprof::CompileFormat>(*request.compile_to),
        request.devices, options);
  });
}

int submit_calibration(const JobRequest& request) {
  return submit_with(request, [&](JobStore& store) {
    return store.submit_calibration(request.devices, options_of(request));
  });
}

int rerun_job(const JobRequest& request) {
  return submit_with(
      request, [&](JobStore& store) { return store.rerun(request.ids.front(), request.devices); });
}

int list_jobs(const JobRequest& request) {
  check_output(request.output, {});
  layerprof::JobFilter filter{.model = request.of_model, .device = request.on_device};
  if (request.state) filter.state = layerprof::from_string<layerprof::JobState>(*request.state);
  if (request.limit > 0) filter.limit = request.limit;
  const std::vector<Job> jobs = JobStore().jobs(filter);
  deliver(layerprof::format_jobs(jobs, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(jobs); }}});
  return 0;
}

int show_jobs(const JobRequest& request) {
  JobStore store;
  std::vector<Job> jobs = named_jobs(store, request);
  for (Job& job : jobs) job = store.job(job.id);
  return print_results(jobs, request, true);
}

int show_status(const JobRequest& request) {
  JobStore store;
  print_states(named_jobs(store, request), request);
  return 0;
}

int wait_for_jobs(const JobRequest& request) {
  JobStore store;
  return wait_and_print(store, named_jobs(store, request), request);
}

int cancel_jobs(const JobRequest& request) {
  JobStore store;
  std::vector<Job> jobs = named_jobs(store, request);
  for (Job& job : jobs) job = store.cancel(job.id);
  print_states(jobs, request);
  return 0;
}

int show_log(const JobRequest& request) {
  JobStore store;
  const Job job = store.status(request.ids.front());  // It fetches a remote job's log.
  if (!job.finished() && !job.message.empty()) print_notice(layerprof::format_status(job));
  const std::string log = store.log(request.ids.front());
  std::string text;
  for (std::size_t start = 0, end = 0; start < log.size(); start = end + 1) {
    end = std::min(log.find('\n', start), log.size());
    text += layerprof::printable(log.substr(start, end - start)) + "\n";
  }
  print_result(text);
  return 0;
}

int download_result(const JobRequest& request) {
  JobStore().download_result(request.ids.front(), file_to_write(request));
  return 0;
}

int remove_jobs(const JobRequest& request) {
  JobStore store;
  for (const Job& job : named_jobs(store, request)) store.remove_job(job.id);
  return 0;
}

}  // namespace cli
