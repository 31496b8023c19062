#pragma once

// Samples the requests of a service.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/backward.hpp>
#include <layerprof/analysis/service_tally.hpp>
#include <layerprof/api/service.hpp>
#include <layerprof/observe/op_timer.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>

namespace layerprof {

namespace detail::workflows {

struct Service {
  Service(std::shared_ptr<runtime::Runtime> watched, const ServiceOptions& settings)
      : options(settings),
        runtime(std::move(watched)),
        model(runtime->describe()),
        device(observe::require_device(runtime->device())),
        tally(settings.sample_every, settings.deadline_ms, settings.keep_slowest) {}

  ServiceOptions options;
  std::shared_ptr<runtime::Runtime> runtime;
  observe::ModelMap model;
  c10::Device device;
  analysis::ServiceTally tally;
  double observer_ms = 0;
};

struct RequestWatch {
  explicit RequestWatch(bool user_scopes) : scopes(user_scopes) {}

  observe::UserScopes scopes;
  std::optional<observe::Recording> recording;
  std::optional<observe::OpTimer> timer;
};

inline std::shared_ptr<Service> start_service(std::shared_ptr<runtime::Runtime> runtime,
                                              const ServiceOptions& options) {
  if (options.sample_every < 1)
    throw UsageError("sample_every must be at least 1, not {}.", options.sample_every);
  measure::check_deadline(options.deadline_ms);
  runtime::require_dispatcher(*runtime, "watch a service of");
  auto service = std::make_shared<Service>(std::move(runtime), options);
  if (service->device.is_cpu())
    service->observer_ms =
        observe::OpTimer(service->device, {.weights_of = &service->model}).calibrate_ms();
  return service;
}

}  // namespace detail::workflows

inline ServiceProfile ServiceProfiler::snapshot() const {
  ServiceProfile profile = service_->tally.snapshot();
  profile.model = service_->model.tree.modules.front().type;
  const bool gradients = profile.context.gradients;
  profile.context = detail::runtime::context_of(service_->device);
  profile.context.gradients = gradients;
  return profile;
}

inline void ServiceProfiler::reset() { service_->tally.reset(); }

inline void RequestScope::begin(std::uintptr_t stack_mark) {
  using Duty = detail::analysis::ServiceTally::Duty;
  const Duty duty = service_.tally.next_request();
  if (duty == Duty::none && !service_.options.deadline_ms) return;
  exceptions_ = std::uncaught_exceptions();
  if (service_.options.deadline_ms) start_ms_ = detail::measure::steady_ms();
  if (duty == Duty::none) return;
  watch_ = std::make_shared<detail::workflows::RequestWatch>(service_.options.user_scopes);
  if (duty == Duty::learn) {
    watch_->recording.emplace(service_.model, detail::observe::RecorderOptions{}, detail::Tensors{},
                              stack_mark);
  } else {
    watch_->timer
        .emplace(service_.device, detail::observe::OpTimerOptions{.weights_of = &service_.model,
                                                                  .ranges_of = &service_.model})
        .start();
  }
}

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME RequestScope::~RequestScope() {
  if (!start_ms_ && !watch_) return;
  const bool failed = std::uncaught_exceptions() > exceptions_;
  if (start_ms_ && watch_ && watch_->recording) {
    service_.tally.clock_recorded(detail::measure::steady_ms() - *start_ms_);
  } else if (start_ms_ && (!watch_ || failed)) {
    service_.tally.clock(detail::measure::steady_ms() - *start_ms_);
  }
  if (!watch_) return;
  if (failed) {
    if (watch_->recording) service_.tally.learn_again();
    return;
  }
  try {
    if (watch_->recording) {
      detail::trace::Trace trace = watch_->recording->finish({});
      detail::analysis::assign_backward(trace);
      service_.tally.learn(trace);
    } else {
      const std::vector<double> stamps = watch_->timer->stop();
      service_.tally.add(watch_->timer->ops(), stamps, service_.observer_ms,
                         watch_->timer->ranges());
    }
  } catch (const std::exception& error) {
    // Profiling must never fail a request.
    static_cast<void>(
        std::fprintf(stderr, "layerprof: a request was not profiled: %s\n", error.what()));
  }
}

}  // namespace layerprof
